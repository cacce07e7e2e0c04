package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// MaxEventBytes bounds an event's JSON, and leaves room for the other fields beside the largest payload.
const MaxEventBytes = MaxPayloadBytes + 32<<10

// EventExample is the shortest form that DecodeEvent reads.
const EventExample = `{"event":"invoice.paid","payload":{"id":7}}`

// DecodeEvent reads an event as the REST API, `send --lines`, the outbox and the Send workflow take it.
// The payload is never decoded, so its numbers, escapes and order stay as written. Normalize checks the rest.
func DecodeEvent(text []byte) (Event, error) {
	if !utf8.Valid(text) { // which the decoder would mend without a word
		return Event{}, Reject(Invalid, "", "is not valid UTF-8; encode it as UTF-8")
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var given struct {
		Event          string          `json:"event"`
		Payload        json.RawMessage `json:"payload"`
		Priority       string          `json:"priority"`
		Endpoint       string          `json:"endpoint"`
		Tenant         string          `json:"tenant"`
		IdempotencyKey string          `json:"idempotency_key"`
		OrderingKey    string          `json:"ordering_key"`
		Refs           Refs            `json:"refs"`
		// As protobuf's JSON spells them.
		CamelIdempotencyKey string `json:"idempotencyKey"`
		CamelOrderingKey    string `json:"orderingKey"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		return Event{}, explainJSON(err)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return Event{}, Reject(Invalid, "", "has more after its object; give one event at a time, with no comma after it")
	}
	if given.Payload == nil {
		return Event{}, Reject(Invalid, "payload", "is missing; write the event like %s", EventExample)
	}
	event := Event{
		Name: given.Event, Payload: given.Payload, Endpoint: given.Endpoint, Tenant: given.Tenant,
		IdempotencyKey: cmp.Or(given.IdempotencyKey, given.CamelIdempotencyKey), OrderingKey: cmp.Or(given.OrderingKey, given.CamelOrderingKey), Refs: given.Refs,
	}
	return event, event.SetPriority(given.Priority)
}

// SetPriority reads a priority's name, or that of the API's enum. An empty one leaves it unset.
func (e *Event) SetPriority(name string) (err error) {
	if name == "" {
		return nil
	}
	e.Priority, err = ParsePriority(strings.TrimPrefix(strings.ToLower(Shorten(name, 40)), "priority_"))
	if err != nil {
		return Reject(Invalid, "priority", "%v", err)
	}
	return nil
}

func explainJSON(err error) error {
	switch mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err); {
	case mismatched && mismatch.Field == "":
		return Reject(Invalid, "", "is not a JSON object; write it like %s", EventExample)
	case mismatched && strings.HasPrefix(mismatch.Field, "refs"):
		return Reject(Invalid, "refs", `must be an object of strings; write it like {"order":"1234"}`)
	case mismatched:
		return Reject(Invalid, mismatch.Field, "must be a string, in double quotes")
	}
	if strings.HasSuffix(err.Error(), `"specversion"`) {
		return Reject(Invalid, "", "looks like a CloudEvent; post it to /v1/events as application/cloudevents+json")
	}
	// encoding/json has no type for this error.
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return Reject(Invalid, "", `has the unknown field %s; your data goes under "payload", beside event, priority, endpoint, tenant, idempotency_key, ordering_key and refs`, Shorten(field, 60))
	}
	return Reject(Invalid, "", "is not valid JSON (%v); write it whole, like %s", err, EventExample)
}
