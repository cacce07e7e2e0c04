package filter

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/hookgov/hookgov/internal/jsonvalue"
)

// leastLarge is where doubles begin to skip whole numbers, and so would take one ID for its neighbour.
const leastLarge = 1 << 53

// large is a double, from leastLarge up, that is compared by all the digits that it was written with.
type large struct {
	types.Double
	written string
	exact   jsonvalue.Number
}

func newLarge(double types.Double, written string) large {
	return large{double, written, jsonvalue.ParseNumber(written)}
}

// numberOf keeps whole numbers whole.
func numberOf(written json.Number) any {
	if whole, err := written.Int64(); err == nil {
		return whole
	}
	number, _ := written.Float64() // out of range, it is infinite
	if math.Abs(number) < leastLarge {
		return number
	}
	return newLarge(types.Double(number), string(written))
}

// Equal implements ref.Val.
func (l large) Equal(other ref.Val) ref.Val { return equal(l, other) }

// ConvertToType implements ref.Val.
func (l large) ConvertToType(to ref.Type) ref.Val {
	if to == types.StringType {
		return types.String(l.written)
	}
	if whole, err := strconv.ParseUint(l.written, 10, 64); err == nil && to == types.UintType {
		return types.Uint(whole)
	}
	return l.Double.ConvertToType(to)
}

// rounded is for arithmetic, which knows only CEL's own types.
func rounded(value ref.Val) ref.Val {
	if number, isLarge := value.(large); isLarge {
		return number.Double
	}
	return value
}

// exactOf fails for anything but a finite number.
func exactOf(value ref.Val) (exact jsonvalue.Number, isNumber bool) {
	switch number := value.(type) {
	case large:
		return number.exact, true
	case types.Int:
		return jsonvalue.ParseNumber(strconv.FormatInt(int64(number), 10)), true
	case types.Uint:
		return jsonvalue.ParseNumber(strconv.FormatUint(uint64(number), 10)), true
	case types.Double:
		if !math.IsNaN(float64(number)) && !math.IsInf(float64(number), 0) {
			return jsonvalue.ParseNumber(strconv.FormatFloat(float64(number), 'e', -1, 64)), true
		}
	}
	return exact, false
}

// compareLarge orders two numbers, if either is large.
func compareLarge(left, right ref.Val) (order int, compared bool) {
	_, leftIsLarge := left.(large)
	_, rightIsLarge := right.(large)
	if !leftIsLarge && !rightIsLarge {
		return 0, false
	}
	first, firstIsNumber := exactOf(left)
	second, secondIsNumber := exactOf(right)
	return first.Compare(second), firstIsNumber && secondIsNumber
}

func equal(left, right ref.Val) ref.Val {
	if order, compared := compareLarge(left, right); compared {
		return types.Bool(order == 0)
	}
	return types.Equal(rounded(left), rounded(right))
}

// orderings say which results of a comparison each operator is true of.
var orderings = map[string]func(order int) bool{
	operators.Less:          func(order int) bool { return order < 0 },
	operators.LessEquals:    func(order int) bool { return order <= 0 },
	operators.Greater:       func(order int) bool { return order > 0 },
	operators.GreaterEquals: func(order int) bool { return order >= 0 },
}

func ordered(operator string, left, right ref.Val) ref.Val {
	if order, compared := compareLarge(left, right); compared {
		return types.Bool(orderings[operator](order))
	}
	comparer, compares := rounded(left).(traits.Comparer)
	if !compares {
		return types.NoSuchOverloadErr()
	}
	result := comparer.Compare(rounded(right))
	if order, isOrder := result.(types.Int); isOrder {
		return types.Bool(orderings[operator](int(order)))
	}
	return result
}

// keepLargeLiterals gives back to the doubles in a filter the digits that its parser has rounded off.
func keepLargeLiterals(tree *ast.AST, expression string) {
	factory := ast.NewExprFactory()
	characters := []rune(expression)
	for _, e := range nodesOf(tree) {
		double, isDouble := e.AsLiteral().(types.Double)
		place, placed := tree.SourceInfo().GetOffsetRange(e.ID())
		if !isDouble || !placed || math.Abs(float64(double)) < leastLarge {
			continue
		}
		written := leadingNumber.FindStringSubmatch(string(characters[place.Start:]))
		if written != nil {
			e.SetKindCase(factory.NewLiteral(e.ID(), newLarge(double, written[1]+written[2])))
		}
	}
}

var leadingNumber = regexp.MustCompile(`^(-?)\s*([0-9.]+(?:[eE][+-]?[0-9]+)?)`)
