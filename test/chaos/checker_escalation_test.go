package chaos

import (
	"slices"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/promises"
)

// This file is what only the real clients and their fakes can show: threads, and pages as PagerDuty counts them.

const alertChannel = "#alerts-webhooks"

func (r records) alertsOf(incident int64) []slackfake.Message {
	return where(r.messages, func(m slackfake.Message) bool {
		return m.Channel == alertChannel && m.Thread == "" && incidentIn(m.Text) == incident
	})
}

// checkStorms requires that each member is named in its storm's thread.
func (v *verdict) checkStorms(r records) {
	for _, full := range r.incidents {
		member := full.GetIncident()
		named := slices.ContainsFunc(r.alertsOf(member.GetStormId()), func(alert slackfake.Message) bool {
			return slices.ContainsFunc(r.messages, func(m slackfake.Message) bool {
				return m.Thread == alert.Timestamp && strings.Contains(m.Text, member.GetEndpoint())
			})
		})
		v.require(member.GetStormId() == 0 || named, promises.Unalerted, "%v", member)
	}
}

func entries(incident *hookgovv1.GetIncidentResponse, saying string) int {
	return count(incident.GetTimeline(), func(entry *hookgovv1.TimelineEntry) bool { return strings.Contains(entry.GetText(), saying) })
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

const ownOutage = "hookgov itself is down"

// ownOutageAfter is a little less than hookgov waits before it pages about itself, since Temporal takes a while to come back.
const ownOutageAfter = 45 * time.Second

func (v *verdict) checkPages(r records) {
	longOutage := slices.ContainsFunc(r.faults, func(f fault) bool { return f.to.Sub(f.from) >= ownOutageAfter })
	for _, page := range r.pages {
		v.require(page.Status == pagerdutyfake.Resolved, promises.LeftOpen, "%+v", page)
		v.require(longOutage || !strings.Contains(page.Summary, ownOutage), promises.NeedlessPage, "%+v", page)
	}
	for _, full := range r.incidents {
		incident := full.GetIncident()
		var unsent []string
		for audience, isDue := range audiencesDue(full) {
			pages := count(r.pages, func(p pagerdutyfake.Incident) bool {
				return p.RoutingKey == audience && incidentIn(p.Summary) == incident.GetId()
			})
			v.require(pages <= openings(full), pagedTwice, "%s had %d pages for %d openings of %v", audience, pages, openings(full), incident)
			if pages == 0 && isDue && incident.GetStormId() == 0 {
				unsent = append(unsent, audience)
			}
		}
		v.require(len(unsent) <= entries(full, "was withdrawn"), promises.Unpaged, "%s, for %v", unsent, incident)
	}
}
