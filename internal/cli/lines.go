package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// eventLine is one line of JSON Lines: an event, or why it is not one.
type eventLine struct {
	number int
	event  *v1.SendRequest
	err    error
}

// readLines yields each line that is not blank. What a line leaves out comes
// from defaults.
func readLines(source io.Reader, defaults webhook.Event) iter.Seq[eventLine] {
	return func(yield func(eventLine) bool) {
		scanner := bufio.NewScanner(decoded(source))
		scanner.Buffer(nil, webhook.MaxEventBytes)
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

func parseLine(text []byte, number int, defaults webhook.Event) (*v1.SendRequest, error) {
	e, err := webhook.DecodeEvent(text)
	if err != nil {
		return nil, err
	}
	e.Name = cmp.Or(e.Name, defaults.Name)
	if e.Name == "" {
		return nil, errors.New(`has no "event"; add one, or name a default after "hookgov send"`)
	}
	e.Priority, e.Endpoint, e.Tenant = cmp.Or(e.Priority, defaults.Priority), cmp.Or(e.Endpoint, defaults.Endpoint), cmp.Or(e.Tenant, defaults.Tenant)
	e.OrderingKey = cmp.Or(e.OrderingKey, defaults.OrderingKey)
	if e.Refs == nil {
		e.Refs = defaults.Refs
	}
	// One key for every line would make all but the first a conflict.
	e.IdempotencyKey = cmp.Or(e.IdempotencyKey, when(defaults.IdempotencyKey != "", defaults.IdempotencyKey+":"+itoa(number)))
	return checkedRequest(e)
}
