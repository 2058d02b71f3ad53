package shape

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/dayfold/dayfold/internal/column"
)

// references finds the columns that an expression names.
type references struct {
	names    []string
	tolerant map[string]bool // those that it tests for nil, or gives a default with ??
}

// spelledOut turns $env["Unit Price"], the way to write a name with a space, into a plain name.
type spelledOut struct{}

func (spelledOut) Visit(node *ast.Node) {
	if member, ok := (*node).(*ast.MemberNode); ok {
		env, isName := member.Node.(*ast.IdentifierNode)
		if name, isText := member.Property.(*ast.StringNode); isName && isText && env.Value == "$env" {
			ast.Patch(node, &ast.IdentifierNode{Value: name.Value})
		}
	}
}

func (r *references) Visit(node *ast.Node) {
	tolerate := func(node ast.Node) {
		if name, ok := node.(*ast.IdentifierNode); ok {
			r.tolerant[name.Value] = true
		}
	}
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(r.names, n.Value) {
			r.names = append(r.names, n.Value)
		}
	case *ast.VariableDeclaratorNode:
		r.names = slices.DeleteFunc(r.names, func(name string) bool { return name == n.Name })
	case *ast.BinaryNode:
		if _, isNil := n.Right.(*ast.NilNode); isNil || n.Operator == "??" {
			tolerate(n.Left)
		}
		if _, isNil := n.Left.(*ast.NilNode); isNil || n.Operator == "??" {
			tolerate(n.Right)
		}
	}
}

// referencesOf finds nothing in an expression that does not parse. Compiling it then says why.
func referencesOf(text string) *references {
	r := &references{tolerant: map[string]bool{}}
	if tree, err := parser.Parse(text); err == nil {
		ast.Walk(&tree.Node, spelledOut{})
		ast.Walk(&tree.Node, r)
	}
	return r
}

// pointAt shows where in a step's expression an unknown name stands.
func pointAt(st *step, name string, err error) error {
	before, _, found := strings.Cut(st.text, name)
	if !found || st.key == lookupKey || strings.Contains(st.text, "\n") {
		return err
	}
	return fmt.Errorf("%w\n | %s\n | %s^", err, st.text, strings.Repeat(".", len([]rune(before))))
}

// expression is a compiled expression with its inputs.
type expression struct {
	program *vm.Program // nil if an input has no values yet, so that the result is null
	machine vm.VM
	env     map[string]any
	inputs  []input
}

type input struct {
	name     string
	at       int // among the step's inputs
	tolerant bool
}

// compile prepares text, which names some of the step's inputs.
func compile(text string, names []string, columns []*column.Column, options ...expr.Option) (*expression, error) {
	e, refs := &expression{env: map[string]any{}}, referencesOf(text)
	// Without now(), a row's result does not depend on when it was loaded.
	options = slices.Concat([]expr.Option{expr.Patch(spelledOut{}), expr.DisableBuiltin("now"), expr.Timezone("UTC")}, checkedArithmetic(), options)
	var undecided []input
	for _, name := range refs.names {
		in := input{name, slices.Index(names, name), refs.tolerant[name]}
		if e.env[name] = zeroOf(columns[in.at].Type); columns[in.at].Provisional {
			undecided = append(undecided, in)
		} else {
			e.inputs = append(e.inputs, in)
		}
	}
	if len(undecided) > 0 && wantsText(text, e.env, undecided, options) {
		e.inputs, undecided = append(e.inputs, undecided...), nil
	}
	for _, in := range undecided {
		if e.env[in.name] = nil; !in.tolerant {
			return &expression{}, nil
		}
	}
	var err error
	e.program, err = expr.Compile(text, slices.Concat(options, []expr.Option{expr.Env(e.env)})...)
	return e, err
}

// wantsText reports whether an expression makes sense only if some columns that so far have nothing but NA, or no value at all,
// are text. Then NA is the text "NA" to it, as it will be once other values arrive. Otherwise it is null.
func wantsText(text string, env map[string]any, undecided []input, options []expr.Option) bool {
	compiles := func(zero any) bool {
		trial := maps.Clone(env)
		for _, in := range undecided {
			trial[in.name] = zero
		}
		_, err := expr.Compile(text, slices.Concat(options, []expr.Option{expr.Env(trial)})...)
		return err == nil
	}
	return compiles("") && !compiles(0)
}

func zeroOf(t column.Type) any {
	switch t.Kind {
	case column.Bool:
		return false
	case column.Int32, column.Int64:
		return 0
	case column.Double, column.Decimal:
		return 0.0
	case column.Date, column.Timestamp, column.TimestampTZ:
		return time.Time{}
	case column.String:
	}
	return ""
}

// rowValues holds the inputs of a step, by input and row, as expressions see them.
type rowValues [][]any

func (r *rowValues) load(inputs []*column.Vector, rows int) {
	*r = slices.Grow((*r)[:0], len(inputs))[:len(inputs)]
	for i, v := range inputs {
		values := slices.Grow((*r)[i][:0], rows)[:rows]
		clear(values)
		for row, at := 0, 0; v != nil && row < rows; row++ {
			if v.Valid[row] == 1 {
				values[row] = valueOf(v, at)
				at++
			}
		}
		(*r)[i] = values
	}
}

func valueOf(v *column.Vector, at int) any {
	switch v.Type.Kind {
	case column.String:
		return string(v.Bytes[at])
	case column.Bool:
		return v.Words[at] != 0
	case column.Double:
		return math.Float64frombits(uint64(v.Words[at]))
	case column.Decimal:
		text := string(v.AppendText(nil, at))
		if f, _ := strconv.ParseFloat(text, 64); strconv.FormatFloat(f, 'f', -1, 64) == trimDecimals(text) {
			return f
		}
		return inexact(text)
	case column.Date:
		return time.UnixMicro(v.Words[at] * column.DayMicros).UTC()
	case column.Timestamp, column.TimestampTZ:
		return time.UnixMicro(v.Words[at]).UTC()
	case column.Int32, column.Int64:
	}
	return int(v.Words[at])
}

// inexact stands for a decimal with more digits than a double holds.
type inexact string

func trimDecimals(number string) string {
	if strings.Contains(number, ".") {
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number
}

// evaluate returns nil if an input that the expression needs is null.
func (e *expression) evaluate(values rowValues, row int) (any, error) {
	if e.program == nil {
		return nil, nil
	}
	hasNull := false
	for _, in := range e.inputs {
		value := values[in.at][row]
		if value == nil && !in.tolerant {
			return nil, nil
		}
		if digits, ok := value.(inexact); ok {
			return nil, &RowError{row, fmt.Errorf("%s in column %q has more digits than an expression can hold exactly", digits, in.name)}
		}
		e.env[in.name], hasNull = value, hasNull || value == nil
	}
	result, err := e.machine.Run(e.program, e.env)
	switch {
	case err == nil:
		return result, nil
	case hasNull && strings.Contains(err.Error(), "nil"):
		return nil, nil
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	return nil, &RowError{row, errors.New(strconv.Quote(e.program.Source().String()) + " fails: " + message)}
}
