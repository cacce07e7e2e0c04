package starter

import (
	"context"
	"fmt"
	"strconv"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Signal sends a wakeup. One whose workflow or subject is gone counts as sent.
func (s *Starter) Signal(ctx context.Context, wakeup engine.Wakeup) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.signal(ctx, wakeup); !pruned(err) && !notRunning(err) {
		return err
	}
	return nil
}

func (s *Starter) signal(ctx context.Context, wakeup engine.Wakeup) error {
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
func wake[Input any](ctx context.Context, s *Starter, w labels.Workflow, input Input, hasWork bool) error {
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
