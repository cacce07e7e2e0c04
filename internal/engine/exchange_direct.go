package engine

import (
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file takes direct deliveries. It reads for all before it writes for any, so that both go together.

// beginDirect reads what wants its endpoints' slots, and takes the retries among that.
func (x *exchange) beginDirect() error {
	x.chosen = map[string][]store.Sendable{}
	x.fronts = map[store.Queue]*front{}
	// What its own results have queued there is taken now, and needs no exchange of its own.
	x.feeding = slices.DeleteFunc(x.feeding, func(name string) bool { return slices.Contains(x.fedNow, name) })
	var retries []store.Sendable
	reads := append(x.readsOfFronts(x.released()), func() (err error) {
		x.demands, err = x.db.Demands(x.endpoints())
		return err
	})
	var retrying []string
	for _, name := range x.retrying {
		if x.locked[name] == nil {
			x.Passed[name] = true
		} else {
			retrying = append(retrying, name)
		}
	}
	if len(retrying) > 0 {
		reads = append(reads, func() (err error) {
			retries, err = x.db.DirectRetries(retrying, x.retries())
			return err
		})
	}
	if err := x.db.Together(reads...); err != nil {
		return err
	}
	x.moreRetries = len(retries) > 0 && len(retries) == x.retries()
	return x.takeRetries(retries)
}

// released says how many to look for in the queues that the next in a line has probably just joined.
func (x *exchange) released() map[store.Queue]int {
	wanted := map[store.Queue]int{}
	for n := range x.attempted {
		if d := &x.attempted[n]; d.OrderingKey != "" && d.Stage == delivery.Ended && x.locked[d.Endpoint] != nil {
			queue := store.Queue{Endpoint: d.Endpoint, Tenant: d.Tenant, Priority: d.Priority}
			wanted[queue] = max(wanted[queue], 1) + 1 // the one more tells that there are no others
		}
	}
	return wanted
}

// takeRetries sends them to the gate past any queue, as their workflows would go. One that
// must wait joins its queue with its old turn, and so comes before all that are newer.
func (x *exchange) takeRetries(retries []store.Sendable) error {
	for _, d := range retries {
		mustWait := x.demands[d.Endpoint].Stalled || d.Priority > x.Lowest || x.tooLargeForNow(d)
		if !mustWait {
			x.chosen[d.Endpoint] = append(x.chosen[d.Endpoint], d)
			x.Room--
			continue
		}
		queue := func(e *lockedEndpoint) error { return e.carryOut(&d.State, delivery.Verdict{Next: delivery.Queued}) }
		if err := x.with(x.locked[d.Endpoint], queue); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) tooLargeForNow(d store.Sendable) bool {
	return d.Size > store.SmallPayload && d.Priority != webhook.Critical && x.ShortOfMemory[d.Tenant]
}

// front is the part of a queue that has been read, and not chosen yet.
type front struct {
	next []store.Sendable
	// last is where to read on from. Those chosen are not yet written, and an accept needs no lock, so no count could say.
	last delivery.State
	// whole says that the queue had no more.
	whole bool
}

// readFront makes a queue's front so long, if the queue is.
func (x *exchange) readFront(queue store.Queue, length int) error {
	f := x.fronts[queue]
	if f == nil {
		f = new(front)
		x.fronts[queue] = f
	}
	lacking := length - len(f.next)
	if f.whole || lacking <= 0 {
		return nil
	}
	more, err := x.db.NextDirect(queue, &f.last, lacking)
	f.next = append(f.next, more...)
	f.whole = len(more) < lacking
	if len(more) > 0 {
		f.last = more[len(more)-1].State
	}
	return err
}

func (x *exchange) readsOfFronts(lengths map[store.Queue]int) (reads []func() error) {
	for queue, length := range lengths {
		reads = append(reads, func() error { return x.readFront(queue, length) })
	}
	return reads
}

// roomFor is how many more an endpoint takes in a queue's turn, and the queue to take them from.
func (x *exchange) roomFor(turn store.Queue) (queue store.Queue, room int) {
	queue = turn
	e := x.locked[turn.Endpoint]
	if e == nil || !e.Serves(turn.Tenant) {
		return queue, 0
	}
	queue.Priority, room = e.RoomForDirect(*x.demands[e.Name], turn.Priority, x.TemporalIsUp, x.now)
	return queue, room - len(x.chosen[e.Name])
}

// choose picks deliveries for admitChosen.
func (x *exchange) choose(turn store.Queue, limit int) (int, error) {
	queue, room := x.roomFor(turn)
	limit = min(limit, room)
	if limit <= 0 {
		return 0, nil
	}
	if err := x.readFront(queue, limit); err != nil {
		return 0, err
	}
	f := x.fronts[queue]
	next := f.next[:min(limit, len(f.next))]
	if large := slices.IndexFunc(next, x.tooLargeForNow); large >= 0 {
		next = next[:large]
	}
	f.next = f.next[len(next):]
	x.chosen[queue.Endpoint] = append(x.chosen[queue.Endpoint], next...)
	return len(next), nil
}

func (x *exchange) admitChosen() error {
	for _, name := range slices.Sorted(maps.Keys(x.demands)) {
		if x.demands[name].Workflows != (delivery.Heads{}) {
			x.ring(delivery.ViaWorkflow)
		}
		if len(x.chosen[name]) == 0 {
			continue
		}
		if err := x.with(x.locked[name], x.admitAt); err != nil {
			return err
		}
	}
	return nil
}

func (x *exchange) admitAt(e *lockedEndpoint) error {
	busy := x.demands[e.Name].Load
	chosen := x.chosen[e.Name]
	for n := range chosen {
		d := &chosen[n].State
		admission, err := e.admit(d, busy, chosen[n].Content)
		switch {
		case err != nil:
			return err
		case admission.Ticket != nil:
			x.Tickets = append(x.Tickets, admission.Ticket)
			busy.Sending++
			if d.Probing {
				busy.Probing++
			}
		case admission.Large != nil:
			x.Large = append(x.Large, d.Run())
			d.Stage = delivery.Starting
			d.DueAt = e.now.Add(delivery.ClaimTerm)
		default:
			continue
		}
		if err := e.db.SaveStage(d); err != nil {
			return err
		}
	}
	return nil
}
