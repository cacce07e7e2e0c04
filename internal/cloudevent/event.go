package cloudevent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	version = "1.0"
	// draftVersion differs in nothing that is used here, but for how it marks base64.
	draftVersion = "0.3"
)

func (m message) event() (webhook.Event, error) {
	for _, name := range []string{"specversion", "id", "source", "type"} {
		if m.attributes[name] == "" {
			return webhook.Event{}, webhook.Reject(webhook.Invalid, "",
				"is not a CloudEvent, since it has no %s; give it specversion 1.0, an id, a source and a type", name)
		}
	}
	if given := m.attributes["specversion"]; given != version && given != draftVersion {
		return webhook.Event{}, webhook.Reject(webhook.Invalid, "specversion", "%q is not a version that hookgov reads; send 1.0", webhook.Shorten(given, 20))
	}
	payload, err := m.payload()
	if err != nil {
		return webhook.Event{}, err
	}
	event := webhook.Event{
		Name: m.attributes["type"], Payload: payload, IdempotencyKey: keyOf(m.attributes["source"], m.attributes["id"]),
		Tenant: m.attributes["tenant"], Endpoint: m.attributes["endpoint"],
		OrderingKey: fitted(cmp.Or(m.attributes["orderingkey"], m.attributes["partitionkey"]), webhook.MaxOrderingKeyBytes),
		TraceParent: m.attributes["traceparent"], TraceState: m.attributes["tracestate"],
	}
	if subject := m.attributes["subject"]; subject != "" {
		event.Refs = webhook.Refs{webhook.SubjectRef: fitted(subject, webhook.MaxSubjectBytes)}
	}
	err = event.SetPriority(m.attributes["priority"])
	return event, err
}

// keyOf names an event by its source and ID: as SOURCE#ID where that can be read only one way and fits, and else by a digest.
func keyOf(source, id string) string {
	key := asURI(source) + "#" + id
	if !strings.Contains(source+id, "#") && webhook.CheckLine("", key, webhook.MaxIdempotencyKeyBytes) == nil {
		return key
	}
	if !strings.HasSuffix(source, "#") { // which asURI would drop
		source = asURI(source)
	}
	return fmt.Sprintf("cloudevent:%x", sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(source), source, id)))
}

// asURI encodes what a URI may not hold. An SDK that puts /a%20b in a header as it is thus names the same source in both modes.
func asURI(source string) string {
	if parsed, err := url.Parse(source); err == nil {
		return parsed.String()
	}
	return source
}

// fitted makes a line of up to so many bytes out of an attribute, which has no limit. One that had to change ends in its digest, and so stays distinct.
func fitted(text string, maxBytes int) string {
	if webhook.CheckOptionalLine("", text, maxBytes) == nil {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	ending := fmt.Sprintf("…%x", sum[:16])
	start := strings.ToValidUTF8(text[:min(len(text), maxBytes-len(ending))], "")
	if control := strings.IndexFunc(start, unicode.IsControl); control >= 0 {
		start = start[:control]
	}
	return strings.TrimSpace(start) + ending
}

func isJSON(kind string) bool {
	return strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json")
}

func isText(contentType string) bool {
	kind := mediaTypeOf(contentType)
	for _, ending := range []string{"xml", "yaml", "x-www-form-urlencoded"} {
		if strings.HasSuffix(kind, ending) {
			return true
		}
	}
	return strings.HasPrefix(kind, "text/") || strings.Contains(strings.ToLower(contentType), "charset=")
}

// payload is the data as JSON. It goes by the type and the bytes alone, so that an event is the same in every mode.
func (m message) payload() ([]byte, error) {
	contentType := m.attributes["datacontenttype"]
	kind := mediaTypeOf(contentType)
	switch {
	case m.data == nil:
		return []byte("{}"), nil
	case isJSON(kind), kind == "" && json.Valid(m.data):
		return m.data, nil
	case isObjectOrList(m.data): // curl and fetch call JSON a form or plain text, unless they are told otherwise
		return m.data, nil
	case isText(contentType) && utf8.Valid(m.data):
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(string(m.data))
		return bytes.TrimSpace(quoted.Bytes()), err
	}
	return json.Marshal(map[string][]byte{"data_base64": m.data})
}

func isObjectOrList(data []byte) bool {
	return json.Valid(data) && bytes.ContainsAny(bytes.TrimSpace(data)[:1], "{[")
}

// attributeOf has the attribute that each of an event's fields came from, where the names differ.
var attributeOf = map[string]string{"event": "type", "payload": "data", "idempotency_key": "id"}

// InItsTerms has the refusal of an event name the attribute at fault.
func InItsTerms(err error) error {
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	if !rejected {
		return err
	}
	renamed := *rejection
	renamed.Field = cmp.Or(attributeOf[rejection.Field], rejection.Field)
	return &renamed
}
