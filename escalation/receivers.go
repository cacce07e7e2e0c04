package escalation

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is how a receiver fails.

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
	evidence, latest, found := failureEvidence(facts, func(attempt webhook.Attempt) bool {
		return !refusesUs(attempt) && attempt.Kind != webhook.PayloadRefused
	})
	if subject := facts.Subject; subject.Symptom == incident.Lateness && found && subject.LastSuccessAt.After(latest.StartedAt) {
		return Finding{
			Headline: "The receiver failed at first, and took other requests later", Evidence: evidence,
			NextStep: "Show its answers to its owner. What is late goes on through its attempts.",
		}, true
	}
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
	return answerTo(facts.Failures[0])
}

func answerTo(attempt webhook.Attempt) string {
	return strings.TrimSuffix(attempt.Summary()+": "+saidIn(attempt), ": ")
}
