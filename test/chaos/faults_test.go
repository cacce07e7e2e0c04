//go:build integration

package chaos

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"time"

	faultinjector "github.com/hookgov/hookgov/internal/fake/fault"
	"github.com/hookgov/hookgov/test/rig"
)

// form is the shape and the size of a run.
type form struct {
	embedded bool
	// upgrades starts on the last release's binary. Its outages can happen only once, so it asks for few events.
	upgrades bool
	// The outages are gone through, in a new order each time, until this many events have been sent.
	events                        int
	mixedPerSecond, bulkPerSecond int
	// keys is how many ordering keys are sent to, each at about one event in three seconds.
	keys int
	// rowsPerSecond go through the outbox, which only a fleet has.
	rowsPerSecond int
	// outages are the faults, each with its length, and respite is the calm after each.
	outages []outage
	respite time.Duration
}

type outage struct {
	kind    faultKind
	seconds time.Duration
}

// In both sizes, one worker is frozen for longer than a lease and a heartbeat's time-out,
// and all of them for longer than a request's. The short ones leave out the partitions, which need root.
var (
	fullForms = map[string]form{
		"fleet": {events: 100_000, mixedPerSecond: 18, bulkPerSecond: 250, keys: 12, rowsPerSecond: 8, respite: 17 * time.Second, outages: []outage{
			{workerKilled, 3}, {workersKilled, 3}, {apiKilled, 3}, {workerFrozen, 15}, {workersFrozen, 12}, {apiFrozen, 8},
			{temporalDown, 60}, {postgresDown, 10}, {failover, 5}, {workerCutOff, 20}, {temporalCutOff, 20}, {clockAhead, 20}, {clockBehind, 20},
		}},
		"embedded": {embedded: true, events: 900_000, mixedPerSecond: 24, bulkPerSecond: 1500, keys: 12, respite: 30 * time.Second, outages: []outage{
			{embeddedKilled, 1}, {embeddedKilled, 3}, {embeddedFrozen, 12},
		}},
		"upgrade-stopped": {
			upgrades: true, events: 1000, mixedPerSecond: 18, bulkPerSecond: 250, keys: 12, rowsPerSecond: 8, respite: 25 * time.Second,
			outages: []outage{{allUpgraded, 1}},
		},
		"upgrade-rolling": {
			upgrades: true, events: 1000, mixedPerSecond: 18, bulkPerSecond: 250, keys: 12, rowsPerSecond: 8, respite: 15 * time.Second,
			outages: slices.Repeat([]outage{{oneUpgraded, 1}}, 5),
		},
	}
	shortForms = map[string]form{
		"fleet": {events: 3000, mixedPerSecond: 12, bulkPerSecond: 50, keys: 6, rowsPerSecond: 4, respite: time.Second, outages: []outage{
			{workerKilled, 1}, {workersKilled, 1}, {apiKilled, 1}, {workerFrozen, 11}, {workersFrozen, 7}, {apiFrozen, 2},
			{temporalDown, 8}, {postgresDown, 3}, {failover, 2}, {clockAhead, 4},
		}},
		"embedded": {embedded: true, events: 3000, mixedPerSecond: 12, bulkPerSecond: 200, keys: 6, respite: 3 * time.Second, outages: []outage{
			{embeddedKilled, 1}, {embeddedFrozen, 9},
		}},
	}
)

// inflict causes a fault, ends it, and waits until every process says that it is ready.
func (f *fleet) inflict(o outage, random *rand.Rand) fault {
	end := f.begin(o.kind, random)
	began := time.Now()
	time.Sleep(o.seconds * time.Second)
	inflicted := fault{span{began, time.Now()}, o.kind}
	end()
	f.awaitReady()
	return inflicted
}

func (f *fleet) begin(kind faultKind, random *rand.Rand) (end func()) {
	switch kind {
	case workerKilled:
		return f.kill(pick(random, f.workers))
	case workersKilled, embeddedKilled:
		return f.kill(f.workers...)
	case apiKilled:
		return f.kill(pick(random, f.apis))
	case workerFrozen:
		return freeze(pick(random, f.workers))
	case workersFrozen, embeddedFrozen:
		return freeze(f.workers...)
	case apiFrozen:
		return freeze(pick(random, f.apis))
	case temporalDown:
		f.temporal.Kill()
		return f.startTemporal
	case workerCutOff:
		return f.cutOff([]*rig.Service{pick(random, f.workers)}, f.temporalPort, f.databasePort())
	case temporalCutOff:
		return f.cutOff(f.processes(), f.temporalPort)
	case clockAhead:
		return f.skew(time.Minute, pick(random, f.workers), pick(random, f.apis))
	case clockBehind:
		return f.skew(-time.Minute, pick(random, f.workers), pick(random, f.apis))
	case allUpgraded:
		return f.upgradeAll()
	case oneUpgraded:
		return f.upgradeOne(random)
	case failover:
		return f.failOver()
	default:
		f.postgres.Stop(f.t)
		return func() { f.postgres.Start(f.t) }
	}
}

func (f *fleet) failOver() (promote func()) {
	primary, standby := f.postgres, f.postgres.StartSynchronousStandby(f.t)
	primary.Crash(f.t)
	f.postgres = standby
	return func() { standby.TakeOver(f.t, primary) }
}

func (f *fleet) kill(victims ...*rig.Service) (restart func()) {
	for _, victim := range victims {
		victim.Kill()
	}
	return func() { f.launch(victims...) }
}

func freeze(victims ...*rig.Service) (thaw func()) {
	signal := func(signal syscall.Signal) {
		for _, victim := range victims {
			victim.Signal(signal)
		}
	}
	signal(syscall.SIGSTOP)
	return func() { signal(syscall.SIGCONT) }
}

// harass makes a fake fail in one way after another until ctx ends. The first is
// the one that invites a duplicate: the request takes effect, and its answer is lost.
func harass(ctx context.Context, fake *faultinjector.Injector, random *rand.Rand, writes string) {
	defer fake.Up()
	fake.FailAfterEffect(2, http.StatusInternalServerError, writes)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(2+random.IntN(4)) * time.Second):
		}
		if fake.Injected() == 0 {
			continue
		}
		fake.Up()
		switch random.IntN(5) {
		case 0:
			fake.Down()
		case 1:
			fake.FailNext(3, pick(random, []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}))
		case 2:
			fake.FailAfterEffect(2, http.StatusInternalServerError, writes)
		}
	}
}
