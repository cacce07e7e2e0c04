package engine

import (
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

const deliveryFields = `id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at,
	round_started_at, turn_at, status, stage, sla, reason, round, spent, requests, request_at, probing, due_at,
	has_workflow, finished_at, incident_id, redelivery_id, direct, hand_over_at, ordering_key, ready_at, own_priority, by_hand_only`

const selectDeliveries = `SELECT ` + deliveryFields + ` FROM deliveries `

func deliveryColumns(d *delivery.State) []any {
	return []any{
		&d.ID, &d.EventID, &d.Endpoint, &d.Tenant, &d.Event, &d.Priority, &d.AcceptedAt, &d.Deadline,
		&d.RoundStartedAt, &d.TurnAt, &d.Status, &d.Stage, &d.SLA, &d.Reason, &d.Round, &d.Spent, &d.Requests,
		&d.RequestAt, &d.Probing, &d.DueAt, &d.HasWorkflow, &d.FinishedAt, &d.Incident, &d.Redelivery, &d.Direct, &d.HandOverAt, &d.OrderingKey,
		&d.ReadyAt, &d.OwnPriority, &d.ByHandOnly,
	}
}

func (t *tx) delivery(id webhook.DeliveryID) (*delivery.State, error) {
	var d delivery.State
	err := t.get(selectDeliveries+`WHERE id = $1`, id).scan(deliveryColumns(&d)...)
	if missing(err) {
		return nil, noSuchDelivery(id)
	}
	return &d, err
}

func noSuchDelivery(id webhook.DeliveryID) error {
	return webhook.Reject(webhook.NotFound, "id", "there is no delivery %s; check the ID, which is forgotten after the retention period", id)
}

func (t *tx) deliveries(where string, args ...any) ([]delivery.State, error) {
	return all(t.get(selectDeliveries+where, args...), deliveryColumns)
}

var (
	updateStage = updating("deliveries", `id, stage, due_at, turn_at, spent, requests, request_at, probing, has_workflow, direct, hand_over_at, ready_at`)
	updateEnded = updating("deliveries", `id, stage, due_at, probing, status, reason, finished_at, sla, spent, incident_id, hand_over_at, tell_at`)
)

// saveStage writes a pending delivery's move, and so leaves the log's indexes alone.
func (t *tx) saveStage(d *delivery.State) error {
	return t.writeRow(updateStage, d.ID, d.Stage, d.DueAt, d.TurnAt, d.Spent, d.Requests, d.RequestAt, d.Probing,
		d.HasWorkflow, d.Direct, d.HandOverAt, d.ReadyAt)
}

// carryOut writes a verdict, with all that follows an end: the SLA, the counts, and the incident.
func (e *lockedEndpoint) carryOut(d *delivery.State, verdict delivery.Verdict) error {
	undecided := d.SLA == delivery.SLAOpen
	trouble := d.Follow(verdict, e.now)
	if !d.HandOverAt.IsZero() {
		e.then(e.handOversChanged.ring)
	}
	if !d.Direct { // an exchange rings only where a workflow waits for the slot
		e.then(e.queueChanged.ring)
	}
	if d.Stage != delivery.Ended {
		return e.saveStage(d)
	}
	if trouble != nil {
		if err := e.hit(d, *trouble); err != nil {
			return err
		}
	} else if undecided && d.SLA == delivery.SLAMet {
		e.tally(d).Met++
	}
	e.tally(d).count(d)
	e.observe(func(o Observer) { o.Ended(d.Public()) })
	e.countRedelivered(d)
	return e.saveEnded(d, trouble != nil && d.Incident != 0 && !e.open.Silent())
}

// saveEnded notes when the owner is to be told of a failure, unless an alert counts it.
func (e *lockedEndpoint) saveEnded(d *delivery.State, alerted bool) error {
	tellAt := e.TellAt(d, alerted, e.now)
	err := e.writeRow(updateEnded, d.ID, d.Stage, d.DueAt, d.Probing, d.Status, d.Reason, d.FinishedAt, d.SLA, d.Spent, d.Incident, d.HandOverAt, tellAt)
	if err == nil && d.OwnPriority != 0 {
		err = e.exec(`UPDATE deliveries SET priority = own_priority, own_priority = 0 WHERE id = $1`, d.ID)
	}
	if err != nil || d.OrderingKey == "" {
		return err
	}
	return e.leaveLine(d)
}

// impose is carryOut behind the workflow's back. It logs any request under way as cut off, and has an end told.
func (e *lockedEndpoint) impose(d *delivery.State, verdict delivery.Verdict) error {
	if d.Stage == delivery.Sending {
		cutOff := d.UnderWay()
		cutOff.Kind, cutOff.Detail = webhook.Interrupted, "no result was recorded; the receiver may have got the request"
		if _, err := e.writeAttempt(d, d.Requests, cutOff); err != nil {
			return err
		}
	}
	if d.HasWorkflow && verdict.Next == delivery.Ended {
		e.wake(DeliveryWorkflow, string(d.ID), 0)
	}
	return e.carryOut(d, verdict)
}
