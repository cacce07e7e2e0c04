package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
	"golang.org/x/sync/errgroup"
)

const (
	sweepBatch = 500
	// sweepWidth is how many endpoints are swept at once, so that one whose row a
	// frozen process holds does not make the others' breaches late.
	sweepWidth = 4
	// retryGrace is how late a retry may be before its workflow is presumed lost.
	retryGrace = 20 * time.Second
)

// Sweep does what no workflow holds a timer for. It marks breaches, expires what
// was held too long, and takes back what a dead process or a lost workflow held.
// Any number of processes may sweep at once.
func (s *Store) Sweep(ctx context.Context) error {
	t := s.read(ctx)
	rules, err := t.livePolicy()
	if err != nil {
		return err
	}
	expire := func(e *lockedEndpoint, d *deliveryRow) error {
		return e.endUnasked(d, ending{
			status: webhook.Failed, reason: "expired after being held for " + webhook.FormatDuration(rules.Circuit.MaxHold), symptom: incident.Lateness,
		})
	}
	heldSince := t.now.Add(-rules.Circuit.MaxHold)
	breached := func(d *deliveryRow) bool { return d.sla == slaOpen }
	lapsed := func(d *deliveryRow) bool { return (d.stage == starting || d.stage == sending) && !d.dueAt.After(t.now) }
	lost := func(d *deliveryRow) bool { return d.stage == backoff && !d.dueAt.After(t.now) }
	expired := func(d *deliveryRow) bool { return d.stage == queued && !d.roundStartedAt.After(heldSince) }

	return errors.Join(
		s.sweep(ctx, breached, (*lockedEndpoint).breach, `sla = 'open' AND deadline_at < $1 ORDER BY deadline_at`, t.now),
		s.sweep(ctx, lapsed, (*lockedEndpoint).requeue, `stage IN ('starting', 'sending') AND due_at <= $1`, t.now),
		s.sweep(ctx, lost, (*lockedEndpoint).requeue, `stage = 'backoff' AND due_at <= $1`, t.now.Add(-retryGrace)),
		s.sweep(ctx, expired, expire, pending+` AND id < $1 AND stage = 'queued' AND round_started_at <= $2`,
			firstID(heldSince.Add(time.Microsecond)), heldSince),
		s.sweepIncidents(ctx, t.now, rules.Escalation.ResolveAfter),
	)
}

// sweep finds deliveries without a lock, and acts on those that still qualify
// once their endpoint is locked.
func (s *Store) sweep(ctx context.Context, qualifies func(*deliveryRow) bool,
	act func(*lockedEndpoint, *deliveryRow) error, where string, args ...any,
) error {
	for {
		more, err := s.sweepOnce(ctx, func(e *lockedEndpoint, d *deliveryRow) error {
			if !qualifies(d) {
				return nil
			}
			return act(e, d)
		}, `WHERE `+where, args...)
		if err != nil || !more {
			return err
		}
	}
}

// sweepOnce acts on one batch, and reports whether that was full.
func (s *Store) sweepOnce(ctx context.Context, act func(*lockedEndpoint, *deliveryRow) error, where string, args ...any) (more bool, err error) {
	found, byEndpoint := 0, map[string][]string{}
	if err := s.read(ctx).get(`SELECT id, endpoint FROM deliveries `+where+limitTo(sweepBatch), args...).
		each(func(scan func(...any) error) error {
			var id, endpoint string
			err := scan(&id, &endpoint)
			found, byEndpoint[endpoint] = found+1, append(byEndpoint[endpoint], id)
			return err
		}); err != nil {
		return false, err
	}
	var group errgroup.Group
	group.SetLimit(sweepWidth)
	for _, endpoint := range slices.Sorted(maps.Keys(byEndpoint)) {
		group.Go(func() error { return s.withDeliveries(ctx, endpoint, byEndpoint[endpoint], act) })
	}
	return found == sweepBatch, group.Wait()
}

func (s *Store) withDeliveries(ctx context.Context, endpoint string, ids []string, fn func(*lockedEndpoint, *deliveryRow) error) error {
	return s.write(ctx, func(t *tx) error { return t.withDeliveries(endpoint, ids, fn) })
}

func (t *tx) withDeliveries(endpoint string, ids []string, fn func(*lockedEndpoint, *deliveryRow) error) error {
	return t.withEndpoint(endpoint, func(e *lockedEndpoint) error {
		// Pruning locks no endpoint, so the rows themselves are locked against it.
		batch, err := t.deliveries(`WHERE id`+t.dialect.in(1)+t.dialect.forUpdate, jsonOf(&ids))
		for i := 0; err == nil && i < len(batch); i++ {
			err = fn(e, &batch[i])
		}
		return err
	})
}

// breach marks a pending delivery that has passed its deadline. It goes on as before.
func (e *lockedEndpoint) breach(d *deliveryRow) error {
	if err := e.hit(d, lateness(d)); err != nil {
		return err
	}
	return e.exec(`UPDATE deliveries SET sla = $1, incident_id = $2 WHERE id = $3`, d.sla, d.incident, d.ID)
}
