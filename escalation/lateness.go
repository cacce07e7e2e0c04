package escalation

import (
	"fmt"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// lateForWaiting explains deliveries that are late though their own requests have not failed, by what most of them waited for.
func lateForWaiting(facts incident.Facts) (Finding, bool) {
	subject := facts.Subject
	_, isHeld := held(facts)
	stillFails := len(facts.Failures) > 0 && facts.Failures[0].StartedAt.After(subject.LastSuccessAt)
	if subject.Symptom != incident.Lateness || isHeld || stillFails || facts.Open() && subject.Circuit != breaker.Closed {
		return Finding{}, false
	}
	var finding Finding
	switch wait := subject.Waits.Commonest(); {
	case wait == incident.Retried && len(facts.Failures) > 0:
		return Finding{}, false
	case wait == incident.InLine:
		finding = Finding{
			Headline: "Deliveries wait for earlier ones with their ordering key",
			Evidence: []string{"Those that share a key go one at a time."},
			NextStep: "Have the producer spread them over more keys, or ask the receiver's owner why each takes so long.",
		}
	case wait == incident.AtReceiver:
		finding = Finding{
			Headline: "The receiver answers too slowly for the deadline",
			Evidence: []string{"The late ones spent most of their time waiting for its answer."},
			NextStep: "Ask its owner to have it answer first, and do its work afterwards.",
		}
	case subject.AtLimit:
		finding = Finding{
			Headline: "The receiver takes events more slowly than they arrive",
			Evidence: []string{"It is at its concurrency cap or rate limit."},
			NextStep: "Raise its max_in_flight or rate_limit if it can take more; otherwise ask its owner why it is slow.",
		}
	case wait == incident.InQueue:
		finding = Finding{
			Headline: "Our own backlog is the cause, which points at our infrastructure",
			Evidence: []string{"The late ones waited for their turn, though the endpoint has room for more requests than we are making."},
			NextStep: "Run hookgov doctor, and check the workers, Temporal and the database. " + handOver(facts),
		}
	default:
		return Finding{}, false
	}
	finding.Evidence = append(finding.Evidence, queueEvidence(facts)...)
	return finding, true
}

func queueEvidence(facts incident.Facts) []string {
	evidence := []string{"No request has failed since " + incident.Stamp(facts.Subject.TroubleSince) + "."}
	if len(facts.Failures) > 0 {
		evidence[0] = webhook.Count(len(facts.Failures), "request has", "requests have") + " failed meanwhile, and others have succeeded since."
	}
	if facts.Open() {
		evidence = append(evidence, fmt.Sprintf("Queued for %s: %d. Pending for all endpoints: %d.", facts.Subject.Name, facts.Subject.Queued, facts.Backlog))
	}
	return evidence
}
