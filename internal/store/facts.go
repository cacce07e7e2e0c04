package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sampledFailures is how many failed attempts a diagnosis looks at.
const sampledFailures = 200

// Facts gathers what is known about an incident.
func (s *Store) Facts(ctx context.Context, id webhook.IncidentID) (facts incident.Facts, err error) {
	t := s.read(ctx)
	rules, err := t.livePolicy()
	if err != nil {
		return facts, err
	}
	facts = incident.Facts{Now: t.now, Rules: rules.Escalation}
	if facts.Incident, err = t.incident(id); err != nil {
		return facts, err
	}
	if facts.Grouped, err = t.gather(facts.Incident); err != nil {
		return facts, err
	}
	subject := facts.Incident
	if len(facts.Grouped) > 0 {
		subject = facts.Grouped[max(0, slices.IndexFunc(facts.Grouped, (*incident.Incident).Open))]
	}
	if !subject.HasEndpoint() {
		return facts, nil
	}
	if facts.Subject, err = t.subject(subject); err != nil {
		return facts, err
	}
	since, until := facts.Subject.TroubleSince, cmp.Or(subject.ResolvedAt, t.now.Add(time.Second))
	if facts.Failures, err = all(t.get(selectAttempts+`WHERE kind <> 'success' AND kind <> 'interrupted' AND endpoint = $1
		AND started_at >= $2 AND started_at <= $3 ORDER BY started_at DESC`+limitTo(sampledFailures),
		subject.Endpoint, since, until), attemptColumns); err != nil {
		return facts, err
	}
	if facts.Changes, err = all(t.get(`SELECT at, author, revision, diff FROM changes
		WHERE endpoint IN ($1, '') AND at >= $2 AND at <= $3 ORDER BY at DESC, endpoint DESC LIMIT 20`,
		subject.Endpoint, since.Add(-incident.ChangeWindow), until),
		func(c *incident.Change) []any { return []any{&c.At, &c.Author, &c.Revision, &c.Diff} }); err != nil {
		return facts, err
	}
	window := rules.Escalation.StormWindow
	if err = t.get(`SELECT count(DISTINCT endpoint) FROM incidents WHERE opened_at >= $1 AND opened_at <= $2 AND serious
		AND endpoint <> $3 AND endpoint NOT LIKE '%:%' AND (resolved_at = 0 OR resolved_at > $4)`,
		subject.OpenedAt.Add(-window), subject.OpenedAt.Add(window), subject.Endpoint, subject.OpenedAt).scan(&facts.Neighbours); err != nil {
		return facts, err
	}
	facts.Backlog, err = t.countPending()
	return facts, err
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
		Name: endpoint.Name, Tenant: endpoint.Tenant, URL: webhook.MaskURL(endpoint.URL),
		Circuit: endpoint.Circuit.State(t.now), Forced: endpoint.Circuit.Forced,
		PauseReason: endpoint.PauseReason, Removed: endpoint.Removed,
		AtLimit:      busy.sending*10 >= endpoint.MaxInFlight*8 || endpoint.nextSlotAt.After(t.now),
		TroubleSince: cmp.Or(of.FailingSince, of.OpenedAt), LastSuccessAt: endpoint.LastSuccessAt,
	}
	if !of.Open() {
		subject.LastSuccessAt = of.LastSuccessAt
	}
	err = t.get(`SELECT count(*) FROM deliveries WHERE `+queuedFor, endpoint.Name).scan(&subject.Queued)
	return subject, err
}
