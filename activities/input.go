package activities

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// decodeInput strictly reads the JSON that a person or another program gave a
// workflow. None at all leaves into as it is.
func decodeInput[T any](input string, into *T, example string) error {
	if input == "" {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return explainInput(err, example)
	}
	return nil
}

// wanted words what a field of each kind takes.
var wanted = map[reflect.Kind]string{
	reflect.String: "text, in double quotes",
	reflect.Bool:   "true or false, with no quotes",
	reflect.Int64:  "a whole number, with no quotes",
}

func explainInput(err error, example string) error {
	mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err)
	if mismatched && mismatch.Field != "" {
		return webhook.Reject(webhook.Invalid, strings.ToLower(mismatch.Field), "must be %s; write the input like %s", wanted[mismatch.Type.Kind()], example)
	}
	// encoding/json has no type for this error.
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return webhook.Reject(webhook.Invalid, "input", "has the unknown field %s; write it like %s", webhook.Shorten(field, 60), example)
	}
	return webhook.Reject(webhook.Invalid, "input", "is not a JSON object; write it like %s", example)
}
