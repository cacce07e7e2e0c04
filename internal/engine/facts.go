package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// briefMembers is more than an alert names.
const briefMembers = 16

// Facts is Brief with all of a storm's members, the oldest first.
func (s *Engine) Facts(ctx context.Context, id webhook.IncidentID) (incident.Facts, error) {
	facts, err := s.Brief(ctx, id)
	if err == nil && facts.IsStorm() {
		facts.Grouped, err = s.read(ctx).currentIncidents(`WHERE storm_id = $1 ORDER BY joined_at`, id)
	}
	return facts, err
}

// History is Facts and Timeline.
func (s *Engine) History(ctx context.Context, id webhook.IncidentID) (incident.Facts, []incident.Entry, error) {
	facts, err := s.Facts(ctx, id)
	timeline, timelineErr := s.Timeline(ctx, id)
	return facts, timeline, cmp.Or(err, timelineErr)
}

// Brief gathers what is known about an incident. Of a storm's members it reads
// only the most pressing.
func (s *Engine) Brief(ctx context.Context, id webhook.IncidentID) (facts incident.Facts, err error) {
	t := s.read(ctx)
	facts.Now = t.now
	found, err := t.currentIncidents(`WHERE id = $1`, id)
	if facts.Incident, err = onlyIncident(id, found, err); err != nil {
		return facts, err
	}
	subject := facts.Incident
	if facts.IsStorm() {
		const pressing = ` ORDER BY resolved_at <> 0, resolved_at = 0 AND quiet_since <> 0, NOT serious, max_tier DESC, critical = 0, joined_at`
		if facts.Grouped, err = t.incidents(`WHERE id`+t.dialect.among(`SELECT id FROM incidents WHERE storm_id = $1`+pressing+limitTo(briefMembers))+pressing, id); err != nil {
			return facts, err
		}
	}
	if len(facts.Grouped) > 0 {
		subject = facts.Grouped[0]
		if facts.Clusters, err = all(t.get(`SELECT symptom, host, count(*) FROM incidents WHERE storm_id = $1 AND (resolved_at = 0 OR $2)
			GROUP BY symptom, host ORDER BY 3 DESC, 1, 2`, id, !subject.Open()),
			func(c *incident.Cluster) []any { return []any{&c.Symptom, &c.Host, &c.Members} }); err != nil {
			return facts, err
		}
	}
	if !subject.HasEndpoint() {
		return facts, nil
	}
	if facts.Subject, err = t.subject(subject); err != nil {
		return facts, err
	}
	since, until := facts.Subject.TroubleSince, cmp.Or(subject.ResolvedAt, t.now.Add(time.Second))
	var failuresErr, changesErr error
	facts.Failures, failuresErr = all(t.get(selectAttempts+`WHERE kind <> 'success' AND kind <> 'interrupted' AND endpoint = $1
		AND started_at >= $2 AND started_at <= $3 ORDER BY started_at DESC`+limitTo(incident.SampledFailures),
		subject.Endpoint, since, until), attemptColumns)
	facts.Changes, changesErr = all(t.get(`SELECT at, author, revision, diff, coalesce((SELECT restores FROM revisions WHERE number = changes.revision), 0) FROM changes
		WHERE endpoint IN ($1, '') AND at >= $2 AND at <= $3 ORDER BY at DESC, endpoint DESC LIMIT 20`,
		subject.Endpoint, since.Add(-incident.ChangeWindow), until),
		func(c *incident.Change) []any { return []any{&c.At, &c.Author, &c.Revision, &c.Diff, &c.Restores} })
	changesErr = cmp.Or(changesErr, t.get(`SELECT revision FROM installation`).scan(&facts.LiveRevision))
	if facts.Spread, err = t.spread(subject, since, facts.Rules.StormWindow); err == nil && len(facts.Failures) == 0 && facts.Open() {
		err = t.get(`SELECT count(*) FROM deliveries WHERE ` + pending).scan(&facts.Backlog)
	}
	return facts, cmp.Or(failuresErr, changesErr, err)
}

// spread looks at the other endpoints: as they are now or, for a subject that has
// resolved, as they were while it lasted.
func (t *tx) spread(subject *incident.Incident, since time.Time, window time.Duration) (spread incident.Spread, err error) {
	var where conditions
	where.add(`opened_at >= ? AND opened_at <= ? AND serious AND endpoint NOT LIKE '%:%'`, subject.OpenedAt.Add(-window), subject.OpenedAt.Add(window))
	where.add(`(storm_id >= 0 OR id = ?)`, subject.ID) // some customers are always failing
	if subject.Open() && subject.QuietSince.IsZero() {
		where.add(`resolved_at = 0 AND quiet_since = 0`)
	} else {
		where.add(`(resolved_at = 0 OR resolved_at > ?)`, subject.OpenedAt)
	}
	if spread.Failing, err = all(t.get(`SELECT symptom, count(DISTINCT endpoint), count(DISTINCT tenant), count(DISTINCT host), max(tenant), max(host)
		FROM incidents `+where.String()+` GROUP BY symptom ORDER BY 2 DESC, 1`, where.args...),
		func(o *incident.Outbreak) []any {
			return []any{&o.Symptom, &o.Endpoints, &o.Tenants, &o.Hosts, &o.Tenant, &o.Host}
		}); err != nil {
		return spread, err
	}
	// One that has had an incident since may have succeeded only after it.
	err = t.get(`SELECT count(*), count(*) FILTER (WHERE incident_id = 0 AND last_success_at >= $1 AND NOT EXISTS (
			SELECT 1 FROM incidents WHERE endpoint = name AND serious AND resolved_at > $1))
		FROM endpoints WHERE NOT removed`, since).scan(&spread.Endpoints, &spread.Succeeding)
	return spread, err
}

func (t *tx) subject(of *incident.Incident) (incident.Subject, error) {
	found, err := t.endpoints(`WHERE name = $1`, of.Endpoint)
	if err != nil || len(found) == 0 {
		return incident.Subject{}, err
	}
	endpoint := found[0]
	busy, err := t.load(endpoint.Name)
	if err != nil {
		return incident.Subject{}, err
	}
	subject := incident.Subject{
		Name: endpoint.Name, Tenant: endpoint.Tenant, Circuit: endpoint.Circuit.State(t.now),
		Circumstances: circumstances(&endpoint, busy, t.now), Symptom: of.Symptom,
		TroubleSince: cmp.Or(of.FailingSince, of.OpenedAt), LastSuccessAt: endpoint.LastSuccessAt,
	}
	if !of.Open() { // what has become of the endpoint since explains nothing
		url := cmp.Or(of.Then.URL, subject.URL)
		subject.Circumstances, subject.LastSuccessAt = of.Then, of.LastSuccessAt
		subject.URL = url
	}
	var retrying bool
	err = t.get(`SELECT count(*) + (SELECT count(*) FROM deliveries WHERE `+orderedFor+` AND stage = 'behind'),
		EXISTS (SELECT 1 FROM deliveries WHERE `+backingOffFor+`) FROM deliveries WHERE `+queuedFor,
		endpoint.Name, endpoint.Tenant).scan(&subject.Queued, &retrying)
	subject.Silent = of.Open() && endpoint.LastSuccessAt.Before(of.LastTroubleAt) && subject.Queued == 0 && busy == delivery.Load{} && !retrying
	return subject, err
}

func circumstances(e *Endpoint, busy delivery.Load, now time.Time) incident.Circumstances {
	return incident.Circumstances{
		URL:     weburl.Origin(e.URL),
		Holds:   incident.Holds{Forced: e.Circuit.Forced, PauseReason: e.PauseReason, Removed: e.Removed, InWindow: e.Window.Covers(now)},
		AtLimit: busy.Sending*10 >= e.MaxInFlight*8 || e.NextSlotAt.After(now), Disabled: e.Disabled(),
	}
}
