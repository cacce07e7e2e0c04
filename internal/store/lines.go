package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// An endpoint's pending deliveries with one ordering key stand in a line, which the endpoint's lock guards.
// Places are counted and not timed, so no clock can reorder them.

const (
	orderedFor = `ordering_key <> '' AND status = 'pending' AND endpoint = $1`
	inLine     = orderedFor + ` AND ordering_key = $2`
	// unpassed spells out the condition of the index deliveries_unpassed.
	unpassed = `ordering_key <> '' AND status = 'delivery_failed' AND NOT by_hand_only AND endpoint = $1 AND ordering_key = $2`
)

// Line names one.
type Line struct{ Endpoint, Key string }

// LineOf is that of a delivery with an ordering key.
func LineOf(d *delivery.State) Line { return Line{d.Endpoint, d.OrderingKey} }

func (t *Tx) byPlace() string    { return t.dialect.indexedBy("deliveries_in_order") }
func (t *Tx) byUnpassed() string { return t.dialect.indexedBy("deliveries_unpassed") }

// LastInLine returns the place and the turn of the last, which are zero if the line is empty.
func (t *Tx) LastInLine(line Line) (place int64, turn time.Time, err error) {
	row := t.get(`SELECT place, turn_at FROM deliveries `+t.byPlace()+`WHERE `+inLine+` ORDER BY place DESC, id DESC LIMIT 1`,
		line.Endpoint, line.Key)
	err = row.scan(&place, &turn)
	if missing(err) {
		return 0, time.Time{}, nil
	}
	return place, turn, err
}

// RaiseBackfills gives a line's backfilled deliveries a priority, and the turns of live ones.
func (t *Tx) RaiseBackfills(line Line, to webhook.Priority) error {
	return t.exec(`UPDATE deliveries `+t.byPlace()+`SET priority = $3, turn_at = round_started_at WHERE `+inLine+` AND turn_at > $4`,
		line.Endpoint, line.Key, to, delivery.BackfillsBegin)
}

// FirstInLineAfter returns the first of those that were accepted after a delivery, and its place.
func (t *Tx) FirstInLineAfter(line Line, id webhook.DeliveryID) (next delivery.State, place int64, err error) {
	row := t.get(`SELECT place, `+deliveryFields+` FROM deliveries `+t.byPlace()+`
		WHERE `+inLine+` AND id > $3 ORDER BY place, id LIMIT 1`, line.Endpoint, line.Key, id)
	err = row.scan(append([]any{&place}, deliveryColumns(&next)...)...)
	return next, place, err
}

// QueueFirstInLine queues it, unless it is on its way already.
func (t *Tx) QueueFirstInLine(line Line) error {
	return t.exec(`UPDATE deliveries SET stage = 'queued', ready_at = $3 WHERE stage = 'behind' AND id = (
		SELECT id FROM deliveries `+t.byPlace()+`WHERE `+inLine+` ORDER BY place, id LIMIT 1)`, line.Endpoint, line.Key, t.Now)
}

// MarkPassed makes the failed ones before a delivery by_hand_only. tellAt is for those that have none.
func (t *Tx) MarkPassed(line Line, by webhook.DeliveryID, tellAt time.Time) error {
	return t.exec(`UPDATE deliveries `+t.byUnpassed()+`SET by_hand_only = TRUE,
		tell_at = CASE WHEN tell_at = 0 THEN $4 ELSE tell_at END WHERE `+unpassed+` AND id < $3`, line.Endpoint, line.Key, by, tellAt)
}

// LockUnresentBefore is LockUnresent for those in a delivery's line that come before it, and had failed by a time.
// One that expired in its resend, with no attempt spent, counts as not resent.
func (t *Tx) LockUnresentBefore(of Failures, d *delivery.State, failedBy time.Time, limit int) ([]delivery.State, error) {
	return t.deliveries(t.byUnpassed()+`WHERE `+unpassed+` AND id < $3 AND incident_id = $4 AND tenant = $5 AND finished_at <= $6
		AND (redelivery_id = 0 OR redelivery_id = `+resentOnRecovery+` AND spent = 0) AND `+hasPayload+`
		ORDER BY id`+limitTo(limit)+t.dialect.forUpdate, of.Endpoint, d.OrderingKey, d.ID, of.Incident, of.Tenant, failedBy)
}

// EarliestFailure returns the first of those with an ordering key.
func (t *Tx) EarliestFailure(of Failures, key string) (delivery.State, error) {
	return only(t.deliveries(t.byUnpassed()+`WHERE `+unpassed+` AND incident_id = $3 AND tenant = $4 AND `+hasPayload+`
		ORDER BY id LIMIT 1`, of.Endpoint, key, of.Incident, of.Tenant))
}
