package escalation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the trouble that lies with one type of event.

const shownFields = 10

func goneSilent(facts incident.Facts) Finding {
	return Finding{
		Headline: "The producer of " + facts.Event + " has stopped sending it",
		Evidence: []string{webhook.Sentence(facts.Cause)},
		NextStep: "Check that it runs, and that hookgov does not refuse what it sends. If the pause is meant, press Snooze or raise the type's expect_every.",
	}
}

// ourPayloads holds where a storm has found that, or where several of our own receivers have begun to fail a type whose shape has changed.
func ourPayloads(facts incident.Facts) (Finding, bool) {
	of := facts.Type
	var spread string
	switch elsewhere, holds := facts.ByTypeElsewhere(); {
	case of.Storm != 0:
		spread = fmt.Sprintf("%d of the %d tenants that are sent it fail it, and used to take it.", of.Tenants, max(of.Tenants, of.Takers))
	case holds && elsewhere.Value == of.Event && elsewhere.Endpoints >= severalEndpoints:
		spread = fmt.Sprintf("%d endpoints fail it, and take other events.", elsewhere.Endpoints)
	default:
		return Finding{}, false
	}
	evidence := []string{"It began at " + incident.Stamp(of.Since) + ". " + spread}
	for _, answer := range of.Answers {
		evidence = append(evidence, "A receiver says: "+answerTo(answer))
	}
	return Finding{
		Headline: "Several receivers have begun to fail " + of.Event + ", which points at our payloads",
		Evidence: append(slices.Compact(evidence), shapeEvidence(of)...),
		NextStep: "Undo the last deploy of what sends " + of.Event + ", and have it send the refused events again in their old shape. " +
			"Redeliver resends only what can still succeed.",
	}, true
}

// oneType is for a single receiver, whose own fault it may well be.
func oneType(facts incident.Facts) (Finding, bool) {
	of := facts.Type
	if _, ours := ourPayloads(facts); ours || of.Event == "" {
		return Finding{}, false
	}
	evidence, _, _ := failureEvidence(facts, func(webhook.Attempt) bool { return true })
	if found, holds := facts.ByType(); holds {
		const contrast = "Requests of that type that failed: %d. Of other types, meanwhile, that succeeded: %d."
		evidence = append(evidence, fmt.Sprintf(contrast, found.Failed, found.OthersSucceeded))
	}
	next := "Tell its owner which type fails."
	if len(of.Fields) > 0 {
		next = "Ask the team that sends " + of.Event + " about the change in its payloads, and tell the receiver's owner."
	}
	return Finding{
		Headline: "The receiver fails " + of.Event + ", and takes other events",
		Evidence: append(evidence, shapeEvidence(of)...),
		NextStep: next + " The others are not held. Once it is mended, press Redeliver.",
	}, len(facts.Failures) > 0
}

// shapeEvidence names fields, and never their values.
func shapeEvidence(of incident.TypeFacts) []string {
	switch {
	case !of.Compared:
		return []string{"No payloads from both before and after are kept, so their shapes were not compared."}
	case len(of.Fields) == 0:
		return []string{"The payloads that fail have the same fields as those that were taken before."}
	}
	var fields []string
	for _, field := range of.Fields[:min(len(of.Fields), shownFields)] {
		name := webhook.Shorten(cmp.Or(field.Path, "the payload"), 100)
		switch {
		case field.Is == "":
			fields = append(fields, name+" is gone")
		case field.Was == "":
			fields = append(fields, name+" is new")
		default:
			fields = append(fields, fmt.Sprintf("%s has gone from %s to %s", name, field.Was, field.Is))
		}
	}
	if more := len(of.Fields) - len(fields); more > 0 {
		fields = append(fields, fmt.Sprintf("and %d more", more))
	}
	return []string{"How the payloads differ from before: " + strings.Join(fields, "; ") + "."}
}
