package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// lockedIncident is an incident whose row this transaction holds, with what it
// was when read. One that is new has no past.
type lockedIncident struct {
	*incident.Incident
	stored  string
	trialAt int64
	timing  timing
	news    news
}

// news is the rest of what an incident's alert shows.
type news struct {
	incident.Counts
	cause, owner string
}

func newsOf(i *incident.Incident) news { return news{i.Counts, i.Cause, i.Owner} }

// timing is what an incident's timers depend on, so its workflow must hear of a change at once.
type timing struct {
	open, quiet, critical bool
	tier, maxTier         webhook.Tier
	storm                 webhook.IncidentID
	clockStart, stepAt    int64
}

func timingOf(i *incident.Incident, stepAt int64) timing {
	return timing{i.Open(), !i.QuietSince.IsZero(), i.Critical > 0, i.Tier, i.MaxTier, i.StoredStorm(), i.ClockStart.UnixMicro(), stepAt}
}

func (t *tx) incidents(where string, args ...any) ([]*incident.Incident, error) {
	found, err := all(t.get(`SELECT state FROM incidents `+where, args...), func(i **incident.Incident) []any { return []any{jsonOf(i)} })
	for n := 0; err == nil && n < len(found); n++ {
		err = t.govern(found[n])
	}
	return found, err
}

// govern gives an incident its rules, by what it has kept of its endpoint.
func (t *tx) govern(i *incident.Incident) error {
	rules, err := t.rulesFor(webhook.Endpoint{Name: i.Endpoint, Tenant: i.Tenant, Team: i.Team, Profile: i.Profile})
	i.Rules = rules.Escalation
	return err
}

func (t *tx) incident(id webhook.IncidentID) (*incident.Incident, error) {
	found, err := t.incidents(`WHERE id = $1`, id)
	return onlyIncident(id, found, err)
}

func (t *tx) lockIncidents(where string, args ...any) ([]*lockedIncident, error) {
	locked, err := all(t.get(`SELECT state, step_at, trial_at FROM incidents `+where+t.dialect.forUpdate, args...), func(i **lockedIncident) []any {
		*i = &lockedIncident{}
		return []any{&(*i).stored, &(*i).timing.stepAt, &(*i).trialAt}
	})
	for _, i := range locked {
		if err := json.Unmarshal([]byte(i.stored), &i.Incident); err != nil {
			return nil, fmt.Errorf("read an incident: %w", err)
		}
		i.timing, i.news = timingOf(i.Incident, i.timing.stepAt), newsOf(i.Incident)
		err = cmp.Or(err, t.govern(i.Incident))
	}
	return locked, err
}

func (t *tx) lockIncident(id webhook.IncidentID) (*lockedIncident, error) {
	found, err := t.lockIncidents(`WHERE id = $1`, id)
	return onlyIncident(id, found, err)
}

func onlyIncident[T any](id webhook.IncidentID, found []*T, err error) (*T, error) {
	if err != nil || len(found) == 0 {
		return nil, cmp.Or(err, webhook.Reject(webhook.NotFound, "id", "there is no incident %d; see: hookgov incident list", id))
	}
	return found[0], nil
}

// incidentScope is a locked incident with what it belongs to.
type incidentScope struct {
	*tx
	*lockedIncident
	// endpoint is nil for a storm or a drill.
	endpoint *lockedEndpoint
}

// withIncident locks an incident, after its endpoint, and saves what fn does to it.
func (t *tx) withIncident(id webhook.IncidentID, fn func(incidentScope) error) error {
	found, err := t.incident(id)
	if err != nil {
		return err
	}
	lockAndRun := func(e *lockedEndpoint) (err error) {
		scope := incidentScope{tx: t, endpoint: e}
		if e != nil && e.Incident == id {
			scope.lockedIncident = e.open
		} else if scope.lockedIncident, err = t.lockIncident(id); err != nil {
			return err
		}
		if err := t.catchUp(scope.Incident); err != nil {
			return err
		}
		if err := fn(scope); err != nil || e != nil && e.Incident == id { // which is saved with the endpoint
			return err
		}
		return t.saveIncident(scope.lockedIncident)
	}
	if found.HasEndpoint() {
		return t.withEndpoint(found.Endpoint, lockAndRun)
	}
	return lockAndRun(nil)
}

func (s *Engine) withIncident(ctx context.Context, id webhook.IncidentID, fn func(incidentScope) error) error {
	return s.write(ctx, func(t *tx) error { return t.withIncident(id, fn) })
}

// saveIncident writes an incident with its timeline, its notices and its wakeup.
func (t *tx) saveIncident(i *lockedIncident) error {
	entries, notices := i.TakeEffects()
	if event := i.TakeEvent(); event != "" {
		if err := publish(t, event, "", i.Endpoint, func() (incident.Payload, error) { return i.Payload(), nil }); err != nil {
			return err
		}
	}
	state, err := json.Marshal(i.Incident)
	if err != nil {
		return err
	}
	var stepAt int64
	if i.Speaks() {
		stepAt = micros(webhook.Earliest(i.ResolvesAt(), i.NextStepAt()))
	}
	nextTrial, _ := i.NextTrial()
	trialAt := micros(nextTrial)
	if string(state) != i.stored || stepAt != i.timing.stepAt || trialAt != i.trialAt {
		if err := t.exec(`INSERT INTO incidents (id, endpoint, storm_id, opened_at, resolved_at, serious, state,
				hit, critical, failed, max_tier, clock_start, quiet_since, joined_at, tenant, host, symptom, step_at, trial_at, team, profile, customer, repeat_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23)
			ON CONFLICT (id) DO UPDATE SET storm_id = $3, resolved_at = $5, serious = $6, state = $7, hit = $8, critical = $9,
				failed = $10, max_tier = $11, clock_start = $12, quiet_since = $13, joined_at = $14, tenant = $15, host = $16,
				symptom = $17, step_at = $18, trial_at = $19, team = $20, profile = $21, customer = $22, repeat_at = $23`,
			i.ID, i.Endpoint, i.StoredStorm(), i.OpenedAt, i.ResolvedAt, i.Serious, string(state), i.Hit, i.Critical, i.Failed, i.MaxTier,
			i.ClockStart, i.QuietSince, cmp.Or(i.JoinedAt, i.OpenedAt), i.Tenant, i.Host, i.Symptom, stepAt, trialAt,
			i.Team, i.Profile, i.Customer, i.RepeatAt()); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := t.exec(`INSERT INTO timeline (incident_id, number, at, actor, text, action_key)
			VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM timeline WHERE incident_id = $1), $2, $3, $4, $5)`,
			i.ID, entry.At, entry.Actor, entry.Text, entry.Key); err != nil {
			return err
		}
	}
	for _, notice := range notices {
		if err := t.exec(`INSERT INTO notices (incident_id, number, endpoint, notice, created_at)
			VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM notices WHERE incident_id = $1), $2, $3, $4)`,
			i.ID, i.Endpoint, jsonOf(&notice), t.now); err != nil {
			return err
		}
	}
	if left := i.timing.storm; left > 0 && left != i.Storm {
		t.wake(EscalationWorkflow, incident.StormName(left), 0)
	}
	urgent := len(notices) > 0 || timingOf(i.Incident, stepAt) != i.timing
	if len(notices) > 0 && i.Silent() { // its last, as it was silenced
		t.wake(EscalationWorkflow, i.Endpoint, 0)
	} else if urgent || newsOf(i.Incident) != i.news { // one more failed probe is neither
		t.wakeEscalation(i.Incident, urgent)
	}
	i.stored, i.trialAt, i.timing, i.news = string(state), trialAt, timingOf(i.Incident, stepAt), newsOf(i.Incident)
	return nil
}

// wakeEscalation has the workflow that speaks for an incident read the store again.
// Mere counts wait, and longer as the incident ages, which keeps the alert's edits and
// the history few. So does a member's news: what moves a storm's pages forward
// is written to the storm itself.
func (t *tx) wakeEscalation(i *incident.Incident, urgent bool) {
	const leastDelay = 2 * time.Second
	delay := min(max(t.now.Sub(i.OpenedAt)/10, leastDelay), time.Minute)
	switch {
	case urgent && i.Speaks():
		delay = 0
	case urgent:
		delay = leastDelay
	}
	if t.reviewing != i.Speaker() && !i.Silent() {
		t.wake(EscalationWorkflow, i.Speaker(), delay)
	}
}

// StartDrill opens a test incident, which a team is told of if one is named.
func (s *Engine) StartDrill(ctx context.Context, by webhook.Caller, team string, step time.Duration, maxTier webhook.Tier, critical bool) (*incident.Incident, error) {
	return writing(ctx, s, func(t *tx) (*incident.Incident, error) {
		id, err := t.nextIncidentID()
		if err != nil {
			return nil, err
		}
		drill := incident.NewDrill(id, by.Name, step, maxTier, critical, t.now)
		drill.Team = team
		if err := cmp.Or(t.checkRouting(webhook.Endpoint{}, webhook.Endpoint{Team: team}, edit{}), t.govern(drill), t.saveIncident(&lockedIncident{Incident: drill})); err != nil {
			return nil, err
		}
		return drill, t.audit(by.Name, "started drill %d", id)
	})
}
