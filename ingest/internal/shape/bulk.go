package shape

import (
	"math"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/dayfold/dayfold/internal/column"
)

// Most expressions are arithmetic and comparisons. Those are computed here for a block of rows at once, which is
// many times quicker than expr's machine. That stays the authority: it checks every expression first,
// and it takes over any block in which an integer overflows, to say where.

// bulkScope has the columns that an expression can name.
type bulkScope struct {
	names   []string
	columns []*column.Column
}

// parseForBulk returns nil if the text does not parse.
func parseForBulk(text string) ast.Node {
	tree, err := parser.Parse(text)
	if err != nil {
		return nil
	}
	ast.Walk(&tree.Node, spelledOut{})
	return tree.Node
}

// input returns the place and kind of the column that a node names, if it names one that has a type.
func (s bulkScope) input(node ast.Node) (at int, kind column.Kind, isColumn bool) {
	name, isName := node.(*ast.IdentifierNode)
	if !isName {
		return 0, 0, false
	}
	at = slices.Index(s.names, name.Value)
	if at < 0 || s.columns[at].Provisional {
		return 0, 0, false
	}
	return at, s.columns[at].Type.Kind, true
}

// numbers has an entry for every row. That of a null means nothing.
type numbers struct {
	valid    []byte
	integers []int64 // only in an integer formula
	floats   []float64
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// formula is a number that is computed in bulk.
type formula struct {
	isInteger bool
	// fill sets out's valid, and its integers or else its floats. It reports false if an integer overflows.
	fill func(out *numbers, inputs []*column.Vector) bool
	out  numbers
}

// compute returns nil if an integer overflows.
func (f *formula) compute(inputs []*column.Vector, rows int) *numbers {
	f.out.valid = resized(f.out.valid, rows)
	f.out.floats = resized(f.out.floats, rows)
	if f.isInteger {
		f.out.integers = resized(f.out.integers, rows)
	}
	if !f.fill(&f.out, inputs) {
		return nil
	}
	for row, n := range f.out.integers {
		f.out.floats[row] = float64(n)
	}
	return &f.out
}

// formula returns nil for anything but the four operations on numbers.
func (s bulkScope) formula(node ast.Node) *formula {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return constant(true, int64(n.Value), 0)
	case *ast.FloatNode:
		return constant(false, 0, n.Value)
	case *ast.UnaryNode:
		switch literal := n.Node.(type) {
		case *ast.IntegerNode:
			if n.Operator == "-" {
				return constant(true, -int64(literal.Value), 0)
			}
		case *ast.FloatNode:
			if n.Operator == "-" {
				return constant(false, 0, -literal.Value)
			}
		}
	case *ast.BinaryNode:
		left, right := s.formula(n.Left), s.formula(n.Right)
		if left != nil && right != nil && slices.Contains([]string{"+", "-", "*", "/"}, n.Operator) {
			return arithmetic(n.Operator[0], left, right)
		}
	}
	if at, kind, isColumn := s.input(node); isColumn && (kind == column.Int64 || kind == column.Double) {
		return spread(at, kind == column.Int64)
	}
	return nil
}

func constant(isInteger bool, integer int64, float float64) *formula {
	return &formula{isInteger: isInteger, fill: func(out *numbers, _ []*column.Vector) bool {
		for row := range out.valid {
			out.valid[row] = 1
			out.floats[row] = float
		}
		for row := range out.integers {
			out.integers[row] = integer
		}
		return true
	}}
}

// spread gives each value of an input the place of its row.
func spread(input int, isInteger bool) *formula {
	return &formula{isInteger: isInteger, fill: func(out *numbers, inputs []*column.Vector) bool {
		v := inputs[input]
		clear(out.valid)
		clear(out.integers)
		if v == nil {
			return true
		}
		copy(out.valid, v.Valid)
		for row, at := 0, 0; at < len(v.Words); row++ {
			if isInteger {
				out.integers[row] = v.Words[at] * int64(v.Valid[row])
			} else {
				out.floats[row] = math.Float64frombits(uint64(v.Words[at]))
			}
			at += int(v.Valid[row])
		}
		return true
	}}
}

func arithmetic(operator byte, left, right *formula) *formula {
	isInteger := left.isInteger && right.isInteger && operator != '/'
	return &formula{isInteger: isInteger, fill: func(out *numbers, inputs []*column.Vector) bool {
		a := left.compute(inputs, len(out.valid))
		b := right.compute(inputs, len(out.valid))
		if a == nil || b == nil {
			return false
		}
		for row := range out.valid {
			out.valid[row] = a.valid[row] & b.valid[row]
		}
		if !isInteger {
			apply(operator, out.floats, a.floats, b.floats)
			return true
		}
		fits := map[byte]func(a, b int64) bool{'+': addFits, '-': subtractFits, '*': multiplyFits}[operator]
		for row, x := range a.integers {
			const small = 1 << 31
			if y := b.integers[row]; uint64(x+small)|uint64(y+small) >= 2*small && !fits(x, y) {
				return false
			}
		}
		apply(operator, out.integers, a.integers, b.integers)
		return true
	}}
}

func apply[T int64 | float64](operator byte, out, a, b []T) {
	for row := range out {
		switch operator {
		case '+':
			out[row] = a[row] + b[row]
		case '-':
			out[row] = a[row] - b[row]
		case '*':
			out[row] = a[row] * b[row]
		default:
			out[row] = a[row] / b[row]
		}
	}
}

// store fills an empty vector of the formula's own type. It reports false if it has not.
func (f *formula) store(dst *column.Vector, inputs []*column.Vector, rows int) bool {
	if f == nil || dst.Type.Kind != column.Int64 && dst.Type.Kind != column.Double || f.isInteger != (dst.Type.Kind == column.Int64) {
		return false
	}
	result := f.compute(inputs, rows)
	if result == nil {
		return false
	}
	dst.Valid = append(dst.Valid, result.valid...)
	words := resized(dst.Words, rows)
	count := 0
	for row, valid := range result.valid {
		words[count] = int64(math.Float64bits(result.floats[row]))
		if f.isInteger {
			words[count] = result.integers[row]
		}
		count += int(valid)
	}
	dst.Words = words[:count]
	return true
}
