package cli

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// decodeString keeps an argument's bytes. Kong's own mapper replaces what is not
// UTF-8, which would alter a payload instead of refusing it.
func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	target.SetString(token.String())
	return nil
}

func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("duration")
	if err != nil {
		return err
	}
	duration, err := webhook.ParseDuration(token.String())
	if err != nil {
		return err
	}
	if duration < 0 {
		return fmt.Errorf("%s is negative; drop the minus sign", token)
	}
	target.SetInt(int64(duration))
	return nil
}

// moment is a time on the command line. Its zero value is unset.
type moment struct{ at *timestamppb.Timestamp }

func (m *moment) UnmarshalText(text []byte) error {
	at, err := parseMoment(string(text), time.Now())
	m.at = timestamppb.New(at)
	return err
}

// date is a moment that is not given as how long ago, which would be misread as how long from now.
type date struct{ moment }

func (d *date) UnmarshalText(text []byte) error {
	if _, err := webhook.ParseDuration(string(text)); err == nil || d.moment.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not a time; write one with its zone (2026-01-02T15:04:05+01:00), or a date in UTC (2026-01-02)", text)
	}
	return nil
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return at, nil
		}
	}
	if ago, err := webhook.ParseDuration(strings.TrimSuffix(text, " ago")); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; write one with its zone (2026-01-02T15:04:05Z), a date in UTC (2026-01-02) or how long ago (90m, 7d)", text)
}

// serial is the number of an incident, a redelivery or a revision.
type serial int64

func (s *serial) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(strings.TrimPrefix(string(text), "#"), 10, 64)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a whole number from 1 up", text)
	}
	*s = serial(n)
	return nil
}

// The zero value of each enum that the command line takes.
const (
	priorityUnset = v1.Priority_PRIORITY_UNSPECIFIED
	statusUnset   = v1.DeliveryStatus_DELIVERY_STATUS_UNSPECIFIED
	roleUnset     = v1.Role_ROLE_UNSPECIFIED
)

// enum is one of the API's enums, whose zero value is <PREFIX>_UNSPECIFIED.
type enum interface {
	~int32
	protoreflect.Enum
	fmt.Stringer
}

// word is a value as people write it: "half-open" for CIRCUIT_STATE_HALF_OPEN.
func word[E enum](value E) string {
	prefix := strings.TrimSuffix(E(0).String(), "UNSPECIFIED")
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(value.String(), prefix), "_", "-"))
}

// choices lists the words of an enum, given its zero value.
func choices[E enum](unset E) []string {
	var words []string
	for i, values := 1, unset.Descriptor().Values(); i < values.Len(); i++ {
		words = append(words, word(E(values.Get(i).Number())))
	}
	return words
}

// parseEnum reads a value's word, or its name in the API, in any letter case.
func parseEnum[E enum](text string) (E, error) {
	noun := strings.ToLower(strings.TrimPrefix(string(E(0).Descriptor().Name()), "Delivery"))
	if noun == "status" && strings.EqualFold(text, string(webhook.Failed)) { // as the policy, the metrics and the Temporal UI call it
		text = "failed"
	}
	for i, values := 1, E(0).Descriptor().Values(); i < values.Len(); i++ {
		value := E(values.Get(i).Number())
		if strings.EqualFold(text, word(value)) || strings.EqualFold(text, value.String()) {
			return value, nil
		}
	}
	words := choices(E(0))
	last := len(words) - 1
	return 0, fmt.Errorf("%q is not a %s; use %s or %s", text, noun, strings.Join(words[:last], ", "), words[last])
}

// enumValue is an enum on the command line.
type enumValue[E enum] struct{ value E }

func (e *enumValue[E]) UnmarshalText(text []byte) (err error) {
	e.value, err = parseEnum[E](string(text))
	return err
}
