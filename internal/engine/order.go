package engine

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// An endpoint's pending deliveries with one ordering key stand in a line. Only the first is ever queued or sent.

// lineEnds has the last places that one transaction has handed out, and has yet to write.
type lineEnds map[store.Line]int64

// join puts a pending delivery at the end of its line, if it has a key.
func (ends lineEnds) join(t *tx, d *delivery.State) (place int64, err error) {
	if d.OrderingKey == "" {
		return 0, nil
	}
	line := store.LineOf(d)
	last, known := ends[line]
	if !known {
		last, err = t.lastBefore(d)
		if err != nil {
			return 0, err
		}
	}
	if last > 0 {
		d.Stage = delivery.Behind
	}
	ends[line] = last + 1
	return last + 1, nil
}

// lastBefore is the last place in a delivery's line. A live one must wait for any backfill's there, so those no longer wait for all else.
func (t *tx) lastBefore(d *delivery.State) (int64, error) {
	last, turn, err := t.db.LastInLine(store.LineOf(d))
	if err != nil {
		return 0, err
	}
	if turn.After(delivery.BackfillsBegin) && d.TurnAt.Before(delivery.BackfillsBegin) {
		return last, t.db.RaiseBackfills(store.LineOf(d), d.Priority)
	}
	return last, nil
}

// lockLines locks the endpoints of some new deliveries with ordering keys, and reads where their lines end.
func (t *tx) lockLines(deliveries []delivery.State) (lineEnds, error) {
	var endpoints []string
	reads := []func() error{func() error { return t.db.HoldEndpoints(endpoints) }}
	ends := lineEnds{}
	for n := range deliveries {
		d := &deliveries[n]
		line := store.LineOf(d)
		if _, seen := ends[line]; seen {
			continue
		}
		ends[line] = 0
		endpoints = append(endpoints, d.Endpoint)
		reads = append(reads, func() (err error) {
			ends[line], err = t.lastBefore(d)
			return err
		})
	}
	return ends, t.db.Together(reads...)
}

// insertInOrder writes new deliveries, whose endpoints are locked.
func (t *tx) insertInOrder(deliveries []delivery.State, ends lineEnds) error {
	for n := range deliveries {
		d := &deliveries[n]
		place, err := ends.join(t, d)
		if err != nil {
			return err
		}
		if err := t.db.InsertInLine(d, place); err != nil {
			return err
		}
		if d.Stage == delivery.Queued {
			t.announce(d.Endpoint, d.Direct)
		}
	}
	return nil
}

// leaveLine lets the next go. Once one has arrived, the earlier ones that failed could follow it only out of order.
func (e *lockedEndpoint) leaveLine(left *delivery.State) error {
	if left.OrderingKey == "" {
		return nil
	}
	if left.Status == webhook.Delivered {
		if err := e.db.MarkPassed(store.LineOf(left), left.ID, e.TellOfPassedAt(e.now)); err != nil {
			return err
		}
	}
	return e.releaseFirst(store.LineOf(left))
}

// releaseFirst queues the first of a line, unless that one is on its way already. It does not wait to hear
// whether there is one. One that was accepted in the other mode is found by the dispatcher's next search.
func (e *lockedEndpoint) releaseFirst(line store.Line) error {
	e.announce(e.Name, e.Rules.Workflow == webhook.OnFailure)
	return e.db.QueueFirstInLine(line)
}

// placeAgain finds where a failed delivery stood in its line: before the later ones, which wait for it again.
// It has no such place while one of those is at the receiver.
func (e *lockedEndpoint) placeAgain(d *delivery.State) (place int64, found bool, err error) {
	next, place, err := e.db.FirstInLineAfter(store.LineOf(d), d.ID)
	switch {
	case missing(err):
		place, err = lineEnds{}.join(e.tx, d)
		return place, true, err
	case err != nil, next.Stage == delivery.Sending:
		return 0, false, err
	case next.Stage == delivery.Behind:
		d.Stage = delivery.Behind
		return place, true, nil
	}
	if next.Stage == delivery.Backoff && next.HasWorkflow { // or it would sleep through its next turn
		e.wakeDelivery(next.ID)
	}
	next.Stage = delivery.Behind
	next.DueAt = time.Time{}
	return place, true, e.db.SaveStage(&next)
}
