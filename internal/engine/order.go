package engine

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// An endpoint's pending deliveries with one ordering key stand in a line, which the endpoint's lock guards.
// Only the first is ever queued or sent. Places are counted and not timed, so no clock can reorder them.

const (
	orderedFor = `ordering_key <> '' AND status = 'pending' AND endpoint = $1`
	inLine     = orderedFor + ` AND ordering_key = $2`
	// unpassed spells out the condition of the index deliveries_unpassed.
	unpassed = `ordering_key <> '' AND status = 'delivery_failed' AND NOT by_hand_only AND endpoint = $1 AND ordering_key = $2`
)

// lines hands out the places of one transaction's deliveries, which it has yet to write.
type lines map[[2]string]int64

// join puts a pending delivery at the end of its line, if it has a key.
func (l lines) join(t *tx, d *delivery.State) (place int64, err error) {
	if d.OrderingKey == "" {
		return 0, nil
	}
	line := [2]string{d.Endpoint, d.OrderingKey}
	last, known := l[line]
	if !known {
		var lastTurn time.Time
		err = t.get(`SELECT place, turn_at FROM deliveries `+t.dialect.indexedBy("deliveries_in_order")+`WHERE `+inLine+` ORDER BY place DESC, id DESC LIMIT 1`,
			d.Endpoint, d.OrderingKey).scan(&last, &lastTurn)
		switch {
		case missing(err):
			err = nil
		case err == nil && lastTurn.After(delivery.BackfillsBegin) && d.TurnAt.Before(delivery.BackfillsBegin):
			// A live one must wait for the backfill's in its line, so those no longer wait for all else.
			err = t.exec(`UPDATE deliveries `+t.dialect.indexedBy("deliveries_in_order")+`SET priority = $3, turn_at = round_started_at WHERE `+inLine+` AND turn_at > $4`,
				d.Endpoint, d.OrderingKey, d.Priority, delivery.BackfillsBegin)
		}
	}
	if l[line] = last + 1; last > 0 {
		d.Stage = delivery.Behind
	}
	return last + 1, err
}

var insertInLine = inserting("deliveries", newDeliveryFields+`, direct, stage, sla, ordering_key, place, by_hand_only`, "")

// insertInOrder writes new deliveries, whose endpoints are locked.
func (t *tx) insertInOrder(deliveries []delivery.State) (err error) {
	ends, places := lines{}, make([]int64, len(deliveries))
	for n := 0; err == nil && n < len(deliveries); n++ {
		places[n], err = ends.join(t, &deliveries[n])
	}
	for n := 0; err == nil && n < len(deliveries); n++ {
		d := &deliveries[n]
		if err = t.writeRow(insertInLine, newDeliveryRow(d, d.Direct, d.Stage, d.SLA, d.OrderingKey, places[n], d.ByHandOnly)...); d.Stage == delivery.Queued {
			t.announce(d.Endpoint, d.Direct)
		}
	}
	return err
}

// leaveLine lets the next go. Once one has arrived, the earlier ones that failed could follow it only out of order.
func (e *lockedEndpoint) leaveLine(left *delivery.State) error {
	if left.Status == webhook.Delivered {
		err := e.exec(`UPDATE deliveries `+e.dialect.indexedBy("deliveries_unpassed")+`SET by_hand_only = TRUE,
			tell_at = CASE WHEN tell_at = 0 THEN $4 ELSE tell_at END WHERE `+unpassed+` AND id < $3`, e.Name, left.OrderingKey, left.ID, e.TellOfPassedAt(e.now))
		if err != nil {
			return err
		}
	}
	return e.releaseNext(left)
}

// placeAgain finds where a failed delivery stood in its line: before the later ones, which wait for it again.
// It has no such place while one of those is at the receiver.
func (e *lockedEndpoint) placeAgain(d *delivery.State) (place int64, found bool, err error) {
	var next delivery.State
	err = e.get(`SELECT place, `+deliveryFields+` FROM deliveries `+e.dialect.indexedBy("deliveries_in_order")+`
		WHERE `+inLine+` AND id > $3 ORDER BY place, id LIMIT 1`,
		e.Name, d.OrderingKey, d.ID).scan(append([]any{&place}, deliveryColumns(&next)...)...)
	switch {
	case missing(err):
		place, err = lines{}.join(e.tx, d)
		return place, true, err
	case err != nil, next.Stage == delivery.Sending:
		return 0, false, err
	case next.Stage == delivery.Behind:
		d.Stage = delivery.Behind
		return place, true, nil
	}
	if next.Stage == delivery.Backoff && next.HasWorkflow { // or it would sleep through its next turn
		e.wake(DeliveryWorkflow, string(next.ID), 0)
	}
	next.Stage, next.DueAt = delivery.Behind, time.Time{}
	return place, true, e.saveStage(&next)
}

// resendEarlier puts ahead of a delivery those with its key that an outage has failed, and reports whether there were any.
func (e *lockedEndpoint) resendEarlier(d *delivery.State) (bool, error) {
	outageEnd := e.OutageEnd(d, e.now)
	if outageEnd.IsZero() || e.open == nil || e.open.Failed == 0 {
		return false, nil
	}
	// One that expired with no attempt spent has not had its resend.
	earlier, err := e.deliveries(e.dialect.indexedBy("deliveries_unpassed")+`WHERE `+unpassed+`
		AND id < $3 AND incident_id = $4 AND tenant = $5 AND finished_at <= $6
		AND (redelivery_id = 0 OR redelivery_id = $7 AND spent = 0) AND `+hasPayload+` ORDER BY id`+limitTo(maxRequeued)+e.dialect.forUpdate,
		e.Name, d.OrderingKey, d.ID, e.open.ID, e.Tenant, outageEnd, requeued)
	if err != nil || len(earlier) == 0 {
		return false, err
	}
	// It stands behind them all, and the first of them is then released.
	if err := e.carryOut(d, delivery.Verdict{Next: delivery.Behind}); err != nil {
		return false, err
	}
	for n := range earlier {
		if _, err := e.openRound(&earlier[n], delivery.Recovered, delivery.Queued, requeued); err != nil {
			return false, err
		}
	}
	resent := webhook.Count(len(earlier), "failed delivery", "failed deliveries")
	e.open.Log(e.now, "", "To keep their order, auto_redeliver is sending %s again before %s.", resent, d.ID)
	return true, e.releaseNext(d)
}

// releaseNext queues the first of a line that a delivery has left, unless that one is on its way already.
func (e *lockedEndpoint) releaseNext(left *delivery.State) error {
	released, err := column[bool](e.execReturning(`UPDATE deliveries SET stage = 'queued', ready_at = $3 WHERE stage = 'behind' AND id = (
		SELECT id FROM deliveries `+e.dialect.indexedBy("deliveries_in_order")+`WHERE `+inLine+` ORDER BY place, id LIMIT 1)
		RETURNING direct`, e.Name, left.OrderingKey, e.now))
	for _, direct := range released {
		e.announce(e.Name, direct)
	}
	return err
}

// announce tells the courier or the starter of a delivery that is now queued.
func (t *tx) announce(endpoint string, direct bool) {
	if direct {
		t.then(func() { t.fed.add(endpoint) })
	} else {
		t.then(t.queueChanged.ring)
	}
}
