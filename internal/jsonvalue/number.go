// Package jsonvalue tells JSON values apart by what they mean, however they are written, at a cost that grows only with their text.
package jsonvalue

import (
	"cmp"
	"strconv"
	"strings"
)

// Number is exact. Two are equal, by ==, only if they are the same number.
type Number struct {
	// sign is -1, 0 or 1. The rest is 0.digits × 10^exponent, with no zero at either end of the digits.
	sign     int
	digits   string
	exponent int64
}

// ParseNumber reads a valid JSON number. An exponent beyond 62 bits counts as the largest within them.
func ParseNumber(text string) Number {
	unsigned, negative := strings.CutPrefix(text, "-")
	mantissa, power, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return Number{}
	}
	exponent, _ := strconv.ParseInt(cmp.Or(power, "0"), 10, 62)
	number := Number{sign: 1, digits: strings.TrimRight(digits, "0"), exponent: exponent + int64(len(digits)-len(fraction))}
	if negative {
		number.sign = -1
	}
	return number
}

// Compare returns -1, 0 or 1, as cmp.Compare does.
func (n Number) Compare(other Number) int {
	if n.sign != other.sign {
		return cmp.Compare(n.sign, other.sign)
	}
	return n.sign * cmp.Or(cmp.Compare(n.exponent, other.exponent), strings.Compare(n.digits, other.digits))
}

// String is its one spelling, such as -0.15e3.
func (n Number) String() string {
	if n.sign == 0 {
		return "0"
	}
	text := "0." + n.digits + "e" + strconv.FormatInt(n.exponent, 10)
	if n.sign < 0 {
		return "-" + text
	}
	return text
}
