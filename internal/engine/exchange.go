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

// retries is how many it takes before any turn is dealt. Half of the room is left, so that a wave of them holds up no one else.
func (o Offer) retries() int { return o.Room / 2 }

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
	found, err := eng.findWork(ctx, offer, turns)
	idle := Exchanged{Crowded: offer.turns() == 0, Searched: time.Since(began)}
	if err != nil || len(found.endpoints())+len(offer.Outcomes) == 0 {
		return idle, err
	}
	return writing(ctx, eng, func(t *tx) (Exchanged, error) {
		x := exchange{tx: t, Offer: offer, Exchanged: idle, work: found, with: t.withLocked}
		x.Passed = map[string]bool{}
		if err := x.db.Together(x.lockIfFree, x.readAnswered); err != nil {
			return Exchanged{}, err
		}
		if err := x.recordAll(); err != nil || idle.Crowded {
			return x.Exchanged, err
		}
		err := x.takeAll(turns)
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
		x.work = work{fedNow: []string{endpoint}, retrying: []string{endpoint}}
		if err := x.readAnswered(); err != nil {
			return err
		}
		if err := x.recordAll(); err != nil {
			return err
		}
		return x.takeAll(new(tenancy.Turns))
	})
	if err != nil {
		return Exchanged{}, err
	}
	return x.Exchanged, nil
}

// answered names the endpoints of its outcomes.
func (o Offer) answered() (endpoints []string) {
	for _, outcome := range o.Outcomes {
		endpoints = append(endpoints, outcome.Ticket.Run.Endpoint)
	}
	return endpoints
}

// exchange is one under way. Its Room falls as it takes.
type exchange struct {
	*tx
	Offer
	Exchanged
	work
	// locked has the endpoints that it holds, as they now stand, and with works on one of them.
	locked map[string]*Endpoint
	with   func(*Endpoint, endpointWork) error
	// attempted are the deliveries of its outcomes.
	attempted []delivery.State
	// demands and chosen are by endpoint. chosen are the direct deliveries that are to have its room.
	demands map[string]*delivery.Demand
	chosen  map[string][]store.Sendable
	fronts  map[store.Queue]*front
	// moreRetries says that it has taken as many as it may.
	moreRetries bool
}

// lockIfFree is for direct requests, whose results must not wait for another endpoint's lock.
func (x *exchange) lockIfFree() (err error) {
	if x.Route == delivery.ViaRequest {
		x.locked, err = x.byName(x.db.LockFreeEndpoints(append(x.endpoints(), x.answered()...)))
	}
	return err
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

func (x *exchange) readAnswered() (err error) {
	if len(x.Outcomes) == 0 {
		return nil
	}
	ids := make([]webhook.DeliveryID, len(x.Outcomes))
	for n, outcome := range x.Outcomes {
		ids[n] = outcome.Ticket.Run.ID
	}
	x.attempted, err = x.db.Deliveries(ids)
	return err
}

func (x *exchange) recordAll() error {
	byEndpoint := map[string][]Outcome{}
	for _, outcome := range x.Outcomes {
		if name := outcome.Ticket.Run.Endpoint; x.locked[name] == nil {
			x.Passed[name] = true
		} else {
			byEndpoint[name] = append(byEndpoint[name], outcome)
		}
	}
	byID := make(map[webhook.DeliveryID]*delivery.State, len(x.attempted))
	for n := range x.attempted {
		byID[x.attempted[n].ID] = &x.attempted[n]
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
