package store

import (
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// stage is where a pending delivery is waiting.
//
//	queued ──claim──▶ starting ──gate──▶ sending ──result──▶ ended
//	   ▲                                  ▲    │
//	   │                             gate └─ backoff
//	   └─ from any stage: held by the gate, or due_at long past
type stage string

const (
	queued   stage = "queued"   // for the starter; any workflow that it has is asleep
	starting stage = "starting" // claimed by a starter, until due_at
	sending  stage = "sending"  // leased to a request, until due_at
	backoff  stage = "backoff"  // Temporal retries it at due_at
	ended    stage = "ended"
)

// slaState is decided once, and never changes after.
type slaState string

const (
	slaOpen     slaState = "open"
	slaMet      slaState = "met"
	slaBreached slaState = "breached"
	slaVoid     slaState = "void" // canceled in time, or held back by its own tenant
)

// deliveryRow is a delivery with its bookkeeping.
type deliveryRow struct {
	webhook.Delivery
	eventID        string
	stage          stage
	sla            slaState
	roundStartedAt time.Time
	turnAt         time.Time
	dueAt          time.Time
	requests       int
	requestAt      time.Time
	probing        bool
	hasWorkflow    bool
	incident       webhook.IncidentID
	redelivery     webhook.RedeliveryID
}

const selectDeliveries = `SELECT id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at,
	round_started_at, turn_at, status, stage, sla, reason, round, spent, requests, request_at, probing, due_at,
	has_workflow, finished_at, incident_id, redelivery_id FROM deliveries `

func (d *deliveryRow) columns() []any {
	return []any{
		&d.ID, &d.eventID, &d.Endpoint, &d.Tenant, &d.Event, &d.Priority, &d.AcceptedAt, &d.Deadline,
		&d.roundStartedAt, &d.turnAt, &d.Status, &d.stage, &d.sla, &d.Reason, &d.Round, &d.Spent, &d.requests,
		&d.requestAt, &d.probing, &d.dueAt, &d.hasWorkflow, &d.FinishedAt, &d.incident, &d.redelivery,
	}
}

func (d *deliveryRow) public() webhook.Delivery {
	delivery := d.Delivery
	delivery.Breached = d.sla == slaBreached
	if d.stage == backoff {
		delivery.NextAttemptAt = d.dueAt
	}
	return delivery
}

func (d *deliveryRow) run() webhook.Run {
	return webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority}
}

func (t *tx) delivery(id webhook.DeliveryID) (*deliveryRow, error) {
	var d deliveryRow
	err := t.get(selectDeliveries+`WHERE id = $1`, id).scan(d.columns()...)
	if missing(err) {
		return nil, noSuchDelivery(id)
	}
	return &d, err
}

func noSuchDelivery(id webhook.DeliveryID) error {
	return webhook.Reject(webhook.NotFound, "id", "there is no delivery %s; check the ID, which is forgotten after the retention period", id)
}

func (t *tx) deliveries(where string, args ...any) ([]deliveryRow, error) {
	return all(t.get(selectDeliveries+where, args...), (*deliveryRow).columns)
}

// saveStage writes a pending delivery's move, and so leaves the log's indexes alone.
func (t *tx) saveStage(d *deliveryRow) error {
	return t.exec(`UPDATE deliveries SET stage = $1, due_at = $2, turn_at = $3, spent = $4, requests = $5,
		request_at = $6, probing = $7, has_workflow = $8 WHERE id = $9`,
		d.stage, d.dueAt, d.turnAt, d.Spent, d.requests, d.requestAt, d.probing, d.hasWorkflow, d.ID)
}

// requeue hands a delivery back to the starter, keeping its place.
func (e *lockedEndpoint) requeue(d *deliveryRow) error {
	if err := e.interrupt(d); err != nil {
		return err
	}
	d.stage, d.dueAt, d.probing = queued, time.Time{}, false
	e.then(e.queueChanged.ring)
	return e.saveStage(d)
}

// interrupt logs the request that a delivery has under way, if any, as cut off.
func (e *lockedEndpoint) interrupt(d *deliveryRow) error {
	if d.stage != sending {
		return nil
	}
	_, err := e.writeAttempt(d, d.requests, webhook.Attempt{
		Round: d.Round, Number: d.Spent + 1, Probe: d.probing, StartedAt: d.requestAt,
		Result: webhook.Result{Kind: webhook.Interrupted, Detail: "no result was recorded; the receiver may have got the request"},
	})
	return err
}

// ending is how a delivery ends.
type ending struct {
	status webhook.Status
	reason string
	// symptom is a failure's.
	symptom incident.Symptom
}

// end settles a delivery, with all that follows: its SLA, the counts, and the incident.
func (e *lockedEndpoint) end(d *deliveryRow, how ending) error {
	d.Status, d.Reason, d.FinishedAt = how.status, how.reason, e.now
	d.stage, d.dueAt, d.probing = ended, time.Time{}, false
	late := d.sla == slaOpen && e.now.After(d.Deadline)

	var err error
	switch {
	case how.status == webhook.Failed:
		err = e.hit(d, incident.Trouble{
			Cause:   fmt.Sprintf("a %s delivery of %s failed: %s", d.Priority, d.Event, how.reason),
			Symptom: how.symptom, Minor: how.symptom == incident.RefusedPayloads && d.Priority != webhook.Critical,
		})
	case late:
		err = e.hit(d, lateness(d))
	case d.sla == slaOpen && how.status == webhook.Delivered:
		d.sla = slaMet
		e.tally(d).Met++
	case d.sla == slaOpen:
		d.sla = slaVoid
	}
	if err != nil {
		return err
	}
	e.tally(d).count(d)
	e.observe(func(o Observer) { o.Ended(d.public()) })
	if err := e.countRedelivered(d); err != nil {
		return err
	}
	return e.exec(`UPDATE deliveries SET status = $1, reason = $2, finished_at = $3, stage = 'ended', due_at = 0,
		probing = FALSE, sla = $4, spent = $5, incident_id = $6 WHERE id = $7`,
		d.Status, d.Reason, d.FinishedAt, d.sla, d.Spent, d.incident, d.ID)
}

// endUnasked ends a delivery behind its workflow's back, and has that told.
func (e *lockedEndpoint) endUnasked(d *deliveryRow, how ending) error {
	if err := e.interrupt(d); err != nil {
		return err
	}
	if d.hasWorkflow {
		e.wake(DeliveryWorkflow, string(d.ID), 0)
	}
	e.then(e.queueChanged.ring)
	return e.end(d, how)
}

func lateness(d *deliveryRow) incident.Trouble {
	return incident.Trouble{Late: true, Symptom: incident.Lateness, Cause: fmt.Sprintf("a %s delivery of %s breached its SLA deadline of %s",
		d.Priority, d.Event, webhook.FormatDuration(d.Deadline.Sub(d.AcceptedAt)))}
}
