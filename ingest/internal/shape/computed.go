package shape

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

var resultKinds = map[reflect.Type]column.Kind{
	reflect.TypeFor[bool](): column.Bool, reflect.TypeFor[int](): column.Int64, reflect.TypeFor[float64](): column.Double,
	reflect.TypeFor[string](): column.String, reflect.TypeFor[time.Time](): column.Timestamp,
}

func computedStep(c config.Column) step {
	names := referencesOf(c.Expr).names
	bind := func(inputs []*column.Column) ([]column.Column, operation, error) {
		e, err := compile(c.Expr, names, inputs)
		if err != nil {
			return nil, nil, err
		}
		out := column.Column{Field: column.Field{Name: c.Name}}
		switch declared, err := column.ParseType(c.Type); {
		case err == nil:
			out.Type = declared
		case e.program == nil:
			out.Provisional = true
		default:
			var known bool
			if out.Type.Kind, known = resultKinds[e.program.Node().Type()]; !known {
				return nil, nil, fmt.Errorf("the type of %q cannot be told from the expression: set type for column %q", c.Expr, c.Name)
			}
		}
		var values rowValues
		bulk := bulkScope{names: names, columns: inputs}.formula(parseForBulk(c.Expr))
		return []column.Column{out}, func(inputs, outputs []*column.Vector, rows int) ([]byte, error) {
			if bulk.store(outputs[0], inputs, rows) {
				return nil, nil
			}
			values.load(inputs, rows)
			for row := range rows {
				result, err := e.evaluate(values, row)
				if err != nil {
					return nil, err
				}
				if !appendResult(outputs[0], result) {
					return nil, &RowError{row, fmt.Errorf("%q gives %q, which is not a %s", c.Expr, fmt.Sprint(result), out.Type)}
				}
			}
			return nil, nil
		}, nil
	}
	return step{key: "column.expr", text: c.Expr, inputs: names, outputs: []string{c.Name}, bind: bind}
}

// appendResult stores what an expression gave, and reports false if the vector's type cannot hold it.
func appendResult(v *column.Vector, result any) bool {
	kind := v.Type.Kind
	switch r := result.(type) {
	case nil:
		v.AppendNulls(1)
		return true
	case int:
		if kind == column.Int64 {
			v.AppendWord(int64(r))
			return true
		}
	case float64:
		if kind == column.Double {
			v.AppendWord(int64(math.Float64bits(r)))
			return true
		}
		result = spellFloat(r, v.Type)
	case time.Time:
		if result = r.Format(time.RFC3339Nano); kind == column.Date {
			result = partition.DayOf(r).String()
		}
	case bool, string:
	default:
		return false
	}
	text := v.Keep(fmt.Append(nil, result))
	if kind == column.String {
		v.AppendBytes(text)
		return true
	}
	var parsed column.Vector
	reading := column.Reading{Type: v.Type, Spelling: column.Spelling{Forced: column.PointMark, Declared: true}}
	_, misfits := reading.Parse(&parsed, (&column.Vector{Valid: []byte{1}, Bytes: [][]byte{text}}).Cells())
	v.Valid, v.Words, v.Bytes = append(v.Valid, parsed.Valid...), append(v.Words, parsed.Words...), append(v.Bytes, parsed.Bytes...)
	return len(misfits) == 0
}

// spellFloat rounds a decimal half away from zero. It starts from 15 digits, so that 1.005 is not taken for 1.00499...
func spellFloat(f float64, t column.Type) string {
	const sureDigits = 15
	if t.Kind == column.Decimal {
		digits := -1
		if math.Abs(f)*math.Pow10(int(t.Scale)) < math.Pow10(sureDigits-1) {
			digits = sureDigits
		}
		if exact, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', digits, 64)); ok {
			return exact.FloatString(int(t.Scale))
		}
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
