// Package filter compiles endpoints' CEL filters, and tries them on events. Tenants write them, so each has a bounded cost.
package filter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxBytes   = 2000
	maxNesting = 32
	// maxCost is in CEL's units. It lets a filter walk a list of about 10,000 items.
	maxCost = 100_000
	// maxTime stops a loop whose steps cost more than CEL counts, as comparing two deep objects does.
	maxTime = time.Second
	// maxEventTime bounds all of one event's filters, which are one tenant's.
	maxEventTime = 10 * time.Second
	keptPrograms = 16_384

	example = `event == "invoice.paid" && payload.amount > 100`
)

var (
	environment = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(cel.Variable("event", cel.StringType), cel.Variable("payload", cel.DynType),
			cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), cel.ParserRecursionLimit(maxNesting), cel.ASTValidators(cel.ValidateRegexLiterals()))
	})
	programs, _ = lru.New[string, cel.Program](keptPrograms) // which fails only for a size of zero
)

// Check says what is wrong with an expression.
func Check(expression string) error {
	switch {
	case len(expression) > maxBytes:
		return fmt.Errorf("is %d bytes long; the limit is %d, so shorten it, as with `in` and a list", len(expression), maxBytes)
	case !utf8.ValidString(expression), strings.ContainsFunc(expression, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return errors.New("holds a control character, or is not UTF-8; write it as an escape in a string")
	}
	_, err := compile(expression)
	return err
}

func compile(expression string) (cel.Program, error) {
	if program, known := programs.Get(expression); known {
		return program, nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("is not valid CEL, at character %d: %s; write a test of event and payload, such as %s",
			max(0, first.Location.Column())+1, webhook.Shorten(first.Message, 200), example)
	}
	if gives := tree.OutputType(); gives != cel.BoolType && gives != cel.DynType {
		return nil, fmt.Errorf("gives a %s, and not true or false; write a test, such as %s", gives, example)
	}
	program, err := env.Program(tree, cel.CustomDecorator(boundMatches), cel.CostTracking(bySize{}), cel.CostLimit(maxCost), cel.InterruptCheckFrequency(1))
	if err == nil {
		programs.Add(expression, program)
	}
	return program, err
}

// Verdict is a filter's on one event.
type Verdict struct {
	Passes bool
	// Failure, if set, says why it gave neither true nor false. It holds nothing of the payload.
	Failure string
}

// Judge tries some filters on an event that has been normalized.
func Judge(event string, payload []byte, expressions ...string) map[string]Verdict {
	variables := map[string]any{"event": event, "payload": sync.OnceValue(func() any {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(payload))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Normalize has checked it
		return withNumbers(value)
	})}
	verdicts := make(map[string]Verdict, len(expressions))
	began := time.Now()
	for _, expression := range expressions {
		switch _, judged := verdicts[expression]; {
		case judged:
		case time.Since(began) > maxEventTime:
			verdicts[expression] = Verdict{Failure: "its tenant's other filters used up the time that one event has; simplify those"}
		default:
			verdicts[expression] = judge(expression, variables)
		}
	}
	return verdicts
}

// withNumbers keeps whole numbers whole, since a double would take one large ID for its neighbour.
func withNumbers(value any) any {
	switch typed := value.(type) {
	case map[string]any:
		for key, item := range typed {
			typed[key] = withNumbers(item)
		}
	case []any:
		for n, item := range typed {
			typed[n] = withNumbers(item)
		}
	case json.Number:
		if whole, err := typed.Int64(); err == nil {
			return whole
		}
		number, _ := typed.Float64() // out of range, it is infinite
		return number
	}
	return value
}

func judge(expression string, variables map[string]any) Verdict {
	program, err := compile(expression)
	if err != nil {
		return Verdict{Failure: "it " + err.Error()}
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	result, _, err := program.ContextEval(ctx, variables)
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
	case strings.Contains(message, "cost limit exceeded"), strings.HasPrefix(message, "operation interrupted"):
		return "it takes more work than a filter may; have it look at less of the payload"
	}
	return "a value in the payload is not of the type or form that it expects"
}
