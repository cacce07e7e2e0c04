package web

import (
	"fmt"
	"slices"
	"strconv"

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
	since, until, err := v.typedPeriod()
	var listed *v1.ListIncidentsResponse
	if err == nil {
		listed, err = v.incidents().ListIncidents(v.ctx, &v1.ListIncidentsRequest{
			IncludeResolved: v.Typed("open") == "", AlertedOnly: v.Typed("all")+v.Typed("endpoint") == "",
			Endpoint: v.Typed("endpoint"), Team: v.Typed("team"),
			Since: since, Until: until, PageSize: pageSize, PageToken: v.Typed("page"),
		})
	}
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("Incidents", "incidents.html", incidentList{v, listed.GetIncidents(), listed.GetNextPageToken()})
}

// incidentPage lists a storm's members.
type incidentPage struct {
	incidentList
	*v1.GetIncidentResponse
	// Endpoint is nil for a storm or a drill, and once it is gone.
	Endpoint *v1.Endpoint
	// Waiting counts the pending deliveries to that, while the incident is open.
	Waiting int32
	// Suspect is the revision to offer to roll back, or zero.
	Suspect int64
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
	if i.GetStorm() {
		request := &v1.ListIncidentsRequest{StormId: id, IncludeResolved: true, PageSize: pageSize, PageToken: v.Typed("page")}
		members, err := v.incidents().ListIncidents(v.ctx, request)
		if err != nil {
			return err
		}
		page.Incidents = members.GetIncidents()
		page.NextPage = members.GetNextPageToken()
	} else {
		endpoint, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: i.GetEndpoint(), IncludeHealth: i.GetOpen()})
		if err != nil && !webhook.Rejected(err, webhook.NotFound) {
			return err
		}
		page.Endpoint = endpoint.GetEndpoint()
		page.Waiting = endpoint.GetHealth().GetWaiting()
	}
	if i.GetOpen() {
		page.Suspect = found.GetDiagnosis()[0].GetSuspectRevision()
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

func (v *visit) redeliverIncident() error { return v.redeliverAfter("") }

func (v *visit) redeliverAfter(notice string) error {
	id, err := v.number()
	if err != nil {
		return err
	}
	begun, err := v.incidents().RedeliverIncident(v.ctx, &v1.RedeliverIncidentRequest{Id: id})
	return v.goTo(fmt.Sprintf("%s?incident=%d", redeliveryPath(begun.GetRedeliveryId()), id), notice, err)
}

// rollBack also redelivers, so that one press mends all of it. It names the revision
// that the page showed, so that a second press, or a second person's, goes no further back.
func (v *visit) rollBack() error {
	var suspect int64
	if _, err := fmt.Sscan(v.Typed("revision"), &suspect); err != nil || suspect <= 0 {
		return webhook.Reject(webhook.Invalid, "", "the form names no revision; load the page again")
	}
	restored, err := v.config().RollBackConfig(v.ctx, &v1.RollBackConfigRequest{From: suspect})
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("Rolled back revision %d, and restored revision %d.", suspect, restored.GetRevision().GetRestores())
	if err := v.redeliverAfter(notice); !webhook.Rejected(err, webhook.NotNow) { // which means that there is nothing to send
		return err
	}
	return v.goTo(v.here(), notice, nil)
}
