package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

const alertChannel = "#alerts-webhooks"

func mentions(text string, incident int64) bool {
	return strings.Contains(text, fmt.Sprintf("Incident %d:", incident))
}

func (r records) alertsOf(incident int64) []slackfake.Message {
	return where(r.messages, func(m slackfake.Message) bool {
		return m.Channel == alertChannel && m.Thread == "" && mentions(m.Text, incident)
	})
}

// told reports whether an incident's alert, or else its storm's thread, names its endpoint.
func (r records) told(incident *hookgovv1.Incident) bool {
	names := func(m slackfake.Message) bool { return strings.Contains(m.Text, incident.GetEndpoint()) }
	if incident.GetStormId() == 0 {
		return slices.ContainsFunc(r.alertsOf(incident.GetId()), names)
	}
	return slices.ContainsFunc(r.alertsOf(incident.GetStormId()), func(alert slackfake.Message) bool {
		return slices.ContainsFunc(r.messages, func(m slackfake.Message) bool { return m.Thread == alert.Timestamp && names(m) })
	})
}

// troubled has the endpoints that the log gives an incident cause for.
func (r records) troubled() map[string]bool {
	troubled := map[string]bool{}
	for _, logged := range r.log {
		circuitOpened := slices.ContainsFunc(logged.GetAttempts(), (*hookgovv1.Attempt).GetProbe)
		if logged.GetStatus() == rig.Failed || logged.GetSlaBreached() || circuitOpened {
			troubled[logged.GetEndpoint()] = true
		}
	}
	return troubled
}

func (v *verdict) checkAlerts(r records) {
	troubled := r.troubled()
	for _, full := range r.incidents {
		incident := full.GetIncident()
		v.require(!incident.GetOpen(), leftOpen, "%v", incident)
		switch {
		case len(full.GetMembers()) > 0: // a storm is checked through its members
		case len(r.formerMembers(incident.GetId())) > 0:
			v.require(len(r.alertsOf(incident.GetId())) > 0, unalerted, "%v", incident)
		default:
			v.require(r.told(incident), unalerted, "%v", incident)
		}
		delete(troubled, incident.GetEndpoint())
	}
	for endpoint := range troubled {
		v.require(false, unalerted, "%s was in trouble, and had no incident", endpoint)
	}
}

func entries(incident *hookgovv1.GetIncidentResponse, saying string) int {
	return count(incident.GetTimeline(), func(entry *hookgovv1.TimelineEntry) bool { return strings.Contains(entry.GetText(), saying) })
}

// formerMembers have left a storm, which no longer lists them.
func (r records) formerMembers(storm int64) (members []*hookgovv1.Incident) {
	for _, full := range r.incidents {
		if entries(full, fmt.Sprintf("Taken out of storm %d.", storm)) > 0 {
			members = append(members, full.GetIncident())
		}
	}
	return members
}

// openings counts a storm's page that ends before the storm does as one more.
func openings(incident *hookgovv1.GetIncidentResponse) int {
	return 1 + entries(incident, "Reopened at") + entries(incident, "no open member calls for it")
}

// wakesCTO holds for an incident that reached Tier 3 with a critical delivery hit, and for its storm.
func wakesCTO(incident *hookgovv1.GetIncidentResponse) bool {
	due := func(i *hookgovv1.Incident) bool { return i.GetTier() == 3 && i.GetCritical() > 0 }
	if members := incident.GetMembers(); len(members) > 0 {
		return slices.ContainsFunc(members, due)
	}
	return due(incident.GetIncident())
}

// audiencesDue says whom an incident had to page.
func audiencesDue(incident *hookgovv1.GetIncidentResponse) map[string]bool {
	tier := incident.GetIncident().GetTier()
	return map[string]bool{pagerdutyfake.OnCallKey: tier >= 2, pagerdutyfake.LeadKey: tier == 3, pagerdutyfake.CTOKey: wakesCTO(incident)}
}

// ownOutageAfter is a little less than hookgov waits before it pages about itself, since Temporal takes a while to come back.
const ownOutageAfter = 45 * time.Second

// calledFor reports whether a page is of an incident that had both cause and the tier, or of a long outage of hookgov's own.
func (r records) calledFor(page pagerdutyfake.Incident, troubled map[string]bool) bool {
	if strings.Contains(page.Summary, "hookgov itself is down") {
		return slices.ContainsFunc(r.faults, func(f fault) bool { return f.to.Sub(f.from) >= ownOutageAfter })
	}
	hadCause := func(incident *hookgovv1.Incident) bool { return troubled[incident.GetEndpoint()] }
	return slices.ContainsFunc(r.incidents, func(full *hookgovv1.GetIncidentResponse) bool {
		incident := full.GetIncident()
		if !mentions(page.Summary, incident.GetId()) {
			return false
		}
		// A member that has left may have called for the page while it was there. It has climbed the tiers afresh since.
		former := r.formerMembers(incident.GetId())
		critical := func(member *hookgovv1.Incident) bool { return member.GetCritical() > 0 }
		due := audiencesDue(full)
		if incident.GetTier() == 3 && slices.ContainsFunc(former, critical) {
			due[pagerdutyfake.CTOKey] = true
		}
		spokenFor := slices.Concat([]*hookgovv1.Incident{incident}, full.GetMembers(), former)
		return due[page.RoutingKey] && slices.ContainsFunc(spokenFor, hadCause)
	})
}

func (v *verdict) checkPages(r records) {
	troubled := r.troubled()
	for _, page := range r.pages {
		v.require(page.Status == pagerdutyfake.Resolved, leftOpen, "%+v", page)
		v.require(r.calledFor(page, troubled), needlessPage, "%+v", page)
	}
	for _, full := range r.incidents {
		incident := full.GetIncident()
		var unsent []string
		for audience, isDue := range audiencesDue(full) {
			pages := count(r.pages, func(p pagerdutyfake.Incident) bool {
				return p.RoutingKey == audience && mentions(p.Summary, incident.GetId())
			})
			v.require(pages <= openings(full), pagedTwice, "%s had %d pages for %d openings of %v", audience, pages, openings(full), incident)
			if pages == 0 && isDue && incident.GetStormId() == 0 {
				unsent = append(unsent, audience)
			}
		}
		v.require(len(unsent) <= entries(full, "was withdrawn"), unpaged, "%s, for %v", unsent, incident)
	}
}
