package engine

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file gathers what a diagnosis goes by.

// gathering is one under way, for the incident of one endpoint.
type gathering struct {
	*tx
	facts    *incident.Facts
	of       *incident.Incident
	endpoint Endpoint
	// The trouble lasted from since to until.
	since, until time.Time
}

func (t *tx) addEvidence(facts *incident.Facts, of *incident.Incident) (err error) {
	g := gathering{tx: t, facts: facts, of: of, until: cmp.Or(of.ResolvedAt, t.now.Add(time.Second))}
	facts.Subject, g.endpoint, err = t.subject(of)
	if err != nil {
		return err
	}
	g.since = facts.Subject.TroubleSince
	for _, add := range []func() error{g.addRequests, g.addChanges, g.addSpread, g.addType, g.addBacklog} {
		if err := add(); err != nil {
			return err
		}
	}
	return nil
}

// suspectedFor is how long before the trouble a success is sought that would clear a change.
const suspectedFor = webhook.Day

func (g gathering) addRequests() (err error) {
	g.facts.Failures, err = g.db.FailuresBetween(g.of.Endpoint, g.since, g.until, incident.SampledFailures)
	if err != nil {
		return err
	}
	g.facts.Requests, err = g.db.Requests(g.of.Endpoint, g.since.Add(-suspectedFor), g.until)
	if err != nil || len(g.facts.Failures) == 0 {
		return err
	}
	g.facts.AllRequests, err = g.db.Requests("", g.since.Add(-g.facts.Rules.StormWindow), g.until)
	return err
}

// addChanges begins at its last success, if that is long ago, since a quiet endpoint shows a bad change late.
func (g gathering) addChanges() error {
	since := webhook.Earliest(g.since.Add(-time.Hour), cmp.Or(g.of.LastSuccessAt, time.Unix(0, 0)))
	changes, err := g.db.Changes(g.of.Endpoint, webhook.Later(since, g.endpoint.NamedAt), g.until)
	if err != nil {
		return err
	}
	live, err := g.db.Live()
	if err != nil {
		return err
	}
	for n, change := range changes {
		if change.Shared {
			changes[n].Alters, err = g.alteredBy(change.Revision, live)
			if err != nil {
				return err
			}
		}
	}
	g.facts.Changes = changes
	g.facts.LiveRevision = live.Revision
	return nil
}

// alteredBy is what a revision's policy did to the endpoint's requests.
func (g gathering) alteredBy(revision int64, live store.Live) (incident.Aspects, error) {
	before, err := g.policyOf(revision-1, live)
	if err != nil {
		return 0, err
	}
	after, err := g.policyOf(revision, live)
	settings := g.endpoint.Settings()
	return incident.Altered(incident.Under(before, settings), incident.Under(after, settings)), err
}

// addSpread looks at the other endpoints: as they are now or, for a subject that has recovered, as they were while it lasted.
func (g gathering) addSpread() (err error) {
	spread := &g.facts.Spread
	neighbours := store.Neighbours{Of: g.of, Window: g.facts.Rules.StormWindow, Troubled: g.of.Open() && g.of.QuietSince.IsZero()}
	spread.Failing, err = g.db.Symptoms(neighbours)
	if err != nil {
		return err
	}
	spread.OnHost, spread.OfTenant, err = g.db.CountKin(neighbours)
	if err != nil {
		return err
	}
	spread.Endpoints, spread.Succeeding, err = g.db.CountSucceeding(g.since)
	return err
}

func (g gathering) addBacklog() (err error) {
	if g.facts.Open() && g.facts.Subject.Symptom == incident.Lateness {
		g.facts.Backlog, err = g.db.CountPending()
	}
	return err
}

// subject is zero for an endpoint that the store does not have.
func (t *tx) subject(of *incident.Incident) (subject incident.Subject, e Endpoint, err error) {
	e, err = t.endpoint(of.Endpoint)
	if missing(err) {
		return subject, e, nil
	}
	if err != nil {
		return subject, e, err
	}
	busy, err := t.db.Load(e.Name)
	if err != nil {
		return subject, e, err
	}
	queued, err := t.db.CountQueued(e.Name, e.Tenant)
	if err != nil {
		return subject, e, err
	}
	pending, err := t.anyPending(&e)
	return e.Subject(of, busy, queued, pending, t.now), e, err
}
