package engine

import (
	"cmp"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Endpoint is one as the store has it.
type Endpoint = delivery.Endpoint

const stateColumns = `failures, probe_at, probe_successes, forced, generation, pause_reason,
	last_success_at, incident_id, failing_since, next_slot_at, paused_by, forced_by, excused_until,
	last_failure_at, cleared_at, told, told_at, disabled_at, echo, window_from, window_until, window_by, review_at,
	holding_since, holding_until, warned_at, undelivered_at, rotated`

// saveState takes the name, and then stateFields.
var saveState = updating("endpoints", `name, `+stateColumns)

func stateFields(s *delivery.EndpointState) []any {
	return []any{
		&s.Circuit.Failures, &s.Circuit.ProbeAt, &s.Circuit.Successes, &s.Circuit.Forced, &s.Circuit.Generation,
		&s.PauseReason, &s.LastSuccessAt, &s.Incident, &s.FailingSince, &s.NextSlotAt, &s.PausedBy, &s.ForcedBy, &s.ExcusedUntil,
		&s.LastFailureAt, &s.ClearedAt, &s.Told, &s.ToldAt, &s.DisabledAt, &s.OnlyOperational, &s.Window.From, &s.Window.Until, &s.Window.By, &s.ReviewAt,
		&s.Holding.Since, &s.Holding.Until, &s.WarnedAt, &s.UndeliveredAt, &s.Rotated,
	}
}

// endpoints reads rows, removed ones too. The live revision comes along, since
// an endpoint's rules are needed next.
func (t *tx) endpoints(where string, args ...any) ([]Endpoint, error) {
	type row struct {
		Endpoint
		sealed   []byte
		ceilings *tenancy.Ceilings
	}
	revision := int64(-1)
	rows, err := all(t.get(`SELECT `+stateColumns+`, owner, removed, url_by, token_url_by, ceilings, spec, (SELECT revision FROM installation) FROM endpoints `+where, args...),
		func(r *row) []any {
			return append(stateFields(&r.EndpointState), &r.Owner, &r.Removed, &r.URLBy, &r.TokenURLBy, jsonOf(&r.ceilings), &r.sealed, &revision)
		})
	if cached := t.cachedPolicy.Load(); cached != nil && cached.revision == revision {
		t.policy = cached
	}
	endpoints := make([]Endpoint, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		e := &endpoints[i]
		*e = rows[i].Endpoint
		if err = openJSON(t, rows[i].sealed, &e.Endpoint); err == nil {
			e.Rules, err = t.rulesFor(e.Endpoint)
		}
		// Store schema 1 did not say who set what.
		e.Ceilings = *cmp.Or(rows[i].ceilings, new(e.Ceilings.Pin(tenancy.Unset, e.Endpoint, nil)))
	}
	return endpoints, err
}

// lockedEndpoint is an endpoint whose row this transaction holds. Changes gather
// in it, and are written when the work on it is done.
type lockedEndpoint struct {
	*tx
	Endpoint
	// live has what is not an endpoint's own: its tenant's limits.
	live policy.Policy

	// open is the open incident, or nil.
	open *lockedIncident
	// cameBack says that an outage of its receiver, or of ours, has just ended.
	cameBack bool
	// postMortemFor is the incident whose post-mortem has just been asked for, so that a run of breaches asks once.
	postMortemFor webhook.IncidentID
}

// withEndpoint locks an endpoint, removed or not, for the length of the transaction.
func (t *tx) withEndpoint(name string, fn func(*lockedEndpoint) error) error {
	found, err := t.endpoints(`WHERE name = $1`+t.dialect.forUpdate, name)
	if err != nil || len(found) == 0 {
		return cmp.Or(err, noSuchEndpoint(name))
	}
	return t.withLocked(&found[0], fn)
}

// withLocked works on an endpoint whose row the transaction has read and locked, and keeps that reading up to date.
func (t *tx) withLocked(row *Endpoint, fn func(*lockedEndpoint) error) (err error) {
	e := &lockedEndpoint{tx: t, Endpoint: *row}
	if e.live, err = t.livePolicy(); err != nil {
		return err
	}
	if e.Incident != 0 {
		if e.open, err = t.lockIncident(e.Incident); err != nil {
			return err
		}
	}
	if e.failsByOurFault() { // so that its recovery shows as soon as ours does
		e.Rules.Circuit.MaxRecoveryTimeout = 0
	}
	e.TimeHolding(e.now) // a window may have begun, or ended
	if err := e.excuseIfSelfHeld(); err != nil {
		return err
	}
	if err := fn(e); err != nil {
		return err
	}
	err = e.save(row.EndpointState)
	row.EndpointState = e.EndpointState
	return err
}

// lockFreeEndpoints locks those of some that no other transaction holds, and so never waits.
func (t *tx) lockFreeEndpoints(names []string) (map[string]*Endpoint, error) {
	found, err := t.endpoints(`WHERE name`+t.dialect.in(1)+t.dialect.skipLocked, jsonOf(&names))
	byName := make(map[string]*Endpoint, len(found))
	for n := range found {
		byName[found[n].Name] = &found[n]
	}
	return byName, err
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
	return webhook.StaffMend(webhook.Reject(webhook.NotFound, "endpoint", "there is no endpoint %q", webhook.Shorten(name, webhook.MaxEndpointNameBytes)), "see: hookgov endpoint list")
}

func (e *lockedEndpoint) save(before delivery.EndpointState) error {
	if e.Circuit.Recovering() {
		waiting, err := e.waiting()
		if err != nil {
			return err
		}
		if !waiting {
			e.moveCircuit(e.Circuit.Idle())
		}
	}
	e.TimeHolding(e.now)
	if err := cmp.Or(e.hurryRetries(), e.tellWhatIsDue()); err != nil {
		return err
	}
	if e.open != nil {
		if err := e.reassess(); err != nil {
			return err
		}
	}
	if e.EndpointState == before {
		return nil
	}
	return e.writeRow(saveState, append([]any{e.Name}, stateFields(&e.EndpointState)...)...)
}

func (e *lockedEndpoint) moveCircuit(to breaker.Circuit) {
	if e.open != nil && e.Circuit.State(e.now) != breaker.Closed && to.State(e.now) == breaker.Closed {
		e.open.Log(e.now, "", "The circuit closed.")
		e.cameBack = true
	}
	e.Circuit = to
}

const (
	queuedFor     = `stage = 'queued' AND priority IN (1, 2, 3, 4) AND direct IN (FALSE, TRUE) AND endpoint = $1 AND tenant = $2`
	backingOffFor = `stage = 'backoff' AND priority IN (1, 2, 3, 4) AND endpoint = $1`
	busyFor       = `stage IN ('starting', 'sending') AND endpoint = $1`
)

// waiting reports whether any delivery waits on the circuit, or is probing it.
func (e *lockedEndpoint) waiting() (bool, error) {
	return e.exists(`SELECT 1 FROM deliveries WHERE `+queuedFor+` UNION ALL SELECT 1 FROM deliveries WHERE `+busyFor, e.Name, e.Tenant)
}

const loadColumns = `count(*) FILTER (WHERE stage = 'starting'), count(*) FILTER (WHERE stage = 'sending'), count(*) FILTER (WHERE probing)`

func (t *tx) load(endpoint string) (l delivery.Load, err error) {
	err = t.get(`SELECT `+loadColumns+` FROM deliveries WHERE `+busyFor, endpoint).scan(&l.Starting, &l.Sending, &l.Probing)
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
