//go:build integration

package chaos

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

var (
	full      = flag.Bool("full", false, "send at least 5,000 events, and stop Temporal for a minute")
	seed      = flag.Uint64("seed", 1, "decides the events, the receivers' answers, the order of the faults and their victims")
	plantLoss = flag.Bool("plant-loss", false, "delete an acknowledged delivery behind hookgov's back, so that the run must fail")
)

// The budgets are the defaults. The timers are short enough for every tier to be reached.
const chaosPolicy = `
retry: {schedule: [300ms, 1s, 2s]}
priorities: {critical: {deadline: 8s}}
timeouts: {first_byte: 5s}
circuit: {recovery_timeout: 2s}
escalation: {tier2_after: 3s, tier3_after: 6s, resolve_after: 3s}
`

const (
	// settlingTime bounds the waits at the end, after which the checker names what is left.
	settlingTime    = 10 * time.Minute
	shownViolations = 20
)

func TestChaos(t *testing.T) {
	size := shortForm
	if *full {
		size = fullForm
	}
	// Each user of chance has a stream of its own, so that timing changes no draw.
	stream := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, n)) }
	receivers := startReceivers(t, *seed)
	fleet := startFleet(t, receivers.policy()+chaosPolicy)
	producer := &producer{apis: fleet.apis, random: stream(1)}

	producing, stopProducing := context.WithCancel(t.Context())
	defer stopProducing()
	harassing, stopHarassing := context.WithCancel(t.Context())
	defer stopHarassing()
	var background sync.WaitGroup
	background.Go(func() { producer.produce(t.Context(), producing, size) })
	background.Go(func() { harass(harassing, &fleet.slack.Injector, stream(2), "chat.postMessage") })
	background.Go(func() { harass(harassing, &fleet.pagerDuty.Injector, stream(3), "enqueue") })

	var r records
	time.Sleep(size.respite)
	random := stream(4)
	for _, n := range random.Perm(len(size.outages)) {
		inflicted := fleet.inflict(size.outages[n], random)
		r.faults = append(r.faults, inflicted)
		t.Logf("%s %s; all were ready %s after it ended", inflicted.from.Format(time.TimeOnly), inflicted.kind, seconds(time.Since(inflicted.to)))
		rig.Await(t, "deliveries to resume after "+string(inflicted.kind), func() bool {
			return fleet.drained() || slices.ContainsFunc(receivers.all(), func(got request) bool { return resumes(got, inflicted) })
		})
		time.Sleep(size.respite)
	}
	stopProducing()
	giveUpAt := time.Now().Add(settlingTime)
	// On a busy machine, the first page can come after the last fault.
	settle(t, "both fakes to have failed", giveUpAt, func() bool { return fleet.slack.Injected() > 0 && fleet.pagerDuty.Injected() > 0 })
	stopHarassing()
	background.Wait()
	if *plantLoss {
		loseOne(t, fleet.databaseURL)
	}

	t.Logf("%s the receivers recover", time.Now().Format(time.TimeOnly))
	receivers.recovered.Store(true)
	settle(t, "the backlog to drain", giveUpAt, fleet.drained)
	// An incident stays open until its endpoint has had a success.
	for _, endpoint := range endpoints {
		producer.send(t.Context(), endpoint)
	}
	producer.underWay.Wait()
	settle(t, "the incidents to resolve", giveUpAt, func() bool { return fleet.drained() && fleet.calm() })
	fleet.awaitReady()

	r.log, r.incidents = fleet.deliveryLog(), fleet.incidents()
	r.calls, r.requests, r.messages, r.pages = producer.calls, receivers.all(), fleet.slack.Messages(), fleet.pagerDuty.Incidents()
	t.Logf("seed %d; Slack failed %d calls, and PagerDuty %d\n%s", *seed, fleet.slack.Injected(), fleet.pagerDuty.Injected(), figures(r))

	assert.GreaterOrEqual(t, len(r.acknowledged()), size.events)
	assert.Positive(t, fleet.slack.Injected(), "Slack never failed")
	assert.Positive(t, fleet.pagerDuty.Injected(), "PagerDuty never failed")
	violations := check(r)
	for _, v := range violations[:min(len(violations), shownViolations)] {
		t.Errorf("%s: %s", v.breach, v.detail)
	}
	t.Logf("violations: %d", len(violations))
}

func settle(t *testing.T, what string, giveUpAt time.Time, settled func() bool) {
	began := time.Now()
	for !settled() && time.Now().Before(giveUpAt) {
		time.Sleep(250 * time.Millisecond)
	}
	t.Logf("waited %s for %s", time.Since(began).Round(time.Second), what)
}

// loseOne deletes a delivery that waits behind the dead receiver's circuit.
func loseOne(t *testing.T, databaseURL string) {
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var id string
	require.NoError(t, conn.QueryRow(t.Context(), `DELETE FROM deliveries
		WHERE id = (SELECT max(id) FROM deliveries WHERE endpoint = 'dead' AND stage = 'queued') RETURNING id`).Scan(&id))
	t.Logf("planted a loss: %s", id)
}
