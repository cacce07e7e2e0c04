package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// lockedIncident is an incident whose row this transaction holds, with what it was when read. One that is new has no past.
type lockedIncident struct {
	store.LockedIncident
	timing timing
	shown  shown
}

// timing is what an incident's timers depend on, so its workflow must hear of a change at once.
type timing struct {
	open, quiet, critical bool
	tier, maxTier         webhook.Tier
	placement             incident.Placement
	clockStart, stepAt    int64
}

// shown is the rest of what its alert and its workflow show.
type shown struct {
	incident.Counts
	cause, owner string
	// troubleAge is zero for a member, whose storm shows neither its last failure nor its queue.
	troubleAge int
}

// remember notes how it now stands in the store.
func (i *lockedIncident) remember() {
	i.shown = shown{Counts: i.Counts, cause: i.Cause, owner: i.Owner}
	if i.Speaks() {
		i.shown.troubleAge = i.TroubleAge()
	}
	i.timing = timing{
		open: i.Open(), quiet: !i.QuietSince.IsZero(), critical: i.Critical > 0, tier: i.Tier, maxTier: i.MaxTier,
		placement:  incident.Placement{Kind: i.Kind, Storm: i.Storm},
		clockStart: i.ClockStart.UnixMicro(), stepAt: i.StepAt.UnixMicro(),
	}
}

func unsaved(i *incident.Incident) *lockedIncident {
	return &lockedIncident{LockedIncident: store.LockedIncident{Incident: i}}
}

// govern gives incidents their rules, by what each has kept of its endpoint.
func (t *tx) govern(incidents ...*incident.Incident) error {
	for _, i := range incidents {
		if i.OfType() {
			live, err := t.livePolicy()
			if err != nil {
				return err
			}
			i.Team = live.EventTypes[i.Event].Team
		}
		rules, err := t.escalationFor(i.Tenant, i.Team, i.Profile)
		if err != nil {
			return err
		}
		i.Rules = rules
	}
	return nil
}

// incident reads one, with its rules.
func (t *tx) incident(id webhook.IncidentID) (*incident.Incident, error) {
	found, err := t.db.Incident(id)
	if missing(err) {
		return nil, noSuchIncident(id)
	}
	if err != nil {
		return nil, err
	}
	return found, t.govern(found)
}

func noSuchIncident(id webhook.IncidentID) error {
	return webhook.Reject(webhook.NotFound, "id", "there is no incident %d; see: hookgov incident list", id)
}

// current gives incidents that have just been read their rules, and what catchUp works out.
func (t *tx) current(incidents []*incident.Incident, err error) ([]*incident.Incident, error) {
	if err != nil {
		return nil, err
	}
	if err := t.govern(incidents...); err != nil {
		return nil, err
	}
	return incidents, t.catchUp(incidents...)
}

func (t *tx) lockIncident(id webhook.IncidentID) (*lockedIncident, error) {
	row, err := t.db.LockIncident(id)
	if missing(err) {
		return nil, noSuchIncident(id)
	}
	if err != nil {
		return nil, err
	}
	return t.track(row)
}

func (t *tx) track(row store.LockedIncident) (*lockedIncident, error) {
	i := &lockedIncident{LockedIncident: row}
	i.remember()
	return i, t.govern(i.Incident)
}

// incidentScope is a locked incident with what it belongs to.
type incidentScope struct {
	*tx
	*lockedIncident
	// endpoint is nil for a storm or a drill.
	endpoint *lockedEndpoint
}

type incidentWork = func(incidentScope) error

// withIncident locks an incident, after its endpoint, and saves what is done to it.
func (t *tx) withIncident(id webhook.IncidentID, work incidentWork) error {
	found, err := t.incident(id)
	if err != nil {
		return err
	}
	if !found.HasEndpoint() {
		return t.lockAndWork(id, nil, work)
	}
	return t.withEndpoint(found.Endpoint, func(e *lockedEndpoint) error {
		if e.Incident != id {
			return t.lockAndWork(id, e, work)
		}
		return incidentScope{t, e.open, e}.do(work) // it is locked with the endpoint, and saved with it
	})
}

func (t *tx) lockAndWork(id webhook.IncidentID, e *lockedEndpoint, work incidentWork) error {
	locked, err := t.lockIncident(id)
	if err != nil {
		return err
	}
	scope := incidentScope{t, locked, e}
	if err := scope.do(work); err != nil {
		return err
	}
	return t.saveIncident(locked)
}

func (i incidentScope) do(work incidentWork) error {
	if err := i.catchUp(i.Incident); err != nil {
		return err
	}
	return work(i)
}

func (eng *Engine) withIncident(ctx context.Context, id webhook.IncidentID, work incidentWork) error {
	return eng.write(ctx, func(t *tx) error { return t.withIncident(id, work) })
}

// saveIncident writes an incident with its timeline, its notices and its wakeup.
func (t *tx) saveIncident(i *lockedIncident) error {
	entries, notices := i.TakeEffects()
	if event := i.TakeEvent(); event != "" {
		if err := publish(t, event, "", i.Endpoint, func() (incident.Payload, error) { return i.Payload(), nil }); err != nil {
			return err
		}
	}
	if err := t.db.SaveIncident(&i.LockedIncident, i.Timers()); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := t.db.AppendEntry(i.ID, entry); err != nil {
			return err
		}
	}
	for _, notice := range notices {
		if err := t.oweNotice(i.Incident, notice); err != nil {
			return err
		}
	}
	t.wakeSpeakers(i, len(notices) > 0)
	return nil
}

// wakeSpeakers has the workflows that a change concerns read the store again.
func (t *tx) wakeSpeakers(i *lockedIncident, hasNotices bool) {
	was := *i
	i.remember()
	if left := was.timing.placement.Storm; left != 0 && left != i.Storm {
		t.wake(EscalationWorkflow, incident.StormName(left), 0)
	}
	urgent := hasNotices || i.timing != was.timing
	switch {
	case i.Silent() && hasNotices: // its last, as it was silenced
		t.wake(EscalationWorkflow, i.Endpoint, 0)
	case i.Silent(), t.reviewing == i.Speaker():
	case urgent, i.shown != was.shown: // one more failed probe is seldom either
		t.wake(EscalationWorkflow, i.Speaker(), i.WakeDelay(urgent, t.now))
	}
}
