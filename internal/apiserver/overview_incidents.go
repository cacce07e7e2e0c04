package apiserver

import (
	"cmp"
	"context"
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
)

const (
	// diagnosedIncidents is few, since each diagnosis counts the whole backlog.
	diagnosedIncidents = 3
	listedOpen         = 15
	listedResolved     = 10
	resolvedPeriods    = 200
)

func (o *overview) readIncidents(ctx context.Context) error {
	open, err := o.openIncidents(ctx)
	if err != nil {
		return err
	}
	troubled, recovering, err := o.Engine.Afflicted(ctx, o.scope)
	if err != nil {
		return err
	}
	resolved, resolvedTotal, err := o.Engine.ResolvedIncidents(ctx, o.scope, o.since, o.until, resolvedPeriods)
	if err != nil {
		return err
	}
	elsewhere, err := o.troubleElsewhere(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(open, mostPressingFirst)
	found := &v1.IncidentOverview{
		Open:          convertAll(open[:min(len(open), listedOpen)], o.summary),
		OpenTotal:     int32(len(open)),
		Resolved:      convertAll(resolved[:min(len(resolved), listedResolved)], o.summary),
		ResolvedTotal: int32(resolvedTotal),
		MorePeriods:   resolvedTotal > resolvedPeriods,
		Troubled:      countMessage(troubled),
		Recovering:    countMessage(recovering),
		Elsewhere:     elsewhere,
	}
	for n, i := range open[:min(len(open), diagnosedIncidents)] {
		if err := o.diagnose(ctx, i, found.Open[n]); err != nil {
			return err
		}
	}
	open = slices.DeleteFunc(open, func(i *incident.Incident) bool { return i.IsDrill() || i.OpenedAt.After(o.until) })
	found.Periods = convertAll(slices.Concat(open, resolved), func(i *incident.Incident) *v1.IncidentPeriod {
		return &v1.IncidentPeriod{OpenedAt: stamp(i.OpenedAt), ResolvedAt: stamp(i.ResolvedAt)}
	})
	o.response.Incidents = found
	return nil
}

// openIncidents leaves out a storm's member, and a customer's that pages no one, unless its endpoint is the one chosen.
func (o *overview) openIncidents(ctx context.Context) ([]*incident.Incident, error) {
	query := engine.IncidentQuery{Endpoint: o.scope.Endpoint, Team: o.scope.Team, Alerted: o.scope.Endpoint == "", Limit: scanPage}
	var open []*incident.Incident
	for {
		rows, err := o.Engine.Incidents(ctx, query)
		open = append(open, rows...)
		if err != nil || len(rows) < scanPage {
			return open, err
		}
		query.Before = rows[len(rows)-1].ID
	}
}

func (o *overview) troubleElsewhere(ctx context.Context) (bool, error) {
	if o.scope.Endpoint == "" {
		return false, nil
	}
	open, err := o.Engine.Incidents(ctx, engine.IncidentQuery{Ours: true, Limit: listedOpen})
	return slices.ContainsFunc(open, func(i *incident.Incident) bool { return i.HasEndpoint() && i.Endpoint != o.scope.Endpoint }), err
}

func (o *overview) summary(i *incident.Incident) *v1.IncidentSummary {
	return &v1.IncidentSummary{
		Incident: incidentMessage(i), Urgent: urgent(i), OwnedThroughStorm: i.OwnedBy() != i.Owner, WorkflowUrl: o.Links.Escalation(i),
	}
}

func (o *overview) diagnose(ctx context.Context, i *incident.Incident, into *v1.IncidentSummary) error {
	facts, err := o.Engine.Brief(ctx, i.ID)
	if err != nil {
		return err
	}
	into.Finding = findingMessage(escalation.Diagnose(factsFor(callerOf(ctx), facts))[0])
	if i.IsStorm() && !i.OfType() && !i.Recovering() {
		into.SampledEndpoint = facts.Subject.Name
	}
	return nil
}

func countMessage(endpoints engine.Afflicted) *v1.EndpointCount {
	return &v1.EndpointCount{Count: int32(endpoints.Count), First: endpoints.First, Last: endpoints.Last}
}

func urgent(i *incident.Incident) bool {
	return i.Open() && !i.IsDrill() && i.Serious && i.QuietSince.IsZero()
}

func mostPressingFirst(a, b *incident.Incident) int {
	group := func(i *incident.Incident) int {
		switch {
		case urgent(i):
			return 0
		case i.IsDrill():
			return 2
		default:
			return 1
		}
	}
	return cmp.Or(
		cmp.Compare(group(a), group(b)),
		cmp.Compare(b.Tier, a.Tier),
		cmp.Compare(b.Critical, a.Critical),
		cmp.Compare(b.Hit, a.Hit),
		cmp.Compare(a.ID, b.ID),
	)
}
