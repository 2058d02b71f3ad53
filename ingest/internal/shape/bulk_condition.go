package shape

import (
	"bytes"

	"github.com/expr-lang/expr/ast"

	"github.com/dayfold/dayfold/internal/column"
)

// bulkCondition fills out with a truth for each row. It reports false if an integer overflows.
type bulkCondition func(out []truth, inputs []*column.Vector) bool

// condition returns nil for anything but comparisons of formulas or with a text, joined by "and", "or" and "not".
func (s bulkScope) condition(node ast.Node) bulkCondition {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if inner := s.condition(n.Node); inner != nil && isNot(n) {
			return negation(inner)
		}
	case *ast.BinaryNode:
		if decisive, isJunction := decisiveTruths[n.Operator]; isJunction {
			return junction(s.condition(n.Left), s.condition(n.Right), decisive)
		}
		outcomes, isComparison := comparisons[n.Operator]
		if !isComparison {
			return nil
		}
		at, kind, isColumn := s.input(n.Left)
		if text, isText := n.Right.(*ast.StringNode); isText && isColumn && kind == column.String {
			return textComparison(at, text.Value, outcomes)
		}
		return numberComparison(s.formula(n.Left), s.formula(n.Right), outcomes)
	}
	return nil
}

// outcomes says what a comparison gives. Two numbers are unordered if one is NaN.
type outcomes struct{ less, equal, greater, unordered truth }

var comparisons = map[string]outcomes{
	"<":  {less: yes},
	"<=": {less: yes, equal: yes},
	"==": {equal: yes},
	">=": {greater: yes, equal: yes},
	">":  {greater: yes},
	"!=": {less: yes, greater: yes, unordered: yes},
}

func compare[T int64 | float64](out []truth, a, b []T, o outcomes) {
	for row := range out {
		result := o.unordered
		if a[row] < b[row] {
			result = o.less
		}
		if a[row] == b[row] {
			result = o.equal
		}
		if a[row] > b[row] {
			result = o.greater
		}
		out[row] = result
	}
}

func numberComparison(left, right *formula, o outcomes) bulkCondition {
	if left == nil || right == nil {
		return nil
	}
	return func(out []truth, inputs []*column.Vector) bool {
		a := left.compute(inputs, len(out))
		b := right.compute(inputs, len(out))
		switch {
		case a == nil || b == nil:
			return false
		case left.isInteger && right.isInteger:
			compare(out, a.integers, b.integers, o)
		default:
			compare(out, a.floats, b.floats, o)
		}
		for row := range out {
			if a.valid[row]&b.valid[row] == 0 {
				out[row] = unknown
			}
		}
		return true
	}
}

func textComparison(input int, text string, o outcomes) bulkCondition {
	literal := []byte(text)
	byOrder := [...]truth{o.less, o.equal, o.greater}
	return func(out []truth, inputs []*column.Vector) bool {
		v := inputs[input]
		at := 0
		for row := range out {
			out[row] = unknown
			if v != nil && v.Valid[row] == 1 {
				out[row] = byOrder[1+bytes.Compare(v.Bytes[at], literal)]
				at++
			}
		}
		return true
	}
}

func negation(inner bulkCondition) bulkCondition {
	return func(out []truth, inputs []*column.Vector) bool {
		isComputed := inner(out, inputs)
		for row, t := range out {
			out[row] = yes - t
		}
		return isComputed
	}
}

func junction(left, right bulkCondition, decisive truth) bulkCondition {
	if left == nil || right == nil {
		return nil
	}
	var second []truth
	return func(out []truth, inputs []*column.Vector) bool {
		second = resized(second, len(out))
		if !left(out, inputs) || !right(second, inputs) {
			return false
		}
		for row, t := range second {
			if decisive == no {
				out[row] = min(out[row], t)
			} else {
				out[row] = max(out[row], t)
			}
		}
		return true
	}
}
