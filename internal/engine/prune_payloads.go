package engine

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// expirePayloads drops those of the events before a time, with their answers, but for any that may yet be sent.
func (s *Engine) expirePayloads(ctx context.Context, cutoff time.Time, progress func()) error {
	search := eventSearch{anyTenant: true, before: firstID(cutoff)}
	err := s.read(ctx).get(`SELECT payloads_from FROM clocks`).scan(&search.after)
	// The next run begins after the last event that this one, and all before it, were done with.
	settled, held := search.after, false
	for more := true; more && err == nil; more = search.after != "" {
		search.after, err = s.walkEvents(ctx, search, func(events []storedEvent) error {
			defer progress()
			needed, err := writing(ctx, s, func(t *tx) (map[string]bool, error) { return t.expireUnneeded(idsOf(events), cutoff) })
			for _, event := range events {
				if held = held || err != nil || needed[event.id]; !held {
					settled = event.id
				}
			}
			return err
		})
	}
	return cmp.Or(err, s.write(ctx, func(t *tx) error { return t.exec(`UPDATE clocks SET payloads_from = $1`, settled) }))
}

// expireUnneeded keeps a failed delivery's payload while its incident is open, and for one more payload_retention
// after it failed. Its owner is told only then, and must be able to send it again.
func (t *tx) expireUnneeded(events []string, cutoff time.Time) (needed map[string]bool, err error) {
	found, err := t.deliveriesOf(events)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(found))
	for n, d := range found {
		ids[n] = d.id
	}
	toSend, err := column[string](t.get(`SELECT id FROM deliveries WHERE id`+t.dialect.in(1)+` AND (status = 'pending' OR status = 'delivery_failed'
		AND (finished_at >= $2 OR tell_at <> 0 OR EXISTS (SELECT 1 FROM incidents WHERE incidents.id = incident_id AND resolved_at = 0)))`, jsonOf(&ids), cutoff))
	if err != nil {
		return nil, err
	}
	wanted, err := t.toRedeliver(ids)
	if err != nil {
		return nil, err
	}
	for _, id := range toSend {
		wanted[id] = true
	}
	needed = map[string]bool{}
	for _, d := range found {
		needed[d.event] = needed[d.event] || wanted[d.id]
	}
	answered := []string{}
	for _, d := range found {
		if !needed[d.event] {
			answered = append(answered, d.id)
		}
	}
	if err := t.dropPayloads(slices.DeleteFunc(slices.Clone(events), func(id string) bool { return needed[id] })); err != nil {
		return nil, err
	}
	return needed, t.dropAnswers(answered)
}

// toRedeliver returns those of some deliveries that a running redelivery has yet to take.
func (t *tx) toRedeliver(ids []string) (map[string]bool, error) {
	running, err := t.redeliveries(`WHERE state = 'running'`)
	if err != nil {
		return nil, err
	}
	selected := map[string]bool{}
	for _, r := range running {
		var id string
		where := r.selection()
		where.add(`id`+t.dialect.among(t.dialect.listOf), jsonOf(&ids))
		if err := t.get(`SELECT id FROM deliveries `+where.String(), where.args...).forEach(func() { selected[id] = true }, &id); err != nil {
			return nil, err
		}
	}
	return selected, nil
}

// expireUnsubscribed drops the events before a time that went nowhere. One with an idempotency key keeps its row, for the key's sake.
func (s *Engine) expireUnsubscribed(ctx context.Context, cutoff time.Time, progress func()) error {
	for {
		expired, err := writing(ctx, s, func(t *tx) ([]string, error) {
			ids, err := column[string](t.execReturning(`UPDATE events SET unsubscribed = FALSE, payload = $2 WHERE unsubscribed AND id`+
				t.dialect.among(`SELECT id FROM events WHERE unsubscribed AND id < $1 ORDER BY id`+limitTo(pruneBatch))+` RETURNING id`, firstID(cutoff), []byte{}))
			if err != nil || len(ids) == 0 {
				return nil, err
			}
			if err := t.exec(`DELETE FROM events WHERE idempotency_key = '' AND id`+t.dialect.in(1), jsonOf(&ids)); err != nil {
				return nil, err
			}
			return ids, t.pruneRefs(ids)
		})
		if err != nil || len(expired) == 0 {
			return err
		}
		progress()
	}
}
