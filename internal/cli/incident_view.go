package cli

import (
	"cmp"
	"fmt"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/webhook"
)

func incidentState(i *v1.Incident) string {
	switch {
	case !i.GetOpen():
		return "resolved"
	case i.GetResolvesAt() != nil:
		return "recovering"
	default:
		return "open"
	}
}

func tierName(tier int32) string { return tiers.Of(webhook.Tier(tier)).Title() }

// printIncident answers in turn: what broke, who is hit, why, and what to do.
func printIncident(con *console, response *v1.GetIncidentResponse, now time.Time) {
	i := response.GetIncident()
	con.printf("Incident %d on %s is %s (%s)", i.GetId(), i.GetEndpoint(), incidentState(i), cmp.Or(when(i.GetDigestOnly(), "a customer's, so it pages no one"), tierName(i.GetTier())))
	con.table("  ", incidentFacts(response, now))

	for rank, finding := range response.GetDiagnosis() {
		title := "Diagnosis"
		if rank > 0 {
			title = "Also possible"
		}
		con.heading(title + ": " + finding.GetHeadline())
		for _, evidence := range finding.GetEvidence() {
			con.printf("  - %s", evidence)
		}
		if finding.GetNextStep() != "" {
			con.printf("  Next step: %s", finding.GetNextStep())
		}
	}
	if members := response.GetMembers(); len(members) > 0 {
		con.heading("In this storm")
		con.table("  ", incidentListing.rows(members))
	}
	con.heading("Timeline")
	for _, entry := range response.GetTimeline() {
		con.printf("  %s", timelineLine(entry))
	}
	con.heading("What you can do")
	con.table("  ", offers(i))
}

func incidentFacts(response *v1.GetIncidentResponse, now time.Time) facts {
	i := response.GetIncident()
	var about facts
	about.add("Cause", i.GetCause())
	about.add("Hit", fmt.Sprintf("%s: %d critical, %d still failed", deliveries(i.GetHit()), i.GetCritical(), i.GetFailed()))
	about.add("Event type", i.GetEvent())
	about.add("Priority", when(i.GetPriority() != 0, word(i.GetPriority())))
	about.add("Opened", stampAndRelative(i.GetOpenedAt(), now))
	switch {
	case !i.GetOpen():
		about.add("Resolved", stampAndRelative(i.GetResolvedAt(), now))
	case i.GetResolvesAt() != nil:
		about.add("Resolves", "by itself "+relative(i.GetResolvesAt(), now)+", if all stays well")
	case i.GetNextTierAt() != nil:
		about.add("Next tier", tierName(i.GetTier()+1)+", "+relative(i.GetNextTierAt(), now))
	default:
		about.add("Next tier", "none")
	}
	about.add("Team", i.GetTeam())
	about.add("Owner", cmp.Or(i.GetOwner(), "nobody"))
	about.add("Handed over", when(i.GetHandedOver(), "to the infrastructure team"))
	about.add("Storm", when(i.GetStormId() != 0, "part of incident "+itoa(i.GetStormId())))
	about.add("Lately", when(response.GetEarlierIncidents() > 0, itoa(response.GetEarlierIncidents())+" more in the week before"))
	about.add("Runbook", response.GetRunbookUrl())
	about.add("Dashboard", response.GetDashboardUrl())
	about.add("Workflow", response.GetWorkflowUrl())
	return about
}

func timelineLine(entry *v1.TimelineEntry) string {
	return stamp(entry.GetAt()) + "  " + join(": ", entry.GetActor(), entry.GetText())
}

// offers lists the commands that make sense for the incident as it stands.
func offers(i *v1.Incident) facts {
	var commands facts
	offer := func(applies bool, command, effect string) {
		commands.add(fmt.Sprintf("hookgov "+command, i.GetId()), when(applies, "# "+effect))
	}
	speaks := i.GetStormId() == 0 && !i.GetDigestOnly() // a storm pages, and has the post-mortem, for its members
	tierToCome := speaks && i.GetOpen() && i.GetNextTierAt() != nil
	offer(i.GetOpen(), "incident acknowledge %d", "become its owner; the tiers go on")
	offer(tierToCome, "incident snooze %d --for 30m", "postpone the next tier")
	offer(tierToCome, "incident escalate %d", "start the next tier now")
	offer(i.GetOpen() && i.GetDigestOnly(), "incident escalate %d", "make it ours, and page on-call")
	offer(speaks && i.GetOpen() && !i.GetHandedOver(), "incident handover %d", "page the infrastructure team")
	offer(i.GetHit() > 0, "delivery list --incident %d", "see the deliveries that were hit")
	offer(i.GetFailed() > 0, "incident redeliver %d", "send the failed ones again, once the cause is mended")
	offer(i.GetOpen(), "incident resolve %d", "end it by hand")
	offer(speaks && i.GetCritical() > 0, "postmortem draft %d", "write up what happened")
	return commands
}
