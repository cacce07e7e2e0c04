package webhook

import (
	"bytes"
	"io"
	"net"
	"strings"
	"time"
)

// Body is a request's, in pieces, so that an event's deliveries share one copy of its payload.
type Body [][]byte

// BodyFormat is how a request's body holds the payload. The names are stored, and the zero value acts as EnvelopeBody.
type BodyFormat string

// The formats.
const (
	EnvelopeBody    BodyFormat = "envelope"
	PayloadBody     BodyFormat = "payload"
	StandardBody    BodyFormat = "standard"
	CloudEventsBody BodyFormat = "cloudevents"
)

// Outgoing is an event on its way to one endpoint: all that a request's body can be made of.
type Outgoing struct {
	ID           DeliveryID
	Name, Tenant string
	AcceptedAt   time.Time
	// Payload is compact JSON, or empty if it is gone.
	Payload []byte
}

// Wrap returns a delivery's request body, given the source of a CloudEvent. It is joined by hand because an
// encoder would rewrite the payload's escapes.
func (f BodyFormat) Wrap(o Outgoing, source string) Body {
	// CheckLine has kept control characters out, so these two are all that JSON needs escaped.
	event := eventEscaper.Replace(o.Name)
	at := o.AcceptedAt.UTC().Format("2006-01-02T15:04:05.000000-07:00")
	var head string
	switch f {
	case PayloadBody:
		return Body{o.Payload}
	case StandardBody:
		head = `{"type":"` + event + `","timestamp":"` + at + `","data":`
	case CloudEventsBody:
		head = `{"specversion":"1.0","id":"` + string(o.ID) + `","source":"` + source + `","type":"` + event + `","time":"` + at +
			`","datacontenttype":"application/json","data":`
	default:
		head = `{"event":"` + event + `","timestamp":"` + at + `","delivery_id":"` + string(o.ID) + `","data":`
	}
	return Body{[]byte(head), o.Payload, []byte("}")}
}

// ContentType is that of its bodies.
func (f BodyFormat) ContentType() string {
	if f == CloudEventsBody {
		return "application/cloudevents+json"
	}
	return "application/json"
}

var eventEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Len is its size in bytes.
func (b Body) Len() (size int) {
	for _, piece := range b {
		size += len(piece)
	}
	return size
}

// Reader reads it from the start.
func (b Body) Reader() io.Reader { return new(append(net.Buffers(nil), b...)) }

// Bytes returns a copy in one piece.
func (b Body) Bytes() []byte { return bytes.Join(b, nil) }
