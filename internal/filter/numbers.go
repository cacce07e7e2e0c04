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

// spelled is a double that is compared, and written, with all the digits that it came with. A filter needs that from leastLarge up.
type spelled struct {
	types.Double
	written string
	exact   jsonvalue.Number
}

func newSpelled(double types.Double, written string) spelled {
	return spelled{double, written, jsonvalue.ParseNumber(written)}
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
	return newSpelled(types.Double(number), string(written))
}

// Equal implements ref.Val.
func (s spelled) Equal(other ref.Val) ref.Val { return equal(s, other) }

// ConvertToType implements ref.Val.
func (s spelled) ConvertToType(to ref.Type) ref.Val {
	if to == types.StringType {
		return types.String(s.written)
	}
	if whole, err := strconv.ParseUint(s.written, 10, 64); err == nil && to == types.UintType {
		return types.Uint(whole)
	}
	return s.Double.ConvertToType(to)
}

// rounded is for arithmetic, which knows only CEL's own types.
func rounded(value ref.Val) ref.Val {
	if number, isSpelled := value.(spelled); isSpelled {
		return number.Double
	}
	return value
}

// exactOf fails for anything but a finite number.
func exactOf(value ref.Val) (exact jsonvalue.Number, isNumber bool) {
	switch number := value.(type) {
	case spelled:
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

// compareSpelled orders two numbers, if either is spelled.
func compareSpelled(left, right ref.Val) (order int, compared bool) {
	_, leftIsSpelled := left.(spelled)
	_, rightIsSpelled := right.(spelled)
	if !leftIsSpelled && !rightIsSpelled {
		return 0, false
	}
	first, firstIsNumber := exactOf(left)
	second, secondIsNumber := exactOf(right)
	return first.Compare(second), firstIsNumber && secondIsNumber
}

func equal(left, right ref.Val) ref.Val {
	if order, compared := compareSpelled(left, right); compared {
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
	if order, compared := compareSpelled(left, right); compared {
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
			e.SetKindCase(factory.NewLiteral(e.ID(), newSpelled(double, written[1]+written[2])))
		}
	}
}

var leadingNumber = regexp.MustCompile(`^(-?)\s*([0-9.]+(?:[eE][+-]?[0-9]+)?)`)
