package engine

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Endpoint returns one that exists.
func (eng *Engine) Endpoint(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	if webhook.CheckEndpointName(name) != nil {
		return Endpoint{}, NoSuchEndpoint(name)
	}
	found, err := eng.read(ctx).endpoint(name)
	if err != nil && !missing(err) {
		return Endpoint{}, err
	}
	if missing(err) || found.Removed || !by.Sees(found.Tenant) {
		return Endpoint{}, NoSuchEndpoint(name)
	}
	return found, nil
}

// Endpoints returns a page of those whose names contain a text, by name: one tenant's or, given none, all.
func (eng *Engine) Endpoints(ctx context.Context, tenant, containing, after string, limit int) ([]Endpoint, error) {
	t := eng.read(ctx)
	return t.withRules(t.db.Endpoints(store.EndpointQuery{Tenant: tenant, Containing: containing, After: after, Limit: limit}))
}

// TenantLike returns the one that has a name or, failing that, has it in another letter case.
func (eng *Engine) TenantLike(ctx context.Context, name string) (string, error) {
	return eng.store.Read(ctx).TenantLike(name)
}

// EndpointCircuit is an endpoint's state without its settings.
type EndpointCircuit struct {
	Endpoint, Team string
	// Customer says that only the digest tells of its trouble.
	Customer bool
	delivery.EndpointState
}

// Circuits is Endpoints, without the cost of opening their secrets.
func (eng *Engine) Circuits(ctx context.Context, tenant, after string, limit int) (circuits []EndpointCircuit, err error) {
	t := eng.read(ctx)
	endpoints, err := t.withRules(t.db.EndpointStates(store.EndpointQuery{Tenant: tenant, After: after, Limit: limit}))
	for _, e := range endpoints {
		circuits = append(circuits, EndpointCircuit{e.Name, e.Team, e.Rules.Escalation.DigestOnly, e.EndpointState})
	}
	return circuits, err
}

// Outlook is how an endpoint stands, and what comes next.
type Outlook struct {
	// LastFailure is zero unless it is failing.
	LastFailure     webhook.Attempt
	Waiting, Failed int
	// NextAttemptAt is the soonest that a request goes to it by itself, or zero.
	NextAttemptAt time.Time
}

// Outlook tells of a last failure only while the endpoint is failing, since an older one may be a former tenant's.
func (eng *Engine) Outlook(ctx context.Context, e Endpoint) (outlook Outlook, err error) {
	t := eng.read(ctx)
	if !e.FailingSince.IsZero() {
		outlook.LastFailure, err = t.db.LastFailure(e.Name)
		if err != nil {
			return outlook, err
		}
	}
	outlook.Waiting, err = t.db.CountPendingAt(e.Name, e.Tenant)
	if err != nil {
		return outlook, err
	}
	outlook.Failed, err = t.db.CountFailedAt(&e)
	if err != nil || e.Stopped() {
		return outlook, err
	}
	wanted, err := t.nextWanted(&e)
	if !wanted.IsZero() {
		outlook.NextAttemptAt = e.EarliestRequest(wanted, t.now)
	}
	return outlook, err
}

// nextWanted is when a delivery next wants a request, or zero.
func (t *tx) nextWanted(e *Endpoint) (time.Time, error) {
	if waiting, err := t.db.AnyWaiting(e.Name, e.Tenant); err != nil || waiting {
		return t.now, err
	}
	if retryAt, err := t.db.NextRetryAt(e.Name); err != nil || !retryAt.IsZero() {
		return retryAt, err
	}
	return t.db.TrialAt(e.Incident) // with nothing pending, a failed delivery may be sent as a trial
}

// receiver reads how an endpoint stands.
func (t *tx) receiver(e *Endpoint) (incident.Receiver, error) {
	last, err := t.db.LastFailure(e.Name)
	if err != nil {
		return incident.Receiver{}, err
	}
	waiting, err := t.db.CountPendingAt(e.Name, e.Tenant)
	return e.Receiver(last, waiting, t.now), err
}

// anyPending counts none, since there may be a million.
func (t *tx) anyPending(e *Endpoint) (bool, error) {
	if waiting, err := t.db.AnyWaiting(e.Name, e.Tenant); err != nil || waiting {
		return waiting, err
	}
	return t.db.AnyBackingOff(e.Name)
}

// LastChanged is when an endpoint's own settings last did, or zero if that is past the retention.
func (eng *Engine) LastChanged(ctx context.Context, endpoint string) (time.Time, error) {
	return eng.store.Read(ctx).LastChanged(endpoint)
}
