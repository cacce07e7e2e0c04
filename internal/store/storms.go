package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// OpenStorms lists them.
func (t *Tx) OpenStorms() ([]*incident.Incident, error) { return t.incidents(`WHERE ` + openStorms) }

// LockStorms locks the open ones but one, the oldest first. No other transaction opens an incident meanwhile.
func (t *Tx) LockStorms(except webhook.IncidentID) ([]LockedIncident, error) {
	if err := t.get(`SELECT one FROM counters` + t.dialect.forUpdate).scan(new(int)); err != nil {
		return nil, err
	}
	storms, err := t.lockIncidents(`WHERE `+openStorms+` AND id <> $1`, except)
	slices.SortFunc(storms, func(a, b LockedIncident) int { return cmp.Compare(a.ID, b.ID) })
	return storms, err
}

// Members lists all of a storm's, the oldest first.
func (t *Tx) Members(storm webhook.IncidentID) ([]*incident.Incident, error) {
	return t.incidents(`WHERE storm_id = $1 ORDER BY joined_at`, storm)
}

// PressingMembers lists a few, those that matter most first.
func (t *Tx) PressingMembers(storm webhook.IncidentID, limit int) ([]*incident.Incident, error) {
	const pressing = ` ORDER BY resolved_at <> 0, resolved_at = 0 AND quiet_since <> 0, NOT serious, max_tier DESC, critical = 0, joined_at`
	return t.incidents(`WHERE id`+t.dialect.among(`SELECT id FROM incidents WHERE storm_id = $1`+pressing+limitTo(limit))+pressing, storm)
}

// OpenMembers lists them, the oldest first.
func (t *Tx) OpenMembers(storm webhook.IncidentID) ([]webhook.IncidentID, error) {
	return t.incidentIDs(`storm_id = $1 AND resolved_at = 0 ORDER BY joined_at`, storm)
}

// OpenCustomers is OpenMembers for those that are customers'.
func (t *Tx) OpenCustomers(storm webhook.IncidentID) ([]webhook.IncidentID, error) {
	return t.incidentIDs(`storm_id = $1 AND resolved_at = 0 AND customer ORDER BY joined_at`, storm)
}

// TroubledCustomers lists some of those that are not quiet either.
func (t *Tx) TroubledCustomers(storm webhook.IncidentID, limit int) ([]webhook.IncidentID, error) {
	return t.incidentIDs(troubledCustomers+` AND storm_id = $1`+limitTo(limit), storm)
}

// CountRecoveredCustomers counts a storm's that are quiet, or were as they resolved.
func (t *Tx) CountRecoveredCustomers(storm webhook.IncidentID) (int, error) {
	return t.count(`SELECT count(*) FROM incidents WHERE storm_id = $1 AND customer AND quiet_since <> 0`, storm)
}

// LastingRecoveries counts those of them that have stayed so until they resolved, and says when the first began to.
func (t *Tx) LastingRecoveries(storm webhook.IncidentID) (count int, first time.Time, err error) {
	err = t.get(`SELECT count(*), coalesce(min(quiet_since), 0) FROM incidents
		WHERE storm_id = $1 AND customer AND quiet_since <> 0 AND resolved_at <> 0`, storm).scan(&count, &first)
	return count, first, err
}

// MembersJoinedAfter names the next that joined a storm.
func (t *Tx) MembersJoinedAfter(storm webhook.IncidentID, after time.Time, limit int) ([]incident.Joiner, error) {
	rows := t.get(`SELECT endpoint, joined_at FROM incidents WHERE storm_id = $1 AND joined_at > $2 ORDER BY joined_at`+limitTo(limit), storm, after)
	return all(rows, func(j *incident.Joiner) []any { return []any{&j.Endpoint, &j.At} })
}

// Cohorts sums up a storm's members.
func (t *Tx) Cohorts(storm webhook.IncidentID) ([]incident.Cohort, error) {
	const alike = `team, profile, customer, resolved_at = 0, quiet_since <> 0, serious, max_tier`
	rows := t.get(`SELECT `+alike+`, count(*), sum(hit), sum(critical), sum(failed), min(clock_start), coalesce(min(nullif(highest, 0)), 0)
		FROM incidents WHERE storm_id = $1 GROUP BY `+alike+`, critical > 0 ORDER BY team`, storm)
	return all(rows, func(c *incident.Cohort) []any {
		return []any{
			&c.Team, &c.Profile, &c.Customer, &c.Open, &c.Quiet, &c.Serious, &c.MaxTier,
			&c.Members, &c.Hit, &c.Critical, &c.Failed, &c.ClockStart, &c.Highest,
		}
	})
}

// Likenesses lists each kind of open and serious member that a storm has.
func (t *Tx) Likenesses(storm webhook.IncidentID) ([]incident.Likeness, error) {
	rows := t.get(`SELECT DISTINCT symptom, team, tenant, host, critical > 0, max_tier FROM incidents
		WHERE storm_id = $1 AND resolved_at = 0 AND serious`, storm)
	return all(rows, func(l *incident.Likeness) []any {
		return []any{&l.Symptom, &l.Team, &l.Tenant, &l.Host, &l.Critical, &l.MaxTier}
	})
}

// Clusters counts a storm's members by symptom and host, the largest first.
func (t *Tx) Clusters(storm webhook.IncidentID, includeResolved bool) ([]incident.Cluster, error) {
	rows := t.get(`SELECT symptom, host, count(*) FROM incidents WHERE storm_id = $1 AND (resolved_at = 0 OR $2)
		GROUP BY symptom, host ORDER BY 3 DESC, 1, 2`, storm, includeResolved)
	return all(rows, func(c *incident.Cluster) []any { return []any{&c.Symptom, &c.Host, &c.Members} })
}

// CountNewTrouble counts the endpoints that began to fail after a time, and have twice or since lastingSince,
// and adds the customers' incidents that began after it.
func (t *Tx) CountNewTrouble(after, lastingSince time.Time) (int, error) {
	return t.count(`SELECT (SELECT count(*) FROM endpoints WHERE failing_since <> 0 AND failing_since > $1 AND (failures > 1 OR failing_since <= $2))
		+ (SELECT count(*) FROM incidents WHERE `+troubledCustomers+` AND storm_id = -1 AND opened_at > $1)`, after, lastingSince)
}

// Customers reads how some profiles' endpoints have fared: those with a success after one time, a failure after another, or an incident.
func (t *Tx) Customers(profiles Profiles, succeededAfter, failingAfter time.Time) ([]incident.Customer, error) {
	where := conditions{args: []any{t.Now, incident.Lateness}}
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(governed, args...)
	where.add(`coalesce(i.event, '') = ''`) // a type's storm has explained its members
	where.add(`NOT removed AND disabled_at = 0 AND (last_success_at > ? OR failing_since > ? OR i.id IS NOT NULL)`, succeededAfter, failingAfter)
	rows := t.get(`SELECT name, endpoints.tenant, last_success_at, last_failure_at, failures, coalesce(i.`+isMember+`, FALSE),
			CASE WHEN failing_since = 0 AND i.symptom = $2 THEN i.opened_at ELSE failing_since END,
			last_success_at > cleared_at AND pause_reason = '' AND NOT forced AND (window_until <= $1 OR window_from > $1)
				AND coalesce(i.`+spokenFor+`, TRUE)
		FROM endpoints LEFT JOIN incidents i ON i.id = incident_id AND quiet_since = 0 `+where.String()+` ORDER BY name`, where.args...)
	return all(rows, func(c *incident.Customer) []any {
		return []any{&c.Endpoint, &c.Tenant, &c.LastSuccessAt, &c.LastFailureAt, &c.Failures, &c.Member, &c.TroubleSince, &c.WasHealthy}
	})
}
