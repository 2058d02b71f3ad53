package shape

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/dayfold/dayfold/internal/column"
)

const whereKey = "where"

// truth is SQL's: a comparison with null is unknown, "and" takes the least and "or" the greatest.
type truth byte

const (
	no truth = iota
	unknown
	yes
)

type condition func(values rowValues, row int) (truth, error)

func whereStep(text string) step {
	names := referencesOf(text).names
	return step{key: whereKey, text: text, inputs: names, bind: func(inputs []*column.Column) ([]column.Column, operation, error) {
		test, err := compileTest(text, names, inputs)
		var (
			values rowValues
			keep   []byte
		)
		return nil, func(inputs, _ []*column.Vector, rows int) ([]byte, error) {
			keep = slices.Grow(keep[:0], rows+1)[:rows]
			if truths := test.inBulk(inputs, rows); truths != nil {
				for row, t := range truths {
					keep[row] = byte(t / yes)
				}
				return keep, nil
			}
			values.load(inputs, rows)
			for row := range keep {
				t, err := test.ofRow(values, row)
				if err != nil {
					return nil, err
				}
				keep[row] = byte(t / yes)
			}
			return keep, nil
		}, err
	}}
}

// test is an expression that is true, false or unknown.
type test struct {
	ofRow  condition
	bulk   bulkCondition // nil if there is none
	truths []truth
}

// inBulk returns the truth of each row, or nil if they have to be asked one by one.
func (t *test) inBulk(inputs []*column.Vector, rows int) []truth {
	t.truths = resized(t.truths, rows)
	if t.bulk == nil || !t.bulk(t.truths, inputs) {
		return nil
	}
	return t.truths
}

func compileTest(text string, names []string, inputs []*column.Column) (*test, error) {
	// The whole is compiled first, so that an error points into the text as it was written.
	if _, err := compile(text, names, inputs, expr.AsBool()); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, err
	}
	ofRow, err := compileCondition(tree.Node, names, inputs)
	scope := bulkScope{names: names, columns: inputs}
	return &test{ofRow: ofRow, bulk: scope.condition(parseForBulk(text))}, err
}

func isNot(n *ast.UnaryNode) bool { return n.Operator == "not" || n.Operator == "!" }

// decisiveTruths has, for each junction, the truth of one side that decides it.
var decisiveTruths = map[string]truth{"and": no, "&&": no, "or": yes, "||": yes}

// compileCondition takes "and", "or" and "not" apart, so that a null on one side does not decide the whole.
func compileCondition(node ast.Node, names []string, inputs []*column.Column) (condition, error) {
	if n, ok := node.(*ast.UnaryNode); ok && isNot(n) {
		inner, err := compileCondition(n.Node, names, inputs)
		return func(values rowValues, row int) (truth, error) {
			t, err := inner(values, row)
			return yes - t, err
		}, err
	}
	if n, ok := node.(*ast.BinaryNode); ok {
		if decisive, ok := decisiveTruths[n.Operator]; ok {
			return compileJunction(n, decisive, names, inputs)
		}
	}
	leaf, err := compile(node.String(), names, inputs)
	return func(values rowValues, row int) (truth, error) {
		switch result, err := leaf.evaluate(values, row); result {
		case nil:
			return unknown, err
		case true:
			return yes, nil
		case false:
			return no, nil
		default:
			return no, &RowError{row, fmt.Errorf("%q gives %T, not true or false", node.String(), result)}
		}
	}, err
}

func compileJunction(n *ast.BinaryNode, decisive truth, names []string, inputs []*column.Column) (condition, error) {
	left, err := compileCondition(n.Left, names, inputs)
	if err != nil {
		return nil, err
	}
	right, err := compileCondition(n.Right, names, inputs)
	return func(values rowValues, row int) (truth, error) {
		first, err := left(values, row)
		if first == decisive || err != nil {
			return first, err
		}
		second, err := right(values, row)
		if second != decisive && first == unknown {
			return unknown, err
		}
		return second, err
	}, err
}

// conjuncts lists the conditions that an expression joins with "and".
func conjuncts(text string) (all []string) {
	var walk func(ast.Node)
	walk = func(node ast.Node) {
		if n, ok := node.(*ast.BinaryNode); ok && (n.Operator == "and" || n.Operator == "&&") {
			walk(n.Left)
			walk(n.Right)
		} else {
			all = append(all, node.String())
		}
	}
	if tree, err := parser.Parse(text); err == nil {
		walk(tree.Node)
	}
	return all
}
