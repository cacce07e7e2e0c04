package engine

import (
	"context"
	"sync"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// smallPayload is what the gate reads by itself. The caps on requests bound these.
	smallPayload = 32 << 10
	// payloadStep makes room for 24 MiB of larger ones, and up to 60 MiB for those that may pass them.
	payloadStep = 12 << 20
)

// payloads lends large payloads to requests: one copy of each, within a budget.
type payloads struct {
	room  *budget.Budget
	mutex sync.Mutex
	// loans has them by event.
	loans map[string]*loan
	// waiters counts, by tenant, the requests that have no room yet.
	waiters map[string]int
}

func (p *payloads) waiting(tenant string) int { return p.countWaiters(tenant, 0) }

func (p *payloads) countWaiters(tenant string, more int) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.waiters[tenant] += more; p.waiters[tenant] == 0 {
		delete(p.waiters, tenant)
	}
	return p.waiters[tenant]
}

type loan struct {
	payload   []byte
	borrowers int
	read      sync.Mutex
	release   func()
}

// largePayload is one that the gate needs before it can admit a delivery.
type largePayload struct {
	delivery.State
	// size is set if the gate has stopped for want of it.
	size     int
	borrowed []byte
}

// borrowPayload waits for room unless the payload is in use already. giveBack may be called more than once.
func (s *Engine) borrowPayload(ctx context.Context, wanted *largePayload) (giveBack func(), err error) {
	p, event := &s.payloads, wanted.EventID
	l := p.join(event, nil)
	if l == nil {
		// Each delivery waits for itself, since its endpoint may have room where the event's others have none.
		p.countWaiters(wanted.Tenant, 1)
		release, err := p.room.Take(ctx, budget.Claim{
			Size: wanted.size, Urgent: wanted.Priority == webhook.Critical, Holders: []string{wanted.Endpoint, "tenant:" + wanted.Tenant},
		})
		if p.countWaiters(wanted.Tenant, -1); err != nil {
			return nil, err
		}
		own := &loan{release: release}
		if l = p.join(event, own); l != own {
			release()
		}
	}
	giveBack = sync.OnceFunc(func() { p.leave(event, l) })
	l.read.Lock()
	defer l.read.Unlock()
	if l.payload == nil {
		if l.payload, err = s.read(ctx).payload(event); err != nil {
			giveBack()
		}
	}
	wanted.borrowed = l.payload
	return giveBack, err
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
	if l.borrowers--; l.borrowers == 0 {
		delete(p.loans, event)
		l.release()
	}
}

func (t *tx) payload(event string) (payload []byte, err error) {
	err = t.get(`SELECT payload FROM events WHERE id = $1`, event).scan(&payload)
	return payload, err
}
