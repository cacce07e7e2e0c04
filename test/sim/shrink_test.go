package sim

import (
	"slices"
	"testing"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// shrinkingSteps is how many may be run in all, so that a long scenario is explained within a few minutes, if less well.
const shrinkingSteps = 20_000

// shrink leaves out of a scenario all that it can, for as long as the same kind of promise is broken.
func shrink(t *testing.T, s scenario, breach promises.Breach) scenario {
	budget := shrinkingSteps
	keep := func(change func(*scenario)) bool {
		smaller := s
		change(&smaller)
		budget -= len(smaller.steps)
		if budget < 0 || !slices.ContainsFunc(simulate(t, smaller).violations, func(v promises.Violation) bool { return v.Breach == breach }) {
			return false
		}
		s = smaller
		return true
	}
	if s.rivals {
		keep(func(s *scenario) { s.rivals = false })
	}
	for before := 0; before != len(s.steps); {
		before = len(s.steps)
		leaveOut(s.steps, func(fewer []step) bool { return keep(func(s *scenario) { s.steps = fewer }) })
	}
	leaveOut(s.created, func(fewer []*v1.Endpoint) bool { return keep(func(s *scenario) { s.created = fewer }) })
	leaveOut(s.policy.endpoints, func(fewer []*v1.Endpoint) bool { return keep(func(s *scenario) { s.policy.endpoints = fewer }) })
	return s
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
