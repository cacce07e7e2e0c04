package engine

import (
	"context"
	"errors"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sending is a call with one event, which shares a transaction with the others that wait.
type sending struct {
	*arrival
	receipt Receipt
	refusal error
}

// errNotTogether says that nothing of a group was stored, so that each may try alone.
var errNotTogether = errors.New("the events could not be stored together")

// mayShare keeps out of a group an event under a rate limit, since a group is taken whole, as a batch is.
func (eng *Engine) mayShare(event webhook.Event) bool {
	live := eng.cachedPolicy.Load()
	return live != nil && live.TenantLimits.Of(event.Tenant).RateLimit == 0
}

// overlappingAccepts bounds the connections that groups take, besides one.
const overlappingAccepts = 3

// joinGroup puts an event with an ordering key, which may wait for its endpoints' locks, with only those that would wait for the same.
func (eng *Engine) joinGroup(ctx context.Context, call *sending) error {
	if call.OrderingKey != "" {
		topic := call.Tenant + " " + call.Name + " " + call.Endpoint
		return eng.acceptingInOrder.share(ctx, topic, call, func(ctx context.Context, calls []*sending) error {
			return eng.acceptTogether(ctx, calls, nil)
		})
	}
	return eng.accepting.share(ctx, "", call, func(ctx context.Context, calls []*sending) error {
		eng.courier.RLock()
		defer eng.courier.RUnlock()
		return eng.acceptTogether(ctx, calls, eng.courier.Courier)
	})
}

func (eng *Engine) acceptTogether(ctx context.Context, calls []*sending, courier Courier) error {
	err := eng.write(ctx, func(t *tx) error { return t.acceptGroup(calls, courier) })
	if err != nil && !errors.Is(err, store.ErrInDoubt) {
		return errNotTogether
	}
	return err
}

func (t *tx) acceptGroup(calls []*sending, courier Courier) error {
	arrivals := make([]*arrival, len(calls))
	for n, call := range calls {
		arrivals[n] = call.arrival
	}
	in, err := t.newIntake(arrivals, courier)
	if err != nil {
		return err
	}
	width := 0
	for n, call := range calls {
		more, err := in.width(call.arrival)
		if err != nil {
			return err
		}
		if more > 1 && width+more > narrowWidth {
			call.refusal = needsRoom(more)
			continue
		}
		call.receipt, err = in.add(call.arrival, n)
		if err != nil && !isRejection(err) && !errors.Is(err, errUnjudged) { // those two have left nothing behind
			return err
		}
		call.refusal = Blame(0, err)
		width += len(call.receipt.Deliveries)
	}
	return in.finish()
}
