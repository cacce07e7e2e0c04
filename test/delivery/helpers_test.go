// Package delivery_test follows events through the built binary, as producers,
// receivers and operators see them.
package delivery_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// Sections of a policy file.
const (
	quickRetries = "retry: {schedule: [100ms]}\n"
	neverOpens   = "circuit: {failure_threshold: 1000000}\n"
)

// endpoint is one of a service's, with the receiver behind it.
type endpoint struct {
	*rig.Service
	name     string
	receiver *rig.Receiver
}

// serveOne starts a service whose only endpoint is billing.
func serveOne(t *testing.T, rules string, settings ...string) endpoint {
	t.Helper()
	receiver := rig.NewReceiver(t)
	return endpoint{rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing", settings...) + rules}), "billing", receiver}
}

// scenario needs no more of a service than an endpoint of its own.
type scenario struct {
	name     string
	run      func(*testing.T, endpoint)
	settings []string
}

// shareService runs scenarios side by side on one service.
func shareService(t *testing.T, rules string, scenarios ...scenario) {
	t.Helper()
	policy, receivers := "endpoints:\n", map[string]*rig.Receiver{}
	for _, s := range scenarios {
		receivers[s.name] = rig.NewReceiver(t)
		policy += receivers[s.name].Endpoint(s.name, append(s.settings, "events: ["+s.name+".*]")...)
	}
	service := rig.Serve(t, rig.Options{Policy: policy + rules})
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.run(t, endpoint{service, s.name, receivers[s.name]})
		})
	}
}

func (e endpoint) send(t *testing.T, priority v1.Priority) string {
	t.Helper()
	return e.Send(t, e.name, priority)
}

func (e endpoint) sendPayload(t *testing.T, payload string) string {
	t.Helper()
	reply, err := e.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "test.event", Payload: payload, Endpoint: e.name})
	require.NoError(t, err)
	return reply.GetDeliveries()[0].GetId()
}

func (e endpoint) sendMany(t *testing.T, n int, priority v1.Priority) (ids []string) {
	t.Helper()
	var batch v1.SendBatchRequest
	for i := range n {
		batch.Events = append(batch.Events, &v1.SendRequest{Event: "test.event", Payload: strconv.Itoa(i), Endpoint: e.name, Priority: priority})
	}
	reply, err := e.Deliveries.SendBatch(t.Context(), &batch)
	require.NoError(t, err)
	for _, result := range reply.GetResults() {
		ids = append(ids, result.GetDeliveries()[0].GetId())
	}
	return ids
}

// logged lists the endpoint's deliveries.
func (e endpoint) logged(t *testing.T) []*v1.Delivery {
	t.Helper()
	reply, err := e.Deliveries.ListDeliveries(t.Context(), &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{Endpoint: e.name}, PageSize: 1000})
	require.NoError(t, err)
	return reply.GetDeliveries()
}

func (e endpoint) incidents(t *testing.T) []*v1.Incident {
	t.Helper()
	reply, err := e.Incidents.ListIncidents(t.Context(), &v1.ListIncidentsRequest{Endpoint: e.name, IncludeResolved: true})
	require.NoError(t, err)
	return reply.GetIncidents()
}

func (e endpoint) awaitRequests(t *testing.T, n int) []rig.Request {
	t.Helper()
	rig.Await(t, strconv.Itoa(n)+" requests to "+e.name, func() bool { return len(e.receiver.Requests()) >= n })
	return e.receiver.Requests()
}

func (e endpoint) awaitAll(t *testing.T, ids []string, status v1.DeliveryStatus) {
	t.Helper()
	for _, id := range ids {
		e.AwaitStatus(t, id, status)
	}
}

// failFirst answers 500 to the next n requests, and 200 after them.
func (e endpoint) failFirst(n int32) {
	var seen atomic.Int32
	e.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if seen.Add(1) <= n {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

// holdAnswers keeps every request waiting until release, and then answers with status.
func (e endpoint) holdAnswers(status int) (release func()) {
	released := make(chan struct{})
	e.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-released:
			w.WriteHeader(status)
		case <-request.Context().Done():
		}
	})
	return func() { close(released) }
}

// awaitCircuit also checks, at every look, that exactly one of the three series is 1.
func (e endpoint) awaitCircuit(t *testing.T, want string) {
	t.Helper()
	rig.Await(t, "the circuit to be "+want, func() bool {
		scraped := scrape(t, e.Service)
		var set []string
		for _, state := range []string{"open", "closed", "half-open"} {
			value, found := scraped[`webhook_circuit_state{service="`+e.name+`",state="`+state+`"}`]
			require.True(t, found, "no series for %s", state)
			if value == 1 {
				set = append(set, state)
			}
		}
		require.Len(t, set, 1)
		return set[0] == want
	})
}

// scrape returns /metrics by series, written as on the page.
func scrape(t require.TestingT, s *rig.Service) map[string]float64 {
	status, page := rig.Get(s.URL + "/metrics")
	require.Equal(t, http.StatusOK, status, page)
	values := map[string]float64{}
	for line := range strings.Lines(page) {
		if cut := strings.LastIndexByte(line, ' '); !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
			require.NoError(t, err, line)
			values[line[:cut]] = value
		}
	}
	return values
}

// cli is Service.CLI for a subtest, which may not fail its parent.
func cli(t *testing.T, s *rig.Service, args ...string) string {
	t.Helper()
	result := s.Try(args...)
	require.Zero(t, result.Code, "hookgov %v: %s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

// results is a delivery's log in brief.
func results(delivery *v1.Delivery) (log []string) {
	for _, attempt := range delivery.GetAttempts() {
		if attempt.GetProbe() {
			log = append(log, "probe "+attempt.GetResult())
		} else {
			log = append(log, attempt.GetResult())
		}
	}
	return log
}

func describe(t *testing.T, temporal client.Client, id string) *workflowservice.DescribeWorkflowExecutionResponse {
	t.Helper()
	described, err := temporal.DescribeWorkflowExecution(t.Context(), "delivery/"+id, "")
	require.NoError(t, err)
	return described
}
