package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the steps of an escalation's workflow.

const (
	// reviewedIncidents is how far back alerts are kept up to date. A resolved incident's changes when its deliveries are redelivered.
	reviewedIncidents = 3
	// listedFailures is how many incidents a view lists for redelivery.
	listedFailures = 10
)

// review is one under way.
type review struct {
	runID  string
	recent []webhook.IncidentID
	owed   []incident.OwedNotice
	// shown is the incident that the run shows.
	latest, shown *incident.Incident
}

// Review is a reading of the store by a run of an escalation's workflow. It returns the view, and the incident
// that the run shows: the one that it showed before, or else the latest. That is nil if there has been none.
func (eng *Engine) Review(ctx context.Context, endpoint, runID string) (view incident.View, shown *incident.Incident, err error) {
	err = eng.write(ctx, func(t *tx) (err error) {
		t.reviewing = endpoint
		r := review{runID: runID}
		if err := r.visitRecent(t, endpoint); err != nil {
			return err
		}
		shown = cmp.Or(r.shown, r.latest)
		view, err = t.viewOf(endpoint, r.latest, shown)
		return err
	})
	return view, shown, err
}

func (r *review) visitRecent(t *tx, endpoint string) (err error) {
	r.recent, err = t.db.RecentIncidents(endpoint, reviewedIncidents)
	if err != nil {
		return err
	}
	r.owed, err = t.owedNotices(endpoint, policy.Escalation{}) // only for their lanes
	if err != nil {
		return err
	}
	for _, id := range slices.Backward(r.recent) {
		if err := t.withIncident(id, r.visit); err != nil {
			return err
		}
	}
	return nil
}

func (r *review) visit(i incidentScope) error {
	r.latest = i.Incident
	if r.runID != "" && i.Speaks() && (i.RunID == r.runID || r.shown == nil && i.ID == r.recent[0]) {
		i.RunID = r.runID
		r.shown = i.Incident
	}
	if err := i.refreshDraft(); err != nil {
		return err
	}
	// Only into an idle lane, so that an outage of the chat piles nothing up.
	if r.idle(notify.RefreshAlert) {
		i.Refresh()
	}
	if !r.idle(notify.Reply) {
		return nil
	}
	_, err := i.listMembers()
	return err
}

// refreshDraft passes news on to the workflow of its post-mortem, once that has started.
func (i incidentScope) refreshDraft() error {
	if i.Critical == 0 {
		return nil
	}
	postMortem, err := i.db.PostMortem(i.ID)
	if missing(err) {
		return nil
	}
	if err != nil || postMortem.Told == 0 || postMortem.Submitted() {
		return err
	}
	var delay time.Duration
	if i.Open() {
		delay = i.WakeDelay(false, i.now)
	}
	i.wake(PostMortemWorkflow, fmt.Sprint(i.ID), delay)
	return nil
}

func (r *review) idle(kind notify.Kind) bool {
	lane := notify.Notice{Kind: kind}.Lane()
	return !slices.ContainsFunc(r.owed, func(o incident.OwedNotice) bool { return strings.HasPrefix(o.Lane, lane) })
}

func (t *tx) viewOf(endpoint string, latest, shown *incident.Incident) (view incident.View, err error) {
	var rules policy.Escalation
	if latest != nil {
		rules = latest.Rules
		view = incident.ViewOf(latest, shown)
		view.Failed, err = t.stillFailed(latest)
		if err != nil {
			return view, err
		}
	}
	view.Owed, err = t.owedNotices(endpoint, rules)
	if err != nil {
		return view, err
	}
	view.Redeliveries, err = t.db.UnstartedRedeliveries(endpoint)
	if err != nil {
		return view, err
	}
	view.PostMortems, err = t.db.UnrequestedPostMortems(endpoint)
	return view, err
}

// stillFailed leaves out a storm's members, for which the storm speaks.
func (t *tx) stillFailed(latest *incident.Incident) ([]incident.StillFailed, error) {
	switch {
	case latest.IsStorm() && latest.Failed > 0:
		return []incident.StillFailed{{Incident: latest.ID, Deliveries: latest.Failed}}, nil
	case !latest.HasEndpoint():
		return nil, nil
	}
	return t.db.StillFailed(latest.Endpoint, listedFailures)
}

// Incident reads one.
func (eng *Engine) Incident(ctx context.Context, id webhook.IncidentID) (*incident.Incident, error) {
	t := eng.read(ctx)
	found, err := t.incident(id)
	if err != nil {
		return nil, err
	}
	return found, t.catchUp(found)
}

// Outline is the few facts that a run shows of its incident. Every review reads them, so it leaves out what only a diagnosis needs.
func (eng *Engine) Outline(ctx context.Context, of *incident.Incident) (facts incident.Facts, err error) {
	t := eng.read(ctx)
	facts = incident.Facts{Incident: of, Now: t.now}
	if of.IsStorm() {
		facts.Grouped, err = t.db.PressingMembers(of.ID, briefMembers)
		return facts, err
	}
	if !of.HasEndpoint() || !of.Open() {
		return facts, nil
	}
	facts.Subject, _, err = t.subject(of)
	if err != nil {
		return facts, err
	}
	facts.Failures, err = t.db.FailuresBetween(of.Endpoint, facts.Subject.TroubleSince, t.now.Add(time.Second), 1)
	return facts, err
}

// StartTier starts a tier whose timer, set for due, has fired. It does nothing if the incident has moved on since the timer was set.
func (eng *Engine) StartTier(ctx context.Context, id webhook.IncidentID, tier webhook.Tier, due time.Time) error {
	return eng.withIncident(ctx, id, func(i incidentScope) error {
		i.reviewing = i.Endpoint
		if i.Speaks() && i.Tier+1 == tier {
			i.TakeStep(webhook.Later(due, i.now), i.now)
		}
		return nil
	})
}

// ResolveQuiet resolves an incident whose quiet time, ending at due, has held.
func (eng *Engine) ResolveQuiet(ctx context.Context, id webhook.IncidentID, due time.Time) error {
	return eng.withIncident(ctx, id, func(i incidentScope) error {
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

// NoteInterference puts in the timeline that an endpoint's escalation workflow was canceled
// or terminated, and has a new run carry on from the store. key is the run's ID.
func (eng *Engine) NoteInterference(ctx context.Context, endpoint, key string, what incident.Interference) error {
	return eng.write(ctx, func(t *tx) error {
		t.wake(EscalationWorkflow, endpoint, 0)
		open, err := t.db.OpenIncident(endpoint)
		if missing(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return t.withIncident(open.ID, func(i incidentScope) error { return i.noteInterference(key, what) })
	})
}

func (i incidentScope) noteInterference(key string, what incident.Interference) error {
	if _, repeated, err := i.entryOf(key); err != nil || repeated {
		return err
	}
	stop, err := i.whoStopped(names.EscalationID(i.Endpoint))
	if err != nil {
		return err
	}
	stop.Key = key
	i.Interfered(what, stop, i.now)
	return i.audit(auditedAs(stop), i.asSubject(), "%s the workflow of incident %d", what, i.ID)
}

// NoteUnpaused tells that hookgov has undone the pausing of an activity. by is whom Temporal names for that.
func (eng *Engine) NoteUnpaused(ctx context.Context, workflowID, by string) error {
	by = webhook.Shorten(webhook.Printable(by), 100)
	workflowID = webhook.Printable(workflowID)
	pauser, about := auditedAs(notify.Action{By: by, Via: notify.ViaTemporal}), audit.Subject{Kind: audit.Workflow, Name: workflowID}
	if err := eng.Audit(ctx, pauser, about, "paused an activity of "+workflowID+", which hookgov has resumed"); err != nil {
		return err
	}
	return eng.Alert(ctx, "paused in Temporal", AlertInterval, incident.UnpausedAlert(workflowID, by))
}
