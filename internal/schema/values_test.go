package schema

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFormatsFollowTheirGrammars(t *testing.T) {
	for format, values := range map[string]struct{ fit, unfit []string }{
		"uri-template": {
			fit: []string{
				"https://shop.example/orders{/id}", "https://{host}:{port}/a{?b,c*}{&d:30}{#e.f}", "{+base}/{%41}", "dictionary/{term:1}", "/café", "",
			},
			unfit: []string{"https://shop.example/{id", "/a}", "/{}", "/{a{b}}", "/?{a b}", "/{a:0}", "/a b", "/100%"},
		},
		"uri":           {fit: []string{"https://%73hop.example/", "http://[v7.a:b]/?c#d", "urn:a:b"}, unfit: []string{"/relative", "//%73hop", "http://a b/"}},
		"uri-reference": {fit: []string{"//%73hop.example", "../a"}, unfit: []string{`\\host\a`}},
		"email":         {fit: []string{`"a\"b"@shop.example`, "a@shop.example"}, unfit: []string{`"a"b"@shop.example`, `"a\"b"@-`, "a"}},
		"regex":         {fit: []string{`^(?!a)`, `(?<=a)b`, `(a)\1`, `\u0041`, `a+`}, unfit: []string{`(a`, `[a`}},
	} {
		schema := `{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"format": "` + format + `"}}`
		for _, value := range values.fit {
			assert.NoError(t, faultOf(schema, "[7, "+strconv.Quote(value)+"]"), value)
		}
		for _, value := range values.unfit {
			assert.EqualError(t, faultOf(schema, "["+strconv.Quote(value)+"]"), "at /0: is not of the format "+format, value)
		}
	}
}

func TestNumbersAreComparedWithAllTheirDigits(t *testing.T) {
	const one, two = "10000000000000000001", "10000000000000000002"
	for _, c := range []struct{ schema, fit, unfit string }{
		{`{"const": ` + one + `}`, one + ".0", two},
		{`{"enum": [[` + one + `]]}`, "[" + one + "]", "[" + two + "]"},
		{`{"maximum": ` + one + `}`, one, two},
		{`{"exclusiveMinimum": ` + one + `}`, two, one},
		{`{"multipleOf": 2}`, two, one},
		{`{"type": "integer"}`, "1e400", one + ".5"},
		{`{"exclusiveMinimum": 0}`, "1e-400", "0.0"},
		{`{"uniqueItems": true}`, "[" + one + "," + two + "]", "[" + one + ",1.0000000000000000001e19]"},
	} {
		assert.NoError(t, faultOf(c.schema, c.fit), c.schema)
		assert.Error(t, faultOf(c.schema, c.unfit), c.schema)
	}
	assert.EqualError(t, faultOf(`{"maximum": `+one+`}`, two), "at the top level: maximum: got "+two+", want "+one)
}

func TestLongNumbersAreRefusedOrPaidFor(t *testing.T) {
	for _, number := range []string{"1e1000", "1e-1001", "1." + strings.Repeat("0", 1000), "1e99999999999999999999", "0e99999999999999999999"} {
		assert.ErrorIs(t, faultOf(`{"minimum": 0}`, number), errLongNumber, number)
		assert.ErrorIs(t, Valid(`{"minimum": `+number+`}`), errLongNumber, number)
	}
	many := func(item string) string { return "[" + strings.Repeat(item+",", 100_000) + item + "]" }
	assert.ErrorIs(t, faultOf(`{"items": {"type": "integer"}}`, many("1e999")), ErrTooCostly)
	assert.ErrorIs(t, faultOf(`{"items": {"multipleOf": 1e-999}}`, many("1")), ErrTooCostly)
	assert.ErrorIs(t, faultOf(`{"items": {"enum": [[1], [2], [1e999]]}}`, many("[1e999]")), ErrTooCostly)
	assert.ErrorIs(t, faultOf(`{"items": {"$dynamicRef": "#n"}, "$defs": {"n": {"$dynamicAnchor": "n", "multipleOf": 1e-999}}}`, many("1")), ErrTooCostly)
	assert.NoError(t, faultOf(`{"items": {"type": "integer", "minimum": 0}}`, many("10000000000000000001")))
}

func TestAPatternThatGoCannotRunIsNamedWithGosSyntax(t *testing.T) {
	for _, schema := range []string{
		`{"properties": {"a": {"pattern": "^(?!x)"}}}`,
		`{"patternProperties": {"^(?!x)": true}}`,
		`{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"pattern": "^(?!x)"}}`,
		`{"$schema": "http://json-schema.org/draft-04/schema#", "patternProperties": {"^(?!x)": {}}}`,
	} {
		assert.ErrorContains(t, Valid(schema), "the pattern `^(?!x)` is not in Go's syntax (RE2), which has no look-ahead", schema)
	}
}
