package store

import (
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/webhook"
)

// claimTerm is how long a starter has to get a delivery to the gate, before the
// sweep offers it again.
const claimTerm = 10 * time.Second

// Claim is a delivery that one starter may now start or wake.
type Claim struct {
	webhook.Run
	// HasWorkflow says that this round's workflow has been at the gate before.
	HasWorkflow             bool
	TraceParent, TraceState string
}

// Turns remembers the endpoint served last at each priority, so that the next
// claim begins after it. The zero value is ready.
type Turns [len(webhook.Priorities)]string

// firstWaiting is SQL for the first endpoint after a name that has a priority
// queued. Only deliveries_queued has that order, so no planner takes another index.
func firstWaiting(priority, after string) string {
	return `(SELECT endpoint FROM deliveries WHERE stage = 'queued' AND priority = CAST(` + priority + ` AS INTEGER)
		AND endpoint > ` + after + ` ORDER BY endpoint, turn_at LIMIT 1)`
}

var priorityWaiting = `SELECT ` + firstWaiting("1", "''") + ` IS NOT NULL, ` + firstWaiting("2", "''") + ` IS NOT NULL, ` +
	firstWaiting("3", "''") + ` IS NOT NULL, ` + firstWaiting("4", "''") + ` IS NOT NULL`

// Claim takes up to limit queued deliveries that the gate is likely to admit: by
// priority, then in turn across endpoints.
func (s *Store) Claim(ctx context.Context, limit int, turns *Turns) ([]Claim, error) {
	return s.claimAmong(ctx, webhook.Priorities[:], limit, turns)
}

// ClaimCritical is Claim for the highest priority alone.
func (s *Store) ClaimCritical(ctx context.Context, limit int, turns *Turns) ([]Claim, error) {
	return s.claimAmong(ctx, webhook.Priorities[:1], limit, turns)
}

func (s *Store) claimAmong(ctx context.Context, highest []webhook.Priority, limit int, turns *Turns) ([]Claim, error) {
	reader := s.read(ctx)
	var waiting [len(webhook.Priorities)]bool
	if err := reader.get(priorityWaiting).scan(&waiting[0], &waiting[1], &waiting[2], &waiting[3]); err != nil {
		return nil, err
	}
	var claims []Claim
	for i, priority := range highest {
		if !waiting[i] || len(claims) == limit {
			continue
		}
		room := limit - len(claims)
		ready, err := reader.readyEndpoints(priority, turns[i], room)
		if err == nil && len(ready) < room && turns[i] != "" {
			var wrapped []string
			wrapped, err = reader.readyEndpoints(priority, "", room-len(ready))
			ready = append(ready, slices.DeleteFunc(wrapped, func(name string) bool { return name > turns[i] })...)
		}
		if err != nil {
			return claims, err
		}
		if turns[i] = ""; len(ready) == 0 {
			continue
		}
		if len(ready) == room { // others may have been passed over
			turns[i] = ready[len(ready)-1]
		}
		taken, err := s.claimFrom(ctx, ready, priority, room)
		if err != nil {
			return claims, err
		}
		claims = append(claims, taken...)
	}
	return claims, nil
}

// readyEndpoints finds those that have a priority queued and can take it. It hops
// through the index from one endpoint to the next, so that 100,000 deliveries
// held behind a circuit cost one step.
func (t *tx) readyEndpoints(priority webhook.Priority, after string, limit int) ([]string, error) {
	return column[string](t.get(`
		WITH RECURSIVE waiting (name) AS (
			SELECT `+firstWaiting("$1", "$2")+`
			UNION ALL
			SELECT `+firstWaiting("$1", "waiting.name")+` FROM waiting WHERE name IS NOT NULL
		)
		SELECT name FROM waiting WHERE (
			SELECT removed OR CASE WHEN pause_reason = '' AND NOT forced AND probe_at <= $3 AND next_slot_at <= $4
				THEN (SELECT count(*) FROM deliveries WHERE stage IN ('starting', 'sending') AND endpoint = e.name)
					< CASE WHEN probe_at = 0 THEN max_in_flight ELSE 1 END
				ELSE FALSE END
			FROM endpoints e WHERE e.name = waiting.name
		) LIMIT CAST($5 AS INTEGER)`, priority, after, t.now, t.now.Add(rateLookahead), limit))
}

// claimFrom shares the limit out evenly. What one endpoint leaves goes to those
// that want more, and not to a lower priority.
func (s *Store) claimFrom(ctx context.Context, endpoints []string, priority webhook.Priority, limit int) ([]Claim, error) {
	return writing(ctx, s, func(t *tx) (claims []Claim, err error) {
		if len(endpoints) > 1 {
			err = t.lockEndpoints(endpoints)
		}
		for wanting := endpoints; len(wanting) > 0; {
			var wantingMore []string
			for i := 0; err == nil && i < len(wanting) && len(claims) < limit; i++ {
				share := max(1, (limit-len(claims))/(len(wanting)-i))
				err = t.withEndpoint(wanting[i], func(e *lockedEndpoint) error {
					taken, err := e.claim(priority, share)
					if claims = append(claims, taken...); len(taken) == share {
						wantingMore = append(wantingMore, e.Name)
					}
					return err
				})
			}
			wanting = wantingMore
		}
		return claims, err
	})
}

func (e *lockedEndpoint) claim(priority webhook.Priority, limit int) ([]Claim, error) {
	if e.Removed {
		return nil, e.endQueued(priority)
	}
	busy, err := e.load(e.Name)
	if err != nil {
		return nil, err
	}
	if limit = min(limit, e.room(busy)); limit <= 0 {
		return nil, nil
	}
	if e.Circuit.State(e.now) == breaker.HalfOpen {
		// Probes ignore priority, or one critical payload that always fails would keep the circuit open.
		if priority, err = e.longestWaiting(); err != nil {
			return nil, err
		}
	}
	return all(e.execReturning(`UPDATE deliveries SET stage = 'starting', due_at = $1 WHERE id`+e.dialect.among(`
			SELECT id FROM deliveries WHERE stage = 'queued' AND priority = CAST($2 AS INTEGER) AND endpoint = $3
			ORDER BY turn_at, id LIMIT CAST($4 AS INTEGER)`)+`
		RETURNING id, round, endpoint, event, priority, has_workflow,
			(SELECT trace_parent FROM events WHERE events.id = event_id),
			(SELECT trace_state FROM events WHERE events.id = event_id)`,
		e.now.Add(claimTerm), priority, e.Name, limit),
		func(c *Claim) []any {
			return []any{&c.ID, &c.Round, &c.Endpoint, &c.Event, &c.Priority, &c.HasWorkflow, &c.TraceParent, &c.TraceState}
		})
}

// room is how many more deliveries the gate would admit soon.
func (e *lockedEndpoint) room(busy load) int {
	room := e.MaxInFlight
	switch state := e.Circuit.State(e.now); {
	case e.PauseReason != "", state == breaker.Open:
		return 0
	case state == breaker.HalfOpen:
		room = 1
	}
	room -= busy.starting + busy.sending
	if e.RateLimit > 0 {
		ahead := e.now.Add(rateLookahead).Sub(e.nextSlot())
		if ahead < 0 {
			return 0
		}
		room = min(room, 1+int(ahead/e.slotLength())-busy.starting)
	}
	return room
}

// longestWaiting returns the priority whose head has waited longest, or zero if
// nothing is queued.
func (e *lockedEndpoint) longestWaiting() (next webhook.Priority, err error) {
	var longest time.Time
	for _, priority := range webhook.Priorities {
		head, err := column[time.Time](e.get(`SELECT turn_at FROM deliveries WHERE stage = 'queued' AND priority = $1 AND endpoint = $2
			ORDER BY turn_at LIMIT 1`, priority, e.Name))
		if err != nil {
			return 0, err
		}
		if len(head) == 1 && (next == 0 || head[0].Before(longest)) {
			next, longest = priority, head[0]
		}
	}
	return next, nil
}

// endQueued settles a batch of a removed endpoint's queue.
func (e *lockedEndpoint) endQueued(priority webhook.Priority) error {
	batch, err := e.deliveries(`WHERE stage = 'queued' AND priority = $1 AND endpoint = $2 ORDER BY turn_at LIMIT 100`, priority, e.Name)
	for i := 0; err == nil && i < len(batch); i++ {
		err = e.endUnasked(&batch[i], e.removal())
	}
	return err
}

// Unclaim puts back a delivery whose workflow could not be started or woken.
func (s *Store) Unclaim(ctx context.Context, run webhook.Run) error {
	return s.withRun(ctx, run, func(e *lockedEndpoint, d *deliveryRow) error {
		if d.stage != starting {
			return nil
		}
		return e.requeue(d)
	})
}

// withRun locks a delivery's endpoint, and then reads the delivery.
func (s *Store) withRun(ctx context.Context, run webhook.Run, fn func(*lockedEndpoint, *deliveryRow) error) error {
	return s.inLane(ctx, run.Endpoint, func(e *lockedEndpoint) error {
		d, err := e.delivery(run.ID)
		if err != nil {
			return err
		}
		// A workflow started by hand must not send one endpoint's event to another.
		if d.Endpoint != run.Endpoint {
			return noSuchDelivery(run.ID)
		}
		return fn(e, d)
	})
}
