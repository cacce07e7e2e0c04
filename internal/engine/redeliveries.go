package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"strconv"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// redeliveryRow is a redelivery with its bookkeeping.
type redeliveryRow struct {
	webhook.Redelivery
	// automatic ones take only deliveries that no redelivery has, so none loops.
	automatic bool
	position  string
}

// selection is the deliveries that it has yet to take, of those that had ended
// when it was asked for.
func (r redeliveryRow) selection() *conditions {
	where := filterConditions(r.Filter)
	where.add(`stage = 'ended' AND finished_at <= ? AND (redelivery_id = 0 OR redelivery_id <> ?)`, r.RequestedAt, r.ID)
	where.add(`(SELECT NOT removed AND disabled_at = 0 AND endpoints.tenant = deliveries.tenant FROM endpoints WHERE name = deliveries.endpoint)`)
	if where.add(hasPayload); r.automatic {
		where.add(`redelivery_id = 0 AND NOT by_hand_only`)
	}
	return where
}

func (r redeliveryRow) cause() delivery.Cause {
	if r.automatic {
		return delivery.Recovered
	}
	return delivery.Redelivered
}

func (t *tx) countSelected(r redeliveryRow) (count int, err error) {
	where := r.selection()
	err = t.get(`SELECT count(*) FROM deliveries `+t.dialect.indexFor(r.Filter)+where.String(), where.args...).scan(&count)
	return count, err
}

// Redeliver asks for the ended deliveries that match to be sent again. The
// result has no ID on a dry run, or if none matches.
func (s *Engine) Redeliver(ctx context.Context, by webhook.Caller, filter webhook.Filter, dryRun bool) (webhook.Redelivery, error) {
	var err error
	if filter.Tenant, err = by.Scope(filter.Tenant); err != nil {
		return webhook.Redelivery{}, err
	}
	reader := s.read(ctx)
	if filter.ID != "" {
		d, err := reader.visibleDelivery(by, filter.ID)
		if err != nil {
			return webhook.Redelivery{}, err
		}
		if kept, err := reader.exists(`SELECT 1 FROM deliveries WHERE id = $1 AND `+hasPayload, d.ID); err != nil || !kept {
			return webhook.Redelivery{}, cmp.Or(err, webhook.Reject(webhook.NotNow, "id", "its payload was erased, or is past payload_retention, so it cannot be sent again; have its producer send a new event"))
		}
		filter.Endpoint, filter.Tenant, filter.Status = d.Endpoint, d.Tenant, d.Status
	} else if filter.Status == "" {
		filter.Status = webhook.Failed
	}
	if filter.Status == webhook.Pending {
		return webhook.Redelivery{}, webhook.Reject(webhook.NotNow, "", "a pending delivery is still on its way; wait for it to end, or cancel it first")
	}
	request := redeliveryRow{Redelivery: webhook.Redelivery{Filter: filter, RequestedBy: by.Name, RequestedAt: reader.now}}
	if request.Total, err = reader.countSelected(request); err != nil {
		return webhook.Redelivery{}, err
	}
	if request.Total == 0 && filter.ID != "" {
		return webhook.Redelivery{}, webhook.Reject(webhook.NotNow, "id", "its endpoint %q is disabled, or is gone; enable or restore that first", filter.Endpoint)
	}
	if request.Total == 0 || dryRun {
		return request.Redelivery, nil
	}
	return writing(ctx, s, func(t *tx) (webhook.Redelivery, error) {
		open, err := t.incidents(`WHERE endpoint = $1 AND resolved_at = 0`, filter.Endpoint)
		if err != nil {
			return webhook.Redelivery{}, err
		}
		var parent *incident.Incident
		if len(open) == 1 {
			parent = open[0]
		}
		begun, err := t.beginRedelivery(request, parent)
		if err != nil {
			return begun, err
		}
		return begun, t.audit(by.Name, "began redelivery %d, of %s", begun.ID, webhook.Count(begun.Total, "delivery", "deliveries"))
	})
}

func (t *tx) redeliverIncident(of *incident.Incident, by string, automatic bool) (webhook.Redelivery, error) {
	request := redeliveryRow{automatic: automatic, Redelivery: webhook.Redelivery{
		Filter: webhook.Filter{Incident: of.ID, Status: webhook.Failed}, RequestedBy: by, RequestedAt: t.now,
	}}
	// An automatic one yields to any; a person's only to one that covers the same.
	running, err := t.redeliveries(`WHERE state = 'running' AND incident_id = $1`, of.ID)
	if err != nil {
		return webhook.Redelivery{}, err
	}
	for _, other := range running {
		if automatic || !other.automatic && reflect.DeepEqual(other.Filter, request.Filter) {
			return webhook.Redelivery{}, webhook.StaffMend(webhook.Reject(webhook.NotNow, "", "redelivery %d is still running", other.ID), "see: hookgov redelivery show "+strconv.Itoa(int(other.ID)))
		}
	}
	if request.Total, err = t.countSelected(request); err != nil {
		return webhook.Redelivery{}, err
	}
	if request.Total == 0 {
		return webhook.Redelivery{}, webhook.Reject(webhook.NotNow, "", "incident %d has no failed delivery to an endpoint that still exists; those held by a circuit go out by themselves", of.ID)
	}
	return t.beginRedelivery(request, of)
}

func (e *lockedEndpoint) redeliverOnRecovery() error {
	begun, err := e.redeliverIncident(e.open.Incident, "auto_redeliver", true)
	if nothingToDo := new(*webhook.Rejection); errors.As(err, nothingToDo) {
		return nil
	}
	if err != nil {
		return err
	}
	text := sendingAgain(begun.Total)
	e.open.LogAndSay(e.now, "%s", text)
	return e.saveIncident(e.open)
}

const (
	// maxRequeued bounds the transaction of requeueOnRecovery.
	maxRequeued = 1000
	// requeued stands for the redelivery that those have none of, so that none is sent a third time.
	requeued webhook.RedeliveryID = -1
)

// requeueOnRecovery is redeliverOnRecovery for a storm's member or a customer's. Its deliveries go straight
// back in the queue, since a workflow for each of a thousand members would swamp Temporal.
func (e *lockedEndpoint) requeueOnRecovery() error {
	filter := webhook.Filter{Endpoint: e.Name, Status: webhook.Failed}
	where := filterConditions(filter)
	where.add(`incident_id = ? AND tenant = ? AND redelivery_id = 0 AND NOT by_hand_only AND `+hasPayload, e.open.ID, e.Tenant)
	failed, err := e.deliveries(e.dialect.indexFor(filter)+where.String()+` ORDER BY id`+e.dialect.forUpdate, where.args...)
	if err != nil || len(failed) == 0 || e.Removed {
		return err
	}
	sent := 0
	for i := range failed {
		opened, err := e.openRound(&failed[i], delivery.Recovered, delivery.Queued, requeued)
		if err != nil {
			return err
		}
		if opened {
			sent++
		}
	}
	e.open.Log(e.now, "", "%s", sendingAgain(sent))
	health, err := e.health() // they are overdue until they end
	e.open.Observe(health, e.now)
	return err
}

func sendingAgain(count int) string {
	return "Recovered, so auto_redeliver is sending " + webhook.Count(count, "failed delivery", "failed deliveries") + " again."
}

// beginRedelivery stores a request, and wakes the escalation that is to start it
// as its child or, if there is none, has it started by itself.
func (t *tx) beginRedelivery(r redeliveryRow, under *incident.Incident) (webhook.Redelivery, error) {
	if err := t.execReturning(`UPDATE counters SET last_redelivery = last_redelivery + 1 RETURNING last_redelivery`).scan(&r.ID); err != nil {
		return r.Redelivery, err
	}
	r.State = webhook.RedeliveryRunning
	workflow, subject := RedeliveryWorkflow, strconv.FormatInt(int64(r.ID), 10)
	var parent string
	var id webhook.IncidentID
	if under != nil {
		id = under.ID
	}
	if under != nil && under.Speaks() { // a storm's member has no workflow, and the storm's is kept free for its pages
		workflow, subject, parent = EscalationWorkflow, under.Endpoint, under.Endpoint
	}
	if err := t.exec(`INSERT INTO redeliveries (id, state, selection, incident_id, parent, automatic, requested_by, requested_at, total)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		r.ID, r.State, jsonOf(&r.Filter), id, parent, r.automatic, r.RequestedBy, r.RequestedAt, r.Total); err != nil {
		return r.Redelivery, err
	}
	t.wake(workflow, subject, 0)
	return r.Redelivery, nil
}

func (t *tx) redeliveries(where string, args ...any) ([]redeliveryRow, error) {
	return all(t.get(`SELECT id, state, selection, requested_by, requested_at, total, started, delivered, failed, automatic, position
		FROM redeliveries `+where, args...), func(r *redeliveryRow) []any {
		return []any{&r.ID, &r.State, jsonOf(&r.Filter), &r.RequestedBy, &r.RequestedAt, &r.Total, &r.Started, &r.Delivered, &r.Failed, &r.automatic, &r.position}
	})
}

func (t *tx) redelivery(by webhook.Caller, id webhook.RedeliveryID) (redeliveryRow, error) {
	found, err := t.redeliveries(`WHERE id = $1`, id)
	if err != nil || len(found) == 0 || !by.Sees(found[0].Filter.Tenant) {
		return redeliveryRow{}, cmp.Or(err, webhook.StaffMend(webhook.Reject(webhook.NotFound, "id", "there is no redelivery %d", id), "use the number that redeliver printed"))
	}
	return found[0], nil
}

// Redelivery returns one's progress.
func (s *Engine) Redelivery(ctx context.Context, by webhook.Caller, id webhook.RedeliveryID) (webhook.Redelivery, error) {
	found, err := s.read(ctx).redelivery(by, id)
	return found.Redelivery, err
}

// CancelRedelivery stops it from taking more. What it has under way runs on.
func (s *Engine) CancelRedelivery(ctx context.Context, by webhook.Caller, id webhook.RedeliveryID) (webhook.Redelivery, error) {
	return writing(ctx, s, func(t *tx) (webhook.Redelivery, error) {
		if _, err := t.redelivery(by, id); err != nil {
			return webhook.Redelivery{}, err
		}
		r, changed, err := t.finishRedelivery(id, webhook.RedeliveryCanceled)
		if err != nil || !changed {
			return r, err
		}
		t.wake(RedeliveryWorkflow, strconv.FormatInt(int64(id), 10), 0)
		return r, t.audit(by.Name, "canceled redelivery %d", id)
	})
}

// finishRedelivery ends one that is still running, and reports that to its incident.
func (t *tx) finishRedelivery(id webhook.RedeliveryID, state webhook.RedeliveryState) (r webhook.Redelivery, changed bool, err error) {
	finish := func() error {
		updated, err := t.execCount(`UPDATE redeliveries SET state = $1 WHERE id = $2 AND state = 'running'`, state, id)
		if err != nil {
			return err
		}
		row, err := t.redelivery(webhook.Caller{}, id)
		r, changed = row.Redelivery, updated == 1
		if err != nil || !changed {
			return err
		}
		return t.digestSelection(row) // which it needs no longer, and which a later erasure could not find
	}
	var under webhook.IncidentID
	err = t.get(`SELECT i.id FROM redeliveries r JOIN incidents i ON i.id = r.incident_id WHERE r.id = $1`, id).scan(&under)
	if missing(err) {
		err = finish()
	} else if err == nil {
		err = t.withIncident(under, func(i incidentScope) error {
			if err := finish(); err != nil || !changed {
				return err
			}
			const report = "Redelivery %d is %s: %d of %d delivered, %d failed again."
			i.LogAndSay(i.now, report, r.ID, r.State, r.Delivered, r.Total, r.Failed)
			return nil
		})
	}
	return r, changed, err
}

// StopRedelivery cancels one whose workflow was canceled or terminated in Temporal.
func (s *Engine) StopRedelivery(ctx context.Context, id webhook.RedeliveryID) error {
	stop, err := s.read(ctx).whoStopped(names.RedeliveryID(id))
	if err != nil {
		return err
	}
	_, err = s.CancelRedelivery(ctx, webhook.Caller{Name: incident.Actor(stop)}, id)
	return err
}
