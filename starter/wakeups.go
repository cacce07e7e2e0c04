package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// relayWakeups sends the signals that the store owes.
func (s *starter) relayWakeups(ctx context.Context) {
	// Temporal may be a new one, or restored from an older copy.
	for err := s.engine.WakeUnfinished(ctx); err != nil && pause(ctx, faultPause, nil); err = s.engine.WakeUnfinished(ctx) {
		s.complain(ctx, "wake the unfinished workflows", err)
	}
	for ctx.Err() == nil {
		wakeups, err := s.engine.ClaimWakeups(ctx)
		var sending errgroup.Group
		for _, wakeup := range wakeups {
			sending.Go(func() error { return s.relay(ctx, wakeup) })
		}
		if err = cmp.Or(sending.Wait(), err); err != nil {
			s.complain(ctx, "signal a workflow", err)
			pause(ctx, faultPause, nil)
		} else if len(wakeups) == 0 {
			pause(ctx, 2*pollInterval, s.engine.WakeupsChanged())
		}
	}
}

func (s *starter) relay(ctx context.Context, wakeup engine.Wakeup) error {
	ctx, cancel := forCall(ctx)
	defer cancel()
	err := s.signal(ctx, wakeup)
	// A rejection means that its subject has been pruned.
	if _, gone := errors.AsType[*webhook.Rejection](err); err != nil && !gone && !notRunning(err) {
		return err
	}
	return s.engine.FinishWakeup(ctx, wakeup)
}

func (s *starter) signal(ctx context.Context, wakeup engine.Wakeup) error {
	switch wakeup.Workflow {
	case engine.DeliveryWorkflow:
		return s.temporal.SignalWorkflow(ctx, names.DeliveryID(webhook.DeliveryID(wakeup.Subject)), "", names.Ended, nil)
	case engine.EscalationWorkflow:
		return wake(ctx, s, labels.Escalation(wakeup.Subject), wakeup.Subject, true)
	case engine.RedeliveryWorkflow:
		id := webhook.RedeliveryID(serial(wakeup.Subject))
		redelivery, err := s.engine.Redelivery(ctx, webhook.Caller{}, id)
		if err != nil {
			return err
		}
		return wake(ctx, s, labels.Redelivery(id), id, redelivery.State == webhook.RedeliveryRunning)
	case engine.PostMortemWorkflow:
		id := webhook.IncidentID(serial(wakeup.Subject))
		postMortem, err := s.engine.PostMortem(ctx, id)
		if err != nil {
			return err
		}
		return wake(ctx, s, labels.PostMortem(id), id, !postMortem.Submitted())
	}
	return fmt.Errorf("this release does not know the workflow %q", wakeup.Workflow)
}

// wake signals a workflow, and starts it if it has work to do and is not running.
func wake[Input any](ctx context.Context, s *starter, w labels.Workflow, input Input, hasWork bool) error {
	if !hasWork {
		return s.temporal.SignalWorkflow(ctx, w.ID, "", names.Wake, nil)
	}
	_, err := s.temporal.SignalWithStartWorkflow(ctx, w.ID, names.Wake, nil, options(w), w.Type, input)
	return err
}

// serial reads a numeric ID. Anything else gives one that nothing has.
func serial(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64)
	return number
}
