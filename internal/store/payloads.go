package store

import (
	"fmt"
	"strconv"

	"github.com/klauspost/compress/zstd"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Each payload is compressed by itself, so that none needs another's bytes, and erasing one leaves nothing of it.

// leastCompressed is the size below which there is next to nothing to gain.
const leastCompressed = 256

// Neither can fail with these options.
var (
	compressor, _   = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<17), zstd.WithAllLitEntropyCompression(true))
	decompressor, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*webhook.MaxPayloadBytes))
)

// StoredPayload is one as its row has it. The zero value is an erased one.
type StoredPayload struct {
	content []byte
	// plainSize is zero unless content is compressed.
	plainSize int
}

// Compress is best called before a transaction, which others may be waiting for.
func Compress(payload []byte) StoredPayload {
	if len(payload) >= leastCompressed {
		if frame := compressor.EncodeAll(payload, make([]byte, 0, min(len(payload), SmallPayload))); len(frame) < len(payload) {
			return StoredPayload{frame, len(payload)}
		}
	}
	return StoredPayload{content: payload}
}

func (p *StoredPayload) columns() []any { return []any{&p.content, &p.plainSize} }

func (p StoredPayload) open() ([]byte, error) {
	if p.plainSize == 0 || len(p.content) == 0 {
		return p.content, nil
	}
	payload, err := decompressor.DecodeAll(p.content, make([]byte, 0, p.plainSize))
	if err != nil {
		return nil, fmt.Errorf("a stored payload is damaged: %w", err)
	}
	return payload, nil
}

const (
	// payloadSize is its own, and not that of its content.
	payloadSize = `CASE WHEN plain_size = 0 THEN length(content) ELSE plain_size END`
	// noPayload is for an UPDATE whose second parameter is empty.
	noPayload = `content = $2, plain_size = 0`
	// hasPayload is true of a delivery that could still be sent.
	hasPayload = `(SELECT length(content) > 0 FROM events WHERE events.id = deliveries.event_id)`
)

// SmallPayload is the largest that is read along with its delivery.
const SmallPayload = 32 << 10

// Content is what a request needs of its event. It has the payload only if that is small. Size is zero once it is erased.
type Content struct {
	Size                    int
	Payload                 []byte
	TraceParent, TraceState string
}

var contentFields = payloadSize + `, trace_parent, trace_state,
	CASE WHEN ` + payloadSize + ` <= ` + strconv.Itoa(SmallPayload) + ` THEN content END, plain_size`

// contentRow is a Content that has yet to be opened.
type contentRow struct {
	Content
	stored StoredPayload
}

func (r *contentRow) columns() []any {
	return append([]any{&r.Size, &r.TraceParent, &r.TraceState}, r.stored.columns()...)
}

func (r contentRow) open() (_ Content, err error) {
	r.Payload, err = r.stored.open()
	return r.Content, err
}

// Content reads an event's.
func (t *Tx) Content(event string) (Content, error) {
	var row contentRow
	if err := t.get(`SELECT `+contentFields+` FROM events WHERE id = $1`, event).scan(row.columns()...); err != nil {
		return Content{}, err
	}
	return row.open()
}

// Payload is empty once it is erased.
func (t *Tx) Payload(event string) ([]byte, error) {
	var stored StoredPayload
	if err := t.get(`SELECT content, plain_size FROM events WHERE id = $1`, event).scan(stored.columns()...); err != nil {
		return nil, err
	}
	return stored.open()
}

// PayloadsUpTo reads those of some events that are still kept, and are no larger than a size.
func (t *Tx) PayloadsUpTo(events []string, size int) ([][]byte, error) {
	events = append([]string{}, events...) // which JSON would otherwise write as null
	rows := t.get(`SELECT content, plain_size FROM events WHERE `+payloadSize+` BETWEEN 1 AND $2 AND id`+t.dialect.in(1), jsonOf(&events), size)
	found, err := all(rows, (*StoredPayload).columns)
	if err != nil {
		return nil, err
	}
	payloads := make([][]byte, len(found))
	for n, stored := range found {
		payloads[n], err = stored.open()
		if err != nil {
			return nil, err
		}
	}
	return payloads, nil
}

// HasPayload reports whether an event still has its own.
func (t *Tx) HasPayload(event string) (bool, error) {
	return t.exists(`SELECT 1 FROM events WHERE id = $1 AND length(content) > 0`, event)
}

// DropPayloads leaves some events with empty ones.
func (t *Tx) DropPayloads(events []string) error {
	return t.exec(`UPDATE events SET `+noPayload+` WHERE length(content) > 0 AND id`+t.dialect.in(1), jsonOf(&events), []byte{})
}
