package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is what a diagnosis compares an incident with.

// sampledDeliveries bounds a sample, whatever the traffic.
const sampledDeliveries = 1000

// Requests samples those made between two times, the oldest first: to one endpoint or, given none, to any.
func (t *Tx) Requests(endpoint string, since, until time.Time) ([]incident.Request, error) {
	var where conditions
	var index string
	if endpoint != "" {
		where.add(`endpoint = ?`, endpoint)
		index = t.dialect.indexedBy("deliveries_by_endpoint")
	}
	where.add(`id < ?`, FirstID(until))
	latest := `SELECT id, event FROM deliveries ` + index + where.String() + ` ORDER BY id DESC` + limitTo(sampledDeliveries)
	made := conditions{args: where.args}
	made.add(`started_at >= ? AND started_at <= ?`, since, until)
	rows := t.get(`SELECT endpoint, event, process, started_at, duration_ns, kind, status_code FROM (`+latest+`) latest`+
		t.dialect.eachWith("attempts", `delivery_id = latest.id`)+` `+made.String()+` ORDER BY started_at`, made.args...)
	return all(rows, func(r *incident.Request) []any {
		return []any{&r.Endpoint, &r.Event, &r.Process, &r.StartedAt, &r.Duration, &r.Kind, &r.StatusCode}
	})
}

// Neighbours selects the serious incidents that began within a window of one's.
type Neighbours struct {
	Of     *incident.Incident
	Window time.Duration
	// Troubled selects those that are now, and not all that were when Of began.
	Troubled bool
}

func (n Neighbours) conditions() *conditions {
	var where conditions
	began := n.Of.OpenedAt
	where.add(`opened_at >= ? AND opened_at <= ? AND serious AND `+hasEndpoint, began.Add(-n.Window), began.Add(n.Window))
	if n.Troubled {
		where.add(`resolved_at = 0 AND quiet_since = 0`)
	} else {
		where.add(`(resolved_at = 0 OR resolved_at > ?)`, began)
	}
	return &where
}

// Symptoms counts them by symptom, the commonest first. No other customer's counts, since some are always failing.
func (t *Tx) Symptoms(n Neighbours) ([]incident.Outbreak, error) {
	where := n.conditions()
	where.add(`(`+isOurs+` AND event = '' OR id = ?)`, n.Of.ID)
	rows := t.get(`SELECT symptom, count(DISTINCT endpoint), count(DISTINCT tenant), count(DISTINCT host), max(tenant), max(host)
		FROM incidents `+where.String()+` GROUP BY symptom ORDER BY 2 DESC, 1`, where.args...)
	return all(rows, func(o *incident.Outbreak) []any {
		return []any{&o.Symptom, &o.Endpoints, &o.Tenants, &o.Hosts, &o.Tenant, &o.Host}
	})
}

// CountKin counts those that have Of's symptom and its host, and those that have its symptom and its tenant.
func (t *Tx) CountKin(n Neighbours) (onHost, ofTenant int, err error) {
	where := n.conditions()
	where.add(`symptom = ?`, n.Of.Symptom)
	counts := conditions{args: where.args}
	counts.add(`count(DISTINCT endpoint) FILTER (WHERE host <> '' AND host = ?), count(DISTINCT endpoint) FILTER (WHERE tenant <> '' AND tenant = ?)`,
		n.Of.Host, n.Of.Tenant)
	err = t.get(`SELECT `+counts.terms[0]+` FROM incidents `+where.String(), counts.args...).scan(&onHost, &ofTenant)
	return onHost, ofTenant, err
}

// CountSucceeding counts all the endpoints, and those that have had a success and no serious incident since a time.
func (t *Tx) CountSucceeding(since time.Time) (endpoints, succeeding int, err error) {
	row := t.get(`SELECT count(*), count(*) FILTER (WHERE incident_id = 0 AND last_success_at >= $1 AND NOT EXISTS (
			SELECT 1 FROM incidents WHERE endpoint = name AND serious AND resolved_at > $1))
		FROM endpoints WHERE NOT removed`, since)
	err = row.scan(&endpoints, &succeeding)
	return endpoints, succeeding, err
}

// CountLately counts the incidents of one's endpoint or type, from a time up to itself.
func (t *Tx) CountLately(of *incident.Incident, since time.Time) (int, error) {
	if of.HasEndpoint() {
		return t.count(`SELECT count(*) FROM incidents WHERE endpoint = $1 AND id <= $2 AND opened_at >= $3`, of.Endpoint, of.ID, since)
	}
	return t.count(`SELECT count(*) FROM incidents WHERE `+speaks+` AND event = $1 AND id <= $2 AND opened_at >= $3`, of.Event, of.ID, since)
}

// CountTenantsIn counts a storm's.
func (t *Tx) CountTenantsIn(storm webhook.IncidentID) (int, error) {
	return t.count(`SELECT count(DISTINCT tenant) FROM incidents WHERE storm_id = $1`, storm)
}
