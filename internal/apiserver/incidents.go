package apiserver

import (
	"cmp"
	"context"
	"strconv"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var drillSteps = durationRange{least: time.Second, unset: 30 * time.Second, most: 15 * time.Minute}

func (s *server) ListIncidents(ctx context.Context, request *v1.ListIncidentsRequest) (*v1.ListIncidentsResponse, error) {
	since, until, periodErr := readPeriod(request.GetSince(), request.GetUntil())
	if err := cmp.Or(periodErr, webhook.CheckOptionalLine("endpoint", request.GetEndpoint(), webhook.MaxEndpointNameBytes), s.checkTeam(ctx, request.GetTeam())); err != nil {
		return nil, err
	}
	if err := webhook.CheckOptionalLine("endpoint_contains", request.GetEndpointContains(), webhook.MaxEndpointNameBytes); err != nil {
		return nil, err
	}
	before, notANumber := strconv.ParseUint(cmp.Or(request.GetPageToken(), "0"), 10, 63)
	page, next, err := readPage(request, func(string) error { return notANumber }, func(i *incident.Incident) string { return strconv.FormatInt(int64(i.ID), 10) },
		func(_ string, limit int) ([]*incident.Incident, error) {
			return s.Engine.Incidents(ctx, engine.IncidentQuery{
				IncludeResolved: request.GetIncludeResolved(), Endpoint: request.GetEndpoint(), Team: request.GetTeam(), Before: webhook.IncidentID(before), Limit: limit,
				Alerted: request.GetAlertedOnly(), Storm: webhook.IncidentID(request.GetStormId()), Since: since, Until: until,
				Containing: request.GetEndpointContains(),
			})
		})
	return &v1.ListIncidentsResponse{Incidents: convertAll(page, incidentMessage), NextPageToken: next}, err
}

func (s *server) GetIncident(ctx context.Context, request *v1.GetIncidentRequest) (*v1.GetIncidentResponse, error) {
	id, read := webhook.IncidentID(request.GetId()), s.Engine.Facts
	if request.GetWithoutMembers() {
		read = s.Engine.Brief
	}
	facts, factsErr := read(ctx, id)
	timeline, timelineErr := s.Engine.Timeline(ctx, id)
	if err := cmp.Or(factsErr, timelineErr); err != nil {
		return nil, err
	}
	rolledBack, err := s.Engine.RolledBackIn(ctx, facts.Incident)
	if err != nil {
		return nil, err
	}
	var members []*v1.Incident
	if !request.GetWithoutMembers() {
		members = convertAll(facts.Grouped, incidentMessage)
	}
	return &v1.GetIncidentResponse{
		Incident: incidentMessage(facts.Incident),
		Timeline: convertAll(timeline, func(e incident.Entry) *v1.TimelineEntry {
			return &v1.TimelineEntry{At: stamp(e.At), Actor: e.Actor, Text: e.Text}
		}),
		Diagnosis:    convertAll(escalation.Diagnose(factsFor(callerOf(ctx), facts)), findingMessage),
		Members:      members,
		Actions:      convertAll(facts.Offered(), func(verb notify.Verb) string { return string(verb) }),
		Url:          s.Links.Incident(id),
		DashboardUrl: s.Links.Dashboard(facts.Incident),
		WorkflowUrl:  s.Links.Escalation(facts.Incident),

		RolledBackRevision: rolledBack,
		RunbookUrl:         facts.Runbook(),
		EarlierIncidents:   int32(max(facts.Lately-1, 0)),
	}, nil
}

func (s *server) StartDrill(ctx context.Context, request *v1.StartDrillRequest) (*v1.StartDrillResponse, error) {
	step, err := drillSteps.read("step", request.GetStep())
	if err != nil {
		return nil, err
	}
	maxTier := cmp.Or(webhook.Tier(request.GetMaxTier()), webhook.TierEngineering)
	if maxTier < webhook.TierAutomated || maxTier > webhook.TierEngineering {
		return nil, webhook.Reject(webhook.Invalid, "max_tier", "is %d; use 1, 2 or 3", maxTier)
	}
	drill, err := s.Engine.StartDrill(ctx, callerOf(ctx), request.GetTeam(), step, maxTier, request.GetCritical())
	if err != nil {
		return nil, err
	}
	return &v1.StartDrillResponse{Incident: incidentMessage(drill)}, nil
}

func findingMessage(f escalation.Finding) *v1.Finding {
	return &v1.Finding{Headline: f.Headline, Evidence: f.Evidence, NextStep: f.NextStep, SuspectRevision: f.SuspectRevision}
}

func incidentMessage(i *incident.Incident) *v1.Incident {
	return &v1.Incident{
		Id: int64(i.ID), Endpoint: i.Endpoint, StormId: int64(i.Storm), Open: i.Open(), Tier: int32(i.Tier), Cause: i.Cause,
		OpenedAt: stamp(i.OpenedAt), ResolvedAt: stamp(i.ResolvedAt), NextTierAt: stamp(i.NextTierAt()), ResolvesAt: stamp(i.ResolvesAt()),
		Owner: i.OwnedBy(), HandedOver: i.HandedOver, Hit: int32(i.Hit), Critical: int32(i.Critical), Failed: int32(i.Failed),
		Team: i.OwnTeam(), DigestOnly: i.Silent(), RefusedNotifications: int32(i.Refusals),
		Members: int32(i.Members), Recovered: int32(i.Recovered), Tenant: i.Tenant, Drill: i.IsDrill(), Storm: i.IsStorm(),
		Unrecovered: int32(i.Unrecovered()), OpenCustomers: int32(i.OpenCustomers),
		Event: i.Event, Silence: i.IsSilence(), Priority: priorities[i.Highest],
	}
}
