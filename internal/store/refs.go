package store

import (
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

var insertRef = inserting("refs", `id, ref`, "")

// InsertRefs files deliveries under their event's refs. The order suits writeRow, which keeps apart the rows of one ID.
func (t *Tx) InsertRefs(refs webhook.Refs, ids ...string) error {
	for _, pair := range refs.Pairs() {
		for _, id := range ids {
			if err := t.writeRow(insertRef, id, pair); err != nil {
				return err
			}
		}
	}
	return nil
}

// RefsOf reads those of some deliveries, or events.
func (t *Tx) RefsOf(ids ...string) (map[string]webhook.Refs, error) {
	found := map[string]webhook.Refs{}
	var id, pair string
	err := t.get(`SELECT id, ref FROM refs WHERE id`+t.dialect.in(1), jsonOf(&ids)).forEach(func() {
		if found[id] == nil {
			found[id] = webhook.Refs{}
		}
		name, value, _ := strings.Cut(pair, "=")
		if isDigest(value) {
			value = webhook.ErasedRef
		}
		found[id][name] = value
	}, &id, &pair)
	return found, err
}

// CountEventsWithRef counts one tenant's or, given none, all.
func (t *Tx) CountEventsWithRef(ref, tenant string) (int, error) {
	return t.count(`SELECT count(*) FROM refs `+t.dialect.joinInOrder+` events USING (id)
		WHERE ref = $1 AND (tenant = $2 OR $2 = '')`, ref, tenant)
}

// refIs is the SQL for a row of refs to match a pair. For one that has no name, it spells out the index refs_by_value.
func refIs(pair string) string {
	if strings.HasPrefix(pair, webhook.AnyName+"=") {
		return `ltrim(ref, 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-') = ?`
	}
	return `ref = ?`
}

// requireRefs adds to a search of deliveries.
func requireRefs(where *conditions, pairs []string) {
	for _, pair := range pairs {
		where.add(`EXISTS (SELECT 1 FROM refs also WHERE `+refIs(pair)+` AND also.id = deliveries.id)`, pair)
	}
}

// pruneRefs drops those of some deleted deliveries, or of some events, unless the ID is an event's that is still kept.
func (t *Tx) pruneRefs(ids []string) error {
	return t.exec(`DELETE FROM refs WHERE id`+t.dialect.in(1)+` AND NOT EXISTS (SELECT 1 FROM events WHERE events.id = refs.id)`, jsonOf(&ids))
}
