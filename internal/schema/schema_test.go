package schema

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckNamesThePathAndQuotesNoText(t *testing.T) {
	const invoice = `{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["id"], "definitions": {"line": {"properties": {"price": {"multipleOf": 0.01}}}},
		"properties": {"id": {"type": "integer"}, "lines": {"items": {"$ref": "#/definitions/line"}}, "card": {"pattern": "^tok_"}, "mail": {"format": "email"},
		"a/b": {"anyOf": [{"type": "null"}, {"type": "string"}]}}}`
	assert.NoError(t, Check(invoice, []byte(`{"id": 9007199254740993, "lines": [{"price": 19.99}]}`)))
	for payload, want := range map[string]string{
		`{}`: "at the top level: missing property 'id'",
		`{"id": 1, "lines": [{}, {"price": 0.001}]}`: "at /lines/1/price: multipleOf: got 0.001, want 0.01",
		`{"id": "x", "card": "4242"}`:                "at /card: does not match the pattern ^tok_",
		`{"id": 1, "mail": "private"}`:               "at /mail: is not of the format email",
		`{"id": 1, "a/b": 1}`:                        "at /a~1b: fits none of its choices (got number, want null) (got number, want string)",
		`{"id": 1e999999}`:                           "at a number that is too large to check",
	} {
		assert.EqualError(t, Check(invoice, []byte(payload)), want)
	}
}

func TestAReferenceReadsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(path, []byte("{}"), 0o600))
	assert.ErrorContains(t, Valid(`{"$ref": "file://`+path+`"}`), "no other document is read")
}
