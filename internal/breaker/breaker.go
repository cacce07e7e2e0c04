// Package breaker is one endpoint's circuit, as a pure state machine.
//
//	          threshold failures in a row
//	closed ───────────────────────────────▶ open ◀────────────┐
//	   ▲                                     │ recovery       │ a probe
//	   │   enough probes succeed, or fewer   ▼ time-out       │ fails
//	   └──── with nothing else waiting ─── half-open ─────────┘
//
// Half-open is derived from the time, so no process has to be up to cause it.
package breaker

import (
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// State is a value of webhook_circuit_state's state label.
type State string

// The states.
const (
	Closed   State = "closed"
	Open     State = "open"
	HalfOpen State = "half-open"
)

// Circuit is a breaker's memory. The zero value is closed.
type Circuit struct {
	// Failures counts those in a row.
	Failures int
	// ProbeAt is when a tripped circuit turns half-open, and zero if it is not tripped.
	ProbeAt time.Time
	// Successes counts the good probes since it turned half-open.
	Successes int
	Forced    bool
	// Generation grows with each change of state. A request carries the one
	// that admitted it, so that a late result cannot move a later circuit.
	Generation int64
}

// State returns the state at a time.
func (c Circuit) State(now time.Time) State {
	switch {
	case c.Forced || now.Before(c.ProbeAt):
		return Open
	case c.ProbeAt.IsZero():
		return Closed
	default:
		return HalfOpen
	}
}

// Record returns the circuit after the result of a request admitted in the
// given generation.
func (c Circuit) Record(rules policy.Circuit, generation int64, kind webhook.Kind, now time.Time) Circuit {
	if generation != c.Generation {
		return c
	}
	probe := !c.ProbeAt.IsZero()
	switch {
	case kind == webhook.Success && probe:
		c.Successes++
		if c.Successes >= rules.HalfOpenRequests {
			return c.closed()
		}
	case kind == webhook.Success:
		c.Failures = 0
	case policy.CountsTowardCircuit(kind):
		c.Failures++
		if probe || c.Failures >= rules.FailureThreshold {
			return Circuit{Failures: c.Failures, ProbeAt: now.Add(rules.ProbeWait(c.Failures)), Generation: c.Generation + 1}
		}
	}
	return c
}

// Recovering reports whether a probe has succeeded and none has failed since.
func (c Circuit) Recovering() bool { return c.Successes > 0 }

// Idle returns the circuit once nothing is waiting to probe it. One with little traffic could otherwise never close.
func (c Circuit) Idle() Circuit {
	if c.Recovering() {
		return c.closed()
	}
	return c
}

// Force returns the circuit held open by an operator.
func (c Circuit) Force() Circuit {
	return Circuit{Failures: c.Failures, Forced: true, Generation: c.Generation + 1}
}

// Release returns the circuit let go by an operator. Waiting deliveries probe
// first, so that a release that comes too soon spends none of their budgets.
func (c Circuit) Release(waiting bool, now time.Time) Circuit {
	switch state := c.State(now); {
	case state == Closed, state == HalfOpen && waiting:
		return c
	case waiting:
		return Circuit{Failures: c.Failures, ProbeAt: now, Generation: c.Generation + 1}
	default:
		return c.closed()
	}
}

// Mend returns the circuit once its endpoint's URL or credentials have changed. One
// that has tripped probes at once, and no result of the old settings moves it.
func (c Circuit) Mend(now time.Time) Circuit {
	if c.ProbeAt.IsZero() {
		return c
	}
	return Circuit{Failures: c.Failures, ProbeAt: now, Generation: c.Generation + 1}
}

// ProbeNow returns the circuit once a person has asked for deliveries to be sent again, which says that the receiver is back.
func (c Circuit) ProbeNow(now time.Time) Circuit {
	if c.State(now) != Open {
		return c
	}
	return c.Mend(now)
}

// Vouch returns the circuit after a failure that is known to be of one type of event. The receiver has answered, so a probe closes it.
func (c Circuit) Vouch(generation int64) Circuit {
	if generation != c.Generation || c.ProbeAt.IsZero() {
		return c
	}
	return c.closed()
}

// Acquit returns the circuit once its failures have been put down to our own payloads.
func (c Circuit) Acquit(now time.Time) Circuit {
	c = c.Mend(now)
	c.Failures = 0
	return c
}

// Reset returns the circuit with its failures forgotten. One that is forced stays so.
func (c Circuit) Reset() Circuit { return Circuit{Forced: c.Forced, Generation: c.Generation + 1} }

func (c Circuit) closed() Circuit { return Circuit{Generation: c.Generation + 1} }
