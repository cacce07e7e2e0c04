package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Batch is a redelivery's progress, and the rounds that it has just opened.
type Batch struct {
	webhook.Redelivery
	Runs []webhook.Run `json:"runs,omitempty"`
	// Queued counts those that wait for their turn instead, since another tenant's deliveries do, or an earlier one with their ordering key.
	Queued int `json:"queued,omitempty"`
}

// TakeBatch opens a new round for as many of a redelivery's deliveries as its
// window has room for. They come claimed: if the caller never starts their
// workflows, the starter does.
func (s *Engine) TakeBatch(ctx context.Context, id webhook.RedeliveryID, window int) (Batch, error) {
	reader := s.read(ctx)
	r, err := reader.redelivery(webhook.Caller{}, id)
	if err != nil || r.State != webhook.RedeliveryRunning {
		return Batch{Redelivery: r.Redelivery}, err
	}
	next, err := reader.nextToRedeliver(r, window)
	if err == nil && len(next) == 0 && r.position != "" {
		r.position = "" // once more from the start, for those passed over while held
		next, err = reader.nextToRedeliver(r, window)
	}
	switch {
	case err != nil:
		return Batch{}, err
	case len(next) > 0:
		waiting, err := reader.readyQueues(workflowQueues, webhook.Low, 1, new(tenancy.Turns))
		direct, directErr := reader.readyQueues(directQueues, webhook.Low, 1, new(tenancy.Turns))
		if err := cmp.Or(err, directErr, s.refreshBacklogIfLimited(ctx, next)); err != nil {
			return Batch{}, err
		}
		return writing(ctx, s, func(t *tx) (Batch, error) { return t.openRounds(id, next, slices.Concat(waiting, direct)) })
	case r.UnderWay() > 0:
		return Batch{Redelivery: r.Redelivery}, nil
	}
	return writing(ctx, s, func(t *tx) (Batch, error) {
		// If an overlapping call has filled the window, finding nothing proved nothing.
		if latest, err := t.redelivery(webhook.Caller{}, id); err != nil || latest.Started != r.Started {
			return Batch{Redelivery: latest.Redelivery}, err
		}
		finished, _, err := t.finishRedelivery(id, webhook.RedeliveryDone)
		return Batch{Redelivery: finished}, err
	})
}

// openRounds takes those of the deliveries that still qualify once they are locked.
func (t *tx) openRounds(id webhook.RedeliveryID, next []delivery.State, waiting []tenancy.Queue) (Batch, error) {
	byEndpoint := map[string][]string{}
	for _, d := range next {
		byEndpoint[d.Endpoint] = append(byEndpoint[d.Endpoint], string(d.ID))
	}
	endpoints := slices.Sorted(maps.Keys(byEndpoint))
	if err := t.lockEndpoints(endpoints); err != nil {
		return Batch{}, err
	}
	running, err := t.execCount(`UPDATE redeliveries SET position = $1, parent = '' WHERE id = $2 AND state = 'running'`, next[len(next)-1].ID, id)
	if err != nil {
		return Batch{}, err
	}
	r, err := t.redelivery(webhook.Caller{}, id)
	batch := Batch{Redelivery: r.Redelivery}
	if err != nil || running == 0 {
		return batch, err
	}
	for _, endpoint := range endpoints {
		if err := t.withDeliveries(endpoint, byEndpoint[endpoint], func(e *lockedEndpoint, d *delivery.State) error {
			if d.Stage != delivery.Ended || d.Redelivery == id || d.FinishedAt.After(r.RequestedAt) {
				return nil
			}
			if limit := e.live.LimitsOf(d.Tenant, false).MaxBacklog; limit != 0 && !t.backlog.readmit(d.Tenant, limit) {
				return nil // a later pass takes it
			}
			at := delivery.Starting
			if slices.ContainsFunc(waiting, func(q tenancy.Queue) bool { return q.Tenant != d.Tenant }) {
				at = delivery.Queued
			}
			opened, err := e.openRound(d, r.cause(), at, id)
			switch {
			case opened && d.Stage == delivery.Starting:
				batch.Runs = append(batch.Runs, d.Run())
			case opened:
				batch.Queued++
			}
			return err
		}); err != nil {
			return batch, err
		}
	}
	batch.Started += len(batch.Runs) + batch.Queued
	return batch, t.exec(`UPDATE redeliveries SET started = $1 WHERE id = $2`, batch.Started, id)
}

// nextToRedeliver passes over an endpoint that is holding what it was given, and
// leaves those out of the window, so that one dead receiver stalls no other.
func (t *tx) nextToRedeliver(r redeliveryRow, window int) ([]delivery.State, error) {
	holding, endpoint, held, underWay := []string{}, "", false, 0
	if err := t.get(`SELECT name, forced OR probe_at <> 0 OR pause_reason <> '' OR window_from <= $2 AND window_until > $2, under_way FROM endpoints JOIN (
			SELECT endpoint, count(*) AS under_way FROM deliveries
			WHERE redelivery_id <> 0 AND status = 'pending' AND redelivery_id = $1 GROUP BY endpoint
		) taken ON name = taken.endpoint`, r.ID, t.now).forEach(func() {
		if held {
			holding = append(holding, endpoint)
		} else {
			window -= underWay
		}
	}, &endpoint, &held, &underWay); err != nil || window <= 0 {
		return nil, err
	}
	where := r.selection()
	where.add(`id > ?`, r.position)
	where.add(`endpoint NOT IN (`+t.dialect.listOf+`)`, jsonOf(&holding))
	return t.deliveries(t.dialect.indexFor(r.Filter)+where.String()+` ORDER BY id`+limitTo(window), where.args...)
}

// openRound makes an ended delivery pending again. A person's goes to the end of any line. One that hookgov sends
// of its own accord goes back to its place, and is not opened if it cannot.
func (e *lockedEndpoint) openRound(d *delivery.State, cause delivery.Cause, at delivery.Stage, redelivery webhook.RedeliveryID) (opened bool, err error) {
	again := *d
	again.Reopen(cause, at, e.now)
	var place int64
	switch {
	case cause.Automatic() && d.ByHandOnly:
		return false, nil
	case cause.Automatic() && d.OrderingKey != "":
		place, opened, err = e.placeAgain(&again)
	default:
		place, err = lines{}.join(e.tx, &again)
		opened = true
	}
	if err != nil || !opened {
		return false, err
	}
	if d.Status == webhook.Failed && d.Incident != 0 {
		if err := e.uncountFailure(d.Incident); err != nil {
			return false, err
		}
	}
	*d = again
	direct := d.Stage != delivery.Starting && e.Rules.Workflow == webhook.OnFailure
	if d.Stage == delivery.Queued {
		e.announce(e.Name, direct)
	}
	return true, e.exec(`UPDATE deliveries SET status = 'pending', stage = $2, reason = '', finished_at = 0, round = $3, spent = 0,
		round_started_at = $4, turn_at = $5, priority = $6, own_priority = $7, due_at = $8, has_workflow = FALSE, hand_over_at = 0,
		direct = $9, place = $10, redelivery_id = $11, by_hand_only = $12, ready_at = 0, tell_at = 0 WHERE id = $1`,
		d.ID, d.Stage, d.Round, e.now, d.TurnAt, d.Priority, d.OwnPriority, e.now.Add(ClaimTerm), direct, place, redelivery, d.ByHandOnly)
}

func (e *lockedEndpoint) uncountFailure(id webhook.IncidentID) error {
	if id == e.Incident {
		e.open.Failed--
		return nil
	}
	past, err := e.lockIncidents(`WHERE id = $1`, id)
	if err != nil || len(past) == 0 {
		return err
	}
	past[0].Failed--
	return e.saveIncident(past[0])
}

// countRedelivered adds an ended round to the redelivery that opened it. That is written last, to keep the order of locks.
func (t *tx) countRedelivered(d *delivery.State) {
	if d.Redelivery == 0 || d.Redelivery == requeued {
		return
	}
	if t.redelivered == nil {
		t.redelivered = map[webhook.RedeliveryID]Tally{}
	}
	tally := t.redelivered[d.Redelivery]
	tally.count(d)
	t.redelivered[d.Redelivery] = tally
}

func (t *tx) saveRedelivered() error {
	for _, id := range slices.Sorted(maps.Keys(t.redelivered)) {
		tally := t.redelivered[id]
		if err := t.exec(`UPDATE redeliveries SET delivered = delivered + $1, failed = failed + $2 WHERE id = $3`, tally.Delivered, tally.Failed+tally.Canceled, id); err != nil {
			return err
		}
	}
	return nil
}
