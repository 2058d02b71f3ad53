package shape

import (
	"errors"
	"fmt"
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

func void(c *column.Column) bool { return c.Provisional && c.Seen&^column.Marker == 0 }

// compile prepares text, which names some of the step's inputs.
func compile(text string, names []string, columns []*column.Column, options ...expr.Option) (*expression, error) {
	e, refs := &expression{env: map[string]any{}}, referencesOf(text)
	var undecided string
	for _, name := range refs.names {
		at := slices.Index(names, name)
		switch c := columns[at]; {
		case void(c) && !refs.tolerant[name]:
			return &expression{}, nil
		case void(c):
			e.env[name] = nil
			continue
		case c.Provisional:
			undecided = c.Name
		}
		e.env[name] = zeroOf(columns[at].Type)
		e.inputs = append(e.inputs, input{name, at, refs.tolerant[name]})
	}
	// Without now(), a row's result does not depend on when it was loaded.
	options = append(options, expr.Env(e.env), expr.Patch(spelledOut{}), expr.DisableBuiltin("now"), expr.Timezone("UTC"))
	var err error
	if e.program, err = expr.Compile(text, options...); err != nil && undecided != "" {
		err = fmt.Errorf("%w\ncolumn %q is text until its format is set", err, undecided)
	}
	return e, err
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
		f, _ := strconv.ParseFloat(string(v.AppendText(nil, at)), 64)
		return f
	case column.Date:
		return time.UnixMicro(v.Words[at] * column.DayMicros).UTC()
	case column.Timestamp, column.TimestampTZ:
		return time.UnixMicro(v.Words[at]).UTC()
	case column.Int32, column.Int64:
	}
	return int(v.Words[at])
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
