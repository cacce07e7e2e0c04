package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const recoveryTimeout = 3 * time.Second

func TestCircuit(t *testing.T) {
	t.Parallel()
	shareService(t, quickRetries+"circuit: {recovery_timeout: 3s}\ntimeouts: {first_byte: 2m, overall: 2m}\nescalation: {storm_threshold: 100}\n",
		scenario{name: "outage", run: itOpensProbesAndCloses},
		scenario{name: "concurrent", run: twentyFailuresOpenItOnce},
		scenario{name: "refused", run: refusedPayloadsDoNotOpenIt},
		scenario{name: "forced", run: anOperatorForcesAndReleasesIt},
	)
}

func itOpensProbesAndCloses(t *testing.T, e endpoint) {
	e.awaitCircuit(t, "closed")
	e.receiver.Answer(http.StatusServiceUnavailable)
	e.AwaitStatus(t, e.send(t, rig.Critical), rig.Failed)

	t.Log("five failures have opened it, so low deliveries wait, and a failed probe costs them nothing")
	held := e.sendMany(t, 5, rig.Low)
	requests := e.awaitRequests(t, 6)
	assert.GreaterOrEqual(t, requests[5].At.Sub(requests[4].At), recoveryTimeout)
	e.awaitCircuit(t, "open")

	t.Log("half-open, it sends one probe at a time")
	release := e.holdAnswers(http.StatusOK)
	e.awaitCircuit(t, "half-open")
	time.Sleep(time.Second)
	answered := 5
	unanswered := len(e.receiver.Requests())
	for _, id := range held {
		answered += len(e.Delivery(t, id).GetAttempts())
	}
	assert.LessOrEqual(t, unanswered-answered, 1)

	release()
	e.awaitAll(t, held, rig.Delivered)
	e.awaitCircuit(t, "closed")
	probed := results(e.Delivery(t, requests[5].DeliveryID))
	assert.Equal(t, "probe server_error", probed[0])
}

func twentyFailuresOpenItOnce(t *testing.T, e endpoint) {
	release := e.holdAnswers(http.StatusInternalServerError)
	ids := e.sendMany(t, 20, rig.Low)
	e.awaitRequests(t, 20)
	release()
	e.awaitAll(t, ids, rig.Failed)

	circuits, err := e.Circuits.ListCircuits(t.Context(), nil)
	require.NoError(t, err)
	for _, circuit := range circuits.GetCircuits() {
		if circuit.GetEndpoint() == e.name {
			assert.EqualValues(t, 5, circuit.GetFailures(), "the fifteen late results did not move it")
			assert.NotNil(t, circuit.GetProbeAt())
		}
	}
	incidents := e.incidents(t)
	require.Len(t, incidents, 1)
	assert.EqualValues(t, 20, incidents[0].GetFailed())
}

func refusedPayloadsDoNotOpenIt(t *testing.T, e endpoint) {
	e.receiver.Answer(http.StatusUnprocessableEntity)
	e.awaitAll(t, e.sendMany(t, 8, rig.Normal), rig.Failed)
	e.awaitCircuit(t, "closed")
}

func anOperatorForcesAndReleasesIt(t *testing.T, e endpoint) {
	cli(t, e.Service, "circuit", "force-open", e.name)
	e.awaitCircuit(t, "open")
	id := e.send(t, rig.Low)
	time.Sleep(recoveryTimeout + time.Second)
	assert.Regexp(t, `(?m)^forced +open \(forced\)`, cli(t, e.Service, "circuit", "list"))
	assert.Empty(t, e.receiver.Requests())
	assert.Empty(t, e.incidents(t), "forcing is no trouble by itself")

	cli(t, e.Service, "circuit", "release", e.name)
	e.AwaitStatus(t, id, rig.Delivered)
	e.awaitCircuit(t, "closed")
}

func TestAHangingReceiverDelaysNoOther(t *testing.T) {
	t.Parallel()
	stuck, healthy := rig.NewReceiver(t), rig.NewReceiver(t)
	stuck.Hang()
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + stuck.Endpoint("stuck") + healthy.Endpoint("healthy") + "timeouts: {first_byte: 5m, overall: 5m}\n"})
	hanging := endpoint{s, "stuck", stuck}
	hanging.sendMany(t, 200, rig.Critical)
	hanging.awaitRequests(t, 20)

	// None of the 200 can end within the test's patience, so this waited for none.
	s.AwaitStatus(t, s.Send(t, "healthy", rig.Critical), rig.Delivered)
	assert.Len(t, stuck.Requests(), 20, "the cap on requests in flight")
}
