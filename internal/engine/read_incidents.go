package engine

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Incidents lists a page of them.
func (eng *Engine) Incidents(ctx context.Context, query IncidentQuery) ([]*incident.Incident, error) {
	t := eng.read(ctx)
	return t.current(t.db.Incidents(query))
}

// Afflicted counts the endpoints that are in trouble, and those that are recovering.
func (eng *Engine) Afflicted(ctx context.Context, scope Scope) (troubled, recovering Afflicted, err error) {
	return eng.store.Read(ctx).Afflicted(scope)
}

// ResolvedIncidents returns the newest of those that were open at some time in a range, and counts them all.
func (eng *Engine) ResolvedIncidents(
	ctx context.Context, scope Scope, from, to time.Time, limit int,
) (newest []*incident.Incident, total int, err error) {
	t := eng.read(ctx)
	newest, total, err = t.db.ResolvedIncidents(scope, from, to, limit)
	newest, err = t.current(newest, err)
	return newest, total, err
}

// Timeline returns an incident's latest 1,000 entries, the oldest first.
func (eng *Engine) Timeline(ctx context.Context, id webhook.IncidentID) ([]incident.Entry, error) {
	return eng.store.Read(ctx).Timeline(id)
}

// TeamTier is a tier, of one team's incidents or of those that have none.
type TeamTier struct {
	Team string
	Tier webhook.Tier
}

// OpenIncidentsByTier counts the endpoints' open incidents, but for those of which only the digest tells.
func (eng *Engine) OpenIncidentsByTier(ctx context.Context) (map[TeamTier]int, error) {
	t := eng.read(ctx)
	live, err := t.livePolicy()
	if err != nil {
		return nil, err
	}
	open, err := t.current(t.db.OurOpenIncidents())
	if err != nil {
		return nil, err
	}
	counts := map[TeamTier]int{}
	for _, team := range append(live.TeamNames(), "") {
		for tier := webhook.TierAutomated; tier <= webhook.TierEngineering; tier++ {
			counts[TeamTier{team, tier}] = 0
		}
	}
	for _, i := range open {
		counts[TeamTier{i.Team, i.Tier}]++
	}
	return counts, nil
}

// Alarms lists what stands of every incident that speaks for itself.
func (eng *Engine) Alarms(ctx context.Context) (alarms []notify.Alarm, err error) {
	t := eng.read(ctx)
	open, err := t.current(t.db.OpenSpeakers())
	for _, i := range open {
		alarms = append(alarms, i.Alarms()...)
	}
	return alarms, err
}

// History is Facts and Timeline.
func (eng *Engine) History(ctx context.Context, id webhook.IncidentID) (incident.Facts, []incident.Entry, error) {
	facts, err := eng.Facts(ctx, id)
	if err != nil {
		return facts, nil, err
	}
	timeline, err := eng.Timeline(ctx, id)
	return facts, timeline, err
}

// Facts is Brief with all of a storm's members, the oldest first.
func (eng *Engine) Facts(ctx context.Context, id webhook.IncidentID) (incident.Facts, error) {
	facts, err := eng.Brief(ctx, id)
	if err != nil || !facts.IsStorm() {
		return facts, err
	}
	t := eng.read(ctx)
	facts.Grouped, err = t.current(t.db.Members(id))
	return facts, err
}

// Brief gathers what is known about an incident. Of a storm's members it reads only the most pressing.
func (eng *Engine) Brief(ctx context.Context, id webhook.IncidentID) (facts incident.Facts, err error) {
	t := eng.read(ctx)
	facts.Now = t.now
	facts.Incident, err = t.incident(id)
	if err != nil {
		return facts, err
	}
	if err := t.catchUp(facts.Incident); err != nil {
		return facts, err
	}
	if facts.HasEndpoint() || facts.OfType() {
		facts.Lately, err = t.db.CountLately(facts.Incident, facts.OpenedAt.Add(-incident.Lately))
		if err != nil {
			return facts, err
		}
	}
	subject := facts.Incident
	if facts.IsStorm() {
		if err := t.addMembers(&facts); err != nil || len(facts.Grouped) == 0 {
			return facts, err
		}
		subject = facts.Grouped[0]
	}
	if subject.HasEndpoint() {
		err = t.addEvidence(&facts, subject)
	}
	return facts, err
}

// briefMembers is more than an alert names.
const briefMembers = 16

func (t *tx) addMembers(facts *incident.Facts) (err error) {
	facts.Grouped, err = t.db.PressingMembers(facts.ID, briefMembers)
	if err != nil || len(facts.Grouped) == 0 {
		return err
	}
	if err := t.govern(facts.Grouped...); err != nil {
		return err
	}
	facts.Clusters, err = t.db.Clusters(facts.ID, !facts.Grouped[0].Open())
	return err
}

// TeamsOfIncident are those that one concerns.
func (eng *Engine) TeamsOfIncident(ctx context.Context, id webhook.IncidentID) ([]string, error) {
	t := eng.read(ctx)
	found, err := t.incident(id)
	if err != nil {
		return nil, err
	}
	err = t.catchUp(found)
	return found.Concerns(), err
}
