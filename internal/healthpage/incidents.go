package healthpage

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/layout"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// diagnosedIncidents is few, since each diagnosis counts the whole backlog.
	diagnosedIncidents = 3
	shownIncidents     = 15
	shownResolved      = 10
	// shadedIncidents is how many resolved ones the charts have room for.
	shadedIncidents = 200
)

type incidents struct {
	// Open has the most pressing first. A storm stands for its members.
	Open   []openIncident
	Hidden int
	// Resolved are the latest that touch the range, and ResolvedTotal counts all that do.
	Resolved      []*incident.Incident
	ResolvedTotal int
	// Elsewhere says that an endpoint other than the chosen one has an open incident.
	Elsewhere bool
	// Every endpoint that has an open one is either troubled or recovering.
	troubled, recovering engine.Afflicted
	inRange              []*incident.Incident
}

// Unshaded says that the charts leave some out.
func (found incidents) Unshaded() bool { return found.ResolvedTotal > shadedIncidents }

type openIncident struct {
	*incident.Incident
	// Finding is the likeliest explanation, for the first few only.
	Finding *escalation.Finding
	// Sampled is the one member of a storm whose requests the finding has read.
	Sampled string
}

// NextTier is the one that starts at NextTierAt.
func (i openIncident) NextTier() webhook.Tier { return i.Tier + 1 }

// Tone is neutral for a drill, and no longer bad once all is quiet.
func (i openIncident) Tone() layout.Tone {
	switch {
	case i.IsDrill():
		return layout.Neutral
	case !i.Serious, !i.QuietSince.IsZero():
		return layout.Warning
	default:
		return layout.Bad
	}
}

func (p *Page) incidents(ctx context.Context, q query) (found incidents, err error) {
	open, openErr := p.openIncidents(ctx, q.scope())
	found.troubled, found.recovering, err = p.engine.Afflicted(ctx, q.scope())
	if err := cmp.Or(openErr, err); err != nil {
		return found, err
	}
	slices.SortFunc(open, mostPressingFirst)
	for n, i := range open[:min(len(open), shownIncidents)] {
		shown := openIncident{Incident: i}
		if n < diagnosedIncidents {
			facts, err := p.engine.Brief(ctx, i.ID)
			if err != nil {
				return found, err
			}
			if shown.Finding = &escalation.Diagnose(facts)[0]; i.IsStorm() && !i.Recovering() {
				shown.Sampled = facts.Subject.Name
			}
		}
		found.Open = append(found.Open, shown)
	}
	found.Hidden = len(open) - len(found.Open)

	resolved, total, err := p.engine.ResolvedIncidents(ctx, q.scope(), q.From, q.To, shadedIncidents)
	if err != nil {
		return found, err
	}
	found.Resolved, found.ResolvedTotal = resolved[:min(len(resolved), shownResolved)], total
	found.inRange = append(slices.DeleteFunc(open, func(i *incident.Incident) bool { return i.IsDrill() || i.OpenedAt.After(q.To) }), resolved...)
	if q.Service != "" {
		found.Elsewhere, err = p.troubleElsewhere(ctx, q.Service)
	}
	return found, err
}

// openIncidents leaves out a storm's member, and a customer's that pages no one, unless its endpoint is the one chosen.
func (p *Page) openIncidents(ctx context.Context, scope engine.Scope) (open []*incident.Incident, err error) {
	for next := (engine.IncidentQuery{Endpoint: scope.Endpoint, Team: scope.Team, Alerted: scope.Endpoint == "", Limit: storePage}); ; next.Before = open[len(open)-1].ID {
		rows, err := p.engine.Incidents(ctx, next)
		if open = append(open, rows...); err != nil || len(rows) < storePage {
			return open, err
		}
	}
}

func (p *Page) troubleElsewhere(ctx context.Context, endpoint string) (bool, error) {
	open, err := p.engine.Incidents(ctx, engine.IncidentQuery{Ours: true, Limit: shownIncidents})
	return slices.ContainsFunc(open, func(i *incident.Incident) bool { return i.HasEndpoint() && i.Endpoint != endpoint }), err
}

func mostPressingFirst(a, b *incident.Incident) int {
	rank := map[layout.Tone]int{layout.Bad: 0, layout.Warning: 1, layout.Neutral: 2}
	return cmp.Or(
		cmp.Compare(rank[openIncident{Incident: a}.Tone()], rank[openIncident{Incident: b}.Tone()]),
		cmp.Compare(b.Tier, a.Tier), cmp.Compare(b.Critical, a.Critical), cmp.Compare(b.Hit, a.Hit), cmp.Compare(a.ID, b.ID))
}
