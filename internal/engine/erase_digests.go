package engine

import (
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

// digestPair keeps a ref's name.
func (s *shared) digestPair(pair string) string {
	name, value, _ := strings.Cut(pair, "=")
	return name + "=" + s.digest(value)
}

// withDigests selects the erased deliveries that a filter would have. It is also how a filter is written down.
func (s *shared) withDigests(filter webhook.Filter) webhook.Filter {
	filter.Refs = maps.Clone(filter.Refs)
	for name, value := range filter.Refs {
		filter.Refs[name] = s.digest(value)
	}
	return filter
}

func (t *tx) digestSelection(r redeliveryRow) error {
	if len(r.Filter.Refs) == 0 {
		return nil
	}
	return t.exec(`UPDATE redeliveries SET selection = $1 WHERE id = $2`, jsonOf(new(t.withDigests(r.Filter))), r.ID)
}

// loadDigestKey makes one if the store has none.
func (t *tx) loadDigestKey() error {
	current, err := t.sealing(t.dialect.forUpdate)
	if err != nil {
		return err
	}
	if err := t.exec(`UPDATE sealing SET digest_key = $1 WHERE digest_key IS NULL`, current.seal([]byte(rand.Text()))); err != nil {
		return err
	}
	var sealed []byte
	if err := t.get(`SELECT digest_key FROM sealing`).scan(&sealed); err != nil {
		return err
	}
	t.digestKey, _, err = t.keys.open(sealed)
	return err
}

// digestEvents replaces the refs and idempotency keys of some events, and drops their ordering keys. None of their deliveries is pending.
func (t *tx) digestEvents(events []string) error {
	deliveries, err := t.deliveriesOf(events)
	if err != nil {
		return err
	}
	ids := slices.Clone(events)
	for _, d := range deliveries {
		ids = append(ids, d.id)
	}
	type pair struct{ id, text string }
	fields := func(p *pair) []any { return []any{&p.id, &p.text} }
	refs, err := all(t.execReturning(`DELETE FROM refs WHERE id`+t.dialect.in(1)+` RETURNING id, ref`, jsonOf(&ids)), fields)
	for n := 0; err == nil && n < len(refs); n++ {
		err = t.writeRow(insertRef, refs[n].id, t.digestPair(refs[n].text))
	}
	if err != nil {
		return err
	}
	keys, err := all(t.get(`SELECT id, idempotency_key FROM events WHERE id`+t.dialect.in(1), jsonOf(&events)), fields)
	for n := 0; err == nil && n < len(keys); n++ {
		err = t.writeRow(updateKeys, keys[n].id, t.digest(keys[n].text), "")
	}
	if err != nil {
		return err
	}
	return t.exec(`UPDATE deliveries SET ordering_key = '' WHERE ordering_key <> '' AND stage = 'ended' AND id`+t.dialect.in(1), jsonOf(&ids))
}

var updateKeys = updating("events", `id, idempotency_key, ordering_key`)
