package escalation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// In this file, all that may quote a stranger goes in a code span.

var verbHelp = map[notify.Verb]string{
	notify.Acknowledge: "take ownership; the clock runs on",
	notify.Snooze:      "postpone the next tier; add `\"for\": \"1h\"`",
	notify.Escalate:    "start the next tier now",
	notify.HandOver:    "page the infrastructure team",
	notify.Redeliver:   "send the failed deliveries again",
	notify.Resolve:     "end it, once the circuit is closed; add `\"retire\": true` if the endpoint is dead for good",
}

// Details is the Markdown of an escalation's run in the Temporal UI, from the outline of the incident that it shows.
func Details(facts incident.Facts, view incident.View, to links.Links) string {
	i := facts.Incident
	var out strings.Builder
	if present := to.Present(i); present != "" { // a run that is terminated gets no chance to say so
		fmt.Fprintf(&out, "As of %s. If this run is no longer running, [go to the present](%s).\n\n", incident.Stamp(facts.Now), present)
	}
	if !i.Open() {
		out.WriteString("**Resolved.** ")
	}
	fmt.Fprintf(&out, "**%s**\n\n", webhook.Code(headline(i)))
	switch {
	case i.Silent():
		out.WriteString("Its endpoint is a customer's, so it pages no one, and no workflow follows it.\n")
	case i.InStorm(): // any fact of it would go stale here
		fmt.Fprintf(&out, "It is part of storm %d. Its facts and actions are in the workflow `%s`.\n", i.Storm, names.EscalationID(i.Speaker()))
	default:
		for _, field := range slices.Insert(keyFacts(i), 1, subjectFacts(facts)...) {
			fmt.Fprintf(&out, "- **%s:** %s\n", field.Label, webhook.Code(field.Value))
		}
	}
	fmt.Fprintf(&out, "\n[Dashboard](%s). For the diagnosis and the timeline: [the incident's page](%s), or `hookgov incident show %d`\n", to.Dashboard(i), to.Incident(i.ID), i.ID)
	const send = "as an update or a signal, with the input `{\"by\": \"your name\"%s}`"
	if runbook := i.Runbook(); runbook != "" {
		fmt.Fprintf(&out, "\nThe team's runbook: %s\n", webhook.Code(runbook))
	}
	if i.Open() && i.Speaks() {
		fmt.Fprintf(&out, "\n**Actions.** Send one "+send+":\n\n", "")
		for _, verb := range i.Offered() {
			fmt.Fprintf(&out, "- `%s`: %s\n", verb, verbHelp[verb])
		}
	}
	failed := slices.DeleteFunc(slices.Clone(view.Failed), func(of incident.StillFailed) bool { return view.Superseded && of.Incident != i.ID })
	if len(failed) > 1 || len(failed) == 1 && (!i.Open() || failed[0].Incident != i.ID) {
		fmt.Fprintf(&out, "\n**Still failed.** The workflow stays for these. Send `redeliver` "+send+":\n\n", fmt.Sprintf(`, "incident": %d`, failed[0].Incident))
		for _, of := range failed {
			fmt.Fprintf(&out, "- incident %d: %s\n", of.Incident, webhook.Count(of.Deliveries, "delivery", "deliveries"))
		}
	}
	return out.String()
}

// subjectFacts say how its endpoint stands, or which a storm has. A history cannot be erased, so they hold no word of a receiver's.
func subjectFacts(facts incident.Facts) (fields []notify.Field) {
	if facts.IsStorm() {
		return []notify.Field{{Label: "Endpoints", Value: stormsEndpoints(facts)}}
	}
	if len(facts.Failures) > 0 {
		latest := facts.Failures[0]
		fields = append(fields, notify.Field{Label: "Last failure", Value: latest.Summary() + ", at " + incident.Stamp(latest.StartedAt)})
	}
	if subject := facts.Subject; subject.Name != "" {
		waiting := webhook.Count(subject.Queued, "delivery", "deliveries")
		fields = append(fields, notify.Field{Label: "Circuit", Value: fmt.Sprintf("%s, with %s queued", subject.Circuit, waiting)})
	}
	return fields
}

func stormsEndpoints(facts incident.Facts) string {
	var named []string
	for _, member := range facts.Grouped[:min(len(facts.Grouped), namedInAlert)] {
		name := member.Endpoint
		if !member.Open() {
			name += " (recovered)"
		}
		named = append(named, name)
	}
	if more := facts.Members - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(named, ", ")
}

// lasted gives no length for an open incident, since that would be wrong a moment later.
func lasted(i *incident.Incident) string {
	if i.Open() {
		return "since " + incident.Stamp(i.OpenedAt) + ", and is not over"
	}
	return elapsed(i.OpenedAt, i.ResolvedAt)
}

// DraftPostMortem writes the facts into a document, and leaves the judgement to people.
func DraftPostMortem(facts incident.Facts, timeline []incident.Entry, postMortem incident.PostMortem, to links.Links) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Post-mortem of incident %d: %s\n\n", facts.ID, webhook.Code(facts.Endpoint))
	fmt.Fprintf(&out, "A critical delivery breached its SLA at %s. This document is due %s. Its facts are as of %s.\n\n",
		incident.Stamp(postMortem.BreachedAt), incident.Stamp(postMortem.DueAt), incident.Stamp(facts.Now))

	state, _ := standing(facts.Incident)
	fmt.Fprintf(&out, "## Impact\n\n- Cause: %s\n- Deliveries: %s\n- Lasted: %s\n- State: %s\n- Owner: %s\n- [Dashboard](%s)\n",
		webhook.Code(facts.Cause), impact(facts.Counts), lasted(facts.Incident), state,
		webhook.Code(cmp.Or(facts.Owner, "nobody")), to.Dashboard(facts.Incident))
	for _, member := range facts.Grouped {
		fmt.Fprintf(&out, "- %s: %s\n", webhook.Code(member.Endpoint), impact(member.Counts))
	}

	out.WriteString("\n## Diagnosis\n")
	for _, finding := range causes(facts) {
		fmt.Fprintf(&out, "\n### %s\n\n", finding.Headline)
		for _, line := range finding.Evidence {
			fmt.Fprintf(&out, "- %s\n", webhook.Code(line))
		}
	}

	out.WriteString("\n## Timeline\n\n")
	for _, entry := range timeline {
		fmt.Fprintf(&out, "- %s, %s: %s\n", incident.Stamp(entry.At), webhook.Code(cmp.Or(entry.Actor, "hookgov")), webhook.Code(entry.Text))
	}
	out.WriteString("\n## Root cause\n\n_To be written._\n\n## What we will change\n\n_To be written._\n")
	if !postMortem.Submitted() {
		fmt.Fprintf(&out, "\nWhen it is done: `hookgov postmortem submit %d <link>`\n", facts.ID)
	}
	return out.String()
}
