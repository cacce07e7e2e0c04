package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// incidentList is a page of them.
type incidentList struct {
	*visit
	Incidents []*v1.Incident
	NextPage  string
}

func (v *visit) listIncidents() error {
	listed, err := v.searchIncidents()
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("Incidents", "incidents.html", incidentList{v, listed.GetIncidents(), listed.GetNextPageToken()})
}

func (v *visit) searchIncidents() (*v1.ListIncidentsResponse, error) {
	since, until, err := v.typedPeriod()
	if err != nil {
		return nil, err
	}
	team, err := v.typedTeam()
	if err != nil {
		return nil, err
	}
	return v.incidents().ListIncidents(v.ctx, &v1.ListIncidentsRequest{
		IncludeResolved: v.Typed("open") == "", AlertedOnly: v.Typed("all")+v.Typed("endpoint") == "",
		EndpointContains: v.Typed("endpoint"), Team: team,
		Since: since, Until: until, PageSize: pageSize, PageToken: v.Typed("page"),
	})
}

// typedTeam spells a team as the policy does. Any other name is left for the API to refuse.
func (v *visit) typedTeam() (string, error) {
	typed := v.Typed("team")
	listed, err := v.config().ListTeams(v.ctx, &v1.ListTeamsRequest{})
	teams := listed.GetTeams()
	at := slices.IndexFunc(teams, func(team string) bool { return strings.EqualFold(team, typed) })
	if at < 0 || slices.Contains(teams, typed) {
		return typed, err
	}
	return teams[at], nil
}

// incidentPage lists a storm's members.
type incidentPage struct {
	incidentList
	*v1.GetIncidentResponse
	// Endpoint is nil for a storm or a drill, and once it is gone.
	Endpoint *v1.Endpoint
	// Acts says that the reader may.
	Acts bool
	// Waiting counts the pending deliveries to that, while the incident is open.
	Waiting int32
	// Suspect is the revision to offer to roll back, or zero.
	Suspect int64
	// Unmended is one that was rolled back, and whose damage stands, or zero.
	Unmended int64
}

// Offers reports whether a verb has a button.
func (p incidentPage) Offers(verb string) bool { return slices.Contains(p.GetActions(), verb) }

func (v *visit) showIncident() error {
	id, err := v.number()
	if err != nil {
		return err
	}
	found, err := v.incidents().GetIncident(v.ctx, &v1.GetIncidentRequest{Id: id, WithoutMembers: true})
	if err != nil {
		return err
	}
	i := found.GetIncident()
	page := incidentPage{incidentList: incidentList{visit: v}, GetIncidentResponse: found}
	page.Acts = v.api.Allows(v.ctx, v.Reader, v1.IncidentService_AcknowledgeIncident_FullMethodName, &v1.AcknowledgeIncidentRequest{Id: id}) == nil
	if i.GetStorm() {
		request := &v1.ListIncidentsRequest{StormId: id, IncludeResolved: true, PageSize: pageSize, PageToken: v.Typed("page")}
		members, err := v.incidents().ListIncidents(v.ctx, request)
		if err != nil {
			return err
		}
		page.Incidents = members.GetIncidents()
		page.NextPage = members.GetNextPageToken()
	} else if !i.GetSilence() {
		endpoint, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: i.GetEndpoint(), IncludeHealth: i.GetOpen()})
		if err != nil && !webhook.Rejected(err, webhook.NotFound) {
			return err
		}
		page.Endpoint = endpoint.GetEndpoint()
		page.Waiting = endpoint.GetHealth().GetWaiting()
	}
	if i.GetOpen() && v.May("ConfigService/RollBackConfig") {
		page.Suspect = found.GetDiagnosis()[0].GetSuspectRevision()
	}
	page.Unmended, err = v.unmended(found.GetRolledBackRevision())
	if err != nil {
		return err
	}
	slices.Reverse(page.Timeline)
	return v.render(fmt.Sprintf("Incident %d: %s", id, incidentName(i)), "incident.html", page)
}

// outcome is what the answers to all the verbs have.
type outcome interface{ GetOutcome() string }

// onIncident takes an action, and goes back to the incident with what came of it.
func (v *visit) onIncident(act func(id int64) (outcome, error)) error {
	id, err := v.number()
	if err != nil {
		return err
	}
	done, err := act(id)
	return v.goTo(v.here(), done.GetOutcome(), err)
}

func (v *visit) acknowledge() error {
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().AcknowledgeIncident(v.ctx, &v1.AcknowledgeIncidentRequest{Id: id})
	})
}

func (v *visit) snooze() error {
	length, err := webhook.ParseDuration(v.Typed("duration"))
	if err != nil {
		return webhook.Reject(webhook.Invalid, "", "%v", err)
	}
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().SnoozeIncident(v.ctx, &v1.SnoozeIncidentRequest{Id: id, Duration: durationpb.New(length)})
	})
}

func (v *visit) escalate() error {
	shown, _ := strconv.ParseInt(v.Typed("tier"), 10, 32) // none means any
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().EscalateIncident(v.ctx, &v1.EscalateIncidentRequest{Id: id, FromTier: int32(shown)})
	})
}

func (v *visit) handOver() error {
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().HandOverIncident(v.ctx, &v1.HandOverIncidentRequest{Id: id})
	})
}

func (v *visit) resolve() error {
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().ResolveIncident(v.ctx, &v1.ResolveIncidentRequest{Id: id})
	})
}

func (v *visit) retire() error {
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().ResolveIncident(v.ctx, &v1.ResolveIncidentRequest{Id: id, Retire: true})
	})
}

func (v *visit) disown() error {
	return v.onIncident(func(id int64) (outcome, error) {
		return v.incidents().ResolveIncident(v.ctx, &v1.ResolveIncidentRequest{Id: id, NotOurs: true})
	})
}

func (v *visit) redeliverIncident() error { return v.redeliverAfter("") }

func (v *visit) redeliverAfter(notice string) error {
	id, err := v.number()
	if err != nil {
		return err
	}
	begun, err := v.incidents().RedeliverIncident(v.ctx, &v1.RedeliverIncidentRequest{Id: id})
	return v.goTo(fmt.Sprintf("%s?incident=%d", redeliveryPath(begun.GetRedeliveryId()), id), notice, err)
}
