package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// take takes up to limit of a queue's deliveries, and returns how many.
func (x *exchange) take(queue store.Queue, limit int) (took int, err error) {
	limit = min(limit, x.Room)
	e := x.locked[queue.Endpoint]
	switch {
	case x.Route == delivery.ViaPromotion: // which takes none of an endpoint's slots, and so needs no lock
		took, err = x.keep(x.db.ClaimPromotions(queue.Tenant, queue.Priority, limit, x.now.Add(delivery.PromotionTerm)))
	case e == nil && x.Route == delivery.ViaRequest:
		x.Passed[queue.Endpoint] = true
	case e == nil: // the next exchange waits for it
		x.ring(x.Route)
	case !e.Serves(queue.Tenant):
		err = x.with(e, func(e *lockedEndpoint) error { return e.endQueued(queue) })
	case x.Route == delivery.ViaRequest:
		took, err = x.choose(queue, limit)
	default:
		err = x.with(e, func(e *lockedEndpoint) (err error) {
			took, err = x.keep(e.claim(queue, limit))
			return err
		})
	}
	x.Room -= took
	return took, err
}

func (x *exchange) keep(claims []Claim, err error) (int, error) {
	x.Claims = append(x.Claims, claims...)
	return len(claims), err
}

// claim takes only what the gate is likely to admit.
func (e *lockedEndpoint) claim(queue store.Queue, limit int) ([]Claim, error) {
	demands, err := e.db.Demands([]string{e.Name})
	if err != nil {
		return nil, err
	}
	demand := *demands[e.Name]
	if demand.Direct != (delivery.Heads{}) { // which may be what it leaves the room for
		e.feed(e.Name)
	}
	priority, room := e.RoomForWorkflows(demand, queue.Priority, e.now)
	if room <= 0 {
		return nil, nil
	}
	queue.Priority = priority
	return e.db.ClaimQueued(queue, min(limit, room), e.now.Add(delivery.ClaimTerm))
}

// Unclaim puts back a delivery whose workflow could not be started or woken.
func (eng *Engine) Unclaim(ctx context.Context, run webhook.Run) error {
	return eng.withRun(ctx, run, func(e *lockedEndpoint, d *delivery.State) error {
		if d.Stage != delivery.Starting {
			return nil
		}
		return e.carryOut(d, delivery.Verdict{Next: delivery.Queued})
	})
}

// endQueued settles a batch of a queue that the endpoint no longer serves.
func (e *lockedEndpoint) endQueued(queue store.Queue) error {
	for left := 100; left > 0; { // it looks again, since each that ends may release the next with its ordering key
		batch, err := e.db.Queued(queue, left)
		if err != nil || len(batch) == 0 {
			return err
		}
		for n := range batch {
			if err := e.impose(&batch[n], e.Orphaned()); err != nil {
				return err
			}
		}
		left -= len(batch)
	}
	return nil
}
