package filter

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// This file counts a filter's work in steps, so that a verdict depends on the event alone and never on a clock.
// CEL's own count will not do: it charges after the work, takes any comparison for one step, and itself
// grows with the square of a loop's length. So each costly operation is rewritten as a call that pays first.

// No filter can spell a name with an @.
const (
	meterName   = "@meter"
	paySteps    = "@steps"
	payForText  = "@text"
	payForAll   = "@all"
	payForRange = "@range"
	payTimes    = "@times"
	inOrder     = "@keys"
	paidAdd     = "@add"
	paidEquals  = "@equals"
	paidIn      = "@in_"
	paidMatches = "@matches"
	paidOrder   = "@order"
	reckoned    = "@reckon"
)

const (
	bytesPerStep = 20
	// zoneSteps is for reading a time zone's rules.
	zoneSteps = 1000
)

// meter is one judgement's. It is a CEL value only so that the calls can be given it.
type meter struct {
	types.Null
	left int
	// unlimited is set once the expression has given its value.
	unlimited bool
	// inDecimals is set for a transform's arithmetic.
	inDecimals bool
	// compiled are the patterns that it has paid for.
	compiled map[types.String]pattern
}

// pay ends the judgement if the steps are not there. CEL turns this one panic into an error.
func (m *meter) pay(steps int) {
	m.left -= steps
	if m.left < 0 && !m.unlimited {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: "too costly"})
	}
}

func (m *meter) payForText(value ref.Val) {
	switch text := value.(type) {
	case types.String:
		m.pay(len(text) / bytesPerStep)
	case types.Bytes:
		m.pay(len(text) / bytesPerStep)
	case spelled:
		m.pay(len(text.written) / bytesPerStep)
	}
}

// payForAll walks a value, since one that a filter has built may hold the same part a billion times.
func (m *meter) payForAll(value ref.Val) {
	m.pay(1)
	switch whole := value.(type) {
	case traits.Mapper:
		for keys := whole.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			m.payForAll(key)
			m.payForAll(whole.Get(key))
		}
	case traits.Lister:
		for items := whole.Iterator(); items.HasNext() == types.True; {
			m.payForAll(items.Next())
		}
	case *types.Optional:
		if whole.HasValue() {
			m.payForAll(whole.GetValue())
		}
	default:
		m.payForText(value)
	}
}

// rangeOver puts a map's keys in order. In Go's own, a loop would give another result, or cost more, on some days.
func (m *meter) rangeOver(value ref.Val) ref.Val {
	fields, isMap := value.(traits.Mapper)
	if !isMap {
		return value
	}
	m.pay(4 * int(fields.Size().(types.Int)))
	for keys := fields.Iterator(); keys.HasNext() == types.True; {
		m.payForText(keys.Next())
	}
	return types.NewRefValList(types.DefaultTypeAdapter, keysOf(fields))
}

func (m *meter) payTimes(times types.Int, value ref.Val) {
	before := m.left
	m.payForAll(value)
	m.pay((before - m.left) * int(times))
}

// add copies the lists that it joins. CEL's own join is a view, which can double in size at no cost.
func (m *meter) add(left, right ref.Val) ref.Val {
	first, firstIsList := left.(traits.Lister)
	second, secondIsList := right.(traits.Lister)
	_, growsInPlace := left.(traits.MutableLister) // as a loop's own result does
	if firstIsList && secondIsList && !growsInPlace {
		m.pay(lengthOf(first) + lengthOf(second))
		return types.NewRefValList(types.DefaultTypeAdapter, append(itemsOf(first), itemsOf(second)...))
	}
	m.payForText(left)
	m.payForText(right)
	return m.reckon(operators.Add, left, right)
}

func lengthOf(list traits.Lister) int { return int(list.Size().(types.Int)) }

func itemsOf(list traits.Lister) []ref.Val {
	items := make([]ref.Val, lengthOf(list))
	for n := range items {
		items[n] = list.Get(types.Int(n))
	}
	return items
}

func (m *meter) equals(left, right ref.Val) ref.Val {
	if left.Type() == right.Type() { // others differ at a glance, or are numbers
		m.payForAll(left)
	}
	return equal(left, right)
}

func (m *meter) in(item, whole ref.Val) ref.Val {
	container, holds := whole.(traits.Container)
	if !holds {
		return types.NoSuchOverloadErr()
	}
	before := m.left
	m.payForAll(item)
	if list, isList := whole.(traits.Lister); isList {
		m.pay((before - m.left) * lengthOf(list) / 2)
		return holdsItem(list, item)
	}
	return container.Contains(item)
}

func holdsItem(list traits.Lister, item ref.Val) ref.Val {
	for items := list.Iterator(); items.HasNext() == types.True; {
		if equal(item, items.Next()) == types.True {
			return types.True
		}
	}
	return types.False
}

func (m *meter) order(operator, left, right ref.Val) ref.Val {
	m.payForText(left)
	m.payForText(right)
	return ordered(string(operator.(types.String)), left, right)
}

// paidCalls declares what withMeter's expressions call.
func paidCalls() []cel.EnvOption {
	call := func(name string, operands int, do func(m *meter, operands []ref.Val) ref.Val) cel.EnvOption {
		binding := cel.FunctionBinding(func(args ...ref.Val) ref.Val { return do(args[0].(*meter), args[1:]) })
		return cel.Function(name, cel.Overload(name+"_any", slices.Repeat([]*cel.Type{cel.DynType}, 1+operands), cel.DynType, binding))
	}
	return []cel.EnvOption{
		call(paySteps, 2, func(m *meter, operands []ref.Val) ref.Val {
			m.pay(int(operands[0].(types.Int)))
			return operands[1]
		}),
		call(payForText, 1, func(m *meter, operands []ref.Val) ref.Val {
			m.payForText(operands[0])
			return operands[0]
		}),
		call(payForAll, 1, func(m *meter, operands []ref.Val) ref.Val {
			m.payForAll(operands[0])
			return operands[0]
		}),
		call(payTimes, 2, func(m *meter, operands []ref.Val) ref.Val {
			m.payTimes(operands[0].(types.Int), operands[1])
			return operands[1]
		}),
		call(inOrder, 2, func(_ *meter, operands []ref.Val) ref.Val {
			return object{Mapper: operands[1].(traits.Mapper), order: operands[0].(*keyOrder).names}
		}),
		call(paidAdd, 2, func(m *meter, operands []ref.Val) ref.Val { return m.add(operands[0], operands[1]) }),
		call(payForRange, 1, func(m *meter, operands []ref.Val) ref.Val { return m.rangeOver(operands[0]) }),
		call(paidEquals, 2, func(m *meter, operands []ref.Val) ref.Val { return m.equals(operands[0], operands[1]) }),
		call(paidOrder, 3, func(m *meter, operands []ref.Val) ref.Val { return m.order(operands[0], operands[1], operands[2]) }),
		call(reckoned, 3, func(m *meter, operands []ref.Val) ref.Val {
			return m.reckon(string(operands[0].(types.String)), operands[1], operands[2])
		}),
		call(paidIn, 2, func(m *meter, operands []ref.Val) ref.Val { return m.in(operands[0], operands[1]) }),
		call(paidMatches, 2, func(m *meter, operands []ref.Val) ref.Val { return m.matches(operands[0], operands[1]) }),
	}
}
