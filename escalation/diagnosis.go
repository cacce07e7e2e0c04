// Package escalation tells people about incidents: it diagnoses them, words each
// notice, and sends it through the packages beneath it.
package escalation

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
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

const shownDiffLines = 8

// Diagnose returns each explanation that the facts support, the likeliest first.
// There is always at least one.
func Diagnose(facts incident.Facts) []Finding {
	// A storm is quiet too while a member's payloads are refused or left unsent, or its requests fail within their budget.
	requestsFail := len(facts.Failures) > 0 && facts.Failures[0].StartedAt.After(facts.Subject.LastSuccessAt)
	memberFails := facts.IsStorm() && (requestsFail || facts.Subject.Symptom == incident.Unsent)
	if facts.Recovering() && !facts.Subject.Removed && !memberFails {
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
	if facts.Failed > 0 {
		finding.NextStep = fmt.Sprintf("Press Redeliver for the %s. It resolves by itself unless the trouble comes back.", webhook.Count(facts.Failed, "delivery that stands failed", "deliveries that stand failed"))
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
	earlier, latest := receiverDown, receiverRefuses
	if at := slices.IndexFunc(facts.Failures, func(a webhook.Attempt) bool { return a.Kind != webhook.PayloadRefused }); at >= 0 && !refusesUs(facts.Failures[at]) {
		earlier, latest = latest, earlier
	}
	explanations := []func(incident.Facts) (Finding, bool){ourFault, held, latest, earlier, payloadsRefused, lateWithoutFailures, othersFailAlike}
	if at := suspectChange(facts); at >= 0 && facts.LastSuccessAt.After(facts.Changes[at].At) {
		explanations = append(explanations, configurationChanged) // the endpoint went on working after it
	} else {
		explanations = slices.Insert(explanations, 0, configurationChanged)
	}
	var findings []Finding
	for _, explain := range explanations {
		if finding, applies := explain(facts); applies {
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		findings = []Finding{{
			Headline: "No failed request explains it",
			Evidence: []string{webhook.Sentence(facts.Cause)},
			NextStep: fmt.Sprintf("Read what was hit: hookgov delivery list --incident %d", facts.ID),
		}}
	}
	findings[0].Evidence = append(findings[0].Evidence, clusterEvidence(facts.Clusters)...)
	return findings
}

// suspectChange finds the last change before the trouble, or returns -1. If that was
// rolled back, and the trouble has outlasted a change after the rollback, it finds that one.
func suspectChange(facts incident.Facts) int {
	lastBefore := func(changes []incident.Change, at time.Time) int {
		return slices.IndexFunc(changes, func(change incident.Change) bool { return !change.At.After(at) })
	}
	first := lastBefore(facts.Changes, facts.Subject.TroubleSince)
	if first < 0 {
		return first
	}
	rollback := slices.IndexFunc(facts.Changes[:first], func(change incident.Change) bool { return change.Restores != 0 })
	if rollback < 0 || len(facts.Failures) == 0 {
		return first
	}
	if again := lastBefore(facts.Changes[:rollback], facts.Failures[0].StartedAt); again >= 0 {
		return again
	}
	return first
}

func configurationChanged(facts incident.Facts) (Finding, bool) {
	at, began := suspectChange(facts), facts.Subject.TroubleSince
	if at < 0 {
		return Finding{}, false
	}
	suspect := facts.Changes[at]
	finding := Finding{
		Headline: "The configuration changed shortly before",
		Evidence: []string{fmt.Sprintf("%s, %s before the trouble began:", describeChange(suspect), elapsed(suspect.At, began))},
		NextStep: "See what a rollback would do: hookgov config rollback --dry-run. " +
			"Roll it back with: make deploy-rollback (or: hookgov config rollback). Then press Redeliver.",
	}
	if suspect.At.After(began) {
		finding.Evidence = []string{describeChange(suspect) + ", after a rollback and before the latest failure:"}
	}
	if suspect.Revision == 0 {
		finding.NextStep = fmt.Sprintf("Undo the edit with: hookgov endpoint update %s. Then press Redeliver.", facts.Subject.Name)
	}
	var diff []string
	for _, change := range facts.Changes[at:] {
		if change.At.Equal(suspect.At) {
			diff = append(diff, strings.Split(change.Diff, "\n")...)
		}
	}
	if len(diff) > shownDiffLines {
		diff = append(diff[:shownDiffLines], fmt.Sprintf("and %d more lines, in: hookgov config history", len(diff)-shownDiffLines))
	}
	finding.Evidence = append(finding.Evidence, diff...)
	if worked := facts.LastSuccessAt; worked.After(suspect.At) {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("A delivery succeeded after it, at %s, so it may be innocent.", incident.Stamp(worked)))
		finding.NextStep = "If nothing else explains it: " + finding.NextStep
	}
	switch latest := facts.Changes[0]; {
	case at > 0 && latest.Restores != 0 && latest.Restores < suspect.Revision:
		finding.Evidence = append(finding.Evidence, "It has been rolled back since: "+describeChange(latest)+".")
		finding.NextStep = "Press Redeliver for all that it broke, unless that is done. Mend the policy file too, or the next deploy brings the fault back."
	case at > 0:
		finding.Evidence = append(finding.Evidence, "It has been changed again since: "+describeChange(latest)+".")
		finding.NextStep = "If the later change mended it, press Redeliver. If not, see: hookgov config history, then: hookgov config rollback --to <revision>"
	case suspect.Revision != 0 && facts.LiveRevision > suspect.Revision:
		finding.NextStep = fmt.Sprintf("A rollback would undo revision %d, which changed something else. Undo this change in the policy file, and deploy that. Then press Redeliver.", facts.LiveRevision)
	case suspect.Restores != 0: // a second one would go further back, and not undo the first
		finding.NextStep = fmt.Sprintf("That was a rollback. Deploy a policy file with what it should have kept, "+
			"or undo all of it with: hookgov config rollback --to %d. Then press Redeliver.", suspect.Revision-1)
	default:
		finding.SuspectRevision = suspect.Revision
	}
	return finding, true
}

func describeChange(change incident.Change) string {
	what := "An edit through the API"
	if change.Revision != 0 {
		what = fmt.Sprintf("Revision %d", change.Revision)
	}
	return fmt.Sprintf("%s, by %s, at %s", what, change.Author, incident.Stamp(change.At))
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

func refusesUs(attempt webhook.Attempt) bool {
	return slices.Contains([]webhook.Kind{
		webhook.ClientError, webhook.Redirect, webhook.BadCertificate, webhook.BadSignature, webhook.EgressRefused, webhook.NoToken,
	}, attempt.Kind)
}

func receiverRefuses(facts incident.Facts) (Finding, bool) {
	evidence, latest, found := failureEvidence(facts, refusesUs)
	finding := Finding{Headline: "The receiver is refusing us", Evidence: evidence}
	switch {
	case latest.Kind == webhook.EgressRefused:
		finding.Headline = "Our egress guard refuses the receiver's address"
		finding.NextStep = "Correct the URL or, if the address is meant to be private, add it to --allow-own-network, which serves no URL that a tenant has set."
	case latest.Kind == webhook.NoToken:
		finding.Headline = "We cannot get an OAuth 2 token for the receiver"
		finding.NextStep = "Check with its owner that the token URL is up, and that the client's ID, secret and scope are right."
	case latest.Kind == webhook.BadCertificate:
		finding.NextStep = "Have its owner renew the certificate, or set the endpoint's CA or client certificate."
	case latest.Kind == webhook.BadSignature, latest.StatusCode == http.StatusUnauthorized, latest.StatusCode == http.StatusForbidden:
		finding.NextStep = "Check with its owner that both sides hold the same secret and credentials."
	default:
		finding.NextStep = "Check the URL with its owner: the path may have moved or gone."
	}
	finding.NextStep += " Then press Redeliver."
	return finding, found
}

func receiverDown(facts incident.Facts) (Finding, bool) {
	evidence, _, found := failureEvidence(facts, func(attempt webhook.Attempt) bool {
		return !refusesUs(attempt) && attempt.Kind != webhook.PayloadRefused
	})
	// Failures that opened the circuit show an outage. Fewer may have been a blip.
	if subject := facts.Subject; !subject.Silent || subject.Circuit != breaker.Closed && facts.Failed > 1 {
		return Finding{
			Headline: "The receiver is down", Evidence: evidence,
			NextStep: "Tell its owner. What the circuit holds goes out by itself on recovery; then press Redeliver for what failed.",
		}, found
	}
	finding := Finding{
		Headline: "Deliveries failed, and nothing has been sent since", Evidence: evidence,
		NextStep: "It may be healthy again. To find out, press Redeliver or run: hookgov endpoint test " + facts.Subject.Name,
	}
	if facts.IsStorm() {
		finding.Headline = "An endpoint failed, and nothing has been sent to it since"
	} else if facts.Failed == 1 {
		finding.Headline = "One delivery failed, and nothing has been sent since"
	}
	return finding, found
}

func payloadsRefused(facts incident.Facts) (Finding, bool) {
	evidence, _, found := failureEvidence(facts, func(attempt webhook.Attempt) bool { return attempt.Kind == webhook.PayloadRefused })
	return Finding{
		Headline: "The receiver is refusing payloads", Evidence: evidence,
		NextStep: fmt.Sprintf("Show its answers to the team that sends these events: hookgov delivery list --incident %d", facts.ID),
	}, found
}

func lateWithoutFailures(facts incident.Facts) (Finding, bool) {
	subject := facts.Subject
	if _, isHeld := held(facts); isHeld || len(facts.Failures) > 0 || facts.Hit == 0 {
		return Finding{}, false
	}
	evidence := []string{"No request has failed, yet deliveries are late."}
	if facts.Open() {
		evidence = append(evidence, fmt.Sprintf("Queued for %s: %d. Pending for all endpoints: %d.", subject.Name, subject.Queued, facts.Backlog))
	}
	if subject.AtLimit {
		return Finding{
			Headline: "The receiver takes events more slowly than they arrive", Evidence: append(evidence, "It is at its concurrency cap or rate limit."),
			NextStep: "Raise its max_in_flight or rate_limit if it can take more; otherwise ask its owner why it is slow.",
		}, true
	}
	return Finding{
		Headline: "Our own backlog is the cause, which points at our infrastructure", Evidence: append(evidence, "The endpoint has room for more requests than we are making."),
		NextStep: "Run hookgov doctor, and check the workers, Temporal and the database. " + handOver(facts),
	}, true
}

// failureEvidence describes the failed attempts that match, and returns the latest.
func failureEvidence(facts incident.Facts, matches func(webhook.Attempt) bool) (evidence []string, latest webhook.Attempt, found bool) {
	counts := map[string]int{}
	for _, attempt := range slices.Backward(facts.Failures) {
		if matches(attempt) {
			counts[attempt.Summary()]++
			latest, found = attempt, true
		}
	}
	kinds := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for n, kind := range kinds {
		kinds[n] = fmt.Sprintf("%d × %s", counts[kind], kind)
	}
	subject := facts.Subject
	lastSuccess := "It has never had a success."
	if !subject.LastSuccessAt.IsZero() {
		lastSuccess = "Its last success was at " + incident.Stamp(subject.LastSuccessAt) + "."
	}
	counted := "Failures of this kind: "
	if len(facts.Failures) == incident.SampledFailures {
		counted = fmt.Sprintf("Of its latest %d failures: ", incident.SampledFailures)
	}
	evidence = []string{
		fmt.Sprintf("%s (%s) has failed since %s. %s", subject.Name, subject.URL, incident.Stamp(subject.TroubleSince), lastSuccess),
		counted + strings.Join(kinds, ", ") + ".",
	}
	if said := saidIn(latest); said != "" {
		evidence = append(evidence, "The last one: "+said)
	}
	return evidence, latest, found
}

func saidIn(attempt webhook.Attempt) string {
	return webhook.Shorten(webhook.Printable(strings.TrimSpace(cmp.Or(attempt.Detail, attempt.Response))), 300)
}

// ownAnswer is what the subject's latest failed request got, or "" if none has failed.
func ownAnswer(facts incident.Facts) string {
	if len(facts.Failures) == 0 {
		return ""
	}
	latest := facts.Failures[0]
	return strings.TrimSuffix(latest.Summary()+": "+saidIn(latest), ": ")
}

func elapsed(from, to time.Time) string {
	return webhook.FormatDuration(to.Sub(from).Round(time.Second))
}
