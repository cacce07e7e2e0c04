package engine

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// IncidentQuery selects a page of incidents, the newest first.
type IncidentQuery struct {
	IncludeResolved bool
	Endpoint, Team  string
	// Ours leaves out those of which only the digest tells.
	Ours bool
	// Alerted leaves out storms' members too. Storm, if set, selects one's members.
	Alerted bool
	Storm   webhook.IncidentID
	// Since and Until, where set, select those that were open at some time between them.
	Since, Until time.Time
	// Before, if set, is the last incident of the page before.
	Before webhook.IncidentID
	Limit  int
}

// Incidents lists them.
func (s *Engine) Incidents(ctx context.Context, query IncidentQuery) ([]*incident.Incident, error) {
	var where conditions
	where.add(`id < ?`, cmp.Or(query.Before, math.MaxInt64))
	if !query.IncludeResolved {
		where.add(`resolved_at = 0`)
	}
	if query.Ours {
		where.add(`storm_id >= 0`)
	}
	if query.Alerted {
		where.add(`storm_id = 0`)
	}
	if query.Storm != 0 {
		where.add(`storm_id = ?`, query.Storm)
	}
	if !query.Since.IsZero() {
		where.add(`(resolved_at = 0 OR resolved_at >= ?)`, query.Since)
	}
	if !query.Until.IsZero() {
		where.add(`opened_at <= ?`, query.Until)
	}
	Scope{query.Endpoint, query.Team}.ofIncidents(&where)
	page := where.ordered(`id DESC`, query.Limit)
	return s.read(ctx).currentIncidents(page, where.args...)
}

// Afflicted counts some endpoints that have open incidents. First and Last are the ends of their names' order.
type Afflicted struct {
	Count       int
	First, Last string
}

// Afflicted tells those in trouble from those that are recovering, without reading each incident.
// A customer's that pages no one counts only if it is the scope's one endpoint.
func (s *Engine) Afflicted(ctx context.Context, scope Scope) (troubled, recovering Afflicted, err error) {
	var where conditions
	where.add(`resolved_at = 0 AND endpoint NOT LIKE '%:%'`)
	if scope.ofIncidents(&where); scope.Endpoint == "" {
		where.add(`storm_id + 0 >= 0`)
	}
	var isRecovering bool
	var some Afflicted
	err = s.read(ctx).get(`SELECT serious AND quiet_since <> 0 AND NOT EXISTS (SELECT 1 FROM endpoints WHERE name = endpoint AND failures > 0),
		count(*), min(endpoint), max(endpoint) FROM incidents `+where.String()+` GROUP BY 1`, where.args...).forEach(func() {
		if isRecovering {
			recovering = some
		} else {
			troubled = some
		}
	}, &isRecovering, &some.Count, &some.First, &some.Last)
	return troubled, recovering, err
}

// currentIncidents is incidents, with what catchUp works out.
func (t *tx) currentIncidents(where string, args ...any) ([]*incident.Incident, error) {
	found, err := t.incidents(where, args...)
	if err != nil {
		return nil, err
	}
	return found, t.catchUp(found...)
}

// ResolvedIncidents returns the newest of those that were open at some time in a range, and
// counts them all. They are one endpoint's or, given none, those that spoke for themselves.
func (s *Engine) ResolvedIncidents(ctx context.Context, scope Scope, from, to time.Time, limit int) (newest []*incident.Incident, total int, err error) {
	var where conditions
	where.add(`resolved_at <> 0 AND resolved_at >= ? AND opened_at <= ?`, from, to)
	if scope.ofIncidents(&where); scope.Endpoint == "" {
		where.add(`storm_id = 0 AND endpoint NOT LIKE 'drill:%'`)
	}
	t := s.read(ctx)
	if err := t.get(`SELECT count(*) FROM incidents `+where.String(), where.args...).scan(&total); err != nil {
		return nil, 0, err
	}
	page := where.ordered(`id DESC`, limit)
	newest, err = t.currentIncidents(page, where.args...)
	return newest, total, err
}

// Timeline returns an incident's latest 1,000 entries, the oldest first.
func (s *Engine) Timeline(ctx context.Context, id webhook.IncidentID) ([]incident.Entry, error) {
	return all(s.read(ctx).get(`SELECT at, actor, text FROM (
		SELECT * FROM timeline WHERE incident_id = $1 ORDER BY number DESC LIMIT 1000) latest ORDER BY number`, id),
		func(e *incident.Entry) []any { return []any{&e.At, &e.Actor, &e.Text} })
}

// TeamTier is a tier, of one team's incidents or of those that have none.
type TeamTier struct {
	Team string
	Tier webhook.Tier
}

// OpenIncidentsByTier counts the endpoints' open incidents, but for those of which only the digest tells.
func (s *Engine) OpenIncidentsByTier(ctx context.Context) (map[TeamTier]int, error) {
	t := s.read(ctx)
	live, policyErr := t.livePolicy()
	open, err := t.currentIncidents(`WHERE resolved_at = 0 AND storm_id + 0 >= 0 AND endpoint NOT LIKE '%:%'`)
	counts := map[TeamTier]int{}
	for _, team := range append(live.TeamNames(), "") {
		for tier := webhook.TierAutomated; tier <= webhook.TierEngineering; tier++ {
			counts[TeamTier{team, tier}] = 0
		}
	}
	for _, i := range open {
		counts[TeamTier{i.Team, i.Tier}]++
	}
	return counts, cmp.Or(policyErr, err)
}

// Alarms lists what stands of every incident that speaks for itself.
func (s *Engine) Alarms(ctx context.Context) (alarms []notify.Alarm, err error) {
	open, err := s.read(ctx).currentIncidents(`WHERE resolved_at = 0 AND storm_id + 0 = 0`)
	for _, i := range open {
		alarms = append(alarms, i.Alarms()...)
	}
	return alarms, err
}
