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

// Envelope returns a delivery's request body. It is joined by hand because an
// encoder would rewrite the payload's escapes.
func Envelope(id DeliveryID, event string, acceptedAt time.Time, payload []byte) Body {
	// CheckLine has kept control characters out, so these two are all that JSON needs escaped.
	head := `{"event":"` + eventEscaper.Replace(event) +
		`","timestamp":"` + acceptedAt.UTC().Format("2006-01-02T15:04:05.000000-07:00") +
		`","delivery_id":"` + string(id) + `","data":`
	return Body{[]byte(head), payload, []byte("}")}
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
