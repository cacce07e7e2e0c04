package workflows_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (w *world) requireDeliveryFailed() {
	failure, failed := errors.AsType[*temporal.ApplicationError](w.GetWorkflowError())
	require.True(w, failed, "%v", w.GetWorkflowError())
	require.Equal(w, "delivery_failed", failure.Type())
}

// wakeWhenClaimed is the starter's part for a delivery that the gate has held.
func (w *world) wakeWhenClaimed(interval time.Duration) {
	w.every(interval, func() {
		if len(w.claim()) > 0 {
			w.SignalWorkflow(names.Wake, nil)
		}
	})
}

// keepCircuitClosed lets one delivery fail more than five times in a row.
func (w *world) keepCircuitClosed() {
	rules := policy.Default()
	rules.Circuit.FailureThreshold = 100
	current, err := w.engine.Endpoint(w.Context(), operator, endpoint)
	require.NoError(w, err)
	_, _, err = w.engine.Apply(w.Context(), webhook.Caller{Name: "test"}, policy.Document{Policy: rules, Endpoints: []webhook.Endpoint{current.Endpoint}})
	require.NoError(w, err)
}

func TestAHealthyDeliveryNeedsNoOrdinaryActivity(t *testing.T) {
	w := newWorld(t)
	w.SetOnActivityStartedListener(func(*activity.Info, context.Context, converter.EncodedValues) { t.Error("an ordinary activity ran") })
	run := w.accept(webhook.Normal)
	w.ExecuteWorkflow(names.Delivery, run)

	require.NoError(t, w.GetWorkflowError())
	assert.Equal(t, []time.Duration{0}, w.requests)
	delivery, _ := w.delivery(run.ID)
	assert.Equal(t, webhook.Delivered, delivery.Status)
}

func TestEachPriorityHasItsBudget(t *testing.T) {
	for priority, budget := range map[webhook.Priority]int{webhook.Critical: 5, webhook.High: 3, webhook.Normal: 2, webhook.Low: 1} {
		t.Run(priority.String(), func(t *testing.T) {
			w := newWorld(t)
			w.answer = always(500)
			run := w.accept(priority)
			w.ExecuteWorkflow(names.Delivery, run)

			w.requireDeliveryFailed()
			assert.Len(t, w.requests, budget)
			delivery, attempts := w.delivery(run.ID)
			assert.Len(t, attempts, budget)
			assert.True(t, delivery.Breached, "a delivery that ends failed is breached")
		})
	}
}

func TestWaitsFollowTheScheduleWithinTheirJitter(t *testing.T) {
	schedule := []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute, 10 * time.Minute}
	firstWaits := map[time.Duration]bool{}
	for range 5 {
		w := newWorld(t, func(e *webhook.Endpoint) { e.Attempts = map[webhook.Priority]int{webhook.Normal: 7} })
		w.keepCircuitClosed()
		w.answer = always(503)
		// One activity carries them all, so Temporal's attempt number is the log's.
		var numbers []int32
		w.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
			numbers = append(numbers, info.Attempt)
		})
		w.ExecuteWorkflow(names.Delivery, w.accept(webhook.Normal))

		w.requireDeliveryFailed()
		assert.Equal(t, []int32{1, 2, 3, 4, 5, 6, 7}, numbers)
		require.Len(t, w.requests, 7)
		for i, step := range schedule {
			assert.InEpsilon(t, step, w.requests[i+1]-w.requests[i], 0.25, "the wait after attempt %d", i+1)
		}
		firstWaits[w.requests[1]] = true
	}
	assert.Greater(t, len(firstWaits), 1, "every wait gets its own jitter")
}

func TestRetryAfterIsAFloorUpToTheLongestStep(t *testing.T) {
	for asked, want := range map[time.Duration]time.Duration{2 * time.Minute: 2 * time.Minute, 24 * time.Hour: 10 * time.Minute} {
		w := newWorld(t)
		w.answer = func(earlier int) webhook.Result {
			if earlier == 0 {
				return webhook.Result{Kind: webhook.Throttled, StatusCode: 429, RetryAfter: asked}
			}
			return status(200)
		}
		w.ExecuteWorkflow(names.Delivery, w.accept(webhook.Normal))

		require.NoError(t, w.GetWorkflowError())
		assert.Equal(t, []time.Duration{0, want}, w.requests)
	}
}

func TestAFinalAnswerEndsTheRetries(t *testing.T) {
	for _, kind := range policy.FinalKinds() {
		for _, after := range []int{0, 2} {
			t.Run(fmt.Sprint(kind, " after ", after), func(t *testing.T) {
				w := newWorld(t)
				w.answer = func(earlier int) webhook.Result {
					if earlier < after {
						return status(500)
					}
					return webhook.Result{Kind: kind}
				}
				w.ExecuteWorkflow(names.Delivery, w.accept(webhook.Critical))

				w.requireDeliveryFailed()
				assert.Len(t, w.requests, after+1)
			})
		}
	}
}

func TestALowDeliveryKeepsItsOneAttemptThroughThreeHoursOfProbes(t *testing.T) {
	w := newWorld(t)
	w.fail(5, 500)
	w.requests = nil
	run := w.accept(webhook.Low)
	w.wakeWhenClaimed(30 * time.Second)
	w.answerFrom(3*time.Hour-time.Second, 200)
	w.ExecuteWorkflow(names.Delivery, run)

	require.NoError(t, w.GetWorkflowError())
	require.Len(t, w.requests, 180)
	for i, at := range w.requests {
		require.Equal(t, time.Duration(i+1)*time.Minute, at, "nothing is sent while the circuit is open")
	}
	delivery, _ := w.delivery(run.ID)
	assert.Equal(t, 1, delivery.Spent)
	assert.False(t, delivery.Breached)
}

func TestAPausedDeliveryWaitsForTheLogsRetention(t *testing.T) {
	w := newWorld(t)
	_, err := w.engine.Pause(t.Context(), operator, endpoint, "")
	require.NoError(t, err)
	w.wakeWhenClaimed(time.Hour)
	w.ExecuteWorkflow(names.Delivery, w.accept(webhook.Low))

	w.requireDeliveryFailed()
	assert.ErrorContains(t, w.GetWorkflowError(), "expired")
	assert.Equal(t, 30*webhook.Day, w.elapsed())
	assert.Empty(t, w.requests)
}

func TestOurOwnFaultsSpendNoAttempt(t *testing.T) {
	w := newWorld(t)
	w.answer = always(500)
	working := &activities.Deliveries{Engine: w.engine, Dispatcher: dispatch.New(w.engine, w, slog.Default())}
	calls := 0
	w.OnActivity(working.Attempt, mock.Anything, mock.Anything).Return(func(ctx context.Context, input activities.AttemptInput) (webhook.Progress, error) {
		if calls++; calls%3 == 1 {
			return webhook.Progress{}, temporal.NewNonRetryableApplicationError("the store is down", activities.OwnFault, nil)
		}
		return working.Attempt(ctx, input)
	})
	w.ExecuteWorkflow(names.Delivery, w.accept(webhook.High))

	w.requireDeliveryFailed()
	assert.Greater(t, calls, 4)
	assert.Len(t, w.requests, 3)
}

func TestCancelingEndsADeliveryInItsBackoff(t *testing.T) {
	for name, cancel := range map[string]func(*world, webhook.Run){
		"in Temporal":     func(w *world, _ webhook.Run) { w.CancelWorkflow() },
		"through the API": func(w *world, run webhook.Run) { require.NoError(w, w.engine.Cancel(w.Context(), operator, run.ID)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.answer = always(500)
			run := w.accept(webhook.Critical)
			w.at(15*time.Second, func() { cancel(w, run) })
			w.ExecuteWorkflow(names.Delivery, run)

			assert.True(t, temporal.IsCanceledError(w.GetWorkflowError()), "%v", w.GetWorkflowError())
			assert.Equal(t, 15*time.Second, w.elapsed().Truncate(time.Second))
			assert.Len(t, w.requests, 3)
			delivery, _ := w.delivery(run.ID)
			assert.Equal(t, webhook.Canceled, delivery.Status)
		})
	}
}

func TestARepeatedStartSendsNothing(t *testing.T) {
	w := newWorld(t)
	run := w.accept(webhook.Normal)
	w.deliverQueued()
	w.ExecuteWorkflow(names.Delivery, run)

	require.NoError(t, w.GetWorkflowError())
	assert.Len(t, w.requests, 1)
}

func TestAnUnknownDeliveryFailsAtOnce(t *testing.T) {
	w := newWorld(t)
	w.ExecuteWorkflow(names.Delivery, webhook.Run{ID: "none", Round: 1, Endpoint: endpoint, Priority: webhook.Low})

	assert.ErrorContains(t, w.GetWorkflowError(), "there is no delivery")
}

func TestALongHeldDeliveryContinuesAsNew(t *testing.T) {
	w := newWorld(t)
	w.fail(5, 500)
	w.wakeWhenClaimed(time.Minute)
	w.at(90*time.Second, func() { w.SetCurrentHistoryLength(1000) })
	w.ExecuteWorkflow(names.Delivery, w.accept(webhook.Low))

	assert.True(t, workflow.IsContinueAsNewError(w.GetWorkflowError()), "%v", w.GetWorkflowError())
}
