package store

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The endpoints that this file returns have no Rules, which are the policy's and are not stored with them.

const stateColumns = `failures, probe_at, probe_successes, forced, generation, pause_reason,
	last_success_at, incident_id, failing_since, next_slot_at, paused_by, forced_by, excused_until,
	last_failure_at, cleared_at, told, told_at, disabled_at, echo, window_from, window_until, window_by, review_at,
	holding_since, holding_until, warned_at, undelivered_at, rotated, shape_id, named_at, watch, suspect_since`

func stateFields(s *delivery.EndpointState) []any {
	return []any{
		&s.Circuit.Failures, &s.Circuit.ProbeAt, &s.Circuit.Successes, &s.Circuit.Forced, &s.Circuit.Generation, &s.PauseReason,
		&s.LastSuccessAt, &s.Incident, &s.FailingSince, &s.NextSlotAt, &s.PausedBy, &s.ForcedBy, &s.ExcusedUntil,
		&s.LastFailureAt, &s.ClearedAt, &s.Told, &s.ToldAt, &s.DisabledAt, &s.OnlyOperational,
		&s.Window.From, &s.Window.Until, &s.Window.By, &s.ReviewAt,
		&s.Holding.Since, &s.Holding.Until, &s.WarnedAt, &s.UndeliveredAt, &s.Rotated, &s.LastShape, &s.NamedAt,
		asWatch{&s.Watch}, &s.SuspectSince,
	}
}

// endpoints reads rows, removed ones too.
func (t *Tx) endpoints(where string, args ...any) ([]delivery.Endpoint, error) {
	return t.appendEndpoints(nil, t.openSettings, where, args...)
}

const selectEndpoints = `SELECT ` + stateColumns + `, owner, removed, url_by, token_url_by, ceilings, spec,
	(SELECT revision FROM installation), (SELECT edition FROM installation) FROM endpoints `

// appendEndpoints reads the live revision along with them, since an endpoint's rules are needed next.
func (t *Tx) appendEndpoints(endpoints []delivery.Endpoint, open settingsOpener, where string, args ...any) ([]delivery.Endpoint, error) {
	var row delivery.Endpoint
	var spec []byte
	var specs [][]byte
	var live Live
	columns := append(stateFields(&row.EndpointState),
		&row.Owner, &row.Removed, &row.URLBy, &row.TokenURLBy, jsonOf(&row.Ceilings), &spec, &live.Revision, &live.Edition)
	err := t.get(selectEndpoints+where, args...).forEach(func() {
		endpoints = append(endpoints, row)
		specs = append(specs, spec)
		row = delivery.Endpoint{}
	}, columns...)
	if err != nil || len(specs) == 0 {
		return nil, err
	}
	t.live = &live
	for n, sealed := range specs {
		endpoints[n].Endpoint, err = open(sealed)
		if err != nil {
			return nil, err
		}
	}
	return endpoints, nil
}

// Endpoint reads one, removed or not.
func (t *Tx) Endpoint(name string) (delivery.Endpoint, error) {
	return only(t.endpoints(`WHERE name = $1`, name))
}

// LockEndpoint is Endpoint, and holds its row for the length of the transaction.
func (t *Tx) LockEndpoint(name string) (delivery.Endpoint, error) {
	return only(t.endpoints(`WHERE name = $1`+t.dialect.forUpdate, name))
}

// LockEndpoints is LockEndpoint for those of several that exist. It comes first in a transaction that works on them,
// since work on one takes locks that the holder of the next may be waiting for.
func (t *Tx) LockEndpoints(names []string) ([]delivery.Endpoint, error) {
	return t.endpoints(`WHERE name`+t.dialect.in(1)+` ORDER BY name`+t.dialect.forUpdate, jsonOf(&names))
}

// EndpointsNamed is Endpoint for those of several that exist.
func (t *Tx) EndpointsNamed(names []string) ([]delivery.Endpoint, error) {
	return t.endpoints(`WHERE name`+t.dialect.in(1), jsonOf(&names))
}

// LockFreeEndpoints passes over those that another transaction holds, and so never waits.
// It is for deliveries: the settings that it returns share their lists and maps with other transactions, and must not be changed.
func (t *Tx) LockFreeEndpoints(names []string) ([]delivery.Endpoint, error) {
	return t.appendEndpoints(make([]delivery.Endpoint, 0, len(names)), t.recallSettings, `WHERE name`+t.dialect.in(1)+t.dialect.skipLocked, jsonOf(&names))
}

// HoldEndpoints is LockEndpoints without the reading.
func (t *Tx) HoldEndpoints(names []string) error {
	if len(names) == 0 || t.dialect.forUpdate == "" {
		return nil
	}
	_, err := column[string](t.get(`SELECT name FROM endpoints WHERE name`+t.dialect.in(1)+` ORDER BY name`+t.dialect.forUpdate, jsonOf(&names)))
	return err
}

// EndpointQuery selects a page of those that exist, by name. A zero field selects all.
type EndpointQuery struct {
	Tenant, Containing, After string
	Owner                     webhook.Owner
	Limit                     int
}

func (q EndpointQuery) page() (string, []any) {
	var where conditions
	where.add(`NOT removed AND name > ?`, q.After)
	if q.Tenant != "" {
		where.add(`tenant = ?`, q.Tenant)
	}
	if q.Containing != "" { // LIKE would read the _ of a name as a wildcard
		where.add(`replace(lower(name), ?, '') <> lower(name)`, strings.ToLower(q.Containing))
	}
	if q.Owner != "" {
		where.add(`owner = ?`, q.Owner)
	}
	page := where.ordered(`name`, q.Limit)
	return page, where.args
}

// Endpoints reads such a page.
func (t *Tx) Endpoints(query EndpointQuery) ([]delivery.Endpoint, error) {
	page, args := query.page()
	return t.endpoints(page, args...)
}

// EndpointStates is Endpoints without the cost of opening their secrets. Of its settings, each has only its name, tenant, team and profile.
func (t *Tx) EndpointStates(query EndpointQuery) ([]delivery.Endpoint, error) {
	page, args := query.page()
	return t.endpointStates(page, args...)
}

func (t *Tx) endpointStates(where string, args ...any) ([]delivery.Endpoint, error) {
	return all(t.get(`SELECT `+stateColumns+`, name, tenant, team, profile FROM endpoints `+where, args...), func(e *delivery.Endpoint) []any {
		return append(stateFields(&e.EndpointState), &e.Name, &e.Tenant, &e.Team, &e.Profile)
	})
}

// StatesNamed is EndpointStates for those of several that exist.
func (t *Tx) StatesNamed(names []string) ([]delivery.Endpoint, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return t.endpointStates(`WHERE name`+t.dialect.in(1), jsonOf(&names))
}

// EndpointsOfAPI lists all that it owns, by name, with only those four settings.
func (t *Tx) EndpointsOfAPI() ([]webhook.Endpoint, error) {
	return all(t.get(`SELECT name, tenant, team, profile FROM endpoints WHERE owner = 'api' AND NOT removed ORDER BY name`),
		func(e *webhook.Endpoint) []any { return []any{&e.Name, &e.Tenant, &e.Team, &e.Profile} })
}

// EndpointsTroubledSince lists those of some profiles that have been disabled, have failed or have recovered since a time.
func (t *Tx) EndpointsTroubledSince(profiles Profiles, since time.Time) ([]delivery.Endpoint, error) {
	var where conditions
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(governed, args...)
	where.add(`NOT removed AND (disabled_at >= ? OR disabled_at = 0 AND (
		undelivered_at >= ? OR incident_id <> 0 OR told <> '' AND failing_since <> 0
		OR name IN (SELECT endpoint FROM incidents WHERE `+inDigest+` AND resolved_at >= ? AND last_success_at >= opened_at)))`,
		since, since, since)
	return t.endpoints(where.String()+` ORDER BY disabled_at DESC, failing_since, name`, where.args...)
}

// Selection is some endpoints that exist. Those of an incident are its own, or its members'.
type Selection struct {
	Tenant, Team string
	Incident     webhook.IncidentID
}

// Selected reads them by name, as EndpointStates does.
func (t *Tx) Selected(of Selection) ([]delivery.Endpoint, error) {
	var where conditions
	where.add(`NOT removed`)
	if of.Tenant != "" {
		where.add(`tenant = ?`, of.Tenant)
	}
	if of.Team != "" {
		where.add(`team <> '' AND team = ?`, of.Team)
	}
	if of.Incident != 0 { // by its name, and not any that has had that since
		where.add(`name IN (SELECT endpoint FROM incidents i WHERE (id = ? OR storm_id = ?) AND i.tenant = endpoints.tenant AND opened_at >= named_at)`,
			of.Incident, of.Incident)
	}
	return t.endpointStates(where.String()+` ORDER BY name`, where.args...)
}

// EndpointsToReview names some whose time for that has come.
func (t *Tx) EndpointsToReview(limit int) ([]string, error) {
	return column[string](t.get(`SELECT name FROM endpoints WHERE review_at <> 0 AND review_at <= $1 ORDER BY review_at`+limitTo(limit), t.Now))
}

// ReviewTroubledEndpoints makes that time now, for each that is failing or has an incident.
func (t *Tx) ReviewTroubledEndpoints() error {
	return t.exec(`UPDATE endpoints SET review_at = $1 WHERE failing_since <> 0 OR incident_id <> 0`, t.Now)
}

// HasEndpoints reports whether a tenant has any.
func (t *Tx) HasEndpoints(tenant string) (bool, error) {
	return t.exists(`SELECT 1 FROM endpoints WHERE tenant = $1 AND NOT removed`, tenant)
}

// TenantLike returns the one that has a name or, failing that, has it in another letter case.
func (t *Tx) TenantLike(name string) (string, error) {
	if known, err := t.exists(`SELECT 1 FROM endpoints WHERE tenant = $1`, name); err != nil || known {
		return name, err
	}
	var like string
	err := t.get(`SELECT coalesce(min(tenant), $1) FROM endpoints WHERE lower(tenant) = lower($1)`, name).scan(&like)
	return like, err
}

// NamedAt is when the endpoint that has a name took it from a deleted one, or zero.
func (t *Tx) NamedAt(name string) (time.Time, error) {
	return t.time(`SELECT coalesce(max(named_at), 0) FROM endpoints WHERE name = $1`, name)
}

// CountOtherEndpoints counts a tenant's, but for one.
func (t *Tx) CountOtherEndpoints(tenant, name string) (int, error) {
	return t.count(`SELECT count(*) FROM endpoints WHERE tenant = $1 AND name <> $2 AND NOT removed`, tenant, name)
}

// settingsColumns has the sealed settings, and copies of those that queries go by.
const settingsColumns = `name, tenant, owner, removed, max_in_flight, spec, url_by, token_url_by, ceilings, team, profile, workflow, filter_text`

var (
	insertEndpoint = inserting("endpoints", settingsColumns, `ON CONFLICT DO NOTHING`)
	updateSettings = updating("endpoints", settingsColumns)
	updateState    = updating("endpoints", `name, `+stateColumns)
	updateSuccess  = updating("endpoints", `name, last_success_at`)
)

func (t *Tx) writeSettings(write *rowWrite, e *delivery.Endpoint) (bool, error) {
	spec, err := json.Marshal(e.Endpoint)
	if err != nil {
		return false, err
	}
	sealed, err := t.seal(spec)
	if err != nil {
		return false, err
	}
	return t.changes(write.one, e.Name, e.Tenant, e.Owner, e.Removed, e.MaxInFlight, sealed, e.URLBy, e.TokenURLBy,
		jsonOf(&e.Ceilings), e.Team, e.Profile, e.Workflow, e.Filter)
}

// InsertEndpoint reports whether its name was free, as that of a removed one is not.
func (t *Tx) InsertEndpoint(e *delivery.Endpoint) (bool, error) {
	return t.writeSettings(insertEndpoint, e)
}

// SaveSettings writes all of an endpoint but its state.
func (t *Tx) SaveSettings(e *delivery.Endpoint) error {
	_, err := t.writeSettings(updateSettings, e)
	return err
}

// SaveState writes an endpoint's, if that has changed.
func (t *Tx) SaveState(name string, was, is *delivery.EndpointState) error {
	if *is == *was {
		return nil
	}
	onlySucceeded := *was
	onlySucceeded.LastSuccessAt = is.LastSuccessAt
	if *is == onlySucceeded { // as a healthy one has, for each delivery
		return t.writeRow(updateSuccess, name, is.LastSuccessAt)
	}
	if !is.DisabledAt.Equal(was.DisabledAt) {
		t.subscribers = nil
	}
	return t.writeRow(updateState, append([]any{name}, stateFields(is)...)...)
}
