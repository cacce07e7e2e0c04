package attempt

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// searchInterval is how soon work is found that this process was not told of: another's, or what only waited for a time.
	searchInterval = 100 * time.Millisecond
	// The requests under way may grow by growthPerCore in each growthInterval. Slow receivers thus get
	// as many as they need, while the store has time to tell those that hang before they are thousands.
	growthPerCore  = 64
	growthInterval = 50 * time.Millisecond
	// Past mostUnderWay, only critical deliveries are admitted.
	mostUnderWay = 8192
	// mostWaiting bounds the connections that wait for an endpoint only to admit more.
	mostWaiting     = 4
	exchangeTimeout = 5 * time.Second
	faultPause      = 500 * time.Millisecond
)

// finished is a direct attempt that has ended. recorded is nil if it has nothing to record.
type finished struct {
	engine.Outcome
	recorded chan bool
}

// courier is the state of RunDirect.
type courier struct {
	*Runner
	// carried is the context of its requests, which outlast RunDirect's.
	carried  context.Context
	requests sync.WaitGroup
	finished chan finished
	turns    tenancy.Turns
	depth    int
	waiting  atomic.Int64

	// Transactions that accept events use these three too.
	carrying, ceiling atomic.Int64
	crowded           atomic.Bool

	growAt, searchAt time.Time
	complaint        rate.Sometimes
}

// RunDirect makes the attempts that need no workflow, until ctx ends and those under way are recorded.
// Each pass is one transaction, which records all that have ended and admits as many more as there is room for.
func (r *Runner) RunDirect(ctx context.Context, temporalIsUp func() bool) {
	c := &courier{Runner: r, carried: context.WithoutCancel(ctx), finished: make(chan finished, mostUnderWay), complaint: rate.Sometimes{Interval: 10 * time.Second}}
	r.engine.SetCourier(c)
	for ctx.Err() == nil {
		ended := c.await(ctx)
		offer := engine.Offer{Room: c.room(), Lowest: webhook.Low, Search: !time.Now().Before(c.searchAt), TemporalIsUp: temporalIsUp(), Depth: c.depth}
		if c.carrying.Load() >= mostUnderWay {
			offer.Lowest = webhook.Critical
		}
		c.exchange(offer, ended)
	}
	for r.engine.SetCourier(nil); c.carrying.Load() > 0; {
		c.exchange(engine.Offer{}, c.collect(<-c.finished))
	}
	c.requests.Wait() // for any that the last exchange left to record by themselves
}

// await returns once there is something to do, with all that have ended meanwhile.
func (c *courier) await(ctx context.Context) []finished {
	wakeAt := c.searchAt
	if c.room() == 0 {
		wakeAt = c.growAt
	}
	select {
	case one := <-c.finished:
		return c.collect(one)
	case <-c.engine.Fed():
	case <-time.After(time.Until(wakeAt)):
	case <-ctx.Done():
	}
	return c.collect()
}

// collect adds any more that have ended, and returns those with something to record.
func (c *courier) collect(ended ...finished) []finished {
	for len(c.finished) > 0 {
		ended = append(ended, <-c.finished)
	}
	c.carrying.Add(-int64(len(ended)))
	return slices.DeleteFunc(ended, func(one finished) bool { return one.recorded == nil })
}

// room is zero until there is enough to be worth a transaction.
func (c *courier) room() int {
	growth := int64(growthPerCore * runtime.GOMAXPROCS(0))
	if now := time.Now(); !now.Before(c.growAt) {
		c.ceiling.Store(c.carrying.Load() + growth)
		c.growAt = now.Add(growthInterval)
	}
	if room := min(c.ceiling.Load()-c.carrying.Load(), growth); room >= growth/4 {
		return int(room)
	}
	return 0
}

func (c *courier) Spare() int {
	if c.crowded.Load() {
		return 0
	}
	return int(max(0, min(c.ceiling.Load(), mostUnderWay)-c.carrying.Load()))
}

func (c *courier) Carry(tickets []*engine.Ticket) {
	c.carrying.Add(int64(len(tickets)))
	for _, ticket := range tickets {
		c.requests.Go(func() { c.carry(ticket) })
	}
}

// trade runs one transaction, and sets off the requests that it admitted. It returns, by endpoint, those that have ended and were passed over.
func (c *courier) trade(offer engine.Offer, ended []finished, transact func(context.Context, engine.Offer) (engine.Exchanged, error)) (engine.Exchanged, map[string][]finished, error) {
	for _, one := range ended {
		offer.Outcomes = append(offer.Outcomes, one.Outcome)
	}
	trying, cancel := context.WithTimeout(c.carried, exchangeTimeout)
	defer cancel()
	got, err := transact(trying, offer)
	c.Carry(got.Tickets)
	c.carrying.Add(int64(len(got.Large)))
	for _, run := range got.Large {
		c.requests.Go(func() { c.carryLarge(run) })
	}
	passed := map[string][]finished{}
	for _, one := range ended {
		if endpoint := one.Ticket.Run.Endpoint; got.Passed[endpoint] {
			passed[endpoint] = append(passed[endpoint], one)
		} else {
			one.recorded <- err == nil
		}
	}
	return got, passed, err
}

// waitFor serves an endpoint that another transaction holds, and keeps no other waiting meanwhile.
func (c *courier) waitFor(endpoint string, offer engine.Offer, ended []finished) {
	if len(ended) == 0 && c.waiting.Load() >= mostWaiting {
		return
	}
	c.waiting.Add(1)
	c.carrying.Add(1) // so that RunDirect stays for what this admits
	c.requests.Go(func() {
		_, _, _ = c.trade(offer, ended, func(ctx context.Context, offer engine.Offer) (engine.Exchanged, error) {
			return c.engine.ExchangeAt(ctx, endpoint, offer)
		})
		c.waiting.Add(-1)
		c.finished <- finished{}
	})
}

func (c *courier) exchange(offer engine.Offer, ended []finished) {
	got, passed, err := c.trade(offer, ended, func(ctx context.Context, offer engine.Offer) (engine.Exchanged, error) {
		return c.engine.Exchange(ctx, offer, &c.turns)
	})
	for endpoint := range got.Passed {
		c.waitFor(endpoint, offer, passed[endpoint])
	}
	c.crowded.Store(got.Crowded)
	switch c.depth = cmp.Or(got.Depth, c.depth); {
	case err != nil:
		c.complaint.Do(func() {
			c.Log.Warn("could not read the queue; nothing is lost, and it will be tried again", "error", err)
		})
		time.Sleep(faultPause)
	case got.Crowded:
		c.searchAt = time.Time{}
	case offer.Search: // which passes over every endpoint that is held, and must leave time for the rest
		c.searchAt = time.Now().Add(max(searchInterval, 10*got.Searched))
	}
}

// carry makes a request, and has it recorded with the others or, failing that, by itself.
func (c *courier) carry(ticket *engine.Ticket) {
	c.underWay.RLock()
	defer c.underWay.RUnlock()
	c.sendAndThen(c.carried, ticket, func(result webhook.Result) {
		recorded := make(chan bool, 1)
		if c.finished <- (finished{engine.Outcome{Ticket: ticket, Result: result}, recorded}); !<-recorded {
			_, _ = c.record(c.carried, ticket, result) // if that fails too, the lease lapses
		}
	})
}

// carryLarge waits for room in memory, for as long as its claim lasts. It is then claimed again.
func (c *courier) carryLarge(run webhook.Run) {
	admitting, giveUp := context.WithTimeout(c.carried, engine.ClaimTerm)
	defer giveUp()
	defer context.AfterFunc(c.aborted, giveUp)()
	if ticket, err := c.engine.AdmitLarge(admitting, run); err == nil && ticket != nil {
		c.carry(ticket)
	} else {
		c.finished <- finished{}
	}
}
