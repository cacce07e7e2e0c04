package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/hookgov/hookgov/internal/jsonvalue"
)

// uniqueItems takes the place of the validator's own keyword. That one hashes nested lists so that
// a payload can make them all collide, and then compares them in pairs.
type uniqueItems struct{ *metered }

// Validate implements jsonschema.SchemaExt.
func (u uniqueItems) Validate(ctx *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	firstAt := map[string]int{}
	var text []byte
	for n, item := range items {
		text = u.appendText(text[:0], item)
		u.pay(1 + len(text)/bytesPerStep)
		if first, repeated := firstAt[string(text)]; repeated {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, n}})
			return
		}
		firstAt[string(text)] = n
	}
}

// appendText spells two values alike only if they are equal.
func (u uniqueItems) appendText(text []byte, value any) []byte {
	u.pay(1)
	switch v := value.(type) {
	case map[string]any:
		text = append(text, '{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			text = u.appendText(text, key)
			text = u.appendText(text, v[key])
		}
	case []any:
		text = append(text, '[')
		for _, item := range v {
			text = u.appendText(text, item)
		}
	case string:
		text = strconv.AppendInt(text, int64(len(v)), 10)
		text = append(append(text, '"'), v...)
	case json.Number:
		text = append(text, jsonvalue.ParseNumber(string(v)).String()...)
	case bool:
		text = strconv.AppendBool(text, v)
	}
	return append(text, ',')
}
