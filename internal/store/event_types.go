package store

import (
	"database/sql/driver"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is how each type of event fares. No table keeps that for a healthy one, so each search reads a bounded part of the log.

// searchedRows is that bound.
const searchedRows = 10_000

// asWatch is the column watch, which costs nothing while it is empty.
type asWatch struct{ watch *delivery.Watch }

func (w asWatch) Value() (driver.Value, error) {
	if *w.watch == (delivery.Watch{}) {
		return "", nil
	}
	return jsonOf(w.watch).Value()
}

func (w asWatch) Scan(source any) error {
	if source == "" {
		return nil
	}
	return jsonOf(w.watch).Scan(source)
}

// TypesAt are those that fail at one endpoint.
type TypesAt struct {
	Endpoint, Tenant string
	delivery.Watch
}

func typesAtColumns(at *TypesAt) []any { return []any{&at.Endpoint, &at.Tenant, asWatch{&at.Watch}} }

// Suspects reads some profiles' endpoints at which one that may be ours began to fail after a time. It leaves
// out those that are held, or that speak for themselves.
func (t *Tx) Suspects(profiles Profiles, after time.Time) ([]TypesAt, error) {
	var where conditions
	where.add(`suspect_since <> 0 AND suspect_since > ? AND NOT removed AND disabled_at = 0`, after)
	where.add(`pause_reason = '' AND NOT forced AND (window_until <= ? OR window_from > ?)`, t.Now, t.Now)
	where.add(`NOT EXISTS (SELECT 1 FROM incidents WHERE id = incident_id AND ` + speaksUnindexed + `)`)
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(governed, args...)
	return all(t.get(`SELECT name, tenant, watch FROM endpoints `+t.dialect.indexedBy("endpoints_suspect")+where.String(), where.args...), typesAtColumns)
}

// TroubledIn reads a storm's customers that are.
func (t *Tx) TroubledIn(storm webhook.IncidentID) ([]TypesAt, error) {
	return all(t.get(`SELECT name, tenant, watch FROM endpoints
		WHERE name`+t.dialect.among(`SELECT endpoint FROM incidents WHERE `+troubledCustomers+` AND storm_id = $1`), storm), typesAtColumns)
}

// CountTakers counts the tenants that were sent a type between two times.
func (t *Tx) CountTakers(event string, since, until time.Time) (int, error) {
	return t.count(`SELECT count(DISTINCT tenant) FROM (SELECT tenant FROM deliveries `+t.dialect.indexedBy("deliveries_by_event")+`
		WHERE event = $1 AND id >= $2 AND id < $3 ORDER BY id DESC`+limitTo(searchedRows)+`) latest WHERE tenant <> ''`, event, FirstID(since), FirstID(until))
}

// OthersArrive reports whether a tenant has taken another type that was accepted since a time.
func (t *Tx) OthersArrive(event string, since time.Time) (bool, error) {
	return t.exists(`SELECT 1 FROM (SELECT event, tenant, status FROM deliveries WHERE id >= $2 ORDER BY id DESC`+limitTo(searchedRows)+`) latest
		WHERE event <> $1 AND tenant <> '' AND status = 'delivered'`, event, FirstID(since))
}

// Taken returns the last few events of a type that an endpoint took, of those accepted before a time.
// It tries two indexes, since the endpoint may be a busy one, or the type.
func (t *Tx) Taken(endpoint, tenant, event string, before time.Time, limit int) ([]string, error) {
	const order = ` AND id < $3 ORDER BY id DESC`
	for _, latest := range []string{
		`SELECT id FROM (SELECT id, event FROM deliveries ` + t.dialect.indexedBy("deliveries_by_endpoint") +
			`WHERE endpoint = $1` + order + limitTo(searchedRows) + `) latest WHERE event = $2`,
		`SELECT id FROM (SELECT id, tenant FROM deliveries ` + t.dialect.indexedBy("deliveries_by_event") +
			`WHERE event = $2` + order + limitTo(searchedRows) + `) latest WHERE tenant = $4`,
	} {
		events, err := column[string](t.get(`SELECT event_id FROM (`+latest+`) found`+t.dialect.eachWith("deliveries", `deliveries.id = found.id`)+`
			WHERE status = 'delivered' AND endpoint = $1 AND tenant = $4`+limitTo(limit), endpoint, event, FirstID(before), tenant))
		if err != nil || len(events) > 0 {
			return events, err
		}
	}
	return nil, nil
}

// sampledFailures is a subquery for some columns of the last failures of the endpoint $1, between the times $3 and $4.
func sampledFailures(columns string) string {
	return `(SELECT ` + columns + ` FROM attempts WHERE ` + failedAt + ` AND started_at >= $3 AND started_at <= $4
		ORDER BY started_at DESC` + limitTo(incident.SampledFailures) + `) latest `
}

// Refused returns the last few events of a type whose requests to an endpoint failed between two times.
func (t *Tx) Refused(endpoint, event string, since, until time.Time, limit int) ([]string, error) {
	rows := t.get(`SELECT event_id FROM `+sampledFailures(`delivery_id`)+t.dialect.eachWith("deliveries", `id = delivery_id`)+`
		WHERE event = $2 GROUP BY event_id ORDER BY event_id DESC`+limitTo(limit), endpoint, event, since, until)
	return column[string](rows)
}

// LastRefusal returns the last of those requests, with its event's ID.
func (t *Tx) LastRefusal(endpoint, event string, since, until time.Time) (last webhook.Attempt, eventID string, err error) {
	row := t.get(`SELECT latest.*, event_id FROM `+sampledFailures(attemptFields+`, delivery_id`)+t.dialect.eachWith("deliveries", `id = delivery_id`)+`
		WHERE event = $2 ORDER BY started_at DESC LIMIT 1`, endpoint, event, since, until)
	err = row.scan(append(attemptColumns(&last), new(webhook.DeliveryID), &eventID)...)
	return last, eventID, err
}

// AnyRetryingOf is AnyRetrying for some types.
func (t *Tx) AnyRetryingOf(endpoint string, events []string) (bool, error) {
	filter := webhook.Filter{Endpoint: endpoint, Retrying: true}
	where := filterConditions(filter)
	where.add(`event IN (`+t.dialect.listOf+`)`, jsonOf(&events))
	return t.exists(`SELECT 1 FROM deliveries `+t.dialect.indexFor(filter)+where.String(), where.args...)
}

// BringForward gives the first turn of all to one of an endpoint's queued deliveries that has none of some types, and reports whether there is one.
func (t *Tx) BringForward(e *delivery.Endpoint, except []string, ahead time.Time) (bool, error) {
	other := `SELECT latest.id FROM (SELECT id, event AS type FROM deliveries ` + t.dialect.indexedBy("deliveries_by_endpoint") +
		`WHERE endpoint = $1 ORDER BY id DESC` + limitTo(searchedRows) + `) latest` + t.dialect.eachWith("deliveries", `deliveries.id = latest.id`) + `
		WHERE NOT type` + t.dialect.in(3) + ` AND stage = 'queued' AND tenant = $2 ORDER BY latest.id LIMIT 1`
	return t.changes(`UPDATE deliveries SET turn_at = CASE WHEN turn_at < $4 THEN turn_at ELSE $4 END WHERE id = (`+other+`)`,
		e.Name, e.Tenant, jsonOf(&except), ahead)
}

// Expectations lists them.
func (t *Tx) Expectations() ([]incident.Expectation, error) { return t.expectations(`ORDER BY event`) }

// LockExpectation holds one for the length of the transaction.
func (t *Tx) LockExpectation(event string) (incident.Expectation, error) {
	return only(t.expectations(`WHERE event = $1`+t.dialect.forUpdate, event))
}

func (t *Tx) expectations(where string, args ...any) ([]incident.Expectation, error) {
	return all(t.get(`SELECT event, heard_at, incident_id FROM expectations `+where, args...),
		func(x *incident.Expectation) []any { return []any{&x.Event, &x.HeardAt, &x.Incident} })
}

// NoteHeard writes that a type has come now, or that the wait for it begins.
func (t *Tx) NoteHeard(event string) error {
	return t.exec(`INSERT INTO expectations (event, heard_at) VALUES ($1, $2)
		ON CONFLICT (event) DO UPDATE SET heard_at = $2 WHERE expectations.heard_at < $2`, event, t.Now)
}

// SaveExpectation writes one that is locked.
func (t *Tx) SaveExpectation(x incident.Expectation) error {
	return t.exec(`UPDATE expectations SET heard_at = $2, incident_id = $3 WHERE event = $1`, x.Event, x.HeardAt, x.Incident)
}

// DeleteExpectation is for a type that is expected no longer.
func (t *Tx) DeleteExpectation(event string) error {
	return t.exec(`DELETE FROM expectations WHERE event = $1`, event)
}
