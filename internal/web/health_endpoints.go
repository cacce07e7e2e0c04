package web

import (
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// circuitWords are on-call's for an endpoint's state.
type circuitWords struct {
	state
	// predicate follows the endpoint's name in a headline.
	predicate string
}

var circuitStates = map[v1.EndpointState]circuitWords{
	v1.EndpointState_ENDPOINT_STATE_ACTIVE:            {state{"closed", good}, "is healthy"},
	v1.EndpointState_ENDPOINT_STATE_FAILING:           {state{"closed", warning}, "failed its last request"},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_HALF_OPEN: {state{"half-open", warning}, "has a half-open circuit"},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_OPEN:      {state{"open", bad}, "has an open circuit"},
	v1.EndpointState_ENDPOINT_STATE_MAINTENANCE:       {state{"maintenance", neutral}, "is in maintenance"},
	v1.EndpointState_ENDPOINT_STATE_CIRCUIT_FORCED:    {state{"forced open", warning}, "has its circuit forced open"},
	v1.EndpointState_ENDPOINT_STATE_PAUSED:            {state{"paused", warning}, "is paused"},
	v1.EndpointState_ENDPOINT_STATE_DISABLED:          {state{"disabled", warning}, "is disabled"},
}

type circuit struct {
	*v1.RankedEndpoint
	Words circuitWords
	// Notes say why it is in its state, and what comes next.
	Notes []string
}

// circuits is the worst few endpoints, and the count of all.
type circuits struct {
	*v1.EndpointRanking
	Shown []circuit
}

// Hidden counts those for which there was no room.
func (c circuits) Hidden() int { return int(c.GetTotal()) - len(c.Shown) }

func circuitsOf(ranking *v1.EndpointRanking, now time.Time) circuits {
	found := circuits{EndpointRanking: ranking}
	for _, e := range ranking.GetWorst() {
		words := circuitStates[e.GetState()]
		if e.GetIncidentId() != 0 && e.GetState() == v1.EndpointState_ENDPOINT_STATE_ACTIVE {
			words.Tone = warning
			words.predicate = "has an open incident"
		}
		found.Shown = append(found.Shown, circuit{e, words, notesOn(e, now)})
	}
	return found
}

func notesOn(e *v1.RankedEndpoint, now time.Time) (notes []string) {
	if e.GetTeam() != "" {
		notes = append(notes, "team "+e.GetTeam())
	}
	if e.GetCustomer() {
		notes = append(notes, "a customer's")
	}
	if until := e.GetMaintenanceUntil(); until != nil {
		notes = append(notes, "resumes in "+between(now, until.AsTime()))
	}
	if e.GetPauseReason() != "" {
		notes = append(notes, e.GetPauseReason())
	}
	if failures := e.GetCircuit().GetFailures(); failures > 0 {
		notes = append(notes, formatCount(failures, "failure", "failures in a row"))
	}
	if e.GetState() == v1.EndpointState_ENDPOINT_STATE_CIRCUIT_OPEN {
		notes = append(notes, "probes in "+between(now, e.GetCircuit().GetProbeAt().AsTime()))
	}
	if last := e.GetCircuit().GetLastSuccessAt(); last != nil {
		return append(notes, "last success "+between(last.AsTime(), now)+" ago")
	}
	return append(notes, "no success yet")
}
