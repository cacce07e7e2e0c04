package starter

import (
	"context"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
)

// StartDelivery starts a claimed delivery's workflow, or wakes it if it has one.
func (s *Starter) StartDelivery(ctx context.Context, claim engine.Claim) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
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
func (s *Starter) settleIfTerminated(ctx context.Context, run webhook.Run) (bool, error) {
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
