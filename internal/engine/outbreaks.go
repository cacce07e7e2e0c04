package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// troubledCustomers spells out the condition of the index incidents_of_customers.
const troubledCustomers = `customer AND resolved_at = 0 AND quiet_since = 0`

// joinBatch of an outbreak's members join in one transaction, so that its first alert has enough to go on.
const joinBatch = 50

// watchForOutbreak makes a storm of customers' endpoints that begin to fail together, and lets them go when that is over.
func (s *Engine) watchForOutbreak(ctx context.Context, rules policy.Escalation, profiles *profileSet) error {
	t := s.read(ctx)
	storms, err := t.incidents(`WHERE ` + openStorms)
	var current webhook.IncidentID
	for _, storm := range storms {
		if storm.Outbreak {
			current = storm.ID
		} else {
			err = errors.Join(err, s.leaveToOwners(ctx, storm.ID))
		}
	}
	if err != nil {
		return err
	}
	survey, err := t.survey(rules, profiles, current)
	switch {
	case err != nil, current == 0 && !survey.BreaksOut():
		return err
	case current != 0 && survey.Over():
		return cmp.Or(s.withIncident(ctx, current, func(i incidentScope) error {
			i.EndOutbreak("Customers' endpoints no longer fail together", i.now)
			return i.catchUp(i.Incident)
		}), s.leaveToOwners(ctx, current))
	}
	fresh, clock := survey.Fresh()
	for batch := range slices.Chunk(fresh, joinBatch) {
		if current, err = writing(ctx, s, func(t *tx) (webhook.IncidentID, error) { return t.joinOutbreak(current, batch, clock) }); err != nil {
			return err
		}
	}
	return nil
}

// survey reads no endpoint while there is no outbreak, and too few are in new trouble to make one.
func (t *tx) survey(rules policy.Escalation, profiles *profileSet, storm webhook.IncidentID) (survey incident.Survey, err error) {
	survey.Rules, survey.Now = rules, t.now
	since, suspects := t.now.Add(-rules.StormWindow), 0
	if storm != 0 {
		err = t.get(`SELECT count(*) FROM incidents WHERE storm_id = $1 AND customer AND (resolved_at <> 0 OR quiet_since <> 0)`, storm).scan(&survey.Recovered)
	} else if err = t.get(`SELECT (SELECT count(*) FROM endpoints WHERE failing_since <> 0 AND failing_since > $1 AND (failures > 1 OR failing_since <= $2))
		+ (SELECT count(*) FROM incidents WHERE `+troubledCustomers+` AND storm_id = $3 AND opened_at > $1)`,
		since, t.now.Add(-rules.StormWindow/10), -1).scan(&suspects); suspects < rules.StormThreshold {
		return survey, err
	}
	if err != nil {
		return survey, err
	}
	where := conditions{args: []any{t.now, incident.Lateness}}
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(governed, args...)
	where.add(`NOT removed AND disabled_at = 0 AND (last_success_at > ? OR failing_since > ? OR i.id IS NOT NULL)`, since.Add(-rules.StormWindow), since)
	survey.Customers, err = all(t.get(`SELECT name, endpoints.tenant, last_success_at, last_failure_at, failures, coalesce(i.storm_id, 0) > 0,
			CASE WHEN failing_since = 0 AND i.symptom = $2 THEN i.opened_at ELSE failing_since END,
			last_success_at > cleared_at AND pause_reason = '' AND NOT forced AND (window_until <= $1 OR window_from > $1) AND coalesce(i.storm_id, -1) <> 0
		FROM endpoints LEFT JOIN incidents i ON i.id = incident_id AND quiet_since = 0 `+where.String()+` ORDER BY name`, where.args...),
		func(c *incident.Customer) []any {
			return []any{&c.Endpoint, &c.Tenant, &c.LastSuccessAt, &c.LastFailureAt, &c.Failures, &c.Member, &c.TroubleSince, &c.WasHealthy}
		})
	return survey, err
}

// joinOutbreak puts endpoints in its storm, which it returns. Given none, it finds or opens one.
func (t *tx) joinOutbreak(into webhook.IncidentID, endpoints []string, clock time.Time) (webhook.IncidentID, error) {
	if err := t.lockEndpoints(endpoints); err != nil {
		return 0, err
	}
	locked, storms, err := t.lockStorms(0)
	host := incident.Host(storms, t.now)
	if err != nil || into != 0 && (host == nil || host.ID != into || !host.Outbreak) { // another process has just ended it
		return into, err
	}
	for _, name := range endpoints {
		if err := t.withEndpoint(name, func(e *lockedEndpoint) error {
			if joins, err := e.readyToJoin(); err != nil || !joins {
				return err
			}
			if host == nil {
				if host, err = e.newStorm(); err != nil {
					return err
				}
				host.Cause, locked = "many customers' endpoints began to fail together", append(locked, &lockedIncident{Incident: host})
			}
			host.Outbreak, into = true, host.ID
			e.open.Move(incident.Placement{Kind: incident.KindMember, Storm: host.ID}, e.now)
			e.open.ClockStart = webhook.Later(clock, e.FailingSince)
			host.Take(e.open.Incident, e.open.Likeness(), e.now)
			return t.saveIncident(locked[slices.IndexFunc(locked, func(l *lockedIncident) bool { return l.Incident == host })])
		}); err != nil {
			return 0, err
		}
	}
	return into, nil
}

// readyToJoin gives an endpoint that is still failing an incident, if it has none yet, and reports whether that may join a storm.
func (e *lockedEndpoint) readyToJoin() (bool, error) {
	if !e.Rules.Escalation.DigestOnly || e.Removed || e.Disabled() || e.open != nil && e.open.Speaks() || e.failsByOurFault() && e.open.QuietSince.IsZero() {
		return false, nil
	}
	if e.FailingSince.IsZero() {
		return e.open != nil && e.open.Silent() && e.open.QuietSince.IsZero(), nil
	}
	last, err := e.lastFailure(e.Endpoint)
	if err == nil {
		err = e.addTrouble(incident.Trouble{
			Symptom: incident.SymptomOf(last.Result), OnlyOperational: e.OnlyOperational,
			Cause: "it began to fail with " + last.Summary() + ", together with many other customers' endpoints",
		})
	}
	return err == nil && e.open.Silent(), err
}

// disown lets go of a storm's customers, on a person's word. The storm goes on for any other members.
func (i incidentScope) disown() (string, error) {
	if !i.IsStorm() {
		return "", webhook.Reject(webhook.NotNow, "not_ours", "incident %d is no storm; leave this out", i.ID)
	}
	members, err := column[webhook.IncidentID](i.get(`SELECT id FROM incidents WHERE storm_id = $1 AND resolved_at = 0 AND customer ORDER BY joined_at`, i.ID))
	for n := 0; err == nil && n < len(members); n++ {
		err = i.withIncident(members[n], incidentScope.leaveToOwner)
	}
	i.EndOutbreak("The customers' trouble is not ours", i.now)
	if err = cmp.Or(err, i.catchUp(i.Incident)); i.Recovered == i.Members {
		return "Resolved by hand.", err
	}
	return "Left the customers to their contacts. It stays open for " + webhook.Count(i.Members-i.Recovered, "endpoint", "endpoints") + " of our own.", err
}

// leaveToOwners lets go of the customers that still fail in a storm whose outbreak is over.
func (s *Engine) leaveToOwners(ctx context.Context, storm webhook.IncidentID) error {
	return s.eachIncident(ctx, incidentScope.leaveToOwner, troubledCustomers+` AND storm_id = $1`, storm)
}

// leaveToOwner holds against a customer's endpoint only the failures that come after.
func (i incidentScope) leaveToOwner() error {
	if i.Open() && i.InStorm() {
		i.endpoint.ClearedAt = i.now
		i.Move(incident.Placement{Kind: incident.KindDigest}, i.now)
	}
	return nil
}
