package web

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// healthPage is what each view of the health page has. That page is also the dashboard where there is no Grafana.
//
// All of its state is in the address, and the views with a field to type in
// never refresh. So a refresh can lose nothing that the reader has done.
type healthPage struct {
	*visit
	Query query
	// Teams are the policy's.
	Teams []string
}

func (v *visit) showHealth() error {
	q, err := parseQuery(v.r.URL.RawQuery, v.Now)
	if err != nil {
		return err
	}
	listed, err := v.config().ListTeams(v.ctx, &v1.ListTeamsRequest{})
	if err != nil {
		return err
	}
	page := healthPage{visit: v, Query: q, Teams: listed.GetTeams()}
	switch {
	case v.refused(q.checkRange()), q.choosingPeriod:
		return v.render("Choose a period", "health_period.html", page)
	case q.picking:
		return page.showPicker()
	default:
		return page.showOverview()
	}
}

func (p healthPage) showPicker() error {
	found, err := p.overviews().ListWorstEndpoints(p.ctx, &v1.ListWorstEndpointsRequest{Team: p.Query.Team, NameContains: p.Query.Find})
	if err != nil {
		return err
	}
	return p.render("Choose an endpoint", "health_picker.html", struct {
		healthPage
		Circuits circuits
	}{p, circuitsOf(found.GetEndpoints(), p.Now)})
}

// overview is the main view. Incidents, circuits and the backlog are as they stand now; the rest is of the range.
type overview struct {
	healthPage
	Verdict    verdict
	Incidents  *v1.IncidentOverview
	Circuits   circuits
	Priorities []priorityHealth
	Charts     []chart
	Failures   failures
	// Retention is set if the range begins before what the log keeps.
	Retention time.Duration
}

func (p healthPage) showOverview() error {
	q := p.Query
	axis := newTimeAxis(q.From, q.To, p.Zone)
	found, err := p.overviews().GetOverview(p.ctx, &v1.GetOverviewRequest{
		Endpoint: q.Service, Team: q.Team, Since: timestamppb.New(q.From), Until: timestamppb.New(q.To), Step: durationpb.New(axis.step),
	})
	if err != nil {
		return err
	}
	o := &overview{
		healthPage: p,
		Incidents:  found.GetIncidents(),
		Circuits:   circuitsOf(found.GetEndpoints(), p.Now),
		Priorities: prioritiesHealth(found.GetPriorities(), found.GetSteps()),
		Charts:     drawCharts(axis, found.GetSteps(), axis.bands(found.GetIncidents().GetPeriods(), p.Now)),
		Failures:   failuresOf(found.GetFailures(), q),
	}
	if retention := found.GetRetention().AsDuration(); p.Now.Sub(q.From) > retention {
		o.Retention = retention
	}
	o.Verdict = o.judge(found.GetUnsentSince())
	p.Refresh = q.refresh
	return p.render(o.Verdict.Headline, "health.html", o)
}

// HiddenIncidents counts the open ones for which there was no room.
func (o *overview) HiddenIncidents() int {
	return int(o.Incidents.GetOpenTotal()) - len(o.Incidents.GetOpen())
}

// incidentTone is neutral for a drill, and no longer bad once all is quiet.
func incidentTone(i *v1.IncidentSummary) tone {
	switch {
	case i.GetUrgent():
		return bad
	case i.GetIncident().GetDrill():
		return neutral
	default:
		return warning
	}
}
