//go:build integration

package chaos

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/promises"
	"github.com/hookgov/hookgov/test/rig"
)

var (
	full      = flag.Bool("full", false, "send over 1,000,000 events, with longer faults and partitions too; needs root")
	seed      = flag.Uint64("seed", 1, "decides the events, the receivers' answers, the order of the faults and their victims")
	plantLoss = flag.Bool("plant-loss", false, "delete an acknowledged delivery behind hookgov's back, so that the run must fail")
)

// The budgets are those of the company's own endpoints.
var chaosPolicy = rig.TenantsPage + `
retry: {schedule: [300ms, 1s, 2s]}
priorities: {critical: {deadline: 8s}}
timeouts: {first_byte: 5s}
circuit: {recovery_timeout: 2s}
escalation: {tier2_after: ` + tier2After.String() + `, tier3_after: ` + tier3After.String() + `, resolve_after: 3s}
`

const (
	// settlingTime bounds the waits at the end, after which the checker names what is left.
	settlingTime    = 10 * time.Minute
	shownOfEachKind = 10
)

func TestChaos(t *testing.T) {
	forms := shortForms
	if *full {
		forms = fullForms
	}
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		t.Run(name, func(t *testing.T) { run(t, forms[name]) })
	}
}

func run(t *testing.T, size form) {
	// Each user of chance has a source of its own, so that timing changes no draw.
	chance := func(n uint64) *rand.Rand { return rand.New(rand.NewPCG(*seed, n)) }
	receivers, start := startReceivers(t, *seed), startFleet
	if size.embedded {
		start = startEmbedded
	}
	program := rig.Binary(t)
	if size.upgrades {
		program = previousRelease(t)
	}
	fleet := start(t, program, receivers.policy()+chaosPolicy)
	producer := &producer{apis: fleet.apis}
	singles := &stream{endpoints: mixed, perSecond: size.mixedPerSecond, perCall: 1, padding: 2000, random: chance(1)}
	batches := &stream{endpoints: bulk, perSecond: size.bulkPerSecond, perCall: batchSize, padding: 200, number: 1 << 30, random: chance(5)}

	producing, stopProducing := context.WithCancel(t.Context())
	defer stopProducing()
	harassing, stopHarassing := context.WithCancel(t.Context())
	defer stopHarassing()
	var background sync.WaitGroup
	background.Go(func() { producer.produce(t.Context(), producing, singles) })
	background.Go(func() { producer.produce(t.Context(), producing, batches) })
	for n := range size.keys {
		inOrder := &stream{perCall: 1, padding: 200, number: 1<<29 + n<<20, random: chance(100 + uint64(n))}
		inOrder.endpoints = []string{keyed[n%len(keyed)]}
		inOrder.key = "key-" + strconv.Itoa(n)
		background.Go(func() { producer.produceInOrder(t.Context(), producing, inOrder) })
	}
	toPausing := &stream{endpoints: pausing, perSecond: 4, perCall: 1, padding: 200, number: 1 << 27, random: chance(7)}
	background.Go(func() { producer.produce(t.Context(), producing, toPausing) })
	var customers []*customer
	for n, endpoint := range pausing {
		owner := fleet.newCustomer(endpoint, chance(10+uint64(n)))
		customers = append(customers, owner)
		background.Go(func() { owner.dither(t.Context(), producing) })
	}
	if fleet.outbox != nil {
		rows := &stream{endpoints: keyed, perSecond: size.rowsPerSecond, padding: 200, number: 1 << 28, random: chance(6)}
		background.Go(func() { fleet.outbox.produce(producing, rows) })
	}
	background.Go(func() { harass(harassing, &fleet.slack.Injector, chance(2), "chat.postMessage") })
	background.Go(func() { harass(harassing, &fleet.pagerDuty.Injector, chance(3), "enqueue") })

	var r records
	if *full && !size.upgrades { // which have no crash
		r.resendWithin = 15 * time.Second
	}
	time.Sleep(size.respite)
	for random := chance(4); len(r.faults) == 0 || producer.sent.Load() < int64(size.events); {
		for _, n := range random.Perm(len(size.outages)) {
			inflicted := fleet.inflict(size.outages[n], random)
			r.faults = append(r.faults, inflicted)
			t.Logf("%s %s; all were ready %s after it ended", inflicted.from.Format(time.TimeOnly), inflicted.kind, seconds(time.Since(inflicted.to)))
			rig.Await(t, "deliveries to resume after "+string(inflicted.kind), func() bool { return resumed(receivers.all(), inflicted) > 0 })
			time.Sleep(size.respite)
		}
	}
	stopProducing()
	giveUpAt := time.Now().Add(settlingTime)
	// On a busy machine, the first page can come after the last fault.
	settle(t, "both fakes to have failed", giveUpAt, func() bool { return fleet.slack.Injected() > 0 && fleet.pagerDuty.Injected() > 0 })
	stopHarassing()
	background.Wait()
	producer.underWay.Wait()
	for _, owner := range customers {
		r.toggles = append(r.toggles, owner.toggles...)
	}
	if fleet.outbox != nil {
		settle(t, "the outbox to empty", giveUpAt, fleet.outbox.emptied)
		r.rows = fleet.outbox.rows
		assert.NotEmpty(t, r.rows, "no row was committed")
	}
	if *plantLoss {
		fleet.loseOne()
	}

	t.Logf("%s the receivers recover", time.Now().Format(time.TimeOnly))
	receivers.recovered.Store(true)
	settle(t, "the backlog to drain", giveUpAt, fleet.drained)
	// An incident stays open until its endpoint has had a success.
	for _, endpoint := range slices.Concat(mixed, pausing, bulk) {
		producer.send(t.Context(), singles, endpoint)
	}
	producer.underWay.Wait()
	settle(t, "the incidents to resolve", giveUpAt, func() bool { return fleet.drained() && fleet.calm() })
	fleet.awaitReady()

	r.log, r.incidents = fleet.deliveryLog(), fleet.incidents()
	r.calls, r.requests, r.messages, r.pages = producer.calls, receivers.all(), fleet.slack.Messages(), fleet.pagerDuty.Incidents()
	r.pagerEvents, r.end = fleet.pagerDuty.Events(), time.Now()
	t.Logf("seed %d; Slack failed %d calls, and PagerDuty %d\n%s", *seed, fleet.slack.Injected(), fleet.pagerDuty.Injected(), figures(r))

	assert.Empty(t, fleet.outdated(), "the upgrade was not finished")
	assert.GreaterOrEqual(t, len(r.acknowledged()), size.events)
	assert.Greater(t, len(r.ordered()), size.keys, "no key had a second event")
	assert.Positive(t, r.heldByPauses(), "no pause held an event")
	assert.Positive(t, fleet.slack.Injected(), "Slack never failed")
	assert.Positive(t, fleet.pagerDuty.Injected(), "PagerDuty never failed")
	violations := check(r)
	found := map[promises.Breach]int{}
	for _, v := range violations {
		found[v.Breach]++
		if found[v.Breach] <= shownOfEachKind {
			t.Errorf("%s: %s", v.Breach, v.Detail)
		}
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

// loseOne deletes a delivery that waits behind a dead receiver's circuit.
func (f *fleet) loseOne() {
	var id string
	require.NoError(f.t, f.openStore().QueryRowContext(f.t.Context(), `DELETE FROM deliveries
		WHERE id = (SELECT max(id) FROM deliveries WHERE endpoint = 'acme.dead-always' AND stage = 'queued') RETURNING id`).Scan(&id))
	f.t.Logf("planted a loss: %s", id)
}
