package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// beginStarts asks for the workflows of some claims. One that cannot be had goes back in the queue.
func (s *scheduler) beginStarts(claims []engine.Claim, urgent bool) {
	s.underWay.Add(int64(len(claims)))
	if urgent {
		s.urgent += len(claims)
	}
	for _, claim := range claims {
		s.work.Go(func() { s.finished <- finished{err: s.start(claim), urgent: urgent} })
	}
}

func (s *scheduler) start(claim engine.Claim) error {
	failure := s.temporal.StartDelivery(context.Background(), claim) // a call that has begun is finished during a shutdown too
	if failure == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return errors.Join(failure, s.engine.Unclaim(ctx, claim.Run))
}

// Spare implements engine.Courier.
func (s *scheduler) Spare() int { return int(max(0, s.spareUpTo.Load()-s.underWay.Load())) }

// Carry implements engine.Courier.
func (s *scheduler) Carry(tickets []*engine.Ticket) {
	s.underWay.Add(int64(len(tickets)))
	for _, ticket := range tickets {
		s.work.Go(func() { s.carry(ticket) })
	}
}

// carry makes a direct request, and has it recorded with the others or, failing that, by itself.
func (s *scheduler) carry(ticket *engine.Ticket) {
	s.requesting.RLock()
	defer s.requesting.RUnlock()
	ctx := context.Background()
	s.sendAndThen(ctx, ticket, func(result webhook.Result) {
		recorded := make(chan bool, 1)
		s.finished <- finished{Outcome: engine.Outcome{Ticket: ticket, Result: result}, recorded: recorded}
		if !<-recorded {
			_, _ = s.record(ctx, ticket, result) // if that fails too, the lease lapses
		}
	})
}

// carryLarge has each wait for room in memory, for as long as its claim lasts. It is then claimed again.
func (s *scheduler) carryLarge(runs []webhook.Run) {
	s.underWay.Add(int64(len(runs)))
	for _, run := range runs {
		s.work.Go(func() {
			ctx, giveUp := context.WithTimeout(s.aborted, delivery.ClaimTerm)
			defer giveUp()
			admission, err := s.Admit(ctx, engine.Request{Run: run, Direct: true})
			if err != nil && ctx.Err() == nil {
				s.log.Warn("could not admit a delivery, and will try again", "delivery", run.ID, "error", err)
			}
			if err != nil || admission.Ticket == nil {
				s.finished <- finished{}
				return
			}
			s.carry(admission.Ticket)
		})
	}
}
