package jsonvalue

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// shortestHidden leaves the likes of 0 and "id", which tell nothing, and which any text has by chance.
const shortestHidden = 4

// WithoutValues puts an ellipsis wherever a text repeats a string or a number of a JSON value.
func WithoutValues(text string, value []byte) string {
	var repeated []string
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		within, read := decoder.StackIndex(decoder.StackDepth())
		isName := within == '{' && read%2 == 1
		if kind := token.Kind(); isName || kind != '"' && kind != '0' {
			continue
		}
		if found := token.String(); len(found) >= shortestHidden && strings.Contains(text, found) {
			repeated = append(repeated, found)
		}
	}
	slices.SortFunc(repeated, func(a, b string) int { return len(b) - len(a) }) // one may be a part of another
	for _, found := range repeated {
		text = strings.ReplaceAll(text, found, "…")
	}
	return text
}
