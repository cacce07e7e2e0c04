package engine

import (
	"context"
	"errors"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/store"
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

// Blame makes a rejection an EventError.
func Blame(index int, err error) error {
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return &EventError{Index: index, Rejection: rejection}
	}
	return err
}

// Accept stores events with one queued delivery for each receiver: all of the events or none.
func (eng *Engine) Accept(ctx context.Context, events []webhook.Event) ([]Receipt, error) {
	arrivals, err := eng.receive(events)
	if err != nil {
		return nil, err
	}
	if err := eng.refreshBacklog(ctx); err != nil {
		return nil, err
	}
	width := len(arrivals)
	for {
		if err := eng.judgeAll(ctx, arrivals); err != nil {
			return nil, err
		}
		receipts, err := eng.accept(ctx, arrivals, width)
		if wider, tooWide := errors.AsType[needsRoom](err); tooWide {
			width = int(wider)
		} else if !errors.Is(err, errUnjudged) {
			return receipts, err
		}
	}
}

func (eng *Engine) receive(events []webhook.Event) ([]*arrival, error) {
	likely := eng.cachedPolicy.Load()
	arrivals := make([]*arrival, len(events))
	for n, given := range events {
		event, err := given.Normalize()
		if err != nil {
			return nil, Blame(n, err)
		}
		arrivals[n] = newArrival(event)
		if likely != nil { // which saves a try, unless the policy has just changed
			arrivals[n].schema = likely.EventTypes[event.Name].Schema
		}
	}
	return arrivals, nil
}

// narrowWidth is how many deliveries a group of single calls writes, or one by itself, without waiting for room.
const narrowWidth = 1000

// needsRoom ends a transaction that has written nothing, and is about to write so many deliveries. Wide calls
// take turns, or a crowd of them would share one commit, and every other sender would wait for it.
type needsRoom int

func (needsRoom) Error() string { return "the call needs room for its deliveries" }

// accept is one try, for a call that is thought to make width deliveries.
func (eng *Engine) accept(ctx context.Context, arrivals []*arrival, width int) ([]Receipt, error) {
	if width == 1 && eng.mayShare(arrivals[0].Event) {
		call := &sending{arrival: arrivals[0]}
		err := eng.joinGroup(ctx, call)
		switch {
		case errors.Is(err, errNotTogether):
		case err != nil:
			return nil, err
		case call.refusal != nil:
			return nil, call.refusal
		default:
			return []Receipt{call.receipt}, nil
		}
	}
	if width > 1 {
		claim := budget.Claim{Size: min(width, webhook.MaxBatchDeliveries), Holders: []string{arrivals[0].Tenant}}
		release, err := eng.fanningOut.Take(ctx, claim)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	return writing(ctx, eng, func(t *tx) ([]Receipt, error) { return t.acceptAlone(arrivals, width) })
}

func (t *tx) acceptAlone(arrivals []*arrival, width int) ([]Receipt, error) {
	in, err := t.newIntake(arrivals, nil)
	if err != nil {
		return nil, err
	}
	if err := in.requireVerdictsAndRoom(arrivals, width); err != nil {
		return nil, err
	}
	receipts := make([]Receipt, len(arrivals))
	for n, a := range arrivals {
		receipts[n], err = in.add(a, n)
		if err != nil {
			return nil, Blame(n, err)
		}
	}
	return receipts, in.finish()
}

// requireVerdictsAndRoom comes before a call that is alone writes anything.
func (in *intake) requireVerdictsAndRoom(arrivals []*arrival, room int) error {
	judged := true
	width := 0
	for _, a := range arrivals {
		if errors.Is(a.conform(in.live), errUnjudged) {
			judged = false
		}
		if a.Endpoint != "" {
			width++
			continue
		}
		subscribers, err := in.db.Subscribers(store.TopicOf(a.Event))
		if err != nil {
			return err
		}
		kept, unjudged := a.sift(subscribers)
		judged = judged && unjudged == nil
		width += len(kept)
	}
	switch {
	case len(arrivals) > 1 && width > webhook.MaxBatchDeliveries:
		return webhook.Reject(webhook.Invalid, "events",
			"would make %d deliveries; the limit is %d in a batch, so send fewer events in each", width, webhook.MaxBatchDeliveries)
	case !judged:
		return errUnjudged
	case width > room && (len(arrivals) > 1 || width > narrowWidth):
		return needsRoom(width)
	}
	return nil
}

// width is the most deliveries that an event can have.
func (in *intake) width(a *arrival) (int, error) {
	if a.Endpoint != "" {
		return 1, nil
	}
	subscribers, err := in.db.Subscribers(store.TopicOf(a.Event))
	return len(subscribers), err
}
