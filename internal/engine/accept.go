package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Receipt is the answer to one accepted event.
type Receipt struct {
	Deliveries []Accepted `json:"deliveries"`
	// Duplicate says that the idempotency key had been used for this same event.
	Duplicate bool `json:"duplicate,omitempty"`
	// Warning says why there is no delivery, if there is none.
	Warning string `json:"warning,omitempty"`
	// UnknownTenant says that the reason is a tenant with no endpoint at all.
	UnknownTenant bool `json:"-"`
}

// Accepted is one of an event's deliveries.
type Accepted struct {
	ID       webhook.DeliveryID `json:"id"`
	Endpoint string             `json:"endpoint"`
	Status   webhook.Status     `json:"-"`
}

// EventError says which of the events was rejected.
type EventError struct {
	Index int
	*webhook.Rejection
}

func (e *EventError) Unwrap() error { return e.Rejection }

// Accept stores events with one queued delivery for each receiver: all of the
// events or none.
func (s *Engine) Accept(ctx context.Context, events []webhook.Event) ([]Receipt, error) {
	events = slices.Clone(events)
	for i, event := range events {
		var err error
		if events[i], err = event.Normalize(); err != nil {
			return nil, Blame(i, err)
		}
	}
	if err := s.refreshBacklog(ctx); err != nil {
		return nil, err
	}
	arrivals, likely := make([]arrival, len(events)), s.cachedPolicy.Load()
	for n, event := range events {
		if arrivals[n].Event = event; likely != nil { // which saves a try, unless the policy has just changed
			arrivals[n].schema = likely.EventTypes[event.Name].Schema
		}
	}
	for width := len(events); ; {
		if err := s.judgeAll(ctx, arrivals); err != nil {
			return nil, err
		}
		receipts, err := s.accept(ctx, events, arrivals, width)
		if wider, tooWide := errors.AsType[needsRoom](err); tooWide {
			width = int(wider)
		} else if !errors.Is(err, errUnjudged) {
			return receipts, err
		}
	}
}

// narrowWidth is how many deliveries a group of single calls writes, or one by itself, without waiting for room.
const narrowWidth = 1000

// needsRoom ends a transaction that has written nothing, and is about to write so many deliveries. Wide calls
// take turns, or a crowd of them would share one commit, and every other sender would wait for it.
type needsRoom int

func (needsRoom) Error() string { return "the call needs room for its deliveries" }

// accept is one try, for a call that is thought to make width deliveries.
func (s *Engine) accept(ctx context.Context, events []webhook.Event, arrivals []arrival, width int) ([]Receipt, error) {
	// One with an ordering key may wait for its endpoints' locks, which a group must not.
	if width == 1 && events[0].OrderingKey == "" && !s.hasRateLimit(events[0].Tenant) {
		call := &sending{arrival: &arrivals[0]}
		if err := s.accepting.share(ctx, "", call, s.acceptTogether); err == nil && call.refusal == nil {
			return []Receipt{call.receipt}, nil
		} else if !errors.Is(err, errNotTogether) {
			return nil, cmp.Or(err, call.refusal)
		}
	}
	if width > 1 {
		claim := budget.Claim{Size: min(width, webhook.MaxBatchDeliveries), Holders: []string{events[0].Tenant}}
		release, err := s.fanningOut.Take(ctx, claim)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return writing(ctx, s, func(t *tx) ([]Receipt, error) {
		in, err := t.newIntake(events...)
		if err == nil {
			err = in.requireVerdictsAndRoom(arrivals, width)
		}
		receipts := make([]Receipt, len(events))
		for i := 0; err == nil && i < len(events); i++ {
			receipts[i], err = in.add(&arrivals[i], i)
			err = Blame(i, err)
		}
		if err != nil {
			return nil, err
		}
		return receipts, in.finish(nil)
	})
}

// sending is a call with one event, which shares a transaction with the others that wait.
type sending struct {
	*arrival
	receipt Receipt
	refusal error
}

// errNotTogether says that nothing of a group was stored, so that each may try alone.
var errNotTogether = errors.New("the events could not be stored together")

// hasRateLimit keeps a tenant's calls apart, since a group is taken whole, as a batch is.
func (s *Engine) hasRateLimit(tenant string) bool {
	live := s.cachedPolicy.Load()
	return live == nil || live.TenantLimits.Of(tenant).RateLimit > 0
}

func (s *Engine) acceptTogether(ctx context.Context, calls []*sending) error {
	events := make([]webhook.Event, len(calls))
	for i, call := range calls {
		events[i] = call.Event
	}
	s.courier.RLock()
	defer s.courier.RUnlock()
	var committing bool
	err := s.write(ctx, func(t *tx) error {
		in, err := t.newIntake(events...)
		for i, width := 0, 0; err == nil && i < len(calls); i++ {
			if more := in.width(calls[i].arrival); more > 1 && width+more > narrowWidth {
				calls[i].refusal = needsRoom(more)
				continue
			}
			calls[i].receipt, err = in.add(calls[i].arrival, i)
			width += len(calls[i].receipt.Deliveries)
			if calls[i].refusal = nil; errors.As(err, new(*webhook.Rejection)) || errors.Is(err, errUnjudged) { // which has left nothing behind
				calls[i].refusal, err = Blame(0, err), nil
			}
		}
		if err == nil {
			err = in.finish(s.courier.Courier)
		}
		committing = err == nil
		return err
	})
	if err != nil && !committing { // a commit that fails may yet have taken effect
		return errNotTogether
	}
	return err
}

// Blame makes a rejection an EventError.
func Blame(index int, err error) error {
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return &EventError{Index: index, Rejection: rejection}
	}
	return err
}
