package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// An exchange is the dispatcher's one transaction. It records the direct requests that have ended, deals the turns on
// a route, and takes as many deliveries as there is room for.

// longestRun is the most direct deliveries that one turn admits, so that an endpoint is not read for each.
const longestRun = 8

// Outcome is a request's result, yet to be recorded.
type Outcome struct {
	Ticket *Ticket
	Result webhook.Result
}

// Offer is what the dispatcher brings to an exchange.
type Offer struct {
	Route delivery.Route
	// Room is how many more deliveries it takes, and Lowest the least priority.
	Room   int
	Lowest webhook.Priority
	// Search looks through all the queues, in their turns. Without it, only those endpoints
	// are served that have just had a direct result, or a direct delivery from this process.
	Search bool

	// The rest is for direct requests.
	Outcomes []Outcome
	// TemporalIsUp says that workflows come for the room that is left for them.
	TemporalIsUp bool
	// Depth is the last that an exchange gave, or zero.
	Depth int
	// ShortOfMemory has the tenants of whose large payloads it wants no more for now.
	ShortOfMemory map[string]bool
}

// runLength is a turn's. Where the queues are short, the room goes to more of them.
func (o Offer) runLength() int {
	if o.Route != delivery.ViaRequest {
		return 1
	}
	return min(2*cmp.Or(o.Depth, longestRun), longestRun)
}

// turns is how many the room is enough for.
func (o Offer) turns() int { return o.Room / o.runLength() }

// Exchanged is what it gets back.
type Exchanged struct {
	// Claims need their workflows started or woken, and Tickets their requests made.
	Claims  []Claim
	Tickets []*Ticket
	// Large ones are claimed for direct requests, and must come to the gate with their payloads.
	Large []webhook.Run
	// Passed has the endpoints that another transaction held. Their outcomes and their turns are left for ExchangeAt.
	Passed map[string]bool
	// Crowded says that more wait than there was room for, so that the next exchange must search.
	Crowded bool
	// Searched is how long it took to find whose turn it was.
	Searched time.Duration
	// Depth is how many a turn took on average, if any was dealt.
	Depth int
}

// Exchange makes one.
func (eng *Engine) Exchange(ctx context.Context, offer Offer, turns *tenancy.Turns) (Exchanged, error) {
	began := time.Now()
	ready, fed, err := eng.findWork(ctx, offer, turns)
	idle := Exchanged{Crowded: offer.turns() == 0, Searched: time.Since(began)}
	if err != nil || len(ready)+len(fed)+len(offer.Outcomes) == 0 {
		return idle, err
	}
	return writing(ctx, eng, func(t *tx) (_ Exchanged, err error) {
		x := exchange{tx: t, Offer: offer, Exchanged: idle, with: t.withLocked}
		x.Passed = map[string]bool{}
		if offer.Route == delivery.ViaRequest { // it has results in hand, which must not wait for another endpoint's lock
			x.locked, err = t.byName(t.db.LockFreeEndpoints(slices.Concat(endpointsOf(ready), fed, offer.answered())))
			if err != nil {
				return Exchanged{}, err
			}
		}
		if err := x.recordAll(); err != nil || idle.Crowded {
			return x.Exchanged, err
		}
		err = x.takeAll(ready, fed, turns)
		return x.Exchanged, err
	})
}

// ExchangeAt is Exchange for one endpoint's direct requests, and waits for its lock. An endpoint that others
// are always waiting for, as sweeps do while it breaches, would otherwise be passed over for ever.
func (eng *Engine) ExchangeAt(ctx context.Context, endpoint string, offer Offer) (Exchanged, error) {
	offer.Room = min(offer.Room, len(offer.Outcomes)+2*longestRun)
	var x exchange
	err := eng.shareEndpoint(ctx, endpoint, func(e *lockedEndpoint) error {
		x = exchange{tx: e.tx, Offer: offer, locked: map[string]*Endpoint{endpoint: &e.Endpoint}}
		x.with = func(_ *Endpoint, work endpointWork) error { return work(e) }
		if err := x.recordAll(); err != nil {
			return err
		}
		return x.takeAll(nil, []string{endpoint}, new(tenancy.Turns))
	})
	if err != nil {
		return Exchanged{}, err
	}
	return x.Exchanged, nil
}

// findWork returns the queues whose turns come next, if it searches, and the endpoints that have just been fed.
func (eng *Engine) findWork(ctx context.Context, offer Offer, turns *tenancy.Turns) (ready []tenancy.Queue, fed []string, err error) {
	if offer.turns() == 0 {
		return nil, nil, nil
	}
	overflowed := false
	if offer.Route == delivery.ViaRequest {
		fed, overflowed = eng.fed.take()
		fed = append(fed, offer.answered()...)
		slices.Sort(fed)
	}
	if offer.Search || overflowed {
		ready, err = eng.read(ctx).readyQueues(offer.Route, offer.Lowest, offer.turns(), turns)
	}
	return ready, slices.Compact(fed), err
}

// answered names the endpoints of its outcomes.
func (o Offer) answered() (endpoints []string) {
	for _, outcome := range o.Outcomes {
		endpoints = append(endpoints, outcome.Ticket.Run.Endpoint)
	}
	return endpoints
}

func endpointsOf(queues []tenancy.Queue) (names []string) {
	for _, queue := range queues {
		names = append(names, queue.Endpoint)
	}
	return names
}

// exchange is one under way. Its Room falls as it takes.
type exchange struct {
	*tx
	Offer
	Exchanged
	// locked has the endpoints that it holds, as they now stand, and with works on one of them.
	locked map[string]*Endpoint
	with   func(*Endpoint, endpointWork) error
	// demands and chosen are by endpoint. chosen are the direct deliveries that are to have its room.
	demands map[string]*delivery.Demand
	chosen  map[string][]store.Sendable
}

// lockShares is for workflows, which lock only the endpoints that have been dealt a turn. Only the
// first deal may wait for its locks, since any after it would be out of their order.
func (x *exchange) lockShares(shares []tenancy.Share) (err error) {
	var names []string
	for _, share := range shares {
		if x.locked[share.Endpoint] == nil {
			names = append(names, share.Endpoint)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if x.locked == nil {
		x.locked, err = x.byName(x.db.LockEndpoints(names))
		return err
	}
	free, err := x.byName(x.db.LockFreeEndpoints(names))
	maps.Copy(x.locked, free)
	return err
}

func (x *exchange) recordAll() error {
	var ids []webhook.DeliveryID
	byEndpoint := map[string][]Outcome{}
	for _, outcome := range x.Outcomes {
		run := outcome.Ticket.Run
		if x.locked[run.Endpoint] == nil {
			x.Passed[run.Endpoint] = true
			continue
		}
		ids = append(ids, run.ID)
		byEndpoint[run.Endpoint] = append(byEndpoint[run.Endpoint], outcome)
	}
	if len(ids) == 0 {
		return nil
	}
	found, err := x.db.Deliveries(ids)
	if err != nil {
		return err
	}
	byID := make(map[webhook.DeliveryID]*delivery.State, len(found))
	for n := range found {
		byID[found[n].ID] = &found[n]
	}
	for _, name := range slices.Sorted(maps.Keys(byEndpoint)) {
		if err := x.with(x.locked[name], func(e *lockedEndpoint) error { return e.recordEach(byEndpoint[name], byID) }); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) recordEach(outcomes []Outcome, byID map[webhook.DeliveryID]*delivery.State) error {
	for _, outcome := range outcomes {
		d := byID[outcome.Ticket.Run.ID]
		if d == nil { // it was canceled and pruned
			continue
		}
		if _, err := e.record(d, outcome); err != nil {
			return err
		}
	}
	return nil
}

// takeAll deals the turns and, unless those are contested, gives the rest to the endpoints that have been fed.
func (x *exchange) takeAll(ready []tenancy.Queue, fed []string, turns *tenancy.Turns) (err error) {
	if x.Route == delivery.ViaRequest { // it reads for all before it writes for any, so that the writes go together
		x.chosen = map[string][]store.Sendable{}
		x.demands, err = x.db.Demands(append(endpointsOf(ready), fed...))
		if err != nil {
			return err
		}
	}
	offered := x.Room
	contested := len(ready) >= x.turns()
	if err := x.deal(ready, turns); err != nil {
		return err
	}
	x.Crowded = contested && x.Room < offered
	if !x.Crowded {
		if err := x.takeFed(fed); err != nil {
			return err
		}
	}
	x.Crowded = x.Crowded || x.Room == 0
	return x.admitChosen()
}

// deal gives out again what one queue leaves, until the room is taken or all are dry.
func (x *exchange) deal(ready []tenancy.Queue, turns *tenancy.Turns) error {
	ready = slices.Clone(ready)
	run := x.runLength()
	offered := x.Room
	used := 0
	for {
		shares := turns.Deal(ready, x.turns(), x.Lowest)
		if len(shares) == 0 {
			break
		}
		if x.Route == delivery.ViaWorkflow {
			if err := x.lockShares(shares); err != nil {
				return err
			}
		}
		for _, share := range shares {
			took, err := x.take(share.Queue, share.Count*run)
			if err != nil {
				return err
			}
			runs := (took + run - 1) / run
			turns.Took(share.Tenant, runs)
			used += runs
			if took < share.Count*run {
				ready = slices.DeleteFunc(ready, func(q tenancy.Queue) bool { return q == share.Queue })
			}
		}
	}
	if used > 0 {
		x.Exchanged.Depth = (offered - x.Room + used - 1) / used
	}
	return nil
}

func (x *exchange) takeFed(fed []string) error {
	for priority := webhook.Critical; priority <= x.Lowest; priority++ {
		for _, name := range fed {
			demand := x.demands[name]
			// One that is stalled waits for a search, which keeps such from crowding out the rest.
			if demand == nil || demand.Direct[priority].IsZero() || demand.Stalled {
				continue
			}
			queue := tenancy.Queue{Class: tenancy.Class{Priority: priority}, Endpoint: name}
			if e := x.locked[name]; e != nil {
				queue.Tenant = e.Tenant
			}
			if _, err := x.take(queue, x.Room); err != nil {
				return err
			}
		}
	}
	return nil
}
