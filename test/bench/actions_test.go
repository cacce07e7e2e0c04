//go:build integration && linux

package bench

import (
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

// BenchmarkActions prints what Temporal Cloud would bill for a delivery, from its workflow's history on a local server.
func BenchmarkActions(b *testing.B) {
	stories := []struct {
		what, schedule string
		failures       int32
	}{
		{"delivered at once", "[1s]", 0},
		{"after one short wait", "[1s]", 1},
		{"after one long wait", "[15s]", 1},
		{"after two long waits", "[15s, 15s]", 2},
	}
	fmt.Println("\n| Actions | `always` | `on_failure` |\n|---|---|---|")
	for _, story := range stories {
		always := actionsOfDelivery(b, "always", story.schedule, story.failures)
		direct := actionsOfDelivery(b, "on_failure", story.schedule, story.failures)
		fmt.Printf("| %s | %d | %d |\n", story.what, always, direct)
	}
}

func actionsOfDelivery(b *testing.B, mode, schedule string, failures int32) int {
	receiver := rig.NewReceiver(b)
	var attempts atomic.Int32
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) <= failures {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	policy := fmt.Sprintf("workflow: %s\nretry: {schedule: %s}\nendpoints:\n%s", mode, schedule, receiver.Endpoint("billed"))
	s := rig.Serve(b, rig.Options{Policy: policy})
	defer s.Stop()
	id := s.Send(b, "billed", rig.High)
	s.AwaitStatus(b, id, rig.Delivered)
	return billedActions(b, s, names.DeliveryID(webhook.DeliveryID(id)))
}

// billedActions waits for a workflow's end, and counts by the rules at https://docs.temporal.io/cloud/actions.
func billedActions(b *testing.B, s *rig.Service, workflowID string) (actions int) {
	tasksWithMarkers := map[int64]bool{}
	history := s.Temporal().GetWorkflowHistory(b.Context(), workflowID, "", true, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for history.HasNext() {
		event, err := history.Next()
		if _, none := errors.AsType[*serviceerror.NotFound](err); none {
			return 0
		}
		require.NoError(b, err)
		switch event.GetEventType() {
		case enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED,
			enumspb.EVENT_TYPE_TIMER_STARTED, enumspb.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES:
			actions++
		case enumspb.EVENT_TYPE_ACTIVITY_TASK_STARTED: // a history has only the last of an activity's attempts
			actions += int(event.GetActivityTaskStartedEventAttributes().GetAttempt())
		case enumspb.EVENT_TYPE_MARKER_RECORDED: // one task's local activities are billed as one
			tasksWithMarkers[event.GetMarkerRecordedEventAttributes().GetWorkflowTaskCompletedEventId()] = true
		default:
		}
	}
	return actions + len(tasksWithMarkers)
}
