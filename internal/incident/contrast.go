package incident

import (
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file compares the requests that fail with those that do not.

// Contrast is a value, such as an event type, whose requests fail while the others' succeed.
type Contrast struct {
	Value string
	// Failed are its requests that did, at so many Endpoints. OthersSucceeded in the same time, at the same endpoints.
	Failed, Endpoints, OthersSucceeded int
}

// nearlyAll leaves room for a failure or a success that has another cause.
const nearlyAll = 0.9

// contrast looks only at endpoints that have had a success between two failures of a kind. One that is simply down shows no difference.
func contrast(requests []Request, symptom Symptom, valueOf func(Request) string, least int) (found Contrast, holds bool) {
	failed, succeeded, endpoints := map[string]int{}, map[string]int{}, map[string]bool{}
	var allFailed, allSucceeded int
	for _, r := range amidFailures(requests, symptom) {
		if r.Kind == webhook.Success {
			succeeded[valueOf(r)]++
			allSucceeded++
		} else {
			failed[valueOf(r)]++
			allFailed++
			endpoints[r.Endpoint] = true
		}
	}
	for _, value := range slices.Sorted(maps.Keys(failed)) {
		found = Contrast{Value: value, Failed: failed[value], Endpoints: len(endpoints), OthersSucceeded: allSucceeded - succeeded[value]}
		explainsAll := float64(failed[value]) >= nearlyAll*float64(allFailed)
		alwaysFails := float64(failed[value]) >= nearlyAll*float64(failed[value]+succeeded[value])
		if value != "" && explainsAll && alwaysFails && min(found.Failed, found.OthersSucceeded) >= least {
			return found, true
		}
	}
	return Contrast{}, false
}

// amidFailures keeps the failures of one kind at such endpoints, and the successes from the first of them there to the last of all.
func amidFailures(requests []Request, symptom Symptom) (kept []Request) {
	alike := func(r Request) bool { return r.Kind.IsFailure() && SymptomOf(r.Result) == symptom }
	last := len(requests) - 1
	for last >= 0 && !alike(requests[last]) {
		last--
	}
	began, mixed := map[string]bool{}, map[string]bool{}
	for _, r := range requests[:last+1] {
		switch {
		case alike(r):
			began[r.Endpoint] = true
			kept = append(kept, r)
		case r.Kind == webhook.Success && began[r.Endpoint]:
			mixed[r.Endpoint] = true
			kept = append(kept, r)
		}
	}
	return slices.DeleteFunc(kept, func(r Request) bool { return !mixed[r.Endpoint] })
}

// The least failures, and successes of others, that are no coincidence. One delivery's retries all have its type, but any process.
const (
	leastByType    = 3
	leastByProcess = 4
)

// lately leaves out the requests from before the subject's trouble.
func (f Facts) lately(requests []Request) []Request {
	at := slices.IndexFunc(requests, func(r Request) bool { return !r.StartedAt.Before(f.Subject.TroubleSince) })
	if at < 0 {
		return nil
	}
	return requests[at:]
}

// ByType is the subject's one type that fails, if its requests show that.
func (f Facts) ByType() (Contrast, bool) {
	if len(f.Failures) == 0 {
		return Contrast{}, false
	}
	return contrast(f.lately(f.Requests), SymptomOf(f.Failures[0].Result), func(r Request) string { return r.Event }, leastByType)
}

// FailingType is that one, or the first that its endpoint is known to fail, or empty.
func (f Facts) FailingType() string {
	if found, holds := f.ByType(); holds {
		return found.Value
	}
	if len(f.Subject.FailingEvents) > 0 {
		return f.Subject.FailingEvents[0]
	}
	return ""
}

// ByTypeElsewhere is ByType over all endpoints.
func (f Facts) ByTypeElsewhere() (Contrast, bool) {
	if len(f.Failures) == 0 {
		return Contrast{}, false
	}
	return contrast(f.AllRequests, SymptomOf(f.Failures[0].Result), func(r Request) string { return r.Event }, leastByType)
}

// ByProcess is the one of ours whose requests fail, to the subject or to all, if the subject's failures are that one's too.
func (f Facts) ByProcess() (Contrast, bool) {
	if len(f.Failures) == 0 {
		return Contrast{}, false
	}
	symptom, own := SymptomOf(f.Failures[0].Result), f.lately(f.Requests)
	for _, requests := range [][]Request{f.AllRequests, own} {
		found, holds := contrast(requests, symptom, func(r Request) string { return r.Process }, leastByProcess)
		byOthers := func(r Request) bool {
			return r.Kind.IsFailure() && SymptomOf(r.Result) == symptom && r.Process != found.Value
		}
		if holds && !slices.ContainsFunc(own, byOthers) {
			return found, true
		}
	}
	return Contrast{}, false
}
