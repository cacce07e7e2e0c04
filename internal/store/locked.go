package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Endpoint is an endpoint with its state. A removed one keeps only its name and tenant.
type Endpoint struct {
	webhook.Endpoint
	EndpointState
	Owner   webhook.Owner
	Removed bool
	// URLBy last set its URL.
	URLBy    tenancy.Author
	ceilings tenancy.Ceilings
}

// EndpointState is what deliveries and operators change.
type EndpointState struct {
	Circuit breaker.Circuit
	// PauseReason is empty unless it is paused.
	PauseReason string
	// PausedBy and forcedBy count only while it is paused, or its circuit is forced.
	PausedBy, forcedBy tenancy.Author
	LastSuccessAt      time.Time
	// Incident is the open one, or zero.
	Incident webhook.IncidentID

	failingSince time.Time
	nextSlotAt   time.Time
	// excusedUntil is when its own tenant last held its deliveries back.
	excusedUntil time.Time
}

const stateColumns = `failures, probe_at, probe_successes, forced, generation, pause_reason,
	last_success_at, incident_id, failing_since, next_slot_at, paused_by, forced_by, excused_until`

func (s *EndpointState) columns() []any {
	return []any{
		&s.Circuit.Failures, &s.Circuit.ProbeAt, &s.Circuit.Successes, &s.Circuit.Forced, &s.Circuit.Generation,
		&s.PauseReason, &s.LastSuccessAt, &s.Incident, &s.failingSince, &s.nextSlotAt, &s.PausedBy, &s.forcedBy, &s.excusedUntil,
	}
}

// endpoints reads rows, removed ones too. The live revision comes along, since
// whoever reads an endpoint needs the policy next.
func (t *tx) endpoints(where string, args ...any) ([]Endpoint, error) {
	var endpoints []Endpoint
	revision := int64(-1)
	err := t.get(`SELECT `+stateColumns+`, owner, removed, url_by, ceilings, spec, (SELECT revision FROM installation) FROM endpoints `+where, args...).
		each(func(scan func(...any) error) (err error) {
			var endpoint Endpoint
			var sealed []byte
			var ceilings *tenancy.Ceilings
			if err := scan(append(endpoint.columns(), &endpoint.Owner, &endpoint.Removed, &endpoint.URLBy, jsonOf(&ceilings), &sealed, &revision)...); err != nil {
				return err
			}
			if err = t.sealer.openJSON(sealed, &endpoint.Endpoint); ceilings != nil {
				endpoint.ceilings = *ceilings
			} else { // store schema 1 did not say who set what
				endpoint.ceilings = endpoint.ceilings.Pin(tenancy.Unset, endpoint.Endpoint, nil)
			}
			endpoints = append(endpoints, endpoint)
			return err
		})
	if cached := t.cachedPolicy.Load(); cached != nil && cached.revision == revision {
		t.policy = cached
	}
	return endpoints, err
}

// lockedEndpoint is an endpoint whose row this transaction holds. Changes gather
// in it, and are written when the work on it is done.
type lockedEndpoint struct {
	*tx
	Endpoint
	rules policy.Policy

	// open is the open incident, or nil.
	open    *lockedIncident
	tallies map[tallyKey]*Tally
}

// withEndpoint locks an endpoint, removed or not, for the length of the transaction.
func (t *tx) withEndpoint(name string, fn func(*lockedEndpoint) error) error {
	found, err := t.endpoints(`WHERE name = $1`+t.dialect.forUpdate, name)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return noSuchEndpoint(name)
	}
	e := &lockedEndpoint{tx: t, Endpoint: found[0]}
	if e.rules, err = t.livePolicy(); err != nil {
		return err
	}
	if e.Incident != 0 {
		if e.open, err = t.lockIncident(e.Incident); err != nil {
			return err
		}
	}
	if err := e.excuseIfSelfHeld(); err != nil {
		return err
	}
	if err := fn(e); err != nil {
		return err
	}
	return e.save(found[0].EndpointState)
}

// lockEndpoints comes first in a transaction that works on several, since work on
// one takes locks that the holder of the next may be waiting for.
func (t *tx) lockEndpoints(names []string) error {
	if len(names) == 0 || t.dialect.forUpdate == "" {
		return nil
	}
	_, err := column[string](t.get(`SELECT name FROM endpoints WHERE name`+t.dialect.in(1)+` ORDER BY name`+t.dialect.forUpdate, jsonOf(&names)))
	return err
}

func noSuchEndpoint(name string) error {
	return webhook.Reject(webhook.NotFound, "endpoint", "there is no endpoint %q; see: hookgov endpoint list", webhook.Shorten(name, webhook.MaxEndpointNameBytes))
}

func (e *lockedEndpoint) save(before EndpointState) error {
	if e.Circuit.Recovering() {
		waiting, err := e.waiting()
		if err != nil {
			return err
		}
		if !waiting {
			e.moveCircuit(e.Circuit.Idle())
		}
	}
	if e.open != nil {
		if err := e.reassess(); err != nil {
			return err
		}
	}
	if e.EndpointState != before {
		if err := e.exec(`UPDATE endpoints SET failures = $1, probe_at = $2, probe_successes = $3, forced = $4,
			generation = $5, pause_reason = $6, last_success_at = $7, incident_id = $8, failing_since = $9,
			next_slot_at = $10, paused_by = $11, forced_by = $12, excused_until = $13 WHERE name = $14`,
			e.Circuit.Failures, e.Circuit.ProbeAt, e.Circuit.Successes, e.Circuit.Forced, e.Circuit.Generation,
			e.PauseReason, e.LastSuccessAt, e.Incident, e.failingSince, e.nextSlotAt, e.PausedBy, e.forcedBy, e.excusedUntil, e.Name); err != nil {
			return err
		}
	}
	return e.saveTallies()
}

func (e *lockedEndpoint) moveCircuit(to breaker.Circuit) {
	if e.open != nil && e.Circuit.State(e.now) != breaker.Closed && to.State(e.now) == breaker.Closed {
		e.open.Log(e.now, "", "The circuit closed.")
	}
	e.Circuit = to
}

const (
	queuedFor     = `stage = 'queued' AND priority IN (1, 2, 3, 4) AND endpoint = $1 AND tenant = $2`
	backingOffFor = `stage = 'backoff' AND endpoint = $1`
	busyFor       = `stage IN ('starting', 'sending') AND endpoint = $1`
)

// waiting reports whether any delivery waits on the circuit, or is probing it.
func (e *lockedEndpoint) waiting() (bool, error) {
	if next, err := e.longestWaiting(); err != nil || next != 0 {
		return next != 0, err
	}
	busy, err := e.load(e.Name)
	return busy != load{}, err
}

// load counts an endpoint's deliveries that are at or past the starter.
type load struct{ starting, sending, probing int }

func (t *tx) load(endpoint string) (l load, err error) {
	err = t.get(`SELECT count(*) FILTER (WHERE stage = 'starting'), count(*) FILTER (WHERE stage = 'sending'),
		count(*) FILTER (WHERE probing) FROM deliveries WHERE `+busyFor, endpoint).scan(&l.starting, &l.sending, &l.probing)
	return l, err
}

func (e *lockedEndpoint) health() (incident.Health, error) {
	overdue, err := e.exists(`SELECT 1 FROM deliveries WHERE status = 'pending' AND sla = 'breached' AND endpoint = $1`, e.Name)
	var retrying bool
	if err == nil && !overdue && e.open != nil && e.open.OnlyLate && e.LastSuccessAt.Before(e.open.LastTroubleAt) { // only then does it matter
		filter := webhook.Filter{Endpoint: e.Name, Retrying: true}
		where := filterConditions(filter)
		retrying, err = e.exists(`SELECT 1 FROM deliveries `+e.dialect.indexFor(filter)+where.String(), where.args...)
	}
	return incident.Health{
		Failing: e.Circuit.Failures > 0, Retrying: retrying,
		CircuitClosed: e.Circuit.State(e.now) == breaker.Closed,
		Forced:        e.Circuit.Forced,
		Overdue:       overdue,
		LastSuccessAt: e.LastSuccessAt,
		// Leaving the policy file may be a mistake, so it ends an incident only
		// if it cost no delivery, or a person says so.
		Retired: e.Removed && (e.Owner == webhook.OwnedByAPI || e.open.Failed == 0),
	}, err
}

// serves reports whether the endpoint takes a tenant's deliveries. Each belongs to
// its tenant for good, whoever has the endpoint's name later.
func (e *lockedEndpoint) serves(tenant string) bool { return !e.Removed && e.Tenant == tenant }

// orphaning is how the deliveries end that it no longer serves. An edit of the policy
// file fails them, which raises an incident and lets them be redelivered after a rollback.
func (e *lockedEndpoint) orphaning() ending {
	switch {
	case e.Owner == webhook.OwnedByAPI:
		return ending{status: webhook.Canceled, reason: "its endpoint was deleted"}
	case e.Removed:
		return ending{webhook.Failed, "its endpoint was removed from the policy file", incident.Dropped}
	default:
		return ending{webhook.Failed, "the policy file gave its endpoint to another tenant", incident.Dropped}
	}
}
