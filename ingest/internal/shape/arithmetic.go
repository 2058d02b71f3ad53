package shape

import (
	"errors"
	"math"
	"slices"

	"github.com/expr-lang/expr"
)

var errOverflow = errors.New("the result is too large for an int64")

// checkedArithmetic makes integer overflow an error, where expr would wrap around.
var checkedArithmetic = slices.Concat(
	checked("+", func(a, b int) (int, bool) { return a + b, a+b > a == (b > 0) }),
	checked("-", func(a, b int) (int, bool) { return a - b, a-b < a == (b > 0) }),
	checked("*", func(a, b int) (int, bool) { return a * b, a == 0 || a*b/a == b && (a != -1 || b != math.MinInt) }),
)

func checked(operator string, compute func(a, b int) (result int, fits bool)) []expr.Option {
	name := "checked" + operator
	return []expr.Option{expr.Operator(operator, name), expr.Function(name, func(operands ...any) (any, error) {
		a, isA := operands[0].(int)
		b, isB := operands[1].(int)
		if !isA || !isB {
			return nil, errors.New("an operand is nil")
		}
		if result, fits := compute(a, b); fits {
			return result, nil
		}
		return nil, errOverflow
	}, new(func(int, int) int))}
}
