// Package cloudevent reads CloudEvents 1.0, in the three modes of the HTTP binding and in the JSON format, as hookgov's events.
// It judges only the attributes that it uses, and never decodes JSON data, which must arrive as it was written.
package cloudevent

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Mode is how a request holds CloudEvents.
type Mode int

// The modes.
const (
	None Mode = iota
	Binary
	Structured
	Batched
)

const mediaTypePrefix = "application/cloudevents"

// ModeOf goes by the content type first, since a structured event may repeat its attributes in headers.
func ModeOf(header http.Header) Mode {
	switch kind := mediaTypeOf(header.Get("Content-Type")); {
	case strings.HasPrefix(kind, mediaTypePrefix+"-batch"):
		return Batched
	case strings.HasPrefix(kind, mediaTypePrefix):
		return Structured
	case header.Get("Ce-Specversion") != "":
		return Binary
	}
	return None
}

func mediaTypeOf(contentType string) string {
	kind, _, _ := mime.ParseMediaType(contentType) // empty if it cannot be read
	return kind
}

// CheckFormat refuses a structured event, or a batch, that is not in JSON.
func CheckFormat(header http.Header) error {
	if kind := mediaTypeOf(header.Get("Content-Type")); strings.HasPrefix(kind, mediaTypePrefix) && !isJSON(kind) {
		return webhook.Reject(webhook.Invalid, "Content-Type",
			"names a format of CloudEvents other than JSON; send %s+json, or use binary mode", mediaTypePrefix)
	}
	return nil
}

// usedAttributes are those that are not dropped.
var usedAttributes = []string{
	"specversion", "id", "source", "type", "subject", "datacontenttype", "datacontentencoding",
	"tenant", "endpoint", "priority", "orderingkey", "partitionkey", "traceparent", "tracestate",
}

// message is a CloudEvent in any mode.
type message struct {
	attributes map[string]string
	// data is nil if there is none.
	data []byte
	// inline says that it stood in the envelope as a JSON value.
	inline bool
}

// Read reads one in binary or structured mode. The header Idempotency-Key takes the place of its source and ID.
func Read(header http.Header, body []byte) (event webhook.Event, err error) {
	var m message
	var former webhook.Event
	if ModeOf(header) == Binary {
		m, err = readBinary(header, body)
		former = formerOfBinary(header, body)
	} else {
		m, err = readStructured(body)
		former = formerOfStructured(m)
	}
	if err != nil {
		return event, err
	}
	event, err = m.event()
	if key := header.Get(webhook.IdempotencyHeader); key != "" {
		event.IdempotencyKey = key
		former.IdempotencyKey = key
	}
	return withFormer(event, former), err
}

// ReadFromBatch reads one of a batch, which is to be taken for a repeat wherever it would be if it came alone.
func ReadFromBatch(text []byte) (webhook.Event, error) {
	return Read(http.Header{"Content-Type": {mediaTypePrefix + "+json"}}, text)
}

func readBinary(header http.Header, body []byte) (message, error) {
	m := message{attributes: map[string]string{}}
	for _, name := range usedAttributes {
		value := percentDecoded(unquoted(header.Get("Ce-" + name)))
		if !utf8.ValidString(value) {
			return message{}, webhook.Reject(webhook.Invalid, "ce-"+name, "is not valid UTF-8; encode it as UTF-8, and then percent-encode that")
		}
		m.attributes[name] = value
	}
	m.attributes["datacontenttype"] = header.Get("Content-Type")
	if len(body) > 0 {
		m.data = body
	}
	return m, nil
}

var (
	quotedString = regexp.MustCompile(`^"(?:[^"\\]|\\.)*"$`)
	quotedPair   = regexp.MustCompile(`\\(.)`)
)

// unquoted leaves alone the quotes within a value, since several SDKs send those as they are.
func unquoted(value string) string {
	if !quotedString.MatchString(value) {
		return value
	}
	return quotedPair.ReplaceAllString(value[1:len(value)-1], "$1")
}

// percentDecoded leaves alone a value with a bare %, for the same reason.
func percentDecoded(value string) string {
	if decoded, err := url.PathUnescape(value); err == nil {
		return decoded
	}
	return value
}

func readStructured(text []byte) (message, error) {
	if !utf8.Valid(text) { // which the decoder would mend without a word
		return message{}, webhook.Reject(webhook.Invalid, "", "is not valid UTF-8; encode it as UTF-8")
	}
	var written map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &written) != nil {
		return message{}, webhook.Reject(webhook.Invalid, "", "is not a CloudEvent; write one JSON object, with specversion 1.0, an id, a source and a type")
	}
	members := envelope{}
	for name, value := range written {
		// An attribute such as Tenant is misspelled, but to drop it would send the event to the wrong endpoints.
		if lower := strings.ToLower(name); name == lower || written[lower] == nil {
			members[lower] = value
		}
	}
	return members.message()
}

// envelope is an event in the JSON format.
type envelope map[string]json.RawMessage

func (e envelope) has(name string) bool { return e[name] != nil && string(e[name]) != "null" }

// text gives a number or a boolean as it is written, which is its canonical string.
func (e envelope) text(name string) (text string, err error) {
	if !e.has(name) {
		return "", nil
	}
	switch e[name][0] {
	case '"':
		err = json.Unmarshal(e[name], &text)
		return text, err
	case '{', '[':
		return "", webhook.Reject(webhook.Invalid, name, "is an object or a list; write it as a string")
	}
	return string(e[name]), nil
}

func (e envelope) message() (m message, err error) {
	m.attributes = map[string]string{}
	for _, name := range usedAttributes {
		m.attributes[name], err = e.text(name)
		if err != nil {
			return m, err
		}
	}
	kind := mediaTypeOf(m.attributes["datacontenttype"])
	switch {
	case e.has("data_base64") && e.has("data"):
		return m, webhook.Reject(webhook.Invalid, "data_base64", "cannot go with data; give one of the two")
	case e.has("data_base64"):
		m.data, err = e.base64("data_base64")
	case m.attributes["specversion"] == draftVersion && m.attributes["datacontentencoding"] == "base64":
		m.data, err = e.base64("data")
	case kind == "" || isJSON(kind):
		m.data = e["data"]
		m.inline = true
	case e.has("data") && e["data"][0] == '"':
		var content string
		content, err = e.text("data")
		m.data = []byte(content)
	case e.has("data"): // JSON, whatever its type says
		m.attributes["datacontenttype"] = ""
		m.data = e["data"]
	}
	return m, err
}

func (e envelope) base64(name string) ([]byte, error) {
	var data []byte
	if !e.has(name) {
		return nil, nil
	}
	if json.Unmarshal(e[name], &data) != nil {
		return nil, webhook.Reject(webhook.Invalid, name, "is not a string of base64; encode it as RFC 4648 does, with its padding")
	}
	if len(data) == 0 {
		return nil, nil
	}
	return data, nil
}
