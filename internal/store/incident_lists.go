package store

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// IncidentQuery selects a page of incidents, the newest first.
type IncidentQuery struct {
	IncludeResolved bool
	Endpoint, Team  string
	// Containing is a part of the endpoint's name, in any letter case.
	Containing string
	// Ours leaves out those of which only the digest tells.
	Ours bool
	// Alerted leaves out storms' members too. Storm, if set, selects one's members.
	Alerted bool
	Storm   webhook.IncidentID
	// Since and Until, where set, select those that were open at some time between them.
	Since, Until time.Time
	// Before, if set, is the last incident of the page before.
	Before webhook.IncidentID
	Limit  int
}

// Incidents reads such a page.
func (t *Tx) Incidents(query IncidentQuery) ([]*incident.Incident, error) {
	var where conditions
	where.add(`id < ?`, cmp.Or(query.Before, math.MaxInt64))
	if !query.IncludeResolved {
		where.add(`resolved_at = 0`)
	}
	if query.Containing != "" { // LIKE would read the _ of a name as a wildcard
		where.add(`replace(lower(endpoint), ?, '') <> lower(endpoint)`, strings.ToLower(query.Containing))
	}
	if query.Ours {
		where.add(isOurs)
	}
	if query.Alerted {
		where.add(speaks)
	}
	if query.Storm != 0 {
		where.add(`storm_id = ?`, query.Storm)
	}
	if !query.Since.IsZero() {
		where.add(`(resolved_at = 0 OR resolved_at >= ?)`, query.Since)
	}
	if !query.Until.IsZero() {
		where.add(`opened_at <= ?`, query.Until)
	}
	Scope{query.Endpoint, query.Team}.ofIncidents(&where)
	page := where.ordered(`id DESC`, query.Limit)
	return t.incidents(page, where.args...)
}

// Afflicted counts some endpoints that have open incidents. First and Last are the ends of their names' order.
type Afflicted struct {
	Count       int
	First, Last string
}

// Afflicted tells those in trouble from those that are recovering, without reading each incident.
// A customer's that pages no one counts only if it is the scope's one endpoint.
func (t *Tx) Afflicted(scope Scope) (troubled, recovering Afflicted, err error) {
	var where conditions
	where.add(`resolved_at = 0 AND ` + hasEndpoint)
	scope.ofIncidents(&where)
	if scope.Endpoint == "" {
		where.add(isOursUnindexed)
	}
	var isRecovering bool
	var some Afflicted
	rows := t.get(`SELECT serious AND quiet_since <> 0 AND NOT EXISTS (SELECT 1 FROM endpoints WHERE name = endpoint AND failures > 0),
		count(*), min(endpoint), max(endpoint) FROM incidents `+where.String()+` GROUP BY 1`, where.args...)
	err = rows.forEach(func() {
		if isRecovering {
			recovering = some
		} else {
			troubled = some
		}
	}, &isRecovering, &some.Count, &some.First, &some.Last)
	return troubled, recovering, err
}

// ResolvedIncidents returns the newest of those that were open at some time in a range, and
// counts them all. They are one endpoint's or, given none, those that spoke for themselves.
func (t *Tx) ResolvedIncidents(scope Scope, from, to time.Time, limit int) (newest []*incident.Incident, total int, err error) {
	var where conditions
	where.add(`resolved_at <> 0 AND resolved_at >= ? AND opened_at <= ?`, from, to)
	scope.ofIncidents(&where)
	if scope.Endpoint == "" {
		where.add(speaks + ` AND ` + isNoDrill)
	}
	total, err = t.count(`SELECT count(*) FROM incidents `+where.String(), where.args...)
	if err != nil {
		return nil, 0, err
	}
	page := where.ordered(`id DESC`, limit)
	newest, err = t.incidents(page, where.args...)
	return newest, total, err
}

// OurOpenIncidents lists the endpoints', but for those of which only the digest tells.
func (t *Tx) OurOpenIncidents() ([]*incident.Incident, error) {
	return t.incidents(`WHERE resolved_at = 0 AND ` + isOursUnindexed + ` AND ` + hasEndpoint)
}

// OpenSpeakers lists the open ones that speak for themselves.
func (t *Tx) OpenSpeakers() ([]*incident.Incident, error) {
	return t.incidents(`WHERE resolved_at = 0 AND ` + speaksUnindexed)
}

// CountAloneSince counts the endpoints' open ones that speak for themselves, and began after a time.
func (t *Tx) CountAloneSince(since time.Time) (int, error) {
	return t.count(`SELECT count(*) FROM incidents WHERE opened_at > $1 AND resolved_at = 0 AND `+speaksUnindexed+` AND `+hasEndpoint, since)
}
