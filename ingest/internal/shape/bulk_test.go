package shape

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dayfold/dayfold/internal/column"
)

// bulkTrial has some columns with awkward values, and makes up expressions about them.
type bulkTrial struct {
	random *rand.Rand
	scope  bulkScope
	inputs []*column.Vector
}

const trialRows = 12

func newBulkTrial(random *rand.Rand) *bulkTrial {
	integers := []int64{0, 1, -1, 2, 7, -30, 1 << 31, -1 << 31, 1<<53 + 1, math.MaxInt64, math.MinInt64}[:4+random.IntN(8)]
	floats := []float64{0, math.Copysign(0, -1), 1, 2.5, -0.1, 1 << 53, 1e308, math.Inf(1), math.NaN()}
	trial := &bulkTrial{random: random, scope: bulkScope{names: []string{"i", "j", "x", "s", "none"}}}
	for _, kind := range []column.Kind{column.Int64, column.Int64, column.Double, column.String, column.Int64} {
		v := &column.Vector{Type: column.Type{Kind: kind}}
		for range trialRows {
			switch {
			case random.IntN(5) == 0:
				v.AppendNulls(1)
			case kind == column.Int64:
				v.AppendWord(integers[random.IntN(len(integers))])
			case kind == column.Double:
				v.AppendWord(int64(math.Float64bits(floats[random.IntN(len(floats))])))
			default:
				v.AppendBytes([]byte(trial.pick("a", "b", "bé", "c")))
			}
		}
		trial.inputs = append(trial.inputs, v)
		trial.scope.columns = append(trial.scope.columns, &column.Column{Field: column.Field{Type: v.Type}})
	}
	trial.inputs[4] = nil
	return trial
}

func (b *bulkTrial) pick(choices ...string) string { return choices[b.random.IntN(len(choices))] }

func (b *bulkTrial) number(depth int) string {
	if b.random.IntN(depth+1) == 0 {
		return b.pick("i", "i", "j", "j", "x", "x", `$env["x"]`, "none", "2", "-1", "0", "0.5", "-2.5")
	}
	return fmt.Sprintf("(%s %s %s)", b.number(depth-1), b.pick("+", "-", "*", "/"), b.number(depth-1))
}

func (b *bulkTrial) test(depth int) string {
	comparison := b.pick("<", "<=", "==", "!=", ">=", ">")
	switch b.random.IntN(2 + 2*depth) {
	case 0:
		return fmt.Sprintf("%s %s %s", b.number(1), comparison, b.number(1))
	case 1:
		return fmt.Sprintf(`s %s "b"`, comparison)
	case 2:
		return fmt.Sprintf("%s (%s)", b.pick("not", "!"), b.test(depth-1))
	}
	return fmt.Sprintf("(%s) %s (%s)", b.test(depth-1), b.pick("and", "or", "&&", "||"), b.test(depth-1))
}

func TestBulkFormulasAgreeWithTheMachine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	computed := 0
	for range 600 {
		trial := newBulkTrial(random)
		text := trial.number(3)
		e, err := compile(text, trial.scope.names, trial.scope.columns)
		if err != nil {
			t.Fatal(text, err)
		}
		got := column.Vector{Type: column.Type{Kind: resultKinds[e.program.Node().Type()]}}
		if !trial.scope.formula(parseForBulk(text)).store(&got, trial.inputs, trialRows) {
			continue
		}
		computed++
		want := column.Vector{Type: got.Type}
		var values rowValues
		values.load(trial.inputs, trialRows)
		for row := range trialRows {
			result, err := e.evaluate(values, row)
			if err != nil || !appendResult(&want, result) {
				t.Fatalf("%s: only the machine fails: %v", text, err)
			}
		}
		spelled := func(v *column.Vector) string { return fmt.Sprintf("%v %s", v.Valid, v.Spell().Bytes) }
		if spelled(&got) != spelled(&want) {
			t.Fatalf("%s gives %s, and in the machine %s", text, spelled(&got), spelled(&want))
		}
	}
	if computed < 450 {
		t.Errorf("only %d formulas were computed in bulk", computed)
	}
}

func TestBulkConditionsAgreeWithTheMachine(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	computed := 0
	for range 400 {
		trial := newBulkTrial(random)
		text := trial.test(2)
		test, err := compileTest(text, trial.scope.names, trial.scope.columns)
		if err != nil {
			t.Fatal(text, err)
		}
		got := slices.Clone(test.inBulk(trial.inputs, trialRows))
		if got == nil {
			continue
		}
		computed++
		var values rowValues
		values.load(trial.inputs, trialRows)
		for row := range trialRows {
			if want, err := test.ofRow(values, row); err != nil || got[row] != want {
				t.Fatalf("%s gives %d in row %d, and in the machine %d (%v)", text, got[row], row, want, err)
			}
		}
	}
	if computed < 300 {
		t.Errorf("only %d conditions were computed in bulk", computed)
	}
}
