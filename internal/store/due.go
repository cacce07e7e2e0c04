package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file finds the deliveries that time alone has changed. It takes no lock, so each may have moved on by when it is looked at.

// BatchSize is the most deliveries that one search finds.
const BatchSize = 500

// Batch is some deliveries, by endpoint.
type Batch struct {
	ByEndpoint map[string][]webhook.DeliveryID
	// Full says that there may be more.
	Full bool
}

func (t *Tx) batch(where string, args ...any) (Batch, error) {
	var id webhook.DeliveryID
	var endpoint string
	found := 0
	byEndpoint := map[string][]webhook.DeliveryID{}
	err := t.get(`SELECT id, endpoint FROM deliveries `+where+limitTo(BatchSize), args...).forEach(func() {
		found++
		byEndpoint[endpoint] = append(byEndpoint[endpoint], id)
	}, &id, &endpoint)
	return Batch{ByEndpoint: byEndpoint, Full: found == BatchSize}, err
}

// PastDeadline finds those whose SLAs are open, and were due before a time.
func (t *Tx) PastDeadline(now time.Time) (Batch, error) {
	return t.batch(`WHERE sla = 'open' AND deadline_at < $1 ORDER BY deadline_at`, now)
}

// Lapsed finds those whose claims or leases had by a time.
func (t *Tx) Lapsed(now time.Time) (Batch, error) {
	return t.batch(`WHERE stage IN ('starting', 'sending') AND due_at <= $1`, now)
}

// RetriesDue finds those whose retries were by a time.
func (t *Tx) RetriesDue(by time.Time) (Batch, error) {
	return t.batch(`WHERE stage = 'backoff' AND due_at <= $1`, by)
}

// Untold finds the failed ones whose owners are to be told by a time.
func (t *Tx) Untold(now time.Time) (Batch, error) {
	return t.batch(`WHERE tell_at <> 0 AND tell_at <= $1 ORDER BY tell_at`, now)
}

// Matching finds the oldest of those that a filter selects.
func (t *Tx) Matching(filter webhook.Filter) (Batch, error) {
	where := filterConditions(filter)
	return t.batch(t.dialect.indexFor(filter)+where.String()+` ORDER BY id`, where.args...)
}

// WaitingIn finds those that a redelivery has opened, and that are not at their receivers.
func (t *Tx) WaitingIn(id webhook.RedeliveryID) (Batch, error) {
	filter := webhook.Filter{Redelivery: id}
	where := filterConditions(filter)
	where.add(`stage <> 'sending'`)
	return t.batch(t.dialect.indexFor(filter)+where.String(), where.args...)
}

// The next two select exactly what Endpoint.Expire and NeedsWarning act on, or a sweep would find the same rows for ever.

// HeldByFailures finds those of some profiles that a circuit has held since a time.
func (t *Tx) HeldByFailures(profiles Profiles, since, now time.Time) (Batch, error) {
	var where conditions
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(pending+` AND id < ? AND round_started_at <= ?`, FirstID(since.Add(time.Microsecond)), since)
	where.add(`(SELECT `+governed+` AND holding_since <> 0 AND holding_since <= ? AND (window_until <= ? OR window_from > ?)
		AND (probe_at > ? OR last_failure_at > ?) FROM endpoints WHERE name = deliveries.endpoint)`,
		append(args, since, since, now, now, now.Add(-delivery.RecentFailure))...)
	where.add(`stage = 'queued' AND ready_at <= ?`, since)
	return t.batch(where.String(), where.args...)
}

// NearRetention finds the others that have come within some notice of the retention's end, or have run through it.
func (t *Tx) NearRetention(retention, notice time.Duration, now time.Time) (Batch, error) {
	var where conditions
	near := now.Add(notice - retention)
	where.add(pending+` AND id < ? AND stage IN ('queued', 'behind') AND round_started_at <= ?`, FirstID(near.Add(time.Microsecond)), near)
	where.add(`(SELECT (holding_since = 0 OR stage = 'behind') AND (round_started_at > warned_at OR round_started_at <= ? AND warned_at <= ?)
		FROM endpoints WHERE name = deliveries.endpoint)`, now.Add(-retention), now.Add(-notice))
	return t.batch(where.String(), where.args...)
}

// ClaimSweep reports whether no other transaction is sweeping an endpoint.
func (t *Tx) ClaimSweep(endpoint string) (mine bool, err error) {
	if t.dialect.claimName == "" {
		return true, nil
	}
	err = t.get(t.dialect.claimName, endpoint).scan(&mine)
	return mine, err
}
