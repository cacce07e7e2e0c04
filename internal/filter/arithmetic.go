package filter

import (
	"math"
	"math/big"
	"strconv"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// This file is + - * and /. A transform reckons in decimals, since in CEL's own doubles 19.90 * 100.0 falls short of 1990, and
// a total that happens to be 20 is an int, which they do not mix with.

// decimalSteps pays for the longest numbers that a double can stand for.
const decimalSteps = 50

var decimalOperations = map[string]func(result, left, right *big.Rat) *big.Rat{
	operators.Add: (*big.Rat).Add, operators.Subtract: (*big.Rat).Sub, operators.Multiply: (*big.Rat).Mul, operators.Divide: (*big.Rat).Quo,
}

func (m *meter) reckon(operator string, left, right ref.Val) ref.Val {
	left = rounded(left)
	right = rounded(right)
	if m.inDecimals && (left.Type() == types.DoubleType || right.Type() == types.DoubleType) {
		m.pay(decimalSteps)
		if result, finite := inDecimals(operator, left, right); finite {
			return result
		}
	}
	return reckonAsCEL(operator, left, right)
}

// inDecimals rounds once, at the end.
func inDecimals(operator string, left, right ref.Val) (result ref.Val, finite bool) {
	first := decimalOf(left)
	second := decimalOf(right)
	if first == nil || second == nil || operator == operators.Divide && second.Sign() == 0 {
		return nil, false
	}
	nearest, _ := decimalOperations[operator](new(big.Rat), first, second).Float64()
	return types.Double(nearest), true
}

// decimalOf is nil for anything but a finite number.
func decimalOf(value ref.Val) *big.Rat {
	switch number := value.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(number))
	case types.Double:
		if !math.IsNaN(float64(number)) && !math.IsInf(float64(number), 0) {
			decimal, _ := new(big.Rat).SetString(strconv.FormatFloat(float64(number), 'e', -1, 64))
			return decimal
		}
	}
	return nil
}

func reckonAsCEL(operator string, left, right ref.Val) ref.Val {
	if adder, adds := left.(traits.Adder); adds && operator == operators.Add {
		return adder.Add(right)
	}
	if subtractor, subtracts := left.(traits.Subtractor); subtracts && operator == operators.Subtract {
		return subtractor.Subtract(right)
	}
	if multiplier, multiplies := left.(traits.Multiplier); multiplies && operator == operators.Multiply {
		return multiplier.Multiply(right)
	}
	if divider, divides := left.(traits.Divider); divides && operator == operators.Divide {
		return divider.Divide(right)
	}
	return types.NoSuchOverloadErr()
}
