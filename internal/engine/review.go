package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// reviewedIncidents is how far back alerts are kept up to date. A resolved
// incident's changes when its deliveries are redelivered.
const reviewedIncidents = 3

// listedFailures is how many incidents a view lists for redelivery.
const listedFailures = 10

// Review is a reading of the store by a run of an escalation's workflow. It returns the view,
// and the incident that the run shows: the one that it showed before, or else the
// latest. That is nil if there has been none.
func (s *Engine) Review(ctx context.Context, endpoint, runID string) (view incident.View, shown *incident.Incident, err error) {
	err = s.write(ctx, func(t *tx) error {
		t.reviewing = endpoint
		var latest *incident.Incident
		view, shown = incident.View{}, nil
		recent, err := column[webhook.IncidentID](t.get(`SELECT id FROM incidents WHERE endpoint = $1
			ORDER BY resolved_at = 0 DESC, id DESC`+limitTo(reviewedIncidents), endpoint))
		if err != nil {
			return err
		}
		owed, err := t.owedNotices(endpoint, policy.Escalation{}) // only for their lanes
		if err != nil {
			return err
		}
		idle := func(kind notify.Kind) bool {
			return !slices.ContainsFunc(owed, func(o incident.OwedNotice) bool { return strings.HasPrefix(o.Lane, notify.Notice{Kind: kind}.Lane()) })
		}
		for _, id := range slices.Backward(recent) {
			if err := t.withIncident(id, func(i incidentScope) (err error) {
				if runID != "" && i.Speaks() && (i.RunID == runID || shown == nil && id == recent[0]) {
					i.RunID, shown = runID, i.Incident
				}
				// Only into an idle lane, so that an outage of the chat piles nothing up.
				if idle(notify.RefreshAlert) {
					i.Refresh()
				}
				if idle(notify.Reply) {
					_, err = i.listMembers()
				}
				latest = i.Incident
				return err
			}); err != nil {
				return err
			}
		}
		if latest == nil {
			return t.addWork(&view, endpoint, policy.Escalation{})
		}
		shown = cmp.Or(shown, latest)
		view = incident.ViewOf(latest, shown)
		view.Failed, err = t.stillFailed(latest)
		return cmp.Or(err, t.addWork(&view, endpoint, latest.Rules))
	})
	return view, shown, err
}

// stillFailed leaves out a storm's members, for which the storm speaks.
func (t *tx) stillFailed(latest *incident.Incident) ([]incident.StillFailed, error) {
	switch {
	case latest.IsStorm() && latest.Failed > 0:
		return []incident.StillFailed{{Incident: latest.ID, Deliveries: latest.Failed}}, nil
	case !latest.HasEndpoint():
		return nil, nil
	}
	return all(t.get(`SELECT id, failed FROM incidents WHERE endpoint = $1 AND failed > 0 AND storm_id + 0 = 0 ORDER BY id DESC`+limitTo(listedFailures), latest.Endpoint),
		func(f *incident.StillFailed) []any { return []any{&f.Incident, &f.Deliveries} })
}

func (t *tx) addWork(view *incident.View, endpoint string, rules policy.Escalation) (err error) {
	if view.Owed, err = t.owedNotices(endpoint, rules); err != nil {
		return err
	}
	if view.Redeliveries, err = column[webhook.RedeliveryID](t.get(
		`SELECT id FROM redeliveries WHERE state = 'running' AND parent = $1 ORDER BY id`, endpoint)); err != nil {
		return err
	}
	view.PostMortems, err = column[webhook.IncidentID](t.get(
		`SELECT incident_id FROM postmortems WHERE told = 0 AND link = '' AND endpoint = $1 ORDER BY incident_id`, endpoint))
	return err
}

// StartTier starts a tier whose timer, set for due, has fired. It does nothing
// if the incident has moved on since the timer was set.
func (s *Engine) StartTier(ctx context.Context, id webhook.IncidentID, tier webhook.Tier, due time.Time) error {
	return s.withIncident(ctx, id, func(i incidentScope) error {
		i.reviewing = i.Endpoint
		if i.Speaks() && i.Tier+1 == tier {
			i.TakeStep(webhook.Later(due, i.now), i.now)
		}
		return nil
	})
}

// ResolveQuiet resolves an incident whose quiet time, ending at due, has held.
func (s *Engine) ResolveQuiet(ctx context.Context, id webhook.IncidentID, due time.Time) error {
	return s.withIncident(ctx, id, func(i incidentScope) error {
		i.reviewing = i.Endpoint
		return i.resolveIfDue(due)
	})
}

func (i incidentScope) resolveIfDue(by time.Time) error {
	if at := i.ResolvesAt(); at.IsZero() || at.After(by) {
		return nil
	}
	return i.resolve("")
}

// NoteInterference puts in the timeline that an endpoint's escalation workflow
// was canceled or terminated, and has a new run carry on from the store. key is
// the run's ID.
func (s *Engine) NoteInterference(ctx context.Context, endpoint, key string, what incident.Interference) error {
	return s.write(ctx, func(t *tx) error {
		open, err := t.incidents(`WHERE endpoint = $1 AND resolved_at = 0`, endpoint)
		if err != nil {
			return err
		}
		if len(open) == 1 {
			if err := t.withIncident(open[0].ID, func(i incidentScope) error {
				_, seen, err := i.earlierOutcome(key)
				if err != nil || seen {
					return err
				}
				stop, err := t.whoStopped(names.EscalationID(endpoint))
				if err != nil {
					return err
				}
				stop.Key = key
				i.Interfered(what, stop, i.now)
				return i.audit(incident.Actor(stop), "%s the workflow of incident %d", what, i.ID)
			}); err != nil {
				return err
			}
		}
		t.wake(EscalationWorkflow, endpoint, 0)
		return nil
	})
}
