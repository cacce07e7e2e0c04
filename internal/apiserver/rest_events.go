package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/cloudevents/sdk-go/v2/types"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/webhook"
)

// These two routes are not transcoded, since a payload that became a protobuf value would not stay as it was written.

const (
	idempotencyHeader = "Idempotency-Key"
	// maxEventRequestBytes leaves room for the largest payload in base64, as a CloudEvent may have it.
	maxEventRequestBytes = 2 * webhook.MaxPayloadBytes
)

// accepting answers 202 with what a call makes of a body of up to limit bytes.
func (s *server) accepting(limit int64, call func(r *http.Request, body []byte) (proto.Message, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
		if err != nil {
			s.refuse(w, r, unreadable(err))
			return
		}
		reply, err := call(r, body)
		if err == nil {
			body, err = marshalJSON(reply, true)
		}
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_, _ = w.Write(body) // it fails only if the client has gone
	})
}

// onlyParameters refuses the rest, since an ignored tenant would send the event to the wrong endpoints.
func onlyParameters(r *http.Request, known ...string) error {
	for name := range r.URL.Query() {
		if !slices.Contains(known, name) {
			return webhook.Reject(webhook.Invalid, "", "this route has no parameter %q; put an event's fields in the body", webhook.Shorten(name, maxNameBytes))
		}
	}
	return nil
}

func (s *server) postEvent(r *http.Request, body []byte) (proto.Message, error) {
	if err := onlyParameters(r, "wait"); err != nil {
		return nil, err
	}
	wait, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("wait"), "false"))
	if err != nil {
		return nil, webhook.Reject(webhook.Invalid, "wait", "is neither true nor false; write one of the two")
	}
	var event webhook.Event
	key := r.Header.Get(idempotencyHeader)
	if r.Header.Get("Ce-Specversion") != "" || strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/cloudevents") {
		event, err = readCloudEvent(r.Context(), r.Header, body)
	} else {
		event, err = webhook.DecodeEvent(body)
		if key != "" && cmp.Or(event.IdempotencyKey, key) != key {
			err = webhook.Reject(webhook.Invalid, "idempotency_key", "differs from the header %s; give one of the two", idempotencyHeader)
		}
	}
	if err != nil {
		return nil, webhook.Blame("body", err)
	}
	event.IdempotencyKey = cmp.Or(key, event.IdempotencyKey)
	return s.send(r.Context(), event, wait)
}

func (s *server) postBatch(r *http.Request, body []byte) (proto.Message, error) {
	if err := onlyParameters(r); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	expect := func(want json.Token) bool {
		token, err := decoder.Token()
		return err == nil && token == want
	}
	var events []webhook.Event
	wellFormed := expect(json.Delim('{')) && expect("events") && expect(json.Delim('['))
	for wellFormed && decoder.More() { // one at a time, so that a huge batch is refused before it fills the memory
		var text json.RawMessage
		if len(events) == webhook.MaxBatchEvents {
			return nil, webhook.Reject(webhook.Invalid, "events", "has over %d events; send 1 to %[1]d in a batch", webhook.MaxBatchEvents)
		}
		wellFormed = decoder.Decode(&text) == nil
		if wellFormed {
			event, err := webhook.DecodeEvent(text)
			if err != nil {
				return nil, inBatch(len(events), err)
			}
			if key := r.Header.Get(idempotencyHeader); key != "" {
				event.IdempotencyKey = cmp.Or(event.IdempotencyKey, key+":"+strconv.Itoa(len(events)))
			}
			events = append(events, event)
		}
	}
	if !wellFormed || !expect(json.Delim(']')) || !expect(json.Delim('}')) || decoder.More() {
		return nil, webhook.Reject(webhook.Invalid, "body", `is not a batch; write it like {"events":[%s]}`, webhook.EventExample)
	}
	return s.sendBatch(r.Context(), events)
}

// readCloudEvent takes one in binary or structured mode. Its source and ID together name it, so they are its idempotency key.
func readCloudEvent(ctx context.Context, header http.Header, body []byte) (webhook.Event, error) {
	for _, name := range []string{"Ce-Id", "Ce-Type", "Ce-Subject", "Ce-Orderingkey"} { // the binding percent-encodes them, though not every SDK does
		if plain, err := url.PathUnescape(header.Get(name)); err == nil && plain != "" {
			header.Set(name, plain)
		}
	}
	message := cehttp.NewMessage(header, io.NopCloser(bytes.NewReader(body)))
	if message.ReadEncoding() == binding.EncodingBatch {
		return webhook.Event{}, webhook.Reject(webhook.Invalid, "", "is a batch of CloudEvents; send one at a time")
	}
	given, err := binding.ToEvent(ctx, message)
	if err == nil {
		err = given.Validate()
	}
	if err != nil {
		return webhook.Event{}, webhook.Reject(webhook.Invalid, "", "is not a CloudEvent (%s); give it specversion 1.0, an id, a source and a type",
			webhook.Shorten(strings.Join(strings.Fields(strings.ToValidUTF8(err.Error(), "?")), " "), 200))
	}
	extension := func(name string) string {
		text, _ := types.Format(given.Extensions()[name]) // empty if there is none
		return text
	}
	event := webhook.Event{
		Name: given.Type(), Payload: given.Data(), IdempotencyKey: given.Source() + "#" + given.ID(),
		Tenant: extension("tenant"), Endpoint: extension("endpoint"), OrderingKey: extension("orderingkey"),
	}
	if len(event.Payload) == 0 {
		event.Payload = []byte("{}")
	}
	if given.Subject() != "" {
		event.Refs = webhook.Refs{"subject": given.Subject()}
	}
	return event, event.SetPriority(extension("priority"))
}
