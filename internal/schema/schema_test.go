package schema

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckNamesThePathAndQuotesNoText(t *testing.T) {
	const invoice = `{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["id"], "definitions": {"line": {"properties": {"price": {"multipleOf": 0.01}}}},
		"properties": {"id": {"type": "integer"}, "lines": {"items": {"$ref": "#/definitions/line"}}, "card": {"pattern": "^tok_"}, "mail": {"format": "email"},
		"a/b": {"anyOf": [{"type": "null"}, {"type": "string"}]}}}`
	assert.NoError(t, faultOf(invoice, `{"id": 9007199254740993, "lines": [{"price": 19.99}]}`))
	for payload, want := range map[string]string{
		`{}`: "at the top level: missing property 'id'",
		`{"id": 1, "lines": [{}, {"price": 0.001}]}`: "at /lines/1/price: multipleOf: got 0.001, want 0.01",
		`{"id": "x", "card": "4242"}`:                "at /card: does not match the pattern ^tok_",
		`{"id": 1, "mail": "private"}`:               "at /mail: is not of the format email",
		`{"id": 1, "a/b": 1}`:                        "at /a~1b: fits none of its choices (got number, want null) (got number, want string)",
		`{"id": 1e999999}`:                           "at " + errLongNumber.Error(),
	} {
		assert.EqualError(t, faultOf(invoice, payload), want)
	}
}

func TestAReferenceReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(path, []byte("{}"), 0o600))
	assert.ErrorContains(t, Valid(`{"$ref": "file://`+path+`"}`), "no other document is read")
}

func faultOf(schema, payload string) error {
	_, err := Check(schema, []byte(payload))
	return err
}

// tree is a node of one of three kinds, whose child is named by a reference.
func tree(reference, more string) string {
	kind := func(name string) string {
		return `{"required": ["kind"], "properties": {"kind": {"const": "` + name + `"}, "child": ` + reference + `}}`
	}
	return `{` + more + `"oneOf": [` + kind("a") + `, ` + kind("b") + `, ` + kind("c") + `]}`
}

func nested(levels int, leaf string) string {
	return strings.Repeat(`{"kind":"c","child":`, levels) + leaf + strings.Repeat(`}`, levels)
}

func TestARecursiveChoiceCostsAsMuchAsItsPayloadIsLong(t *testing.T) {
	schema := tree(`{"$ref": "#"}`, "")
	steps, err := Check(schema, []byte(nested(120, `{"kind":"b"}`)))
	assert.NoError(t, err)
	assert.Less(t, steps, 120*20)
	assert.ErrorContains(t, faultOf(schema, nested(120, `{"kind":"z"}`)), "at the top level: fits none of its choices")
}

func TestWhatCannotBeRememberedRunsOutOfSteps(t *testing.T) {
	for _, schema := range []string{
		tree(`{"$ref": "#"}`, `"unevaluatedProperties": false, `),
		tree(`{"$dynamicRef": "#node"}`, `"$dynamicAnchor": "node", `),
		`{"$ref": "plain", "$defs": {"plain": {"$id": "plain", "$dynamicRef": "#node", "$defs": {"any": {"$dynamicAnchor": "node"}}},
			"own": ` + tree(`{"$dynamicRef": "#node"}`, `"$dynamicAnchor": "node", `) + `}}`,
	} {
		assert.NoError(t, faultOf(schema, nested(3, `{"kind":"b"}`)))
		assert.ErrorContains(t, faultOf(schema, nested(3, `{"kind":"z"}`)), "fits none")
		assert.ErrorIs(t, faultOf(schema, nested(30, `{"kind":"b"}`)), ErrTooCostly)
	}
}

var halfAMillion = `[` + strings.Repeat(`0,`, 500_000) + `"s"]`

func TestACheckStopsOnceItHasEnoughFaults(t *testing.T) {
	steps, err := Check(`{"items": {"type": "string"}}`, []byte(halfAMillion))
	assert.EqualError(t, err, "at /0: got number, want string")
	assert.Less(t, steps, 1000)
	assert.NoError(t, faultOf(`{"contains": {"type": "string"}}`, halfAMillion), "faults under a choice prove nothing")
	assert.NoError(t, faultOf(`{"anyOf": [{"items": {"type": "string"}}, {"minItems": 1}]}`, halfAMillion))
}

// shapes lists each way to nest so many empty lists.
func shapes(lists int) (all []string) {
	if lists == 0 {
		return []string{""}
	}
	for inside := range lists {
		for _, first := range shapes(inside) {
			for _, rest := range shapes(lists - 1 - inside) {
				all = append(all, strings.TrimSuffix("["+first+"],"+rest, ","))
			}
		}
	}
	return all
}

func TestUniqueItemsTakeAsLongAsTheirPayload(t *testing.T) {
	const unique = `{"uniqueItems": true}`
	alike := "[[" + strings.Join(shapes(10), "],[") + "]"
	steps, err := Check(unique, []byte(alike+"]"))
	require.NoError(t, err)
	assert.Equal(t, 16796*12, steps, "one for each item, and one for each of its lists")
	assert.EqualError(t, faultOf(unique, alike+",["+shapes(10)[7]+"]]"), "at the top level: items at 7 and 16,796 are equal")

	for _, equal := range []string{`[0, -0.0]`, `[1, 1e0]`, `[{"a": 1, "b": null}, {"b": null, "a": 1}]`, `["a", "\u0061"]`} {
		assert.Error(t, faultOf(unique, equal), equal)
	}
	assert.NoError(t, faultOf(unique, `[1, "1", [1], true, "true", null, "", [], {}, [null], ["a", "b"], ["a,1\"b"], {"a": "b"}, [1, 2], [12]]`))
}

func TestComparingNumbersCostsSteps(t *testing.T) {
	var codes []string
	for n := range 500 {
		codes = append(codes, strconv.Itoa(n))
	}
	schema := `{"items": {"enum": [` + strings.Join(codes, ",") + `]}}`
	assert.NoError(t, faultOf(schema, `[`+strings.Repeat(`499,`, 20)+`0]`))
	assert.ErrorIs(t, faultOf(schema, `[`+strings.Repeat(`499,`, 20_000)+`0]`), ErrTooCostly)
}

// The gates must change no verdict of the validator's own.
func TestGatesChangeNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var part, value func(depth int) string
	fill := func(text string, depth int, with func(int) string) string {
		for strings.Contains(text, "?") {
			text = strings.Replace(text, "?", with(depth-1), 1)
		}
		return text
	}
	part = func(depth int) string {
		if depth == 0 {
			return pick(`true`, `false`, `{"uniqueItems": true}`, `{"type": "object"}`, `{"const": 1}`,
				`{"properties": {"a": {"$ref": "#"}}}`, `{"items": {"$ref": "#"}}`)
		}
		return fill(pick(`{"oneOf": [?, ?]}`, `{"anyOf": [?, ?]}`, `{"allOf": [?, ?]}`, `{"not": ?}`, `{"if": ?, "then": ?, "else": ?}`, `{"contains": ?}`,
			`{"properties": {"a": ?}, "additionalProperties": ?}`, `{"prefixItems": [?], "items": ?}`, `{"allOf": [?], "unevaluatedProperties": ?}`,
			`{"anyOf": [?], "unevaluatedItems": ?}`, `{"propertyNames": ?}`, `{"dependentSchemas": {"b": ?}}`), depth, part)
	}
	value = func(depth int) string {
		if depth == 0 {
			return pick(`1`, `"a"`, `{}`, `[]`)
		}
		return fill(pick(`{"a": ?}`, `{"a": ?, "b": ?}`, `[?]`, `[?, ?]`, `1`), depth, value)
	}
	passed := 0
	for range 400 {
		schema := part(3)
		compiler := jsonschema.NewCompiler()
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		require.NoError(t, errors.Join(err, compiler.AddResource(location, document)))
		plain := compiler.MustCompile(location)
		for range 10 {
			payload := value(3)
			decoded, err := jsonschema.UnmarshalJSON(strings.NewReader(payload))
			require.NoError(t, err)
			valid := plain.Validate(decoded) == nil
			require.Equal(t, valid, faultOf(schema, payload) == nil, "%s\n%s", schema, payload)
			if valid {
				passed++
			}
		}
	}
	assert.InDelta(t, 2000, passed, 1500, "both verdicts are tried")
}

func BenchmarkCheck(b *testing.B) {
	objects := `[` + strings.Repeat(`{"id":1,"sku":"a"},`, 50_000) + `{}]`
	for name, of := range map[string][2]string{
		"invalid":     {`{"items": {"type": "string"}}`, halfAMillion},
		"valid":       {`{"items": {"type": ["integer", "string"]}}`, halfAMillion},
		"objects":     {`{"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"properties": {"id": {"type": "integer"}, "sku": {"type": "string"}}}}}`, objects},
		"unique":      {`{"uniqueItems": true}`, "[[" + strings.Join(shapes(10), "],[") + "]]"},
		"fractions":   {`{"items": {"type": "number", "minimum": 0, "multipleOf": 1e-300}}`, `[` + strings.Repeat(`1e-290,`, 140_000) + `0]`},
		"integers":    {`{"items": {"type": "integer"}}`, `[` + strings.Repeat(`1e308,`, 170_000) + `0]`},
		"choices":     {`{"items": {"enum": [1, 2, 3, 4, 5, 6, 7, 8, 9, 0]}}`, halfAMillion},
		"all choices": {`{"not": {"contains": {"anyOf": [{"type": "null"}, {"minimum": 1}, {"type": "array"}]}}}`, halfAMillion},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = faultOf(of[0], of[1])
			}
		})
	}
}
