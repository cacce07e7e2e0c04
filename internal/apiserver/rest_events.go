package apiserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/cloudevent"
	"github.com/hookgov/hookgov/internal/webhook"
)

// These two routes are not transcoded, since a payload that became a protobuf value would not stay as it was written.

// maxEventRequestBytes leaves room for the largest payload in base64, as a CloudEvent may have it.
const maxEventRequestBytes = 2 * webhook.MaxPayloadBytes

// eventTooLarge is the refusal that its payload would get, since one event cannot be split.
func eventTooLarge(field string) error {
	return webhook.Reject(webhook.Invalid, field, "is over the limit of %d MiB; keep the payload within 1 MiB", maxEventRequestBytes>>20)
}

// accepting answers 202 with what a call makes of a request.
func (s *server) accepting(call func(r *http.Request) (proto.Message, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body []byte
		reply, err := call(r)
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

func (s *server) postEvent(r *http.Request) (proto.Message, error) {
	mode := cloudevent.ModeOf(r.Header)
	if mode == cloudevent.Batched { // a broker has one URL for all that it sends
		return s.postBatch(r)
	}
	if err := cmp.Or(onlyParameters(r, "wait"), cloudevent.CheckFormat(r.Header)); err != nil {
		return nil, err
	}
	wait, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("wait"), "false"))
	if err != nil {
		return nil, webhook.Reject(webhook.Invalid, "wait", "is neither true nor false; write one of the two")
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxEventRequestBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(body) > maxEventRequestBytes {
		return nil, eventTooLarge("body")
	}
	if mode != cloudevent.None {
		return s.postCloudEvent(r, body, wait)
	}
	event, err := webhook.DecodeEvent(body)
	if err != nil {
		return nil, webhook.Blame("body", err)
	}
	return s.send(r.Context(), event, wait)
}

func (s *server) postCloudEvent(r *http.Request, body []byte, wait bool) (proto.Message, error) {
	event, err := cloudevent.Read(r.Header, body)
	if err != nil {
		return nil, webhook.Blame("body", err)
	}
	reply, err := s.send(r.Context(), event, wait)
	return reply, cloudevent.InItsTerms(err)
}

func (s *server) postBatch(r *http.Request) (proto.Message, error) {
	if err := cmp.Or(onlyParameters(r), cloudevent.CheckFormat(r.Header)); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, unreadable(err)
	}
	if cloudevent.ModeOf(r.Header) == cloudevent.Batched {
		return s.postCloudEvents(r, body)
	}
	events, err := ownBatch.decode(body)
	if err != nil {
		return nil, err
	}
	return s.sendBatch(r.Context(), events)
}

func (s *server) postCloudEvents(r *http.Request, body []byte) (proto.Message, error) {
	events, err := cloudEventsBatch.decode(body)
	if err != nil || len(events) == 0 { // the format allows an empty batch
		return &v1.SendBatchResponse{}, err
	}
	reply, err := s.sendBatch(r.Context(), events)
	if refused, ofOneEvent := errors.AsType[*batchError](err); ofOneEvent {
		return nil, inBatch(refused.index, cloudevent.InItsTerms(err))
	}
	return reply, err
}

// batchFormat is how a body lists its events.
type batchFormat struct {
	before, after []json.Token
	decodeOne     func([]byte) (webhook.Event, error)
	example       string
}

var (
	ownBatch = batchFormat{
		before: []json.Token{json.Delim('{'), "events", json.Delim('[')}, after: []json.Token{json.Delim(']'), json.Delim('}')},
		decodeOne: webhook.DecodeEvent, example: `{"events":[` + webhook.EventExample + `]}`,
	}
	cloudEventsBatch = batchFormat{
		before: []json.Token{json.Delim('[')}, after: []json.Token{json.Delim(']')},
		decodeOne: cloudevent.ReadFromBatch, example: `[{"specversion":"1.0","id":"7","source":"/shop","type":"invoice.paid"}]`,
	}
)

// decode takes one event at a time, so that a huge batch is refused before it fills the memory.
func (f batchFormat) decode(body []byte) (events []webhook.Event, err error) {
	malformed := webhook.Reject(webhook.Invalid, "body", "is not a batch; write it like %s", f.example)
	decoder := json.NewDecoder(bytes.NewReader(body))
	if !nextTokensAre(decoder, f.before) {
		return nil, malformed
	}
	for decoder.More() {
		if len(events) == webhook.MaxBatchEvents {
			return nil, webhook.Reject(webhook.Invalid, "events", "has over %d events; send 1 to %[1]d in a batch", webhook.MaxBatchEvents)
		}
		var text json.RawMessage
		if decoder.Decode(&text) != nil {
			return nil, malformed
		}
		if len(text) > maxEventRequestBytes {
			return nil, inBatch(len(events), eventTooLarge(""))
		}
		event, err := f.decodeOne(text)
		if err != nil {
			return nil, inBatch(len(events), err)
		}
		events = append(events, event)
	}
	if !nextTokensAre(decoder, f.after) || decoder.More() {
		return nil, malformed
	}
	return events, nil
}

func nextTokensAre(decoder *json.Decoder, want []json.Token) bool {
	for _, wanted := range want {
		if token, err := decoder.Token(); err != nil || token != wanted {
			return false
		}
	}
	return true
}
