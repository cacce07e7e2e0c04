package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// longestRun is the most direct deliveries that one turn admits, so that an endpoint is not read for each.
const longestRun = 8

// Outcome is a request's result, yet to be recorded.
type Outcome struct {
	Ticket *Ticket
	Result webhook.Result
}

// Offer is what a process that makes direct attempts brings to an exchange.
type Offer struct {
	Outcomes []Outcome
	// Room is how many more requests it takes, and Lowest the least priority.
	Room   int
	Lowest webhook.Priority
	// Search looks through all the queues, in their turns. Without it, only those endpoints
	// are served that have just had a result, or an event from this process.
	Search bool
	// TemporalIsUp says that workflows come for the room that is left for them.
	TemporalIsUp bool
	// Depth is the last that an exchange gave, or zero.
	Depth int
}

// runLength is a turn's. Where the queues are short, the room goes to more of them.
func (o Offer) runLength() int { return min(2*cmp.Or(o.Depth, longestRun), longestRun) }

// turns is how many the room is enough for.
func (o Offer) turns() int { return o.Room / o.runLength() }

// Exchanged is what it gets back.
type Exchanged struct {
	// Passed has the endpoints that another transaction held. Their outcomes and their turns are left for ExchangeAt.
	Passed  map[string]bool
	Tickets []*Ticket
	// Large ones are claimed, and must wait for room in memory at AdmitLarge.
	Large []webhook.Run
	// Crowded says that more wait than there was room for, so that the next exchange must search.
	Crowded bool
	// Searched is how long it took to find whose turn it was.
	Searched time.Duration
	// Depth is how many a turn admitted on average, if any was dealt.
	Depth int
}

// Exchange records direct attempts and admits the next ones, all in one transaction.
func (s *Engine) Exchange(ctx context.Context, offer Offer, turns *tenancy.Turns) (Exchanged, error) {
	began := time.Now()
	ready, fed, err := s.directQueues(ctx, offer, turns)
	idle := Exchanged{Crowded: offer.turns() == 0, Searched: time.Since(began)}
	names := append(endpointsOf(ready), fed...)
	for _, outcome := range offer.Outcomes {
		names = append(names, outcome.Ticket.Run.Endpoint)
	}
	if err != nil || len(names) == 0 {
		return idle, err
	}
	return writing(ctx, s, func(t *tx) (_ Exchanged, err error) {
		x := exchange{tx: t, Offer: offer, Exchanged: idle, with: t.withLocked}
		x.Passed = map[string]bool{}
		if x.free, err = t.lockFreeEndpoints(names); err == nil {
			err = x.recordAll()
		}
		if err == nil && !idle.Crowded {
			err = x.admitAll(ready, fed, turns)
		}
		return x.Exchanged, err
	})
}

// ExchangeAt is Exchange for one endpoint, whose lock it waits for. An endpoint that others are
// always waiting for, as sweeps do while it breaches, would otherwise be passed over for ever.
func (s *Engine) ExchangeAt(ctx context.Context, endpoint string, offer Offer) (got Exchanged, err error) {
	offer.Room = min(offer.Room, len(offer.Outcomes)+2*longestRun)
	if err := s.shareEndpoint(ctx, endpoint, func(e *lockedEndpoint) (err error) {
		x := exchange{tx: e.tx, Offer: offer, free: map[string]*Endpoint{endpoint: &e.Endpoint}, with: func(_ *Endpoint, work endpointWork) error { return work(e) }}
		if err = x.recordAll(); err == nil {
			err = x.admitAll(nil, []string{endpoint}, new(tenancy.Turns))
		}
		got = x.Exchanged
		return err
	}); err != nil {
		return Exchanged{}, err
	}
	return got, nil
}

// directQueues returns those whose turns come next, if it searches, and the endpoints that have just had an event or a result.
func (s *Engine) directQueues(ctx context.Context, offer Offer, turns *tenancy.Turns) (ready []tenancy.Queue, fed []string, err error) {
	if offer.turns() == 0 {
		return nil, nil, nil
	}
	fed, overflowed := s.fed.take()
	if offer.Search || overflowed {
		ready, err = s.read(ctx).readyQueues(directQueues, offer.Lowest, offer.turns(), turns)
	}
	for _, outcome := range offer.Outcomes {
		fed = append(fed, outcome.Ticket.Run.Endpoint)
	}
	slices.Sort(fed)
	return ready, slices.Compact(fed), err
}

// exchange is one under way. Its Room falls as it admits.
type exchange struct {
	*tx
	Offer
	Exchanged
	// free has the endpoints that it holds, as they now stand.
	free map[string]*Endpoint
	with func(*Endpoint, endpointWork) error
}

func (x *exchange) recordAll() error {
	var ids []webhook.DeliveryID
	byEndpoint := map[string][]Outcome{}
	for _, outcome := range x.Outcomes {
		if run := outcome.Ticket.Run; x.free[run.Endpoint] == nil {
			x.Passed[run.Endpoint] = true
		} else {
			ids, byEndpoint[run.Endpoint] = append(ids, run.ID), append(byEndpoint[run.Endpoint], outcome)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	found, err := x.deliveries(`WHERE id`+x.dialect.in(1), jsonOf(&ids))
	byID := make(map[webhook.DeliveryID]*delivery.State, len(found))
	for n := range found {
		byID[found[n].ID] = &found[n]
	}
	for _, name := range slices.Sorted(maps.Keys(byEndpoint)) {
		if err != nil {
			break
		}
		err = x.with(x.free[name], func(e *lockedEndpoint) (err error) {
			for _, outcome := range byEndpoint[name] {
				if d := byID[outcome.Ticket.Run.ID]; d != nil && err == nil { // else it was canceled and pruned
					_, err = e.recordOutcome(d, outcome)
				}
			}
			return err
		})
	}
	return err
}

// maxFed bounds the endpoints that one exchange looks at for having been fed.
const maxFed = 256

// fedEndpoints are those for which this process has just queued a direct delivery, or freed a slot. They spare a search.
type fedEndpoints struct {
	mutex      sync.Mutex
	names      []string
	overflowed bool
	bell       bell
}

func (f *fedEndpoints) add(names ...string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, name := range slices.Compact(names) {
		if f.overflowed = len(f.names) >= maxFed; f.overflowed {
			break
		}
		f.names = append(f.names, name)
	}
	f.bell.ring()
}

func (f *fedEndpoints) take() (names []string, overflowed bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	names, overflowed, f.names, f.overflowed = f.names, f.overflowed, nil, false
	return names, overflowed
}

// Fed rings when this process may have made a direct delivery ready.
func (s *Engine) Fed() <-chan struct{} { return s.fed.bell }
