package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// resentOnRecovery stands in redelivery_id for the round that hookgov opens by itself once a receiver is back.
// Zero is for a delivery that has had neither that nor a redelivery, so each is sent again by itself only once.
const resentOnRecovery = "-1"

const deliveryFields = `id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at,
	round_started_at, turn_at, status, stage, sla, reason, round, spent, requests, request_at, probing, due_at,
	has_workflow, finished_at, incident_id, CASE WHEN redelivery_id = ` + resentOnRecovery + ` THEN 0 ELSE redelivery_id END,
	direct, hand_over_at, ordering_key, ready_at, own_priority, by_hand_only`

func deliveryColumns(d *delivery.State) []any {
	return []any{
		&d.ID, &d.EventID, &d.Endpoint, &d.Tenant, &d.Event, &d.Priority, &d.AcceptedAt, &d.Deadline,
		&d.RoundStartedAt, &d.TurnAt, &d.Status, &d.Stage, &d.SLA, &d.Reason, &d.Round, &d.Spent, &d.Requests,
		&d.RequestAt, &d.Probing, &d.DueAt, &d.HasWorkflow, &d.FinishedAt, &d.Incident, &d.Redelivery,
		&d.Direct, &d.PromoteAt, &d.OrderingKey, &d.ReadyAt, &d.OwnPriority, &d.ByHandOnly,
	}
}

func (t *Tx) deliveries(where string, args ...any) ([]delivery.State, error) {
	return all(t.get(`SELECT `+deliveryFields+` FROM deliveries `+where, args...), deliveryColumns)
}

// Delivery reads one.
func (t *Tx) Delivery(id webhook.DeliveryID) (*delivery.State, error) {
	var d delivery.State
	err := t.get(`SELECT `+deliveryFields+` FROM deliveries WHERE id = $1`, id).scan(deliveryColumns(&d)...)
	return &d, err
}

// Deliveries reads those of some that exist.
func (t *Tx) Deliveries(ids []webhook.DeliveryID) ([]delivery.State, error) {
	rows := t.get(`SELECT `+deliveryFields+` FROM deliveries WHERE id`+t.dialect.in(1), jsonOf(&ids))
	return appendAll(make([]delivery.State, 0, len(ids)), rows, deliveryColumns)
}

// LockDeliveries is Deliveries in order, with the rows locked against pruning, which locks no endpoint.
func (t *Tx) LockDeliveries(ids []webhook.DeliveryID) ([]delivery.State, error) {
	return t.deliveries(`WHERE id`+t.dialect.in(1)+` ORDER BY id`+t.dialect.forUpdate, jsonOf(&ids))
}

// DeliveryTo returns an event's delivery to an endpoint, or nil.
func (t *Tx) DeliveryTo(endpoint, event string) (*delivery.State, error) {
	found, err := t.deliveries(t.dialect.indexedBy("deliveries_by_endpoint")+`WHERE endpoint = $1
		AND id >= $2 AND id <= (SELECT last_delivery FROM events WHERE events.id = $2) AND event_id = $2`, endpoint, event)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

const newDeliveryFields = `id, event_id, endpoint, tenant, event, priority, accepted_at, deadline_at, round_started_at, turn_at`

var (
	insertQueued = inserting("deliveries", newDeliveryFields, "")
	insertDirect = inserting("deliveries", newDeliveryFields+`, direct, stage, due_at, requests, request_at`, "")
	insertInLine = inserting("deliveries", newDeliveryFields+`, direct, stage, sla, ordering_key, place, by_hand_only`, "")
	insertEnded  = inserting("deliveries", newDeliveryFields+`, status, stage, sla, reason, finished_at, ordering_key, by_hand_only, tell_at`, "")
)

// newDeliveryRow has newDeliveryFields, and then some more.
func newDeliveryRow(d *delivery.State, more ...any) []any {
	row := []any{d.ID, d.EventID, d.Endpoint, d.Tenant, d.Event, d.Priority, d.AcceptedAt, d.Deadline, d.RoundStartedAt, d.TurnAt}
	return append(row, more...)
}

// InsertDelivery is for one that has just been accepted, and has no ordering key.
func (t *Tx) InsertDelivery(d *delivery.State) error {
	if d.Direct {
		return t.writeRow(insertDirect, newDeliveryRow(d, true, d.Stage, d.DueAt, d.Requests, d.RequestAt)...)
	}
	return t.writeRow(insertQueued, newDeliveryRow(d)...)
}

// InsertInLine is for any pending one, at a place in its ordering key's line.
func (t *Tx) InsertInLine(d *delivery.State, place int64) error {
	return t.writeRow(insertInLine, newDeliveryRow(d, d.Direct, d.Stage, d.SLA, d.OrderingKey, place, d.ByHandOnly)...)
}

var (
	updateStage = updating("deliveries",
		`id, stage, due_at, turn_at, spent, requests, request_at, probing, has_workflow, direct, hand_over_at, ready_at`)
	updateEnded = updating("deliveries",
		`id, stage, due_at, probing, status, reason, finished_at, sla, spent, incident_id, hand_over_at, tell_at`)
	updateBreach = updating("deliveries", `id, sla, incident_id`)
	updateTold   = updating("deliveries", `id, tell_at, incident_id`)
)

// SaveStage writes a pending delivery's move, and so leaves the log's indexes alone.
func (t *Tx) SaveStage(d *delivery.State) error {
	return t.writeRow(updateStage,
		d.ID, d.Stage, d.DueAt, d.TurnAt, d.Spent, d.Requests, d.RequestAt, d.Probing, d.HasWorkflow, d.Direct, d.PromoteAt, d.ReadyAt)
}

// SaveEnd writes how a delivery has ended, and when its owner is to be told.
func (t *Tx) SaveEnd(d *delivery.State, tellAt time.Time) error {
	if d.NeverQueued {
		return t.writeRow(insertEnded, newDeliveryRow(d, d.Status, d.Stage, d.SLA, d.Reason, d.FinishedAt, d.OrderingKey, d.ByHandOnly, tellAt)...)
	}
	err := t.writeRow(updateEnded,
		d.ID, d.Stage, d.DueAt, d.Probing, d.Status, d.Reason, d.FinishedAt, d.SLA, d.Spent, d.Incident, d.PromoteAt, tellAt)
	if err != nil || d.OwnPriority == 0 {
		return err
	}
	return t.exec(`UPDATE deliveries SET priority = own_priority, own_priority = 0 WHERE id = $1`, d.ID)
}

// SaveBreach writes its SLA and its incident.
func (t *Tx) SaveBreach(d *delivery.State) error {
	return t.writeRow(updateBreach, d.ID, d.SLA, d.Incident)
}

// SaveTold writes its incident, and that its owner needs telling no longer.
func (t *Tx) SaveTold(d *delivery.State) error {
	return t.writeRow(updateTold, d.ID, time.Time{}, d.Incident)
}

// SaveByHandOnly keeps hookgov from sending one again of its own accord.
func (t *Tx) SaveByHandOnly(id webhook.DeliveryID) error {
	return t.exec(`UPDATE deliveries SET by_hand_only = TRUE WHERE id = $1`, id)
}

// SavePromotion writes that a direct delivery now has its workflow.
func (t *Tx) SavePromotion(id webhook.DeliveryID) error {
	return t.exec(`UPDATE deliveries SET has_workflow = TRUE, hand_over_at = 0 WHERE id = $1`, id)
}

// SaveRound writes a delivery that has been opened again, at a place in its line.
func (t *Tx) SaveRound(d *delivery.State, round delivery.Round, place int64) error {
	onRecovery := round.Cause == delivery.Recovered && round.Redelivery == 0
	return t.exec(`UPDATE deliveries SET status = 'pending', stage = $2, reason = '', finished_at = 0, round = $3, spent = 0,
		round_started_at = $4, turn_at = $5, priority = $6, own_priority = $7, due_at = $8, has_workflow = FALSE, hand_over_at = 0,
		direct = $9, place = $10, by_hand_only = $11, ready_at = 0, tell_at = 0,
		redelivery_id = CASE WHEN $12 THEN `+resentOnRecovery+` ELSE CAST($13 AS BIGINT) END WHERE id = $1`,
		d.ID, d.Stage, d.Round, d.RoundStartedAt, d.TurnAt, d.Priority, d.OwnPriority, d.DueAt,
		d.Direct, place, d.ByHandOnly, onRecovery, round.Redelivery)
}

// Failures selects those of an incident's failed deliveries that hookgov could send again of its own accord.
type Failures struct {
	Endpoint, Tenant string
	Incident         webhook.IncidentID
}

func (f Failures) conditions(d dialect) (index string, where *conditions) {
	filter := webhook.Filter{Endpoint: f.Endpoint, Status: webhook.Failed}
	where = filterConditions(filter)
	where.add(`incident_id = ? AND tenant = ? AND NOT by_hand_only AND `+hasPayload, f.Incident, f.Tenant)
	return d.indexFor(filter), where
}

// LockUnresent returns those that have not been sent again yet, the oldest first.
func (t *Tx) LockUnresent(of Failures) ([]delivery.State, error) {
	index, where := of.conditions(t.dialect)
	where.add(`redelivery_id = 0`)
	return t.deliveries(index+where.String()+` ORDER BY id`+t.dialect.forUpdate, where.args...)
}

// NewestFailure returns the last that was accepted.
func (t *Tx) NewestFailure(of Failures) (delivery.State, error) {
	index, where := of.conditions(t.dialect)
	return only(t.deliveries(index+where.String()+` ORDER BY id DESC LIMIT 1`, where.args...))
}
