package cloudevent

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Earlier releases read some CloudEvents otherwise, and stored their keys and fingerprints so. This
// file works out what they made of one, so that a producer's retry across the upgrade is still a repeat.

// formerOfBinary takes off no quotes, and decodes only four of the headers.
func formerOfBinary(header http.Header, body []byte) webhook.Event {
	m := message{attributes: map[string]string{}, data: body}
	for _, name := range []string{"source", "endpoint", "priority"} {
		m.attributes[name] = header.Get("Ce-" + name)
	}
	for _, name := range []string{"id", "type", "subject", "orderingkey"} {
		m.attributes[name] = percentDecoded(header.Get("Ce-" + name))
	}
	return m.former()
}

// formerOfStructured looks inside a string for the data of a type that ends in +json.
func formerOfStructured(m message) webhook.Event {
	var content string
	if m.inline && strings.HasSuffix(mediaTypeOf(m.attributes["datacontenttype"]), "+json") && json.Unmarshal(m.data, &content) == nil {
		m.data = []byte(content)
	}
	return m.former()
}

// former has no partitionkey, and takes any data for JSON.
func (m message) former() webhook.Event {
	event := webhook.Event{
		Name: m.attributes["type"], Payload: m.data, IdempotencyKey: asURI(m.attributes["source"]) + "#" + m.attributes["id"],
		Endpoint: m.attributes["endpoint"], OrderingKey: m.attributes["orderingkey"],
	}
	if len(m.data) == 0 {
		event.Payload = []byte("{}")
	}
	if subject := m.attributes["subject"]; subject != "" {
		event.Refs = webhook.Refs{webhook.SubjectRef: subject}
	}
	_ = event.SetPriority(m.attributes["priority"]) // or it was refused, and there is nothing to find
	return event
}

// withFormer leaves out a reading that is the same as today's, was refused, or had a key that another event could share.
func withFormer(event, former webhook.Event) webhook.Event {
	former.Tenant = event.Tenant
	former.TraceParent = event.TraceParent
	former.TraceState = event.TraceState
	ambiguous := former.IdempotencyKey != event.IdempotencyKey && strings.Count(former.IdempotencyKey, "#") > 1
	if ambiguous || reflect.DeepEqual(event, former) {
		return event
	}
	if stored, err := former.Normalize(); err == nil {
		event.Formerly = &stored
	}
	return event
}
