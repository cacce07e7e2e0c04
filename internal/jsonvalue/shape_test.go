package jsonvalue_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/jsonvalue"
)

func values(texts ...string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}

func TestShapesDifferByNameAndKindAlone(t *testing.T) {
	type changes = []jsonvalue.FieldChange
	for name, c := range map[string]struct {
		before, after [][]byte
		want          changes
	}{
		"other values":         {values(`{"a":1,"b":"x"}`), values(`{"b":"y","a":2.5}`), nil},
		"gone and new":         {values(`{"a":1}`), values(`{"b":true}`), changes{{"a", "number", ""}, {"b", "", "boolean"}}},
		"another kind":         {values(`{"a":{"n":1}}`), values(`{"a":{"n":"1"}}`), changes{{"a.n", "number", "string"}}},
		"only the outermost":   {values(`{"a":{"n":1}}`), values(`{"a":[{"n":1}]}`), changes{{"a", "object", "array"}}},
		"in a list":            {values(`{"l":[{"n":1}]}`), values(`{"l":[{}]}`), changes{{"l[].n", "number", ""}}},
		"an empty list":        {values(`{"l":[{"n":1}]}`), values(`{"l":[]}`), nil},
		"an optional field":    {values(`{"a":1}`, `{}`), values(`{}`), nil},
		"one that may be null": {values(`{"a":1}`, `{"a":null}`), values(`{"a":null}`), nil},
		"keys that are data":   {values(`{"m":{"a@example.com":1}}`), values(`{"m":{"4111111111111111":"x"}}`), changes{{"m.*", "number", "string"}}},
		"nothing from before":  {nil, values(`{"a":1}`), nil},
	} {
		assert.Equal(t, c.want, jsonvalue.CompareShapes(c.before, c.after), name)
	}
}

func FuzzShapes(f *testing.F) {
	f.Add(`{"a":[1,{"b":null}],"":{}}`, `[[[]]]`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if !json.Valid([]byte(a)) || !json.Valid([]byte(b)) {
			return
		}
		assert.Empty(t, jsonvalue.CompareShapes(values(a, b), values(b, a)))
		assert.Len(t, jsonvalue.CompareShapes(values(a), values(b)), len(jsonvalue.CompareShapes(values(b), values(a))))
	})
}

func TestWithoutValues(t *testing.T) {
	const payload = `{"email":"jane@example.com","name":"jane","lines":[{"card":42424242,"n":400}]}`
	for said, want := range map[string]string{
		"invalid email jane@example.com": "invalid email …",
		"card 42424242 of jane is 400":   "card … of … is 400",
		"lines is required":              "lines is required",
	} {
		assert.Equal(t, want, jsonvalue.WithoutValues(said, []byte(payload)))
	}
}
