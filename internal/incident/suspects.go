package incident

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Suspects are the changes that could cause the subject's trouble, the newest first. Each altered something that its requests use.
func (f Facts) Suspects() []Change {
	var causes Aspects
	switch {
	case f.Subject.Removed, f.Subject.Symptom == Dropped:
		causes = Serving
	case len(f.Failures) > 0:
		causes = CausesOf(f.Failures[0].Result)
	}
	return slices.DeleteFunc(slices.Clone(f.Changes), func(change Change) bool { return change.Alters&causes == 0 })
}

// Culprit finds among those the last before the trouble, or returns -1. If that was rolled back, and the trouble has
// outlasted a change after the rollback, it finds that one. One that a success has followed is none.
func (f Facts) Culprit(suspects []Change) int {
	at := f.lastBeforeTrouble(suspects)
	if at < 0 || suspects[at].Alters&Serving != 0 && len(f.Failures) == 0 {
		return at
	}
	// A later one may have mended it.
	until := f.Now.Add(time.Second)
	for _, later := range suspects[:at] {
		if later.At.After(suspects[at].At) {
			until = later.At
		}
	}
	if f.workedBetween(suspects[at], until) {
		return -1
	}
	return at
}

func (f Facts) lastBeforeTrouble(suspects []Change) int {
	lastBefore := func(changes []Change, at time.Time) int {
		return slices.IndexFunc(changes, func(change Change) bool { return !change.At.After(at) })
	}
	first := lastBefore(suspects, f.Subject.TroubleSince)
	if first < 0 {
		return first
	}
	rollback := slices.IndexFunc(suspects[:first], func(change Change) bool { return change.Restores != 0 })
	if rollback < 0 || len(f.Failures) == 0 {
		return first
	}
	if again := lastBefore(suspects[:rollback], f.Failures[0].StartedAt); again >= 0 {
		return again
	}
	return first
}

// workedBetween reports whether a request that left after a change, and before a time, has succeeded. A body is
// made anew for each type, so where one type fails, only that one's can clear a change of the body.
func (f Facts) workedBetween(change Change, until time.Time) bool {
	within := func(at time.Time) bool { return at.After(change.At) && at.Before(until) }
	ofOneType := f.Type.Event != "" && change.Alters&Body != 0
	var succeeded []Request
	for _, r := range f.Requests {
		if r.Kind == webhook.Success && (!ofOneType || r.Event == f.Type.Event) {
			succeeded = append(succeeded, r)
		}
	}
	if slices.ContainsFunc(succeeded, func(r Request) bool { return within(r.StartedAt) }) {
		return true
	}
	// The endpoint's row knows of a test event too, but not when a request left.
	return !ofOneType && slices.ContainsFunc([]time.Time{f.Subject.WorkedAt, f.Subject.LastSuccessAt}, func(ended time.Time) bool {
		sampled := slices.ContainsFunc(succeeded, func(r Request) bool { return r.StartedAt.Add(r.Duration).Sub(ended).Abs() < time.Second })
		return within(ended) && !sampled
	})
}
