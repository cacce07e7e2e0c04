package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxLineBytes leaves room for the other fields beside the largest payload.
const maxLineBytes = webhook.MaxPayloadBytes + 16<<10

const lineExample = `{"event":"invoice.paid","payload":{"id":7}}`

// eventLine is one line of JSON Lines: an event, or why it is not one.
type eventLine struct {
	number int
	event  *v1.SendRequest
	err    error
}

// readLines yields each line that is not blank. What a line leaves out comes
// from defaults.
func readLines(source io.Reader, defaults *v1.SendRequest) iter.Seq[eventLine] {
	return func(yield func(eventLine) bool) {
		scanner := bufio.NewScanner(decoded(source))
		scanner.Buffer(nil, maxLineBytes)
		number := 1
		for ; scanner.Scan(); number++ {
			text := bytes.TrimSpace(scanner.Bytes())
			if len(text) == 0 {
				continue
			}
			event, err := parseLine(text, number, defaults)
			if err != nil {
				err = fmt.Errorf("line %d: %w", number, err)
			}
			if !yield(eventLine{number: number, event: event, err: err}) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(eventLine{number: number, err: fmt.Errorf("line %d: is too long; put one event on a line, with a payload of at most 1 MiB", number)})
		} else if err != nil {
			yield(eventLine{number: number, err: fmt.Errorf("line %d: %w", number, err)})
		}
	}
}

func parseLine(text []byte, number int, defaults *v1.SendRequest) (*v1.SendRequest, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("is not valid UTF-8; save the file as UTF-8")
	}
	var fields struct {
		Event          string          `json:"event"`
		Payload        json.RawMessage `json:"payload"`
		Priority       string          `json:"priority"`
		Endpoint       string          `json:"endpoint"`
		Tenant         string          `json:"tenant"`
		IdempotencyKey string          `json:"idempotency_key"`
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&fields); err != nil {
		return nil, explainJSON(err)
	}
	if decoder.InputOffset() < int64(len(text)) {
		return nil, errors.New("has more after its object; put one event on a line, with no comma between")
	}
	event := &v1.SendRequest{
		Event:    cmp.Or(fields.Event, defaults.GetEvent()),
		Payload:  string(fields.Payload),
		Priority: defaults.GetPriority(),
		Endpoint: cmp.Or(fields.Endpoint, defaults.GetEndpoint()),
		Tenant:   cmp.Or(fields.Tenant, defaults.GetTenant()),
		// One key for every line would make all but the first a conflict.
		IdempotencyKey: cmp.Or(fields.IdempotencyKey, when(defaults.GetIdempotencyKey() != "", defaults.GetIdempotencyKey()+":"+itoa(number))),
	}
	if event.GetEvent() == "" {
		return nil, errors.New(`has no "event"; add one, or name a default after "hookgov send"`)
	}
	if fields.Payload == nil {
		return nil, errors.New(`has no "payload"; write each line like ` + lineExample)
	}
	if fields.Priority != "" {
		var err error
		if event.Priority, err = parseEnum[v1.Priority](fields.Priority); err != nil {
			return nil, err
		}
	}
	return event, checkEvent(event)
}

func explainJSON(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errors.New("is not a JSON object; write each line like " + lineExample)
		}
		return fmt.Errorf("%q must be a string, in double quotes", mismatch.Field)
	}
	// encoding/json has no type for this error.
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fmt.Errorf(`has the unknown field %s; your data goes under "payload", beside event, priority, endpoint, tenant and idempotency_key`, webhook.Shorten(field, 60))
	}
	return fmt.Errorf("is not valid JSON (%w); write each event whole on one line, like %s", err, lineExample)
}
