package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/periodic"
)

const pauseWatchInterval = 10 * time.Second

// pausedQuery has the two activities that wait long enough to be paused: a delivery's retries, and a notice's.
var pausedQuery = fmt.Sprintf("TemporalPauseInfo IN ('property:activityType=Attempt', 'property:activityType=Notify') "+
	"AND ExecutionStatus = 'Running' AND TaskQueue IN ('%s', '%s')", names.TaskQueue, names.EscalationQueue)

// Pauses undoes the pausing of an activity in Temporal, and tells of that. Its workflow never hears of
// one, so a delivery or a page would wait for ever, with nothing in the store to say why.
func (s *Starter) Pauses(namespace string, after <-chan struct{}) periodic.Loop {
	step := func(ctx context.Context) error { return s.unpauseAll(ctx, namespace) }
	return periodic.Loop{
		Name: "undo pauses", Every: pauseWatchInterval, After: after, Timeout: time.Minute, Step: step,
		Failing: "could not look for paused activities; nothing is lost, and it will be tried again",
	}
}

// unpauseAll takes one page, since what it unpauses leaves the list.
func (s *Starter) unpauseAll(ctx context.Context, namespace string) error {
	page, err := s.temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: pausedQuery})
	if errors.As(err, new(*serviceerror.InvalidArgument)) { // a server from before activities could be paused
		return nil
	}
	if err != nil {
		return err
	}
	for _, info := range page.GetExecutions() {
		if err := s.unpause(ctx, namespace, info); err != nil && !notRunning(err) {
			return err
		}
	}
	return nil
}

func (s *Starter) unpause(ctx context.Context, namespace string, info *workflowpb.WorkflowExecutionInfo) error {
	execution := info.GetExecution()
	described, err := s.temporal.DescribeWorkflowExecution(ctx, execution.GetWorkflowId(), execution.GetRunId())
	if err != nil {
		return err
	}
	for _, pending := range described.GetPendingActivities() {
		if !pending.GetPaused() {
			continue
		}
		_, err := s.temporal.WorkflowService().UnpauseActivity(ctx, &workflowservice.UnpauseActivityRequest{
			Namespace: namespace, Execution: execution, Identity: "hookgov",
			Activity: &workflowservice.UnpauseActivityRequest_Id{Id: pending.GetActivityId()},
		})
		if err != nil {
			return err
		}
		by := cmp.Or(pending.GetPauseInfo().GetManual().GetIdentity(), "someone")
		if err := s.engine.NoteUnpaused(ctx, execution.GetWorkflowId(), by); err != nil {
			return err
		}
	}
	return nil
}
