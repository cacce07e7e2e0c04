package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
)

// An endpoint's pending deliveries with one ordering key stand in a line, which the endpoint's lock guards.
// Only the first is ever queued or sent. Places are counted and not timed, so no clock can reorder them.

const (
	orderedFor = `ordering_key <> '' AND status = 'pending' AND endpoint = $1`
	inLine     = orderedFor + ` AND ordering_key = $2`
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
		err = t.get(`SELECT place, turn_at FROM deliveries `+t.dialect.indexedBy("deliveries_in_order")+`WHERE `+inLine+` ORDER BY place DESC LIMIT 1`,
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

var insertInLine = inserting("deliveries", newDeliveryFields+`, direct, stage, sla, ordering_key, place`, "")

// insertInOrder writes new deliveries, whose endpoints are locked.
func (t *tx) insertInOrder(deliveries []delivery.State) (err error) {
	ends, places := lines{}, make([]int64, len(deliveries))
	for n := 0; err == nil && n < len(deliveries); n++ {
		places[n], err = ends.join(t, &deliveries[n])
	}
	for n := 0; err == nil && n < len(deliveries); n++ {
		d := &deliveries[n]
		if err = t.writeRow(insertInLine, newDeliveryRow(d, d.Direct, d.Stage, d.SLA, d.OrderingKey, places[n])...); d.Stage == delivery.Queued {
			t.announce(d.Endpoint, d.Direct)
		}
	}
	return err
}

// releaseNext queues the first of a line that a delivery has left, unless that one is on its way already.
func (e *lockedEndpoint) releaseNext(left *delivery.State) error {
	released, err := column[bool](e.execReturning(`UPDATE deliveries SET stage = 'queued' WHERE stage = 'behind' AND id = (
		SELECT id FROM deliveries `+e.dialect.indexedBy("deliveries_in_order")+`WHERE `+inLine+` ORDER BY place LIMIT 1) RETURNING direct`, e.Name, left.OrderingKey))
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
