package store

import (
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
		where.add(`status = 'pending' AND (spent > 0 OR turn_at > round_started_at)`)
	}
	if f.Incident != 0 {
		where.add(`incident_id <> 0 AND incident_id IN (SELECT id FROM incidents WHERE id = ? OR storm_id = ?)`, f.Incident, f.Incident)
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
	case f.ID != "":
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

// Deliveries returns a page of the log, the newest first. before, if set, is the
// last delivery of the page before.
func (s *Store) Deliveries(ctx context.Context, filter webhook.Filter, before webhook.DeliveryID, limit int) ([]webhook.Delivery, error) {
	where := filterConditions(filter)
	if before != "" {
		where.add(`id < ?`, before)
	}
	// The IDs come first, so that the search stays inside an index.
	page := `SELECT id FROM deliveries ` + s.dialect.indexFor(filter) + where.ordered(`id DESC`, limit)
	rows, err := s.read(ctx).deliveries(`WHERE id`+s.dialect.among(page)+` ORDER BY id DESC`, where.args...)
	deliveries := make([]webhook.Delivery, len(rows))
	for i := range rows {
		deliveries[i] = rows[i].Public()
	}
	return deliveries, err
}

// CountDeliveries counts all that match.
func (s *Store) CountDeliveries(ctx context.Context, filter webhook.Filter) (count int, err error) {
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
func (s *Store) Delivery(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) (webhook.Delivery, []webhook.Attempt, error) {
	t := s.read(ctx)
	d, err := t.visibleDelivery(by, id)
	if err != nil {
		return webhook.Delivery{}, nil, err
	}
	attempts, err := t.attempts(id, MaxAttemptsListed)
	return d.Public(), attempts, err
}

// Payload returns a delivery's JSON as it is sent.
func (s *Store) Payload(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) (payload []byte, err error) {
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
