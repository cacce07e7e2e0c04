package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// filterConditions repeats each partial index's own condition, which is how the
// planners know that they may use it.
func filterConditions(f webhook.Filter) *conditions {
	var where conditions
	if f.ID != "" {
		where.add(`id = ?`, f.ID)
	}
	Scope{f.Endpoint, f.Team}.narrow(&where)
	if !f.EndpointSince.IsZero() {
		where.add(`(finished_at = 0 OR finished_at >= ?)`, f.EndpointSince)
	}
	if f.Tenant != "" {
		where.add(`tenant <> '' AND tenant = ?`, f.Tenant)
	}
	if family, isFamily := strings.CutSuffix(f.Event, ".*"); isFamily {
		where.add(`event >= ? AND event < ?`, family+".", family+"/") // '/' follows '.'
	} else if f.Event != "" && f.Event != "*" {
		where.add(`event = ?`, f.Event)
	}
	if f.Status == webhook.Delivered {
		where.add(`status = 'delivered'`)
	} else if f.Status != "" {
		where.add(`status <> 'delivered' AND status = CAST(? AS TEXT)`, f.Status)
	}
	if f.Priority == webhook.Normal {
		where.add(`priority = 3`)
	} else if f.Priority != 0 {
		where.add(`priority <> 3 AND priority = ?`, f.Priority)
	}
	if f.Breached {
		where.add(`sla = 'breached'`)
	}
	if f.Retrying {
		where.add(`status = 'pending' AND (spent > 0 OR turn_at > round_started_at)`)
		where.add(`(spent > 0 OR turn_at < ?)`, delivery.BackfillsBegin)
	}
	if f.TransformFailed {
		where.add(`status <> 'delivered' AND status = 'delivery_failed' AND reason LIKE ?`, delivery.TransformFailed+"%")
	}
	if f.Redelivery != 0 {
		where.add(`redelivery_id <> 0 AND status = 'pending' AND redelivery_id = ?`, f.Redelivery)
	}
	if f.Incident != 0 {
		where.add(`incident_id <> 0 AND incident_id IN (SELECT id FROM incidents WHERE id = ? OR storm_id = ?)`, f.Incident, f.Incident)
	}
	if pairs := f.Refs.Pairs(); len(pairs) > 0 {
		where.add(`id IN (SELECT id FROM refs WHERE `+refIs(pairs[0])+`)`, pairs[0])
		requireRefs(&where, pairs[1:])
	}
	if !f.Since.IsZero() {
		where.add(`id >= ?`, FirstID(f.Since))
	}
	if !f.Until.IsZero() {
		where.add(`id < ?`, FirstID(f.Until))
	}
	return &where
}

// indexFor picks the index that is likely to be smallest, and holds the filter's other columns.
func (d dialect) indexFor(f webhook.Filter) string {
	switch {
	case f.ID != "", len(f.Refs) > 0:
		return ""
	case f.Redelivery != 0:
		return d.indexedBy("deliveries_redelivering")
	case f.Retrying:
		return d.indexedBy("deliveries_retrying")
	case f.Incident != 0:
		return d.indexedBy("deliveries_by_incident")
	case f.Breached:
		return d.indexedBy("deliveries_breached")
	case f.TransformFailed, f.Status != "" && f.Status != webhook.Delivered:
		return d.indexedBy("deliveries_undelivered")
	case f.Endpoint != "":
		return d.indexedBy("deliveries_by_endpoint")
	case f.Event != "" && f.Event != "*":
		return d.indexedBy("deliveries_by_event")
	}
	return ""
}

// eventsBetween hops through the index from one name to the next. It takes the lower bound, and the upper one twice.
const eventsBetween = `WITH RECURSIVE names (name) AS (SELECT min(event) FROM deliveries WHERE event >= ? AND event < ?
	UNION ALL SELECT (SELECT min(event) FROM deliveries WHERE event > name AND event < ?) FROM names WHERE name IS NOT NULL)
	SELECT name FROM names`

// Log returns a page of it, the newest first, with any that have been erased. before, if set, is the last delivery of the page before.
func (t *Tx) Log(filter webhook.Filter, before webhook.DeliveryID, limit int) ([]delivery.State, error) {
	page, err := t.searchLog(filter, before, limit)
	if err != nil || len(filter.Refs) == 0 {
		return page, err
	}
	erased, err := t.searchLog(t.WithDigests(filter), before, limit)
	if err != nil {
		return nil, err
	}
	page = append(page, erased...)
	slices.SortFunc(page, func(a, b delivery.State) int { return cmp.Compare(b.ID, a.ID) })
	page = slices.CompactFunc(page, func(a, b delivery.State) bool { return a.ID == b.ID }) // one may have been erased between the two
	return page[:min(len(page), limit)], nil
}

func (t *Tx) searchLog(filter webhook.Filter, before webhook.DeliveryID, limit int) ([]delivery.State, error) {
	index := t.dialect.indexFor(filter)
	pairs := filter.Refs.Pairs()
	filter.Refs = nil
	family, isFamily := strings.CutSuffix(filter.Event, ".*")
	byName := isFamily && index != "" && index == t.dialect.indexedBy("deliveries_by_event")
	if byName {
		filter.Event = ""
	}
	from := `id FROM deliveries ` + index
	where := filterConditions(filter)
	if byName { // given the names, SQLite reads a page of each, and not the whole family
		where.add(`event IN (`+eventsBetween+`)`, family+".", family+"/", family+"/")
	}
	if len(pairs) > 0 { // it walks one ref's own rows, so that a common one costs no more than a rare one
		from = `DISTINCT id FROM refs ` + t.dialect.joinInOrder + ` deliveries USING (id) ` // two names may have one value
		where.add(refIs(pairs[0]), pairs[0])
		requireRefs(where, pairs[1:])
	}
	if before != "" {
		where.add(`id < ?`, before)
	}
	// The IDs come first, so that the search stays inside an index.
	page := `SELECT ` + from + where.ordered(`id DESC`, limit)
	return t.deliveries(`WHERE id`+t.dialect.among(page)+` ORDER BY id DESC`, where.args...)
}

// CountDeliveries counts all that match.
func (t *Tx) CountDeliveries(filter webhook.Filter) (int, error) {
	where := filterConditions(filter)
	return t.count(`SELECT count(*) FROM deliveries `+t.dialect.indexFor(filter)+where.String(), where.args...)
}
