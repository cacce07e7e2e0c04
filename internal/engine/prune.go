package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pruneBatch keeps each transaction short, so that pruning delays no delivery.
const pruneBatch = 200

// neededIncidents are those that are open, still owe a notice, or await a
// post-mortem, and the members of storms that do.
const neededIncidents = `WITH needed (id) AS (
		SELECT id FROM incidents WHERE resolved_at = 0
		UNION SELECT incident_id FROM postmortems WHERE link = ''
		UNION SELECT incident_id FROM notices WHERE NOT done)
	SELECT id FROM needed UNION SELECT id FROM incidents WHERE storm_id IN (SELECT id FROM needed)`

// Prune deletes what is older than the retention, and returns how many
// deliveries that was. It calls progress after each batch.
func (s *Engine) Prune(ctx context.Context, progress func()) (deliveries int, err error) {
	t := s.read(ctx)
	rules, err := t.livePolicy()
	if err != nil {
		return 0, err
	}
	cutoff := t.now.Add(-rules.Retention)
	// eachOldBatch walks a table's old IDs, and runs the statements on each batch of them.
	eachOldBatch := func(table string, prune func(t *tx, ids []string) error) error {
		for after := ""; ; {
			ids, err := column[string](t.get(`SELECT id FROM `+table+` WHERE id > $1 AND id < $2 ORDER BY id`+limitTo(pruneBatch), after, firstID(cutoff)))
			if err != nil || len(ids) == 0 {
				return err
			}
			if err := s.write(ctx, func(t *tx) error { return prune(t, ids) }); err != nil {
				return err
			}
			after = ids[len(ids)-1]
			progress()
		}
	}

	err = eachOldBatch("deliveries", func(t *tx, ids []string) error {
		wanted, err := t.toRedeliver(ids)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return wanted[id] })
		gone, err := column[string](t.execReturning(`DELETE FROM deliveries WHERE id`+t.dialect.in(1)+`
			AND stage = 'ended' AND finished_at < $2 AND tell_at = 0 AND incident_id NOT IN (`+neededIncidents+`) RETURNING id`, jsonOf(&ids), cutoff))
		if err != nil || len(gone) == 0 {
			return err
		}
		t.then(func() { deliveries += len(gone) })
		return cmp.Or(t.exec(`DELETE FROM attempts WHERE delivery_id`+t.dialect.in(1), jsonOf(&gone)), t.pruneRefs(gone))
	})
	// Each of the rest keeps what is still needed, so it can go on if one before it has failed.
	err = cmp.Or(err, eachOldBatch("events", func(t *tx, ids []string) error {
		return cmp.Or(t.exec(`DELETE FROM events WHERE id`+t.dialect.in(1)+` AND NOT EXISTS (
			SELECT 1 FROM deliveries d WHERE d.id >= events.id AND d.id <= events.last_delivery AND d.event_id = events.id)`, jsonOf(&ids)), t.pruneRefs(ids))
	}), eachOldBatch("audit", func(t *tx, ids []string) error {
		return t.exec(`DELETE FROM audit WHERE id`+t.dialect.in(1), jsonOf(&ids))
	}))
	keptFor := min(time.Duration(rules.KeepsUnsubscribed()), rules.Retention)
	err = cmp.Or(err, s.expireUnsubscribed(ctx, t.now.Add(-keptFor), progress))
	if rules.PayloadRetention != 0 {
		err = cmp.Or(err, s.expirePayloads(ctx, t.now.Add(-rules.PayloadRetention), progress))
	}
	return deliveries, cmp.Or(err, s.pruneIncidents(ctx, cutoff, progress), s.pruneByEndpoint(ctx, cutoff, progress), s.backing.shrink(ctx, progress))
}

func (s *Engine) pruneIncidents(ctx context.Context, cutoff time.Time, progress func()) error {
	// A storm and its members go together, and a post-mortem's link lasts a retention too.
	ids, err := column[int64](s.read(ctx).get(`SELECT id FROM incidents i WHERE resolved_at < $1 AND id NOT IN (`+neededIncidents+`)
		AND NOT EXISTS (SELECT 1 FROM incidents storm WHERE storm.id = i.storm_id AND storm.resolved_at >= $1)
		AND NOT EXISTS (SELECT 1 FROM postmortems WHERE incident_id IN (i.id, i.storm_id) AND submitted_at >= $1)`, cutoff))
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.write(ctx, func(t *tx) error {
			for _, table := range []string{"timeline", "notices", "postmortems"} {
				if err := t.exec(`DELETE FROM `+table+` WHERE incident_id = $1`, ids[i]); err != nil {
					return err
				}
			}
			gone, err := all(t.execReturning(`DELETE FROM incidents WHERE id = $1 RETURNING state`, ids[i]),
				func(i **incident.Incident) []any { return []any{jsonOf(i)} })
			if len(gone) == 1 && gone[0].Failed > 0 && !gone[0].Silent() { // its escalation has stayed to offer a redelivery
				t.wake(EscalationWorkflow, gone[0].Speaker(), time.Minute)
			}
			return err
		})
		progress()
	}
	if err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		return cmp.Or(t.exec(`DELETE FROM redeliveries WHERE state <> 'running' AND requested_at < $1`, cutoff),
			t.exec(`DELETE FROM windows WHERE until_at < $1`, cutoff),
			t.exec(`DELETE FROM sessions WHERE expires_at < $1`, t.now),
			t.exec(`DELETE FROM letters WHERE done AND due_at < $1`, webhook.Earliest(cutoff, t.now.Add(-webhook.Day))))
	})
}

// pruneByEndpoint drops old counts and changes, but not the changes to an
// endpoint whose incident may yet be diagnosed.
func (s *Engine) pruneByEndpoint(ctx context.Context, cutoff time.Time, progress func()) error {
	endpoints, err := column[string](s.read(ctx).get(`SELECT name FROM (SELECT name FROM endpoints UNION ALL SELECT '*' UNION ALL SELECT '') named
		WHERE EXISTS (SELECT 1 FROM outcomes WHERE endpoint = name AND minute < $1)
			OR EXISTS (SELECT 1 FROM changes WHERE endpoint = name AND at < $1)`, cutoff))
	for i := 0; err == nil && i < len(endpoints); i++ {
		err = s.write(ctx, func(t *tx) error {
			if err := t.exec(`DELETE FROM outcomes WHERE endpoint = $1 AND minute < $2`, endpoints[i], cutoff); err != nil {
				return err
			}
			return t.exec(`DELETE FROM changes WHERE endpoint = $1 AND at < $2 AND NOT EXISTS (
				SELECT 1 FROM incidents WHERE id IN (`+neededIncidents+`) AND changes.endpoint IN ('', incidents.endpoint))`, endpoints[i], cutoff)
		})
		progress()
	}
	return err
}
