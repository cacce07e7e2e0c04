package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// sweepWidth is how many endpoints are swept at once, so that one whose row a
	// frozen process holds does not make the others' breaches late.
	sweepWidth = 4
	// incidentBatch keeps a storm's recovery from making the next sweep's breaches late.
	incidentBatch = 200
	// incidentWidth of them are swept at once, and so share a commit.
	incidentWidth = 8
	// stepGrace is how late a step may be before its workflow is presumed lost.
	stepGrace = 2 * time.Second
	// workGrace is the same for a notice or a child. It is longer, since a notice is also late for as long as its notifier is down.
	workGrace = 15 * time.Second
)

// sweepTimes pace the parts of this process's sweep that are not done every time.
type sweepTimes struct{ holdsDueAt, stepsLookedAt, workLookedAt atomic.Int64 }

// Sweep does what no workflow holds a timer for. It marks breaches, expires what was held too long,
// and takes back what a dead process or a lost workflow held. Any number of processes may sweep at once.
func (eng *Engine) Sweep(ctx context.Context) error {
	t := eng.read(ctx)
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	pastDeadline := func(db *store.Tx) (store.Batch, error) { return db.PastDeadline(t.now) }
	lapsed := func(db *store.Tx) (store.Batch, error) { return db.Lapsed(t.now) }
	lost := func(db *store.Tx) (store.Batch, error) { return db.RetriesDue(t.now.Add(-delivery.RetryGrace)) }
	return errors.Join( // each goes on, whatever has become of the one before
		eng.sweep(ctx, pastDeadline, oneByOne((*lockedEndpoint).breach)),
		eng.sweep(ctx, lapsed, oneByOne((*lockedEndpoint).reclaim)),
		eng.sweep(ctx, lost, oneByOne((*lockedEndpoint).reclaim)),
		eng.sweepHolds(ctx, live),
		eng.rescue(ctx, &eng.sweeps.stepsLookedAt, stepGrace, (*store.Tx).LateSteps),
		eng.rescue(ctx, &eng.sweeps.workLookedAt, workGrace, (*store.Tx).LateWork),
		eng.eachIncident(ctx, incidentScope.makeTrial, (*store.Tx).TrialsDue),
		eng.eachIncident(ctx, incidentScope.repeatPages, (*store.Tx).RepeatsDue),
		eng.resolveUnspoken(ctx, live, t.now),
	)
}

// search finds deliveries without a lock. They may have moved on by when their endpoint is locked.
type search = func(*store.Tx) (store.Batch, error)

func (eng *Engine) sweep(ctx context.Context, find search, work batchWork) error {
	for {
		if more, err := eng.sweepOnce(ctx, find, work); err != nil || !more {
			return err
		}
	}
}

// sweepOnce works on one batch, and reports whether there may be more.
func (eng *Engine) sweepOnce(ctx context.Context, find search, work batchWork) (more bool, err error) {
	batch, err := find(eng.store.Read(ctx))
	if err != nil {
		return false, err
	}
	var swept atomic.Bool
	err = writeEach(ctx, eng, slices.Sorted(maps.Keys(batch.ByEndpoint)), sweepWidth, func(t *tx, endpoint string) error {
		// Every process finds the same ones. To queue up for them would leave the endpoint's lock no time for deliveries.
		if mine, err := t.db.ClaimSweep(endpoint); err != nil || !mine {
			return err
		}
		swept.Store(true)
		return t.withBatch(endpoint, batch.ByEndpoint[endpoint], work)
	})
	return batch.Full && swept.Load(), err
}

// breach marks a pending delivery that has passed its deadline. It goes on as before.
func (e *lockedEndpoint) breach(d *delivery.State) error {
	if d.SLA != delivery.SLAOpen {
		return nil
	}
	if err := e.hit(d, d.Lateness()); err != nil {
		return err
	}
	return e.db.SaveBreach(d)
}

func (e *lockedEndpoint) reclaim(d *delivery.State) error {
	if verdict := d.Reclaim(e.now); verdict.Next != "" {
		return e.impose(d, verdict)
	}
	return nil
}

// sweepHolds ends the deliveries that have waited too long, and first warns of those that near the retention's end.
// A long pause leaves a million old rows to pass over, so it looks for at most a twentieth of the time.
func (eng *Engine) sweepHolds(ctx context.Context, live policy.Policy) (err error) {
	const longestRest = time.Minute
	now := eng.read(ctx).now
	if rest := time.UnixMicro(eng.sweeps.holdsDueAt.Load()).Sub(now); rest > 0 && rest <= longestRest {
		return nil
	}
	expire := oneByOne((*lockedEndpoint).expire)
	profiles := byRule(live, func(r policy.Rules) time.Duration { return r.Circuit.MaxHold })
	for _, maxHold := range slices.Sorted(maps.Keys(profiles)) {
		held := func(db *store.Tx) (store.Batch, error) {
			return db.HeldByFailures(profiles[maxHold], now.Add(-maxHold), now)
		}
		err = errors.Join(err, eng.sweep(ctx, held, expire))
	}
	near := func(db *store.Tx) (store.Batch, error) {
		return db.NearRetention(live.Retention, delivery.Notice(live.Retention), now)
	}
	err = errors.Join(err, eng.sweep(ctx, near, expire))
	rest := min(20*eng.store.Now().Sub(now), longestRest)
	eng.sweeps.holdsDueAt.Store(now.Add(rest).UnixMicro())
	return err
}

func (e *lockedEndpoint) expire(d *delivery.State) error {
	if d.Status == webhook.Pending && !e.Serves(d.Tenant) { // whoever has the endpoint now must not hear of it
		return e.impose(d, e.Orphaned())
	}
	if e.NeedsWarning(d, e.live.Retention, e.now) {
		return e.warnOfExpiry(d)
	}
	if verdict := e.Expire(d, e.live.Retention, e.now); verdict.Next != "" {
		return e.impose(d, verdict)
	}
	return nil
}

// rescue wakes the workflows that are late by the grace, and so may be lost. It looks no more often than that.
func (eng *Engine) rescue(ctx context.Context, lookedAt *atomic.Int64, grace time.Duration, late func(*store.Tx, time.Time) ([]Wakeup, error)) error {
	db := eng.store.Read(ctx)
	if db.Now.Sub(time.UnixMicro(lookedAt.Load())).Abs() < grace {
		return nil
	}
	lookedAt.Store(db.Now.UnixMicro())
	lost, err := late(db, db.Now.Add(-grace))
	if err != nil || len(lost) == 0 {
		return err
	}
	return eng.Express().write(ctx, func(t *tx) error {
		t.wakeAll(lost)
		return nil
	})
}

func (eng *Engine) eachIncident(ctx context.Context, work incidentWork, find func(db *store.Tx, limit int) ([]webhook.IncidentID, error)) error {
	ids, err := find(eng.store.Read(ctx), incidentBatch)
	if err != nil {
		return err
	}
	return writeEach(ctx, eng, ids, incidentWidth, func(t *tx, id webhook.IncidentID) error { return t.withIncident(id, work) })
}

func (i incidentScope) repeatPages() error {
	i.RepeatPages(i.now)
	return nil
}

// resolveUnspoken resolves storms' members and customers' incidents, which have no workflows to do it.
func (eng *Engine) resolveUnspoken(ctx context.Context, live policy.Policy, now time.Time) (err error) {
	resolve := func(i incidentScope) error { return i.resolveIfDue(i.now) }
	profiles := byRule(live, func(r policy.Rules) time.Duration { return r.Escalation.ResolveAfter })
	for _, resolveAfter := range slices.Sorted(maps.Keys(profiles)) {
		quiet := func(db *store.Tx, limit int) ([]webhook.IncidentID, error) {
			return db.QuietSince(profiles[resolveAfter], now.Add(-resolveAfter), limit)
		}
		err = errors.Join(err, eng.eachIncident(ctx, resolve, quiet))
	}
	return err
}
