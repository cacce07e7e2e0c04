package starter

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	watchInterval = 3 * time.Second
	// visibilityLag is how late a closed workflow may appear in a listing.
	visibilityLag = 5 * time.Minute
)

// Terminations settles what people terminate in Temporal, of which a workflow, unlike a cancellation, never hears.
func (s *Starter) Terminations(after <-chan struct{}) periodic.Loop {
	seen := map[string]time.Time{} // by run ID, when it closed
	since := time.Now().Add(-visibilityLag)
	step := func(ctx context.Context) error {
		next := time.Now().Add(-visibilityLag)
		if err := s.settleTerminatedSince(ctx, since, seen); err != nil {
			return err
		}
		since = next
		maps.DeleteFunc(seen, func(_ string, closedAt time.Time) bool { return closedAt.Before(since) })
		return nil
	}
	return periodic.Loop{
		Name: "settle terminations", Every: watchInterval, After: after, Timeout: time.Minute, Step: step,
		Failing: "could not look for terminated workflows; nothing is lost, and it will be tried again",
	}
}

func (s *Starter) settleTerminatedSince(ctx context.Context, since time.Time, seen map[string]time.Time) error {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf(
		"ExecutionStatus = 'Terminated' AND CloseTime > '%s' AND TaskQueue IN ('%s', '%s')",
		since.UTC().Format(time.RFC3339Nano), names.TaskQueue, names.EscalationQueue)}
	for {
		page, err := s.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, info := range page.GetExecutions() {
			execution := info.GetExecution()
			if _, settled := seen[execution.GetRunId()]; settled {
				continue
			}
			err := s.settleTerminated(ctx, execution.GetWorkflowId(), execution.GetRunId())
			if err != nil && !pruned(err) {
				return err
			}
			seen[execution.GetRunId()] = info.GetCloseTime().AsTime()
		}
		request.NextPageToken = page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return nil
		}
	}
}

func (s *Starter) settleTerminated(ctx context.Context, workflowID, runID string) error {
	ended, err := s.temporal.DescribeWorkflowExecution(ctx, workflowID, runID)
	if err != nil && !notRunning(err) {
		return err
	}
	prefix, subject, _ := strings.Cut(workflowID, "/")
	if ended.GetWorkflowExtendedInfo().GetResetRunId() != "" { // a reset terminates a run too, but its work goes on in another
		return s.wakeAfterReset(ctx, prefix+"/", subject)
	}
	switch prefix + "/" {
	case names.DeliveryPrefix:
		run, live, err := s.engine.LiveRun(ctx, webhook.DeliveryID(subject))
		if live {
			_, err = s.settleIfTerminated(ctx, run)
		}
		return err
	case names.EscalationPrefix:
		return s.engine.NoteInterference(ctx, subject, runID, incident.Terminated)
	case names.RedeliveryPrefix:
		return s.engine.StopRedelivery(ctx, webhook.RedeliveryID(serial(subject)))
	case names.PostMortemPrefix:
		return s.engine.Wake(ctx, engine.PostMortemWorkflow, subject)
	}
	return nil
}

// wakeAfterReset has the new run read the store, since it shows the facts of the moment that it went back to.
func (s *Starter) wakeAfterReset(ctx context.Context, prefix, subject string) error {
	switch prefix {
	case names.EscalationPrefix:
		return s.engine.Wake(ctx, engine.EscalationWorkflow, subject)
	case names.PostMortemPrefix:
		return s.engine.Wake(ctx, engine.PostMortemWorkflow, subject)
	}
	return nil
}
