package dispatch

import (
	"context"
	"sync"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// payloadStep makes room for 24 MiB of large payloads, and up to 60 MiB for those that may pass them.
// The caps on requests bound the small ones.
const payloadStep = 12 << 20

// payloads lends large payloads to requests: one copy of each, within a budget.
type payloads struct {
	engine *engine.Engine
	room   *budget.Budget

	mutex sync.Mutex
	// loans has them by event.
	loans map[string]*loan
	// waiters counts, by tenant, the requests that have no room yet.
	waiters map[string]int
}

type loan struct {
	payload   []byte
	borrowers int
	reading   sync.Mutex
	release   func()
}

func newPayloads(eng *engine.Engine) *payloads {
	return &payloads{engine: eng, room: budget.New(payloadStep), loans: map[string]*loan{}, waiters: map[string]int{}}
}

// borrow waits for room unless the payload is in use already. giveBack may be called more than once.
func (p *payloads) borrow(ctx context.Context, wanted engine.LargePayload) (payload []byte, giveBack func(), err error) {
	l := p.join(wanted.Event, nil)
	if l == nil {
		l, err = p.open(ctx, wanted)
		if err != nil {
			return nil, nil, err
		}
	}
	giveBack = sync.OnceFunc(func() { p.leave(wanted.Event, l) })
	l.reading.Lock()
	defer l.reading.Unlock()
	if l.payload == nil {
		l.payload, err = p.engine.LoadPayload(ctx, wanted)
		if err != nil {
			giveBack()
			return nil, nil, err
		}
	}
	return l.payload, giveBack, nil
}

// open has each delivery wait for itself, since its endpoint may have room where the event's others have none.
func (p *payloads) open(ctx context.Context, wanted engine.LargePayload) (*loan, error) {
	holders := []string{wanted.Endpoint, "tenant:" + wanted.Tenant}
	p.countWaiters(wanted.Tenant, 1)
	release, err := p.room.Take(ctx, budget.Claim{Size: wanted.Size, Urgent: wanted.Priority == webhook.Critical, Holders: holders})
	p.countWaiters(wanted.Tenant, -1)
	if err != nil {
		return nil, err
	}
	own := &loan{release: release}
	l := p.join(wanted.Event, own)
	if l != own {
		release()
	}
	return l, nil
}

// join adds a borrower to an event's loan or, if it has none, to the one given, which may be nil.
func (p *payloads) join(event string, l *loan) *loan {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if shared := p.loans[event]; shared != nil {
		l = shared
	}
	if l != nil {
		l.borrowers++
		p.loans[event] = l
	}
	return l
}

func (p *payloads) leave(event string, l *loan) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	l.borrowers--
	if l.borrowers == 0 {
		delete(p.loans, event)
		l.release()
	}
}

func (p *payloads) countWaiters(tenant string, more int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiters[tenant] += more
	if p.waiters[tenant] == 0 {
		delete(p.waiters, tenant)
	}
}

// crowdedTenants have so many requests waiting for room that more would only fill the scheduler.
func (p *payloads) crowdedTenants() map[string]bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	crowded := map[string]bool{}
	for tenant, waiting := range p.waiters {
		crowded[tenant] = waiting >= delivery.Crowd
	}
	return crowded
}
