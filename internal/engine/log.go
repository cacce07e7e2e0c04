package engine

import (
	"cmp"
	"context"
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
		where.add(`status = 'pending' AND (spent > 0 OR turn_at > round_started_at) AND (spent > 0 OR turn_at < ?)`, delivery.BackfillsBegin)
	}
	if f.Incident != 0 {
		where.add(`incident_id <> 0 AND incident_id IN (SELECT id FROM incidents WHERE id = ? OR storm_id = ?)`, f.Incident, f.Incident)
	}
	if pairs := f.Refs.Pairs(); len(pairs) > 0 {
		where.add(`id IN (SELECT id FROM refs WHERE ref = ?)`, pairs[0])
		requireRefs(&where, pairs[1:])
	}
	if !f.Since.IsZero() {
		where.add(`id >= ?`, firstID(f.Since))
	}
	if !f.Until.IsZero() {
		where.add(`id < ?`, firstID(f.Until))
	}
	return &where
}

// indexFor picks the index that is likely to be smallest, and holds the filter's other columns.
func (d dialect) indexFor(f webhook.Filter) string {
	switch {
	case f.ID != "", len(f.Refs) > 0:
		return ""
	case f.Retrying:
		return d.indexedBy("deliveries_retrying")
	case f.Incident != 0:
		return d.indexedBy("deliveries_by_incident")
	case f.Breached:
		return d.indexedBy("deliveries_breached")
	case f.Status != "" && f.Status != webhook.Delivered:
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
	UNION ALL SELECT (SELECT min(event) FROM deliveries WHERE event > name AND event < ?) FROM names WHERE name IS NOT NULL) SELECT name FROM names`

// Deliveries returns a page of the log, the newest first. before, if set, is the
// last delivery of the page before.
func (s *Engine) Deliveries(ctx context.Context, filter webhook.Filter, before webhook.DeliveryID, limit int) ([]webhook.Delivery, error) {
	page, err := s.searchLog(ctx, filter, before, limit)
	if err != nil || len(filter.Refs) == 0 {
		return page, err
	}
	erased, err := s.searchLog(ctx, s.withDigests(filter), before, limit)
	page = append(page, erased...)
	slices.SortFunc(page, func(a, b webhook.Delivery) int { return cmp.Compare(b.ID, a.ID) })
	page = slices.CompactFunc(page, func(a, b webhook.Delivery) bool { return a.ID == b.ID }) // one may have been erased between the two
	return page[:min(len(page), limit)], err
}

func (s *Engine) searchLog(ctx context.Context, filter webhook.Filter, before webhook.DeliveryID, limit int) ([]webhook.Delivery, error) {
	index, pairs := s.dialect.indexFor(filter), filter.Refs.Pairs()
	family, isFamily := strings.CutSuffix(filter.Event, ".*")
	byName := isFamily && index != "" && index == s.dialect.indexedBy("deliveries_by_event")
	if filter.Refs = nil; byName {
		filter.Event = ""
	}
	from, where := `deliveries `+index, filterConditions(filter)
	if byName { // given the names, SQLite reads a page of each, and not the whole family
		where.add(`event IN (`+eventsBetween+`)`, family+".", family+"/", family+"/")
	}
	if len(pairs) > 0 { // it walks one ref's own rows, so that a common one costs no more than a rare one
		from = `refs ` + s.dialect.joinInOrder + ` deliveries USING (id) `
		where.add(`ref = ?`, pairs[0])
		requireRefs(where, pairs[1:])
	}
	if before != "" {
		where.add(`id < ?`, before)
	}
	// The IDs come first, so that the search stays inside an index.
	t, page := s.read(ctx), `SELECT id FROM `+from+where.ordered(`id DESC`, limit)
	rows, err := t.deliveries(`WHERE id`+s.dialect.among(page)+` ORDER BY id DESC`, where.args...)
	if err != nil {
		return nil, err
	}
	return t.public(rows...)
}

// public returns deliveries as the log shows them.
func (t *tx) public(rows ...delivery.State) ([]webhook.Delivery, error) {
	deliveries, ids := make([]webhook.Delivery, len(rows)), make([]string, len(rows))
	for n := range rows {
		deliveries[n], ids[n] = rows[n].Public(), string(rows[n].ID)
	}
	refs, err := t.refsOf(ids...)
	for n, id := range ids {
		deliveries[n].Refs = refs[id]
	}
	return deliveries, err
}

// CountDeliveries counts all that match.
func (s *Engine) CountDeliveries(ctx context.Context, filter webhook.Filter) (count int, err error) {
	where := filterConditions(filter)
	err = s.read(ctx).get(`SELECT count(*) FROM deliveries `+s.dialect.indexFor(filter)+where.String(), where.args...).scan(&count)
	return count, err
}

// visibleDelivery answers alike for another tenant's delivery and for none.
func (t *tx) visibleDelivery(by webhook.Caller, id webhook.DeliveryID) (*delivery.State, error) {
	d, err := t.delivery(id)
	if err == nil && !by.Sees(d.Tenant) {
		return nil, noSuchDelivery(id)
	}
	return d, err
}

// MaxAttemptsListed matters only for a delivery that has probed for days.
const MaxAttemptsListed = 1000

// Delivery returns one with its latest attempts, the oldest first.
func (s *Engine) Delivery(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) (webhook.Delivery, []webhook.Attempt, error) {
	t := s.read(ctx)
	d, err := t.visibleDelivery(by, id)
	if err != nil {
		return webhook.Delivery{}, nil, err
	}
	public, err := t.public(*d)
	attempts, attemptsErr := t.attempts(id, MaxAttemptsListed)
	return public[0], attempts, cmp.Or(err, attemptsErr)
}

// Payload returns a delivery's JSON as it is sent, or nothing if that is gone.
func (s *Engine) Payload(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) (payload []byte, err error) {
	t := s.read(ctx)
	d, err := t.visibleDelivery(by, id)
	if err != nil {
		return nil, err
	}
	return t.payload(d.EventID)
}

const selectAttempts = `SELECT round, number, probe, started_at, duration_ns, kind, status_code, detail, response, truncated FROM attempts `

func attemptColumns(a *webhook.Attempt) []any {
	return []any{&a.Round, &a.Number, &a.Probe, &a.StartedAt, &a.Duration, &a.Kind, &a.StatusCode, &a.Detail, &a.Response, &a.Truncated}
}

func (t *tx) attempts(id webhook.DeliveryID, latest int) ([]webhook.Attempt, error) {
	attempts, err := all(t.get(selectAttempts+`WHERE delivery_id = $1 ORDER BY request DESC`+limitTo(latest), id), attemptColumns)
	slices.Reverse(attempts)
	return attempts, err
}
