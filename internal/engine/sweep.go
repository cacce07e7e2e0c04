package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/delivery"
)

const (
	sweepBatch = 500
	// sweepWidth is how many endpoints are swept at once, so that one whose row a
	// frozen process holds does not make the others' breaches late.
	sweepWidth = 4
)

// Sweep does what no workflow holds a timer for. It marks breaches, expires what
// was held too long, and takes back what a dead process or a lost workflow held.
// Any number of processes may sweep at once.
func (s *Engine) Sweep(ctx context.Context) error {
	t := s.read(ctx)
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	breach, reclaim := (*lockedEndpoint).breach, (*lockedEndpoint).reclaim
	err = errors.Join(
		s.sweep(ctx, breach, `WHERE sla = 'open' AND deadline_at < $1 ORDER BY deadline_at`, t.now),
		s.sweep(ctx, reclaim, `WHERE stage IN ('starting', 'sending') AND due_at <= $1`, t.now),
		s.sweep(ctx, reclaim, `WHERE stage = 'backoff' AND due_at <= $1`, t.now.Add(-delivery.RetryGrace)),
	)
	return errors.Join(err, s.sweepHolds(ctx, live), s.sweepIncidents(ctx, t.now, live))
}

// batchWork is for some deliveries of one endpoint.
type batchWork = func(*lockedEndpoint, []delivery.State) error

func oneByOne(act func(*lockedEndpoint, *delivery.State) error) batchWork {
	return func(e *lockedEndpoint, batch []delivery.State) (err error) {
		for i := 0; err == nil && i < len(batch); i++ {
			err = act(e, &batch[i])
		}
		return err
	}
}

// sweep finds deliveries without a lock. act has each once its endpoint is locked, when it may have moved on.
func (s *Engine) sweep(ctx context.Context, act func(*lockedEndpoint, *delivery.State) error, where string, args ...any) error {
	return s.sweepGroups(ctx, oneByOne(act), where, args...)
}

func (s *Engine) sweepGroups(ctx context.Context, act batchWork, where string, args ...any) (err error) {
	for more := true; more && err == nil; {
		more, err = s.sweepOnce(ctx, act, where, args...)
	}
	return err
}

// sweepOnce acts on one batch, and reports whether that was full.
func (s *Engine) sweepOnce(ctx context.Context, act batchWork, where string, args ...any) (more bool, err error) {
	var id, endpoint string
	found, byEndpoint := 0, map[string][]string{}
	if err := s.read(ctx).get(`SELECT id, endpoint FROM deliveries `+where+limitTo(sweepBatch), args...).
		forEach(func() { found, byEndpoint[endpoint] = found+1, append(byEndpoint[endpoint], id) }, &id, &endpoint); err != nil {
		return false, err
	}
	var swept atomic.Bool
	var group errgroup.Group
	group.SetLimit(sweepWidth)
	for _, endpoint := range slices.Sorted(maps.Keys(byEndpoint)) {
		group.Go(func() error {
			return s.write(ctx, func(t *tx) error {
				// Every process finds the same ones. To queue up for them would leave the endpoint's lock no time for deliveries.
				if mine, err := t.claimsName(endpoint); err != nil || !mine {
					return err
				}
				swept.Store(true)
				return t.withBatch(endpoint, byEndpoint[endpoint], act)
			})
		})
	}
	err = group.Wait()
	return found == sweepBatch && swept.Load(), err
}

func (t *tx) claimsName(name string) (mine bool, err error) {
	if t.dialect.claimName == "" {
		return true, nil
	}
	err = t.get(t.dialect.claimName, name).scan(&mine)
	return mine, err
}

func (t *tx) withDeliveries(endpoint string, ids []string, fn func(*lockedEndpoint, *delivery.State) error) error {
	return t.withBatch(endpoint, ids, oneByOne(fn))
}

func (t *tx) withBatch(endpoint string, ids []string, fn batchWork) error {
	return t.withEndpoint(endpoint, func(e *lockedEndpoint) error {
		// Pruning locks no endpoint, so the rows themselves are locked against it.
		batch, err := t.deliveries(`WHERE id`+t.dialect.in(1)+` ORDER BY id`+t.dialect.forUpdate, jsonOf(&ids))
		if err != nil {
			return err
		}
		return fn(e, batch)
	})
}

// breach marks a pending delivery that has passed its deadline. It goes on as before.
func (e *lockedEndpoint) breach(d *delivery.State) error {
	if d.SLA != delivery.SLAOpen {
		return nil
	}
	if err := e.hit(d, d.Lateness()); err != nil {
		return err
	}
	return e.writeRow(updateBreached, d.ID, d.SLA, d.Incident)
}

var updateBreached = updating("deliveries", `id, sla, incident_id`)

func (e *lockedEndpoint) reclaim(d *delivery.State) error {
	if verdict := d.Reclaim(e.now); verdict.Next != "" {
		return e.impose(d, verdict)
	}
	return nil
}
