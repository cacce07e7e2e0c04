package store

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// An erasure leaves a digest in place of each ref and key, since those may be a name or an address. Whoever has
// the text can still find its events. Nobody can read it back, nor test guesses without the encryption key.

// digestPrefix begins with a space, as no ref's value and no key may.
const digestPrefix = " erased "

func isDigest(text string) bool { return strings.HasPrefix(text, digestPrefix) }

func (s *shared) digest(text string) string {
	if text == "" || isDigest(text) {
		return text
	}
	mac := hmac.New(sha256.New, s.digestKey)
	mac.Write([]byte(text))
	return digestPrefix + hex.EncodeToString(mac.Sum(nil)[:16])
}

// DigestRef is what an erasure leaves of a name=value. It keeps the name.
func (s *shared) DigestRef(pair string) string {
	name, value, _ := strings.Cut(pair, "=")
	return name + "=" + s.digest(value)
}

// WithDigests selects the erased deliveries that a filter would have. It is also how a filter is written down.
func (s *shared) WithDigests(filter webhook.Filter) webhook.Filter {
	filter.Refs = maps.Clone(filter.Refs)
	for name, value := range filter.Refs {
		filter.Refs[name] = s.digest(value)
	}
	return filter
}

// loadDigestKey makes one if the store has none.
func (t *Tx) loadDigestKey() error {
	current, err := t.LockSealing()
	if err != nil {
		return err
	}
	if err := t.exec(`UPDATE sealing SET digest_key = $1 WHERE digest_key IS NULL`, current.sealer.seal([]byte(rand.Text()))); err != nil {
		return err
	}
	var sealed []byte
	if err := t.get(`SELECT digest_key FROM sealing`).scan(&sealed); err != nil {
		return err
	}
	t.digestKey, _, err = t.keys.open(sealed)
	return err
}

// DigestEvents replaces the refs and idempotency keys of some events, and drops their ordering keys.
func (t *Tx) DigestEvents(events []string) error {
	deliveries, err := t.DeliveriesOf(events)
	if err != nil {
		return err
	}
	ids := slices.Clone(events)
	for _, d := range deliveries {
		ids = append(ids, string(d.ID))
	}
	refs, err := all(t.execReturning(`DELETE FROM refs WHERE id`+t.dialect.in(1)+` RETURNING id, ref`, jsonOf(&ids)), textColumns)
	if err != nil {
		return err
	}
	for _, ref := range refs {
		if err := t.writeRow(insertRef, ref.id, t.DigestRef(ref.text)); err != nil {
			return err
		}
	}
	keys, err := all(t.get(`SELECT id, idempotency_key FROM events WHERE id`+t.dialect.in(1), jsonOf(&events)), textColumns)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := t.writeRow(updateKeys, key.id, t.digest(key.text), ""); err != nil {
			return err
		}
	}
	return t.exec(`UPDATE deliveries SET ordering_key = '' WHERE ordering_key <> '' AND stage = 'ended' AND id`+t.dialect.in(1), jsonOf(&ids))
}

var updateKeys = updating("events", `id, idempotency_key, ordering_key`)

type textRow struct{ id, text string }

func textColumns(r *textRow) []any { return []any{&r.id, &r.text} }

// erasedFrom are the tables and indexes that can hold what an erasure removes.
var erasedFrom = []string{
	"events", "events_by_key", "attempts", "refs", "refs_by_id", "refs_by_value",
	"deliveries", "deliveries_in_order", "deliveries_unpassed", "redeliveries",
}

// ScrubErased clears that from the files.
func (s *Store) ScrubErased(ctx context.Context) error { return s.backing.scrub(ctx, erasedFrom...) }
