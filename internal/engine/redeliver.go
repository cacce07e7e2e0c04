package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Redeliver asks for the ended deliveries that match to be sent again. The result has no ID on a dry run, or if none matches.
func (eng *Engine) Redeliver(ctx context.Context, by webhook.Caller, filter webhook.Filter, dryRun bool) (webhook.Redelivery, error) {
	request, err := eng.read(ctx).planRedelivery(by, filter)
	if err != nil {
		return webhook.Redelivery{}, err
	}
	if request.Total == 0 || dryRun {
		return request.Redelivery, nil
	}
	return writing(ctx, eng, func(t *tx) (webhook.Redelivery, error) {
		open, err := t.db.OpenIncident(request.Filter.Endpoint)
		if err != nil && !missing(err) {
			return webhook.Redelivery{}, err
		}
		begun, err := t.beginRedelivery(request, open)
		if err != nil {
			return begun, err
		}
		return begun, t.audit(by, audit.OfRedelivery(begun), "began redelivery %d, of %s", begun.ID, webhook.Count(begun.Total, "delivery", "deliveries"))
	})
}

func (t *tx) planRedelivery(by webhook.Caller, filter webhook.Filter) (request store.Redelivery, err error) {
	filter.Tenant, err = by.Scope(filter.Tenant)
	if err != nil {
		return request, err
	}
	filter.Status = cmp.Or(filter.Status, webhook.Failed)
	if filter.ID != "" {
		if err := t.narrowToOne(by, &filter); err != nil {
			return request, err
		}
	}
	if filter.Status == webhook.Pending {
		return request, webhook.Reject(webhook.NotNow, "", "a pending delivery is still on its way; wait for it to end, or cancel it first")
	}
	request.Redelivery = webhook.Redelivery{Filter: filter, RequestedBy: by.Name, RequestedAt: t.now}
	request.Total, err = t.db.CountSelected(request)
	if err != nil {
		return request, err
	}
	if request.Total == 0 && filter.ID != "" {
		return request, webhook.Reject(webhook.NotNow, "id", "its endpoint %q is disabled, or is gone; enable or restore that first", filter.Endpoint)
	}
	return request, nil
}

// narrowToOne has a filter with an ID select that delivery, however it has ended.
func (t *tx) narrowToOne(by webhook.Caller, filter *webhook.Filter) error {
	d, err := t.visibleDelivery(by, filter.ID)
	if err != nil {
		return err
	}
	kept, err := t.db.HasPayload(d.EventID)
	if err != nil {
		return err
	}
	if !kept {
		refusal := webhook.Reject(webhook.NotNow, "id", "its payload was erased, or is past payload_retention, so it cannot be sent again")
		return webhook.StaffMend(refusal, "have its producer send a new event")
	}
	filter.Endpoint = d.Endpoint
	filter.Tenant = d.Tenant
	filter.Status = d.Status
	return nil
}

func (t *tx) redeliverIncident(of *incident.Incident, by string, cause delivery.Cause) (webhook.Redelivery, error) {
	request := store.Redelivery{Automatic: cause.Automatic(), Redelivery: webhook.Redelivery{
		Filter: webhook.Filter{Incident: of.ID, Status: webhook.Failed}, RequestedBy: by, RequestedAt: t.now,
	}}
	running, err := t.db.RunningRedeliveriesOf(of.ID)
	if err != nil {
		return webhook.Redelivery{}, err
	}
	for _, other := range running { // an automatic one yields to any; a person's only to one that covers the same
		if request.Automatic || !other.Automatic && reflect.DeepEqual(other.Filter, request.Filter) {
			refusal := webhook.Reject(webhook.NotNow, "", "redelivery %d is still running", other.ID)
			return webhook.Redelivery{}, webhook.StaffMend(refusal, fmt.Sprint("see: hookgov redelivery show ", other.ID))
		}
	}
	if of.Event != "" && !request.Automatic {
		request.Trials, err = t.db.FirstRefusedByMany(request)
		if err != nil {
			return webhook.Redelivery{}, err
		}
	}
	request.Total, err = t.db.CountSelected(request)
	if err != nil {
		return webhook.Redelivery{}, err
	}
	if request.Total == 0 {
		return webhook.Redelivery{}, webhook.Reject(webhook.NotNow, "",
			"incident %d has no failed delivery to an endpoint that still exists; those held by a circuit go out by themselves", of.ID)
	}
	return t.beginRedelivery(request, of)
}

// beginRedelivery stores a request, under an incident if it has one. It wakes the escalation
// that is to start it as its child or, if there is none, has it started by itself.
func (t *tx) beginRedelivery(r store.Redelivery, under *incident.Incident) (webhook.Redelivery, error) {
	r.State = webhook.RedeliveryRunning
	if under != nil {
		r.Incident = under.ID
	}
	if under != nil && under.Speaks() { // a storm's member has no workflow, and the storm's is kept free for its pages
		r.Parent = under.Endpoint
	}
	if err := t.db.InsertRedelivery(&r); err != nil {
		return webhook.Redelivery{}, err
	}
	if r.Parent != "" {
		t.wake(EscalationWorkflow, r.Parent, 0)
	} else {
		t.wake(RedeliveryWorkflow, fmt.Sprint(r.ID), 0)
	}
	return r.Redelivery, nil
}

func (t *tx) redelivery(by webhook.Caller, id webhook.RedeliveryID) (store.Redelivery, error) {
	found, err := t.db.Redelivery(id)
	if missing(err) || err == nil && !by.Sees(found.Filter.Tenant) {
		refusal := webhook.Reject(webhook.NotFound, "id", "there is no redelivery %d", id)
		return store.Redelivery{}, webhook.StaffMend(refusal, "use the number that redeliver printed")
	}
	return found, err
}

// Redelivery returns one's progress.
func (eng *Engine) Redelivery(ctx context.Context, by webhook.Caller, id webhook.RedeliveryID) (webhook.Redelivery, error) {
	found, err := eng.read(ctx).redelivery(by, id)
	return found.Redelivery, err
}

// CancelRedelivery stops it from taking more, and withdraws what it has taken and not yet sent.
func (eng *Engine) CancelRedelivery(ctx context.Context, by webhook.Caller, id webhook.RedeliveryID) (webhook.Redelivery, error) {
	stopped, err := writing(ctx, eng, func(t *tx) (webhook.Redelivery, error) {
		found, err := t.redelivery(by, id)
		if err != nil {
			return webhook.Redelivery{}, err
		}
		r, changed, err := t.finishRedelivery(found, webhook.RedeliveryCanceled)
		if err != nil || !changed {
			return r, err
		}
		t.wake(RedeliveryWorkflow, fmt.Sprint(id), 0)
		return r, t.audit(by, audit.OfRedelivery(r), "canceled redelivery %d", id)
	})
	if err != nil || stopped.State != webhook.RedeliveryCanceled {
		return stopped, err
	}
	return eng.withdrawRounds(ctx, stopped)
}

// StopRedelivery cancels one whose workflow was canceled or terminated in Temporal.
func (eng *Engine) StopRedelivery(ctx context.Context, id webhook.RedeliveryID) error {
	stop, err := eng.read(ctx).whoStopped(names.RedeliveryID(id))
	if err != nil {
		return err
	}
	_, err = eng.CancelRedelivery(ctx, webhook.Caller{Name: incident.Actor(stop)}, id)
	return err
}

// finishRedelivery ends one that is still running, and reports that to its incident, whose lock comes first.
func (t *tx) finishRedelivery(of store.Redelivery, state webhook.RedeliveryState) (r webhook.Redelivery, changed bool, err error) {
	_, err = t.db.Incident(of.Incident)
	if missing(err) {
		return t.endRedelivery(of.ID, state)
	}
	if err != nil {
		return r, false, err
	}
	err = t.withIncident(of.Incident, func(i incidentScope) (err error) {
		r, changed, err = t.endRedelivery(of.ID, state)
		if changed {
			i.LogAndSay(i.now, "Redelivery %d is %s: %d of %d delivered, %d failed again.", r.ID, r.State, r.Delivered, r.Total, r.Failed)
		}
		return err
	})
	return r, changed, err
}

func (t *tx) endRedelivery(id webhook.RedeliveryID, state webhook.RedeliveryState) (webhook.Redelivery, bool, error) {
	changed, err := t.db.EndRedelivery(id, state)
	if err != nil {
		return webhook.Redelivery{}, false, err
	}
	r, err := t.redelivery(webhook.Caller{}, id)
	if err != nil || !changed {
		return r.Redelivery, false, err
	}
	return r.Redelivery, true, t.db.DigestSelection(r) // which it needs no longer, and which a later erasure could not find
}
