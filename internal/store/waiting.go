package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is one endpoint's pending deliveries. The conditions spell out what lets the planners use the partial indexes.
const (
	backingOffFor = `stage = 'backoff' AND priority IN (1, 2, 3, 4) AND endpoint = $1`
	busyFor       = `stage IN ('starting', 'sending') AND endpoint = $1`

	loadColumns = `count(*) FILTER (WHERE stage = 'starting'), count(*) FILTER (WHERE stage = 'sending'), count(*) FILTER (WHERE probing)`
)

// selectQueued has a row for each that is queued, and meets any further conditions. It asks for the two kinds apart,
// since PostgreSQL may test a second list of values row by row, and so walk every other endpoint's queue.
func selectQueued(further string) string {
	const ofKind = `SELECT 1 FROM deliveries WHERE stage = 'queued' AND priority IN (1, 2, 3, 4) AND endpoint = $1 AND tenant = $2 AND direct = `
	return ofKind + `FALSE` + further + ` UNION ALL ` + ofKind + `TRUE` + further
}

// Load counts those that are claimed or being sent.
func (t *Tx) Load(endpoint string) (l delivery.Load, err error) {
	err = t.get(`SELECT `+loadColumns+` FROM deliveries WHERE `+busyFor, endpoint).scan(&l.Starting, &l.Sending, &l.Probing)
	return l, err
}

// AnyQueued reports whether one is.
func (t *Tx) AnyQueued(endpoint, tenant string) (bool, error) {
	return t.exists(selectQueued(""), endpoint, tenant)
}

// AnyWaiting reports whether one is queued, claimed or being sent.
func (t *Tx) AnyWaiting(endpoint, tenant string) (bool, error) {
	return t.exists(selectQueued("")+` UNION ALL SELECT 1 FROM deliveries WHERE `+busyFor, endpoint, tenant)
}

// AnyWaitingSince is AnyWaiting for those from up to a time. Of the queued, it counts none below a priority.
func (t *Tx) AnyWaitingSince(endpoint, tenant string, lowest webhook.Priority, since time.Time) (bool, error) {
	return t.exists(selectQueued(` AND priority <= $3 AND turn_at <= $4`)+`
		UNION ALL SELECT 1 FROM deliveries WHERE `+busyFor+` AND round_started_at <= $4`, endpoint, tenant, lowest, since)
}

// AnyBackingOff reports whether one waits for a retry.
func (t *Tx) AnyBackingOff(endpoint string) (bool, error) {
	return t.exists(`SELECT 1 FROM deliveries WHERE `+backingOffFor, endpoint)
}

// AnyRetryDue reports whether such a wait is over.
func (t *Tx) AnyRetryDue(endpoint string) (bool, error) {
	return t.exists(`SELECT 1 FROM deliveries WHERE `+backingOffFor+` AND due_at <= $2`, endpoint, t.Now)
}

// NextRetryAt is when the first such wait ends, or zero.
func (t *Tx) NextRetryAt(endpoint string) (time.Time, error) {
	return t.time(`SELECT coalesce(min(due_at), 0) FROM deliveries WHERE `+backingOffFor, endpoint)
}

// AnyOverdue reports whether one has breached.
func (t *Tx) AnyOverdue(endpoint string) (bool, error) {
	return t.exists(`SELECT 1 FROM deliveries WHERE status = 'pending' AND sla = 'breached' AND endpoint = $1`, endpoint)
}

// AnyRetrying reports whether one has had a request fail in its round.
func (t *Tx) AnyRetrying(endpoint string) (bool, error) {
	filter := webhook.Filter{Endpoint: endpoint, Retrying: true}
	where := filterConditions(filter)
	return t.exists(`SELECT 1 FROM deliveries `+t.dialect.indexFor(filter)+where.String(), where.args...)
}

const countWhere = `(SELECT count(*) FROM deliveries WHERE `

var countQueued = `(SELECT count(*) FROM (` + selectQueued("") + `) queued) + ` + countWhere + orderedFor + ` AND stage = 'behind' AND tenant = $2)`

// CountQueued counts those that are, or are behind another.
func (t *Tx) CountQueued(endpoint, tenant string) (int, error) {
	return t.count(`SELECT `+countQueued, endpoint, tenant)
}

// CountPendingAt counts all of them.
func (t *Tx) CountPendingAt(endpoint, tenant string) (int, error) {
	const own = ` AND tenant = $2)`
	return t.count(`SELECT `+countQueued+` + `+countWhere+backingOffFor+own+` + `+countWhere+busyFor+own, endpoint, tenant)
}

// QueueRetries queues those that wait for one.
func (t *Tx) QueueRetries(endpoint string) error {
	return t.exec(`UPDATE deliveries SET stage = 'queued', due_at = 0 WHERE `+backingOffFor, endpoint)
}

// HurryRetries makes them due now, and returns those that were not and that a workflow times.
func (t *Tx) HurryRetries(endpoint string) ([]webhook.DeliveryID, error) {
	const hurry = `UPDATE deliveries SET due_at = $2, ready_at = $2 WHERE ` + backingOffFor + ` AND due_at > $2`
	if err := t.exec(hurry+` AND direct`, endpoint, t.Now); err != nil {
		return nil, err
	}
	return column[webhook.DeliveryID](t.execReturning(hurry+` RETURNING id`, endpoint, t.Now))
}
