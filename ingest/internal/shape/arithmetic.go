package shape

import (
	"errors"
	"math"
	"reflect"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"
)

// Go's integers wrap around, and so would expr's. This file makes that an error:
// every operation that may give an integer is replaced by a call that checks the result.

var errOverflow = errors.New("the result is too large for an int64")

type checkedOperation func(operands ...any) (any, error)

var (
	checkedAdd      = binaryOperation(addFits, runtime.Add)
	checkedSubtract = binaryOperation(subtractFits, runtime.Subtract)
)

// checkedOperations are by operator or builtin.
var checkedOperations = map[string]checkedOperation{
	"+":      checkedAdd,
	"-":      checkedSubtract,
	"*":      binaryOperation(multiplyFits, runtime.Multiply),
	"negate": signOperation(runtime.Negate),
	"abs":    signOperation(builtin.Abs),
	"int":    checkedInt,
	"sum":    checkedSum,
	"bitshl": checkedShift,
}

// checkedSignatures are by the type of the result, so that an expression keeps its type when it is patched.
var checkedSignatures = map[reflect.Type]any{
	reflect.TypeFor[int]():           new(func(...any) int),
	reflect.TypeFor[time.Duration](): new(func(...any) time.Duration),
	reflect.TypeFor[any]():           new(func(...any) any),
}

func checkedName(operation string, result reflect.Type) string {
	return "checked " + operation + " " + result.String()
}

// checkedArithmetic returns the options that make integer overflow an error.
func checkedArithmetic() []expr.Option {
	options := []expr.Option{expr.Patch(overflowPatch{})}
	for name, operation := range checkedOperations {
		for result, signature := range checkedSignatures {
			options = append(options, expr.Function(checkedName(name, result), operation, signature))
		}
	}
	return options
}

type overflowPatch struct{}

// Visit implements [ast.Visitor].
func (overflowPatch) Visit(node *ast.Node) {
	name, operands := operationOf(*node)
	result := (*node).Type()
	if checkedOperations[name] == nil || checkedSignatures[result] == nil {
		return
	}
	// The checker also gives no type to operands that do not go together. Patching those would hide the mistake.
	if result == reflect.TypeFor[any]() && name != "sum" && allTyped(operands) {
		return
	}
	call := &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: checkedName(name, result)},
		Arguments: operands,
	}
	call.SetType(result)
	ast.Patch(node, call)
}

func allTyped(nodes []ast.Node) bool {
	for _, node := range nodes {
		if node.Type() == reflect.TypeFor[any]() {
			return false
		}
	}
	return true
}

// operationOf returns the name and operands of an operator or builtin, or "".
func operationOf(node ast.Node) (name string, operands []ast.Node) {
	switch n := node.(type) {
	case *ast.BinaryNode:
		return n.Operator, []ast.Node{n.Left, n.Right}
	case *ast.UnaryNode:
		if _, isLiteral := n.Node.(*ast.IntegerNode); n.Operator == "-" && !isLiteral {
			return "negate", []ast.Node{n.Node}
		}
	case *ast.BuiltinNode:
		if n.Name == "sum" && len(n.Arguments) == 2 {
			return n.Name, []ast.Node{&ast.BuiltinNode{Name: "map", Arguments: n.Arguments}}
		}
		if len(n.Arguments) == 1 || n.Name == "bitshl" && len(n.Arguments) == 2 {
			return n.Name, n.Arguments
		}
	}
	return "", nil
}

func asInteger(value any) (n int64, ok bool) {
	switch v := value.(type) {
	case int:
		return int64(v), true
	case time.Duration:
		return int64(v), true
	}
	return 0, false
}

func addFits(a, b int64) bool { return (a+b > a) == (b > 0) }

func subtractFits(a, b int64) bool { return (a-b < a) == (b > 0) }

func multiplyFits(a, b int64) bool {
	if a == -1 {
		return b != math.MinInt64
	}
	return a == 0 || a*b/a == b
}

func binaryOperation(fits func(a, b int64) bool, compute func(a, b any) any) checkedOperation {
	return func(operands ...any) (any, error) {
		a, aIsInteger := asInteger(operands[0])
		b, bIsInteger := asInteger(operands[1])
		if aIsInteger && bIsInteger && !fits(a, b) {
			return nil, errOverflow
		}
		return compute(operands[0], operands[1]), nil
	}
}

// signOperation checks an operation that may flip a sign. The least integer has no positive twin.
func signOperation(compute func(any) any) checkedOperation {
	return func(operands ...any) (any, error) {
		if n, ok := asInteger(operands[0]); ok && n == math.MinInt64 {
			return nil, errOverflow
		}
		return compute(operands[0]), nil
	}
}

func checkedInt(operands ...any) (any, error) {
	if f, ok := operands[0].(float64); ok {
		fits := f >= math.MinInt64 && f < -math.MinInt64 // NaN fails both
		if !fits {
			return nil, errOverflow
		}
	}
	return builtin.Int(operands[0]), nil
}

func checkedSum(operands ...any) (any, error) {
	var total any = 0
	for i := range runtime.Len(operands[0]) {
		var err error
		total, err = checkedAdd(total, runtime.Fetch(operands[0], i))
		if err != nil {
			return nil, err
		}
	}
	return total, nil
}

func checkedShift(operands ...any) (any, error) {
	n := runtime.ToInt(operands[0])
	bits := runtime.ToInt(operands[1])
	if bits < 0 {
		return nil, errors.New("a shift cannot be negative")
	}
	if n<<bits>>bits != n {
		return nil, errOverflow
	}
	return n << bits, nil
}
