// Package escalation tells people about incidents: it diagnoses them, words each
// notice, and sends it through the packages beneath it.
package escalation

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Finding is one explanation of an incident. Its text may quote a stranger.
type Finding struct {
	Headline string
	Evidence []string
	NextStep string
	// SuspectRevision is the one whose rollback is the next step, or zero.
	SuspectRevision int64
}

// Diagnose returns each explanation that the facts support, the likeliest first.
// There is always at least one.
func Diagnose(facts incident.Facts) []Finding {
	// A storm is quiet too while a member's payloads are refused or left unsent, or its requests fail within their budget.
	requestsFail := len(facts.Failures) > 0 && facts.Failures[0].StartedAt.After(facts.Subject.LastSuccessAt)
	memberFails := facts.IsStorm() && (requestsFail || facts.Subject.Symptom == incident.Unsent)
	typeFails := len(facts.Subject.FailingEvents) > 0
	if facts.Recovering() && !facts.Subject.Removed && !memberFails && !typeFails {
		return []Finding{recovered(facts)}
	}
	return causes(facts)
}

func recovered(facts incident.Facts) Finding {
	finding := Finding{
		Headline: "The trouble has passed",
		Evidence: []string{"No delivery has ended failed or been overdue since " + incident.Stamp(facts.QuietSince) + ".", "Before that: " + facts.Cause + "."},
		NextStep: "None. It resolves by itself unless the trouble comes back.",
	}
	if facts.IsSilence() {
		finding.Evidence[0] = "It has not been overdue since " + incident.Stamp(facts.QuietSince) + "."
	}
	if facts.Failed > 0 {
		failed := webhook.Count(facts.Failed, "delivery that stands failed", "deliveries that stand failed")
		finding.NextStep = "Press Redeliver for the " + failed + ". It resolves by itself unless the trouble comes back."
	}
	return finding
}

// causes is Diagnose of what has been wrong, whether or not it still is.
func causes(facts incident.Facts) []Finding {
	if facts.IsDrill() {
		return []Finding{{
			Headline: "This is a drill",
			Evidence: []string{"No endpoint is in trouble."},
			NextStep: "Check that everyone who should have been told was. It resolves by itself.",
		}}
	}
	if facts.IsSilence() {
		return []Finding{goneSilent(facts)}
	}
	if facts.IsStorm() && facts.Members == 0 && facts.Subject.Name == "" {
		return []Finding{{
			Headline: "Its endpoints have all left it",
			Evidence: []string{"Each has an incident of its own, with its diagnosis and its counts."},
			NextStep: "None. To see them: hookgov incident list",
		}}
	}
	if facts.Subject.Symptom == incident.Unsent {
		return []Finding{{
			Headline: "Deliveries were not sent, and the receiver is not at fault",
			Evidence: []string{webhook.Sentence(facts.Cause)},
			NextStep: "Mend the endpoint's filter or its transform, or end what holds it. Then press Redeliver to send them as they are.",
		}}
	}
	var findings []Finding
	for _, explain := range ranked(facts) {
		if finding, applies := explain(facts); applies {
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		findings = []Finding{notKnown(facts)}
	}
	findings[0].Evidence = append(findings[0].Evidence, clusterEvidence(facts.Clusters)...)
	return findings
}

// explanation reports whether the facts support it.
type explanation func(incident.Facts) (Finding, bool)

// ranked puts first those that say why a receiver fails, and then those that only say how.
func ranked(facts incident.Facts) []explanation {
	why := []explanation{configurationChanged, ourPayloads, oneProcess, ourFault, held, kinFail, oneType}
	how := []explanation{receiverRefuses, receiverDown, payloadsRefused}
	latest := slices.IndexFunc(facts.Failures, func(a webhook.Attempt) bool { return a.Kind != webhook.PayloadRefused })
	if latest >= 0 && !refusesUs(facts.Failures[latest]) {
		how = []explanation{receiverDown, receiverRefuses, payloadsRefused}
	}
	return slices.Concat(why, []explanation{lateForWaiting}, how, []explanation{othersFailAlike})
}

func notKnown(facts incident.Facts) Finding {
	return Finding{
		Headline: "The cause is not known",
		Evidence: []string{webhook.Sentence(facts.Cause), "No failed request, hold, change or queue explains it."},
		NextStep: fmt.Sprintf("Read what was hit: hookgov delivery list --incident %d", facts.ID),
	}
}

func handOver(facts incident.Facts) string {
	return fmt.Sprintf("To hand over to the infrastructure team, press Hand over or run: hookgov incident handover %d", facts.SpeakerID())
}

func held(facts incident.Facts) (Finding, bool) {
	subject := facts.Subject
	waiting := webhook.Count(subject.Queued, "delivery is", "deliveries are") + " waiting."
	if !facts.Open() {
		waiting = "It was so when the trouble came."
	}
	switch {
	case subject.Removed:
		return Finding{
			Headline: "The endpoint has been removed", Evidence: []string{subject.Name + " is no longer configured."},
			NextStep: "If that was a mistake, restore it and press Redeliver. If not, press Resolve.",
		}, true
	case subject.Disabled:
		return Finding{
			Headline: "The endpoint is disabled",
			Evidence: []string{subject.Name + " failed for too long, said that it is gone, or was imported so. What it misses is kept."},
			NextStep: "When it should receive again: hookgov endpoint enable " + subject.Name + " --redeliver",
		}, true
	case subject.InWindow:
		return Finding{
			Headline: "The endpoint is in maintenance", Evidence: []string{waiting},
			NextStep: "None. To end the window early: hookgov endpoint maintain " + subject.Name + " --end",
		}, true
	case subject.PauseReason != "":
		return Finding{
			Headline: "The endpoint is paused", Evidence: []string{webhook.Sentence(subject.PauseReason), waiting},
			NextStep: "When it should receive again: hookgov endpoint resume " + subject.Name,
		}, true
	case subject.Forced:
		return Finding{
			Headline: "An operator has forced the circuit open", Evidence: []string{waiting, "To see who: hookgov audit"},
			NextStep: "When it should receive again: hookgov circuit release " + subject.Name,
		}, true
	}
	return Finding{}, false
}

func elapsed(from, to time.Time) string {
	return webhook.FormatDuration(to.Sub(from).Round(time.Second))
}
