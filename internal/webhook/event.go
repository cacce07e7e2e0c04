package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on what a producer may send.
const (
	MaxPayloadBytes = 1 << 20
	MaxPayloadDepth = 128
	MaxBatchEvents  = 500
	// MaxBatchDeliveries keeps a batch's one transaction from holding up other senders.
	MaxBatchDeliveries     = 10_000
	MaxEventNameBytes      = 200
	MaxIdempotencyKeyBytes = 255
	MaxOrderingKeyBytes    = 255
)

// IdempotencyHeader carries the key of a call, or of its events.
const IdempotencyHeader = "Idempotency-Key"

// Event is what a producer asks to have delivered.
type Event struct {
	Name     string
	Payload  []byte
	Priority Priority
	Tenant   string
	// ByTenant says that the tenant's own token sent it.
	ByTenant bool
	// Endpoint, if set, is the only receiver, whatever its filter says.
	Endpoint       string
	IdempotencyKey string
	// OrderingKey, if set, keeps each of its deliveries behind the earlier ones with that key.
	OrderingKey string
	Refs        Refs
	// TraceParent and TraceState are the producer's W3C trace context.
	TraceParent, TraceState string
	// Formerly is the event as an earlier release would have stored it, where that differs. It is only looked for.
	Formerly *Event
}

// Normalize checks the event and returns it as it is stored: with a priority,
// and with the payload's insignificant white space removed.
func (e Event) Normalize() (Event, error) {
	if e.Priority == 0 {
		e.Priority = Normal
	}
	if !e.Priority.Valid() {
		return e, Reject(Invalid, "priority", "%d is not a priority; use critical, high, normal or low", int(e.Priority))
	}
	if err := CheckLine("event", e.Name, MaxEventNameBytes); err != nil {
		return e, err
	}
	if IsOperational(e.Name) {
		return e, Reject(Invalid, "event", "%q is in a family that only hookgov itself sends; choose a name that does not begin with hookgov", e.Name)
	}
	err := cmp.Or(CheckOptionalLine("idempotency_key", e.IdempotencyKey, MaxIdempotencyKeyBytes), CheckOptionalLine("endpoint", e.Endpoint, MaxEndpointNameBytes),
		CheckTenant(e.Tenant), CheckOptionalLine("ordering_key", e.OrderingKey, MaxOrderingKeyBytes), e.Refs.Check())
	if err == nil {
		e.Payload, err = compact(e.Payload)
	}
	return e, err
}

// CheckOptionalLine is CheckLine for a field that may be left out.
func CheckOptionalLine(field, text string, maxBytes int) error {
	if text == "" {
		return nil
	}
	return CheckLine(field, text, maxBytes)
}

// CheckLine refuses text that could not stand whole in an HTTP header or on one
// line of a log.
func CheckLine(field, text string, maxBytes int) error {
	switch {
	case text == "":
		return Reject(Invalid, field, "is empty; give it a value")
	case len(text) > maxBytes:
		return Reject(Invalid, field, "is %d bytes long; the limit is %d", len(text), maxBytes)
	case !utf8.ValidString(text):
		return Reject(Invalid, field, "is not valid UTF-8; encode it as UTF-8")
	case strings.ContainsFunc(text, unicode.IsControl):
		return Reject(Invalid, field, "holds a control character; remove it")
	case strings.TrimSpace(text) != text:
		return Reject(Invalid, field, "begins or ends with white space; remove it")
	}
	return nil
}

func compact(payload []byte) ([]byte, error) {
	switch {
	case len(payload) == 0:
		return nil, Reject(Invalid, "payload", "is empty; send JSON text, such as {}")
	case len(payload) > MaxPayloadBytes:
		return nil, Reject(Invalid, "payload", "is %d bytes; the limit is 1 MiB (%d bytes), so send a reference to the data instead", len(payload), MaxPayloadBytes)
	case !utf8.Valid(payload):
		return nil, Reject(Invalid, "payload", "is not valid UTF-8; encode it as UTF-8")
	case nestsTooDeep(payload):
		return nil, Reject(Invalid, "payload", "nests deeper than the limit of %d levels; flatten it", MaxPayloadDepth)
	}
	out := bytes.NewBuffer(make([]byte, 0, len(payload)))
	if err := json.Compact(out, payload); err != nil {
		// Compact leaves the offset out of its error; Unmarshal has it.
		var syntax *json.SyntaxError
		if errors.As(json.Unmarshal(payload, new(json.RawMessage)), &syntax) {
			return nil, Reject(Invalid, "payload", "is not valid JSON: %v, at byte %d", syntax, syntax.Offset)
		}
		return nil, Reject(Invalid, "payload", "is not valid JSON: %v", err)
	}
	return out.Bytes(), nil
}

func nestsTooDeep(payload []byte) bool {
	depth, inString := 0, false
	for i := 0; i < len(payload); i++ {
		switch c := payload[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			if depth > MaxPayloadDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}

// CheckEventFilter refuses a * anywhere but alone, or after a final dot.
func CheckEventFilter(field, filter string) error {
	if filter != "*" && strings.Contains(strings.TrimSuffix(filter, ".*"), "*") {
		return Reject(Invalid, field, `%q is not a filter; use an exact name, prefix.* or "*"`, filter)
	}
	return nil
}

// FiltersMatching lists every event filter that selects the named event, so that
// subscribers are found by lookup and not by testing each endpoint. An operational event must be asked for by name.
func FiltersMatching(event string) []string {
	if event == AuditEvent { // which is not for all who have asked for hookgov.*
		return []string{event, AuditEvents + "*"}
	}
	filters := []string{event}
	if !IsOperational(event) {
		filters = []string{"*", event}
	}
	for i, c := range event {
		if c == '.' {
			filters = append(filters, event[:i]+".*")
		}
	}
	return filters
}

// Subscribes reports whether any of an endpoint's event filters selects the named event.
func Subscribes(filters []string, event string) bool {
	return slices.ContainsFunc(FiltersMatching(event), func(filter string) bool { return slices.Contains(filters, filter) })
}
