package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
)

// Condition is an endpoint's state in one word, as the API gives it to the CLI and the pages.
type Condition int

// The conditions.
const (
	ConditionActive Condition = iota + 1
	// ConditionFailing lasts from a failed request until the next success.
	ConditionFailing
	ConditionCircuitHalfOpen
	ConditionCircuitOpen
	ConditionMaintenance
	ConditionCircuitForced
	ConditionPaused
	ConditionDisabled
)

// Condition names, of all that holds, what a person has to end first: a hold that
// stays until it is lifted comes before one that ends by itself, and any hold before a failure.
func (s EndpointState) Condition(now time.Time) Condition {
	circuit := s.Circuit.State(now)
	switch {
	case s.Disabled():
		return ConditionDisabled
	case s.PauseReason != "":
		return ConditionPaused
	case s.Circuit.Forced:
		return ConditionCircuitForced
	case s.Window.Covers(now):
		return ConditionMaintenance
	case circuit == breaker.Open:
		return ConditionCircuitOpen
	case circuit == breaker.HalfOpen:
		return ConditionCircuitHalfOpen
	case !s.FailingSince.IsZero():
		return ConditionFailing
	default:
		return ConditionActive
	}
}

// Urgency ranks it for on-call, from zero where nothing is amiss.
func (s EndpointState) Urgency(now time.Time) int {
	condition := s.Condition(now)
	if s.Incident != 0 && (condition == ConditionActive || condition == ConditionFailing) {
		return incidentUrgency
	}
	return urgencies[condition]
}

const incidentUrgency = 4

var urgencies = map[Condition]int{
	ConditionCircuitOpen:     8,
	ConditionCircuitHalfOpen: 7,
	ConditionCircuitForced:   6,
	ConditionPaused:          5,
	ConditionFailing:         3,
	ConditionDisabled:        2,
	ConditionMaintenance:     1,
}

// StillFails reports whether its latest request failed, and either that was just now or another is to come.
func (e *Endpoint) StillFails(retrying bool, now time.Time) bool {
	if e.Removed || e.Stopped() || e.Circuit.Failures == 0 {
		return false
	}
	return retrying || now.Sub(e.LastFailureAt) < e.Rules.Escalation.ResolveAfter
}
