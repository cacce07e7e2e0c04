package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// longestStep is never reached by a budget here. It is what caps Retry-After.
const longestStep = 10 * time.Minute

func TestRetries(t *testing.T) {
	t.Parallel()
	shareService(t, "retry: {schedule: [200ms, 400ms, 200ms, 200ms, 10m]}\ntimeouts: {first_byte: 2m, overall: 2m}\n"+neverOpens,
		scenario{name: "budgets", run: eachPriorityGetsItsBudget},
		scenario{name: "temporal", run: temporalCountsTheAttemptsTruly, settings: []string{"workflow: always"}},
		scenario{name: "statuses", run: statusesAreRetriedAsTheTableSays},
		scenario{name: "redirect", run: aRedirectIsNotFollowed},
		scenario{name: "endless", run: anEndlessBodyIsReadInPart},
		scenario{name: "retry-after", run: retryAfterIsACappedFloor},
		scenario{name: "limited", run: aBurstToALimitedReceiverAllArrives},
		scenario{name: "script-host", run: aNamedStatusIsASuccess, settings: []string{"success_statuses: [302]"}},
		scenario{name: "unsigned", run: anUnsignedAnswerFails, settings: []string{"verify_response: true"}},
		scenario{name: "slow", run: aSlowReceiverGetsOneRequest},
		scenario{name: "paused", run: aPauseLosesNothing},
	)
}

func aBurstToALimitedReceiverAllArrives(t *testing.T, e endpoint) {
	e.receiver.Limit(5, time.Second)
	var ids, logged []string
	for range 30 {
		ids = append(ids, e.send(t, rig.Low))
	}
	for _, id := range ids {
		logged = append(logged, results(e.AwaitStatus(t, id, rig.Delivered))...)
	}
	assert.Subset(t, []string{"success", "limited"}, logged)
}

func aNamedStatusIsASuccess(t *testing.T, e endpoint) {
	e.receiver.Answer(http.StatusFound)
	id := e.send(t, rig.Normal)
	assert.Equal(t, []string{"success"}, results(e.AwaitStatus(t, id, rig.Delivered)))
	assert.Len(t, e.receiver.Requests(), 1)
	e.receiver.Answer(http.StatusMovedPermanently)
	assert.Equal(t, []string{"redirect"}, results(e.AwaitStatus(t, e.send(t, rig.Normal), rig.Failed)))
}

func eachPriorityGetsItsBudget(t *testing.T, e endpoint) {
	e.receiver.Answer(http.StatusInternalServerError)
	for priority, budget := range map[v1.Priority]int{rig.Critical: 5, rig.High: 3, rig.Normal: 2, v1.Priority_PRIORITY_UNSPECIFIED: 2, rig.Low: 1} {
		id := e.send(t, priority)
		failed := e.AwaitStatus(t, id, rig.Failed)
		assert.Equal(t, slices.Repeat([]string{"server_error"}, budget), results(failed), priority)
		assert.True(t, failed.GetSlaBreached(), "a delivery that ends failed is breached")

		requests := e.receiver.RequestsFor(id)
		require.Len(t, requests, budget)
		for i, step := range []time.Duration{200, 400, 200, 200}[:budget-1] {
			assert.GreaterOrEqual(t, requests[i+1].At.Sub(requests[i].At), step*time.Millisecond*3/4, "wait %d", i+1)
		}
	}
}

func temporalCountsTheAttemptsTruly(t *testing.T, e endpoint) {
	answers := make(chan int)
	e.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		select {
		case code := <-answers:
			w.WriteHeader(code)
		case <-request.Context().Done():
		}
	})
	engine := e.Temporal()

	doomed := e.send(t, rig.Critical)
	for attempt := 1; attempt <= 5; attempt++ {
		e.awaitRequests(t, attempt)
		if attempt > 1 { // the first is a local activity
			pending := describe(t, engine, doomed).GetPendingActivities()
			require.Len(t, pending, 1)
			assert.EqualValues(t, attempt, pending[0].GetAttempt())
			assert.EqualValues(t, 5, pending[0].GetMaximumAttempts())
			assert.Contains(t, pending[0].GetLastFailure().GetMessage(), fmt.Sprintf("attempt %d of 5 failed: server_error", attempt-1))
		}
		answers <- http.StatusBadGateway
	}
	var failure *temporal.ApplicationError
	require.ErrorAs(t, engine.GetWorkflow(t.Context(), "delivery/"+doomed, "").Get(t.Context(), nil), &failure)
	assert.Equal(t, "delivery_failed", failure.Type())

	lucky := e.send(t, rig.Critical)
	answers <- http.StatusBadGateway
	answers <- http.StatusNoContent
	require.NoError(t, engine.GetWorkflow(t.Context(), "delivery/"+lucky, "").Get(t.Context(), nil))
	assert.Equal(t, enumspb.WORKFLOW_EXECUTION_STATUS_COMPLETED, describe(t, engine, lucky).GetWorkflowExecutionInfo().GetStatus())
}

func statusesAreRetriedAsTheTableSays(t *testing.T, e endpoint) {
	for code, want := range map[int][]string{
		503: {"server_error", "server_error"}, 429: {"throttled", "throttled"},
		400: {"payload_refused"}, 409: {"payload_refused"}, 413: {"payload_refused"}, 422: {"payload_refused"},
		401: {"client_error"}, 403: {"client_error"}, 404: {"client_error"},
	} {
		e.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "not today", code) })
		failed := e.AwaitStatus(t, e.send(t, rig.Normal), rig.Failed)
		require.Equal(t, want, results(failed), code)
		first := failed.GetAttempts()[0]
		assert.EqualValues(t, code, first.GetStatusCode())
		assert.Contains(t, first.GetResponse(), "not today")
		assert.Positive(t, first.GetDuration().AsDuration())
	}
}

func aRedirectIsNotFollowed(t *testing.T, e endpoint) {
	elsewhere := rig.NewReceiver(t)
	e.receiver.Handle(http.RedirectHandler(elsewhere.URL+"/moved", http.StatusFound).ServeHTTP)

	failed := e.AwaitStatus(t, e.send(t, rig.Critical), rig.Failed)
	require.Equal(t, []string{"redirect"}, results(failed))
	assert.Contains(t, failed.GetAttempts()[0].GetDetail(), elsewhere.URL+"/moved")
	assert.Empty(t, elsewhere.Requests())
}

func anEndlessBodyIsReadInPart(t *testing.T, e endpoint) {
	e.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		for chunk := []byte(strings.Repeat("x", 4096)); request.Context().Err() == nil; {
			_, _ = w.Write(chunk) // a failed write ends the context
		}
	})
	delivered := e.AwaitStatus(t, e.send(t, rig.Critical), rig.Delivered)
	require.Equal(t, []string{"success"}, results(delivered))
	assert.True(t, delivered.GetAttempts()[0].GetTruncated())
	assert.LessOrEqual(t, len(delivered.GetAttempts()[0].GetResponse()), 64<<10)
	assert.Len(t, e.receiver.Requests(), 1)
}

func retryAfterIsACappedFloor(t *testing.T, e endpoint) {
	throttle := func(retryAfter string) (id string) {
		e.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		return e.send(t, rig.Normal)
	}
	for header, floor := range map[string]time.Duration{"2": 2 * time.Second, "-1": 150 * time.Millisecond, "soon": 150 * time.Millisecond} {
		id := throttle(header)
		e.AwaitStatus(t, id, rig.Failed)
		requests := e.receiver.RequestsFor(id)
		require.Len(t, requests, 2)
		assert.GreaterOrEqual(t, requests[1].At.Sub(requests[0].At), floor, header)
	}

	engine := e.Temporal()
	for header, wait := range map[string]time.Duration{"120": 2 * time.Minute, "86400": longestStep} {
		id := throttle(header)
		var due time.Time
		rig.Await(t, "Temporal to schedule the retry", func() bool {
			if len(e.receiver.RequestsFor(id)) == 0 {
				return false
			}
			described, _ := engine.DescribeWorkflowExecution(t.Context(), "delivery/"+id, "") // under on_failure it may not have started yet
			for _, pending := range described.GetPendingActivities() {
				if pending.GetAttempt() == 2 {
					due = pending.GetNextAttemptScheduleTime().AsTime()
				}
			}
			return !due.IsZero()
		})
		assert.WithinRange(t, due, e.receiver.RequestsFor(id)[0].At.Add(wait), time.Now().Add(wait), header)
	}
}

func anUnsignedAnswerFails(t *testing.T, e endpoint) {
	assert.Equal(t, []string{"bad_response_signature"}, results(e.AwaitStatus(t, e.send(t, rig.Critical), rig.Failed)))
}

func aSlowReceiverGetsOneRequest(t *testing.T, e endpoint) {
	// Longer than a workflow task, a heartbeat's time-out and a slot's lease.
	const slowness = 16 * time.Second
	e.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if len(e.receiver.Requests()) == 1 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		time.Sleep(slowness)
	})
	onRetry := e.send(t, rig.Normal)
	e.awaitRequests(t, 2)
	atOnce := e.send(t, rig.Normal)

	assert.Equal(t, []string{"success"}, results(e.AwaitStatus(t, atOnce, rig.Delivered)))
	assert.Equal(t, []string{"server_error", "success"}, results(e.AwaitStatus(t, onRetry, rig.Delivered)))
	assert.Len(t, e.receiver.Requests(), 3)
}

func aPauseLosesNothing(t *testing.T, e endpoint) {
	cli(t, e.Service, "endpoint", "pause", e.name, "--reason", "maintenance")
	ids := e.sendMany(t, 25, rig.Low)
	time.Sleep(time.Second)
	require.Empty(t, e.receiver.Requests())

	cli(t, e.Service, "endpoint", "resume", e.name)
	e.awaitAll(t, ids, rig.Delivered)
	assert.Len(t, e.receiver.Requests(), len(ids))
}

func TestOneEventTwoFailingEndpointsTwoRedeliveries(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	receiver.Answer(http.StatusInternalServerError)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing") + receiver.Endpoint("crm", "attempts: {normal: 3}") + quickRetries})

	reply, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "invoice.paid", Payload: "{}"})
	require.NoError(t, err)
	require.Len(t, reply.GetDeliveries(), 2)
	budgets := map[string]int{"billing": 2, "crm": 3}
	for _, delivery := range reply.GetDeliveries() {
		assert.Len(t, s.AwaitStatus(t, delivery.GetId(), rig.Failed).GetAttempts(), budgets[delivery.GetEndpoint()])
	}

	receiver.Answer(http.StatusOK)
	for _, delivery := range reply.GetDeliveries() {
		s.CLI("delivery", "redeliver", delivery.GetId())
		s.CLI("delivery", "redeliver", delivery.GetId())
		assert.EqualValues(t, 3, s.AwaitStatus(t, delivery.GetId(), rig.Delivered).GetRound())
		assert.Len(t, receiver.RequestsFor(delivery.GetId()), budgets[delivery.GetEndpoint()]+2)
	}
}
