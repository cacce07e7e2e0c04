package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// setting is one key of the policy or of an endpoint, bound to where its value is kept.
type setting struct {
	path string
	// read is nil for a secret, which any of three keys can give.
	read   func(field)
	secret *webhook.Secret
	// check may also fill in a default, or put the value in its stored form.
	check func(*findings)
	// show is what a diff compares, and mask, if set, what it prints of that. secrets stands in for both in a map.
	show    func() string
	mask    func(string) string
	secrets map[string]webhook.Secret
}

func (s setting) shownAs(mask func(string) string) setting {
	s.mask = mask
	return s
}

// comparedAs has a diff go by the value in force, whether that was written or is the default.
func (s setting) comparedAs(show func() string) setting {
	s.show = show
	return s
}

// checkedBy is for a check that involves more than the one value.
func (s setting) checkedBy(check func(*findings)) setting {
	s.check = check
	return s
}

func (f *findings) settings(table []setting) {
	for _, s := range table {
		s.check(f)
	}
}

// domain is the values that a setting may take.
type domain[T any] struct {
	parse  func(string) (T, error)
	format func(T) string
	// check says what is wrong with a value, or "".
	check func(T) string
}

func between[T cmp.Ordered](least, most T, parse func(string) (T, error), format func(T) string) domain[T] {
	return domain[T]{parse, format, func(value T) string {
		if value >= least && value <= most {
			return ""
		}
		return fmt.Sprintf("%s is out of range; use %s to %s", format(value), format(least), format(most))
	}}
}

func durations(least, most time.Duration) domain[time.Duration] {
	return between(least, most, webhook.ParseDuration, webhook.FormatDuration)
}

func counts[T ~int](least, most T) domain[T] {
	return between(least, most, parseInt[T], func(count T) string { return strconv.Itoa(int(count)) })
}

func numbers(least, most float64) domain[float64] {
	return between(least, most, parseFloat, formatFloat)
}

func formatFloat(number float64) string { return strconv.FormatFloat(number, 'g', -1, 64) }

func matching(pattern, complaint string) domain[string] {
	valid := regexp.MustCompile(pattern)
	return domain[string]{parseText, webhook.Printable, func(text string) string {
		if valid.MatchString(text) {
			return ""
		}
		return fmt.Sprintf("%q %s", webhook.Shorten(text, 80), complaint)
	}}
}

func texts(check func(string) error) domain[string] {
	return domain[string]{parseText, verbatim, func(text string) string { return complaintOf(check(text)) }}
}

// oneOf takes a choice in any letter case.
func oneOf(choices []string) domain[string] {
	parse := func(text string) (string, error) { return strings.ToLower(text), nil }
	return domain[string]{parse, verbatim, func(choice string) string {
		if slices.Contains(choices, choice) {
			return ""
		}
		last := len(choices) - 1
		return fmt.Sprintf("%q is not a choice; write %s or %s", webhook.Shorten(choice, 80), strings.Join(choices[:last], ", "), choices[last])
	}}
}

func labels(kind string) domain[string] {
	return texts(func(name string) error { return webhook.CheckLabel(kind, name) })
}

func lines(maxBytes int) domain[string] {
	return texts(func(text string) error { return webhook.CheckLine("", text, maxBytes) })
}

func verbatim(text string) string { return text }

func unlimited[T any](T) string { return "" }

var (
	anyText  = domain[string]{parseText, verbatim, unlimited[string]}
	quoted   = domain[string]{parseText, strconv.Quote, unlimited[string]}
	switches = domain[bool]{parseBool, strconv.FormatBool, unlimited[bool]}
	times    = domain[time.Time]{parseTime, func(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }, func(at time.Time) string {
		if at.Year() < 1 || at.Year() > 9999 {
			return "is out of range; use a year from 1 to 9999"
		}
		return ""
	}}
)

func one[T any](path string, value *T, d domain[T]) setting {
	return setting{
		path: path, read: scalar(value, d.parse),
		check: func(f *findings) { f.add(path, d.check(*value)) },
		show:  func() string { return d.format(*value) },
	}
}

// optional is one whose zero means that it was left out, and so takes the default.
func optional[T comparable](path string, value *T, byDefault T, d domain[T]) setting {
	var zero T
	return setting{
		path: path,
		read: func(f field) {
			scalar(value, d.parse)(f)
			if byDefault != zero { // a zero that was written out would pass for the default
				f.scope.reject(path, d.check(*value))
			}
		},
		check: func(f *findings) {
			*value = cmp.Or(*value, byDefault)
			if *value != zero {
				f.add(path, d.check(*value))
			}
		},
		show: func() string {
			if *value == zero {
				return ""
			}
			return d.format(*value)
		},
	}
}

// inherited is one whose zero says something, so that only nil leaves it to a default. A diff shows that as unset.
func inherited[T any](path string, value **T, unset string, d domain[T]) setting {
	parse := func(text string) (*T, error) {
		parsed, err := d.parse(text)
		return &parsed, err
	}
	return setting{
		path: path, read: scalar(value, parse),
		check: func(f *findings) {
			if *value != nil {
				f.add(path, d.check(**value))
			}
		},
		show: func() string {
			if *value == nil {
				return unset
			}
			return d.format(**value)
		},
	}
}

func secret(path string, value *webhook.Secret) setting {
	return setting{path: path, secret: value, check: func(*findings) {}, show: func() string { return value.Reveal() }, mask: masked}
}

func inFile[T ~string](path string, value *T) setting {
	read := func(f field) {
		if !f.scope.masked {
			*value = T(f.fromFile())
		}
	}
	return setting{path: path, read: read, check: func(*findings) {}, show: func() string { return string(*value) }}
}

func several[T any](path string, values *[]T, fewest int, d domain[T]) setting {
	return setting{
		path: path, read: list(values, d.parse),
		check: func(f *findings) {
			var complaint string
			if n := len(*values); n < fewest || n > maxListed {
				complaint = fmt.Sprintf("has %d items; list %d to %d", n, fewest, maxListed)
			}
			for _, value := range *values {
				complaint = cmp.Or(complaint, d.check(value))
			}
			f.add(path, complaint)
		},
		show: func() string {
			shown := make([]string, len(*values))
			for i, value := range *values {
				shown[i] = d.format(value)
			}
			return "[" + strings.Join(shown, ", ") + "]"
		},
	}
}
