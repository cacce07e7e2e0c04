package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The validator compares numbers as exact fractions, which it makes anew each time.

const (
	// maxDigits bounds those, since one of a number such as 1e999999 takes seconds.
	maxDigits     = 1000
	digitsPerStep = 30
)

var errLongNumber = fmt.Errorf("a number that is too large to check, with over %d digits when it is written out", maxDigits)

// decode keeps numbers exact. It also returns the steps for the digits of the longest.
func decode(text io.Reader) (value any, longest int, err error) {
	value, err = jsonschema.UnmarshalJSON(text)
	if err != nil {
		return nil, 0, err
	}
	eachNumber(value, func(number json.Number) { longest = max(longest, digitsOf(number)) })
	if longest > maxDigits {
		return nil, 0, errLongNumber
	}
	return value, longest / digitsPerStep, nil
}

func eachNumber(value any, visit func(json.Number)) {
	switch v := value.(type) {
	case map[string]any:
		for _, member := range v {
			eachNumber(member, visit)
		}
	case []any:
		for _, item := range v {
			eachNumber(item, visit)
		}
	case json.Number:
		visit(v)
	}
}

// digitsOf counts up to just past maxDigits. It goes by the text, since the validator also works through zeros that change no value.
func digitsOf(number json.Number) int {
	mantissa, power, _ := strings.Cut(strings.ToLower(string(number)), "e")
	exponent, _ := strconv.ParseInt(strings.TrimLeft(power, "+-"), 10, 16) // zero if there is none, and the largest if it is out of range
	return min(len(mantissa)+int(exponent), maxDigits+1)
}

// fractions are those that one part of a schema has the validator make at a value.
type fractions struct {
	// compared counts the comparisons, and ownSteps is for the digits of the schema's side of them.
	compared, ownSteps int
	// within counts those of them that are of numbers inside an object or a list.
	within int
}

func fractionsOf(parts ...*jsonschema.Schema) (f fractions) {
	for _, part := range parts {
		f.add(part)
	}
	return f
}

func (f *fractions) add(part *jsonschema.Schema) {
	var constants []any
	if part.Enum != nil {
		constants = append(constants, part.Enum.Values...)
	}
	if part.Const != nil {
		constants = append(constants, *part.Const)
	}
	for _, constant := range constants {
		eachNumber(constant, func(number json.Number) {
			f.ownSteps += digitsOf(number) / digitsPerStep
			if sizeOf(constant) > 0 {
				f.within++
			}
		})
	}
	f.compared += len(constants)
	for _, bound := range []*big.Rat{part.Minimum, part.Maximum, part.ExclusiveMinimum, part.ExclusiveMaximum, part.MultipleOf} {
		if bound != nil {
			f.ownSteps += (bound.Num().BitLen() + bound.Denom().BitLen()) / 100
		}
	}
	if cmp.Or(part.Minimum, part.Maximum, part.ExclusiveMinimum, part.ExclusiveMaximum, part.MultipleOf) != nil {
		f.compared++
	}
}

// stepsAt is given the steps for the digits of the payload's longest number, which any inside the value may be.
func (f fractions) stepsAt(value any, longest int) int {
	if number, isNumber := value.(json.Number); isNumber {
		own := digitsOf(number) / digitsPerStep
		return own + f.compared*(1+own) + f.ownSteps // the first is for the test of a whole number
	}
	if f.within == 0 || sizeOf(value) == 0 {
		return 0
	}
	return f.within*(1+longest) + f.ownSteps
}

// pastBound gives both numbers in full, where the validator's own words would round them until they were the same.
func pastBound(keyword string, got, want *big.Rat) string {
	return fmt.Sprintf("%s: got %s, want %s", keyword, inFull(got), inFull(want))
}

func inFull(number *big.Rat) string {
	places, _ := number.FloatPrec() // exact, since it was read from decimal digits
	return number.FloatString(places)
}
