package activities

import (
	"encoding/json"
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
		return webhook.Reject(webhook.Invalid, "input", "%s; write it as %s", webhook.Shorten(err.Error(), 200), example)
	}
	return nil
}
