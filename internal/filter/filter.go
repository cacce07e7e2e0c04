// Package filter compiles CEL and runs it on events, at a bounded cost: endpoints' filters, which tenants write, and transforms' bodies.
package filter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
)

const (
	// MaxSteps lets a filter walk a list of about 40,000 items.
	MaxSteps = 500_000

	// One event's filters share MaxSteps, with more for each of them and for each byte, up to maxEventSteps.
	stepsPerFilter = 2000
	stepsPerByte   = 20
	maxEventSteps  = 5_000_000
)

// Check says what is wrong with a filter.
func Check(expression string) error { return tests.check(expression, aTest) }

// Verdict is a filter's on one event.
type Verdict struct {
	Passes bool
	// Failure, if set, says why it gave neither true nor false. It holds nothing of the payload.
	Failure string
}

// Judge tries some filters on an event that has been normalized, and returns the steps that they took.
func Judge(event string, payload []byte, expressions ...string) (verdicts map[string]Verdict, steps int) {
	asSent := variablesOf(event, payload, keepNulls)
	withoutNulls := variablesOf(event, payload, dropNulls)
	hasNulls := bytes.Contains(payload, []byte("null"))
	shared := min(MaxSteps+stepsPerByte*len(payload), maxEventSteps)
	verdicts = make(map[string]Verdict, len(expressions))
	for _, expression := range expressions {
		if _, judged := verdicts[expression]; judged {
			continue
		}
		shared += stepsPerFilter // so that a costly filter leaves a plain one enough
		allowed := min(MaxSteps, shared)
		m := &meter{left: allowed}
		verdict := judge(expression, asSent, m)
		// Many producers write null for what they lack. Only a filter that has tripped on one sees it so, and == null still finds it.
		if verdict.Failure != "" && hasNulls && m.left >= 0 {
			verdict = judge(expression, withoutNulls, m)
		}
		if verdict.Failure != "" && m.left < 0 && allowed < MaxSteps {
			verdict.Failure = "its tenant's other filters used up the steps that one event has; simplify those"
		}
		taken := allowed - max(0, m.left)
		verdicts[expression] = verdict
		shared -= taken
		steps += taken
	}
	return verdicts, steps
}

// nulls says what becomes of an object's members that are null.
type nulls bool

const keepNulls, dropNulls nulls = false, true

// variablesOf decodes the payload only once a filter reads it.
func variablesOf(event string, payload []byte, how nulls) map[string]any {
	return map[string]any{"event": event, "payload": sync.OnceValue(func() any {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(payload))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Normalize has checked it
		return forCEL(value, how)
	})}
}

// forCEL changes a decoded value in place.
func forCEL(value any, how nulls) any {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			typed[key] = forCEL(item, how)
			if item == nil && how == dropNulls {
				delete(typed, key)
			}
		}
	case []any:
		for n, item := range typed {
			typed[n] = forCEL(item, how)
		}
	case json.Number:
		return numberOf(typed)
	}
	return value
}

func judge(expression string, variables map[string]any, m *meter) Verdict {
	program, err := tests.compile(expression)
	if err != nil {
		return Verdict{Failure: "it " + err.Error()}
	}
	m.left -= program.steps
	variables[meterName] = m
	result, _, err := program.Eval(variables)
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		return Verdict{Failure: fmt.Sprintf("it takes more work than a filter may, which is %d steps; have it look at less of the payload", MaxSteps)}
	}
	if err != nil {
		return Verdict{Failure: explain(err.Error(), expression)}
	}
	if passes, isBool := result.(types.Bool); isBool {
		return Verdict{Passes: bool(passes)}
	}
	return Verdict{Failure: "it gave neither true nor false; compare the value with something"}
}

// explain words a failure anew, since CEL's own message may quote the payload.
func explain(message, expression string) string {
	switch key, absent := strings.CutPrefix(message, "no such key: "); {
	case absent && strings.Contains(expression, key):
		return fmt.Sprintf("the payload has no %q there; test for it first, with has()", key)
	case absent, strings.HasPrefix(message, "index out of bounds"):
		return "the payload lacks a key or an item that it reads; test for that first"
	}
	return "a value in the payload is not of the type or form that it expects"
}
