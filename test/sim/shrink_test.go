package sim

import (
	"slices"
	"testing"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// shrinkingEffort is in appointments, and is a minute's or two. A long scenario is then explained less well.
const shrinkingEffort = 200_000

// shrink leaves out of a scenario all that it can, for as long as the same kind of promise is broken. It also returns that run.
func shrink(t *testing.T, s scenario, failure outcome, breach promises.Breach) (scenario, outcome) {
	effort := 0
	keep := func(change func(*scenario)) bool {
		if effort > shrinkingEffort {
			return false
		}
		smaller := s
		change(&smaller)
		result := simulate(t, smaller)
		effort += result.effort
		if !slices.ContainsFunc(result.violations, func(v promises.Violation) bool { return v.Breach == breach }) {
			return false
		}
		s, failure = smaller, result
		return true
	}
	if s.rivals {
		keep(func(s *scenario) { s.rivals = false })
	}
	for before := 0; before != len(s.steps); {
		before = len(s.steps)
		leaveOut(s.created, func(fewer []*v1.Endpoint) bool { return keep(func(s *scenario) { s.created = fewer }) })
		leaveOut(s.policy.endpoints, func(fewer []*v1.Endpoint) bool { return keep(func(s *scenario) { s.policy.endpoints = fewer }) })
		leaveOut(s.steps, func(fewer []step) bool { return keep(func(s *scenario) { s.steps = fewer }) })
	}
	return s, failure
}

// leaveOut offers a list without its halves, then without its quarters, and so on down to each item. It goes on from any that is taken.
func leaveOut[T any](list []T, take func(fewer []T) bool) {
	for size := max(1, len(list)/2); size > 0; size /= 2 {
		for end := len(list); end > 0; end -= size {
			fewer := slices.Concat(list[:max(0, end-size)], list[end:])
			if take(fewer) {
				list = fewer
			}
		}
	}
}
