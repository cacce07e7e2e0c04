//go:build integration

package chaos

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// temptation is how long a request is kept in flight: time for every worker to
// look at the queue several times, and to send what it should not.
const temptation = 700 * time.Millisecond

func TestLimitsAreExactAcrossProcesses(t *testing.T) {
	for _, workflow := range []string{"always", "on_failure"} {
		t.Run(workflow, func(t *testing.T) { holdToLimits(t, workflow) })
	}
}

func holdToLimits(t *testing.T, workflow string) {
	tripping, capped, limited, before, after := rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t)
	policy := "workflow: " + workflow + "\ncircuit: {recovery_timeout: 2s}\nescalation: {resolve_after: 1s}\nendpoints:\n" +
		tripping.Endpoint("tripping") + capped.Endpoint("capped", "max_in_flight: 4") + limited.Endpoint("limited", "rate_limit: 10")
	f := startFleet(t, rig.Binary(t), policy+before.Endpoint("revised"))

	t.Run("three probes, one after another, and one alert", func(t *testing.T) {
		tripping.Answer(http.StatusInternalServerError)
		f.awaitAll(t, f.sendBatch(t, "tripping", 5), rig.Failed)
		company := watchCompany(tripping)
		ended := f.awaitAll(t, f.sendBatch(t, "tripping", 20), rig.Delivered)

		assert.Equal(t, []int{1, 1, 1, 1}, company()[:4], "each probe is alone, and ends before the next request")
		assert.Greater(t, slices.Max(company()), 1, "the closed circuit lets the rest go together")
		assert.Equal(t, 3, count(ended, func(d *hookgovv1.Delivery) bool { return d.GetAttempts()[0].GetProbe() }))
		rig.Await(t, "the incident to resolve", f.calm)
		assert.Len(t, f.incidents(), 1)
		assert.Len(t, f.slack.TopLevel(alertChannel), 1)
	})

	t.Run("a cap", func(t *testing.T) {
		company := watchCompany(capped)
		f.awaitAll(t, f.sendBatch(t, "capped", 24), rig.Delivered)
		assert.Equal(t, 4, slices.Max(company()))
	})

	t.Run("a rate limit", func(t *testing.T) {
		const slot = 100 * time.Millisecond
		var starts []time.Time
		for _, delivery := range f.awaitAll(t, f.sendBatch(t, "limited", 40), rig.Delivered) {
			starts = append(starts, delivery.GetAttempts()[0].GetStartedAt().AsTime())
		}
		slices.SortFunc(starts, time.Time.Compare)
		require.Len(t, limited.Requests(), len(starts))
		// A busy machine can make a request late for its slot, but never early.
		for n, got := range limited.Requests() {
			assert.False(t, got.At.Before(starts[0].Add(time.Duration(n)*slot)), "request %d came early", n)
			if n > 0 {
				assert.GreaterOrEqual(t, starts[n].Sub(starts[n-1]), slot)
			}
		}
	})

	t.Run("a policy revision", func(t *testing.T) {
		revisions := hookgovv1.NewConfigServiceClient(f.apis[1].Conn)
		listed, err := revisions.ListRevisions(t.Context(), &hookgovv1.ListRevisionsRequest{})
		require.NoError(t, err)
		assert.Len(t, listed.GetRevisions(), 1, "five processes applied the same file at once")

		sent := f.sendThroughEveryWorker(t, "revised")
		f.apis[1].CLI("config", "apply", f.apis[1].WritePolicy(policy+after.Endpoint("revised")))
		sentAfter := f.sendThroughEveryWorker(t, "revised")
		_, err = revisions.RollBackConfig(t.Context(), &hookgovv1.RollBackConfigRequest{})
		require.NoError(t, err)
		sent += f.sendThroughEveryWorker(t, "revised")
		assert.Len(t, before.Requests(), sent)
		assert.Len(t, after.Requests(), sentAfter)
	})
}

// watchCompany makes a receiver slow. company lists how many requests were in
// flight as each arrived, itself included.
func watchCompany(receiver *rig.Receiver) (company func() []int) {
	var mutex sync.Mutex
	var inFlight int
	var seen []int
	receiver.Handle(func(http.ResponseWriter, *http.Request) {
		mutex.Lock()
		inFlight++
		seen = append(seen, inFlight)
		mutex.Unlock()
		time.Sleep(temptation)
		mutex.Lock()
		inFlight--
		mutex.Unlock()
	})
	return func() []int {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(seen)
	}
}

// sendBatch queues low events, which get one attempt each, all at once.
func (f *fleet) sendBatch(t *testing.T, endpoint string, n int) (ids []string) {
	one := &hookgovv1.SendRequest{Event: "test.event", Payload: "{}", Endpoint: endpoint, Priority: rig.Low}
	reply, err := f.apis[0].Deliveries.SendBatch(t.Context(), &hookgovv1.SendBatchRequest{Events: slices.Repeat([]*hookgovv1.SendRequest{one}, n)})
	require.NoError(t, err)
	for _, result := range reply.GetResults() {
		ids = append(ids, result.GetDeliveries()[0].GetId())
	}
	return ids
}

func (f *fleet) awaitAll(t *testing.T, ids []string, status hookgovv1.DeliveryStatus) (ended []*hookgovv1.Delivery) {
	for _, id := range ids {
		ended = append(ended, f.apis[1].AwaitStatus(t, id, status))
	}
	return ended
}

// sendThroughEveryWorker goes on until each has delivered some, and returns how many that took.
func (f *fleet) sendThroughEveryWorker(t *testing.T, endpoint string) (sent int) {
	var earlier []int
	for _, worker := range f.workers {
		earlier = append(earlier, successes(worker, endpoint))
	}
	for n, worker := range f.workers {
		rig.Await(t, worker.Address+" to deliver", func() bool {
			sent += len(f.awaitAll(t, f.sendBatch(t, endpoint, 40), rig.Delivered))
			return successes(worker, endpoint) > earlier[n]
		})
	}
	return sent
}

func successes(worker *rig.Service, endpoint string) (n int) {
	metrics := worker.Metrics()
	if found := regexp.MustCompile(`webhook_attempts_total{result="success",service="` + endpoint + `"} (\d+)`).FindStringSubmatch(metrics); found != nil {
		n, _ = strconv.Atoi(found[1]) // the pattern admits only digits
	}
	return n
}
