package starter

import (
	"context"
	"errors"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// maxStarts bounds the starts under way. More would only queue inside Temporal,
	// where a critical delivery cannot pass them.
	maxStarts = 16
	// criticalStarts more are kept for critical deliveries, which wait for no other's slot.
	criticalStarts = 16
	// criticalInterval is how often those are looked for while the other slots are taken.
	criticalInterval = 25 * time.Millisecond
)

// claimer takes deliveries that need their workflows started or woken, down to a priority.
type claimer func(ctx context.Context, lowest webhook.Priority, limit int) ([]engine.Claim, error)

// dispatchQueued moves queued deliveries into workflows, as fast as Temporal and the endpoints take them.
func (s *starter) dispatchQueued(ctx context.Context) {
	var turns tenancy.Turns
	s.dispatchAll(ctx, s.engine.QueueChanged(), func(ctx context.Context, lowest webhook.Priority, limit int) ([]engine.Claim, error) {
		return s.engine.Claim(ctx, lowest, limit, &turns)
	})
}

func (s *starter) dispatchAll(ctx context.Context, changed <-chan struct{}, claim claimer) {
	// result is of a start that took a slot from one of the two counts.
	type result struct {
		slots *int
		err   error
	}
	var ordinary, critical int // the starts under way
	results := make(chan result, maxStarts+criticalStarts)
	begin := func(slots *int, claims []engine.Claim, err error) {
		for _, claim := range claims {
			*slots++
			go func() { results <- result{slots, s.dispatch(ctx, claim)} }()
		}
		if err != nil {
			s.complain(ctx, "read the queue", err)
			pause(ctx, faultPause, nil)
		}
	}
	collect := func(ended result) {
		if *ended.slots--; ended.err != nil {
			s.complain(ctx, "start a delivery", ended.err)
			pause(ctx, faultPause/maxStarts, nil)
		}
	}
	lookForCritical := time.NewTicker(criticalInterval)
	defer lookForCritical.Stop()
	for ctx.Err() == nil {
		// Waiting for half the slots makes one claim serve several deliveries.
		if ordinary <= maxStarts/2 && len(results) == 0 {
			claims, err := claim(ctx, webhook.Low, maxStarts-ordinary)
			if begin(&ordinary, claims, err); ordinary < maxStarts {
				pause(ctx, pollInterval, changed)
			}
			continue
		}
		select {
		case ended := <-results:
			collect(ended)
		case <-lookForCritical.C:
			claims, err := claim(ctx, webhook.Critical, criticalStarts-critical)
			begin(&critical, claims, err)
		}
	}
	for ordinary+critical > 0 {
		collect(<-results)
	}
}

func (s *starter) dispatch(ctx context.Context, claim engine.Claim) error {
	callCtx, cancel := forCall(ctx)
	defer cancel()
	err := s.startOrWake(callCtx, claim)
	if err != nil {
		undoCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		return errors.Join(err, s.engine.Unclaim(undoCtx, claim.Run))
	}
	return nil
}

func (s *starter) startOrWake(ctx context.Context, claim engine.Claim) error {
	if claim.HasWorkflow {
		if err := s.temporal.SignalWorkflow(ctx, names.DeliveryID(claim.ID), "", names.Wake, nil); !notRunning(err) {
			return err
		}
		// Unless a person ended it, Temporal has lost it, as after a restore or a move.
		if settled, err := s.settleIfTerminated(ctx, claim.Run); settled || err != nil {
			return err
		}
	}
	start := options(labels.Delivery(claim.Run))
	start.EnableEagerStart, start.WorkflowExecutionErrorWhenAlreadyStarted = true, true
	_, err := s.temporal.ExecuteWorkflow(telemetry.WithTrace(ctx, claim.TraceParent, claim.TraceState), start, names.Delivery, claim.Run)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil // it is on its way to the gate; if it is not, the claim lapses
	}
	return err
}

// settleIfTerminated cancels a delivery whose latest run a person terminated.
func (s *starter) settleIfTerminated(ctx context.Context, run webhook.Run) (bool, error) {
	latest, err := s.temporal.DescribeWorkflowExecution(ctx, names.DeliveryID(run.ID), "")
	if notRunning(err) {
		return false, nil
	}
	if err != nil || latest.GetWorkflowExecutionInfo().GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		return false, err
	}
	_, err = s.engine.CancelRun(ctx, run, "its workflow was terminated in Temporal")
	return true, err
}
