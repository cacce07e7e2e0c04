package engine

import (
	"context"
	"errors"
	"maps"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/schema"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// errUnjudged ends a transaction that has met a filter or a schema and written nothing. Those
// judge between two tries, since they must not hold up SQLite's writer, or any lock.
var errUnjudged = errors.New("a filter or a schema has yet to judge the event")

// arrival is an event that is being accepted, with what its schema and its subscribers' filters say of it.
type arrival struct {
	webhook.Event
	// fingerprint is set if it has an idempotency key.
	fingerprint string
	stored      store.StoredPayload
	verdicts    map[string]filter.Verdict
	unjudged    []string
	// schema is the one that applies, checkedBy the one that it was checked by, and breach what that found.
	schema, checkedBy string
	breach            error
	// steps counts what judging it has taken, in a filter's steps.
	steps int
}

func newArrival(event webhook.Event) *arrival {
	a := &arrival{Event: event, stored: store.Compress(event.Payload)}
	if event.IdempotencyKey != "" {
		a.fingerprint = fingerprintOf(event)
	}
	return a
}

// receiver is a subscriber whose filter has not turned an event down.
type receiver struct {
	store.Subscriber
	// filterFailure is set if that has failed on it.
	filterFailure string
}

// settings are those that a new delivery's rules depend on.
func (r receiver) settings(tenant string) (e webhook.Endpoint) {
	e.Tenant = tenant
	e.Profile = r.Profile
	e.Workflow = r.Workflow
	return e
}

func sendable(receivers []receiver) (count int) {
	for _, r := range receivers {
		if !r.Disabled && r.filterFailure == "" {
			count++
		}
	}
	return count
}

// conform refuses it if it breaks the schema that a policy has for it.
func (a *arrival) conform(live policy.Policy) error {
	a.schema = live.EventTypes[a.Name].Schema
	switch a.schema {
	case "":
		return nil
	case a.checkedBy:
		return a.breach
	}
	return errUnjudged
}

// sift asks the subscribers' filters, unless it names its endpoint.
func (a *arrival) sift(subscribers []store.Subscriber) ([]receiver, error) {
	kept := make([]receiver, 0, len(subscribers))
	a.unjudged = nil
	for _, s := range subscribers {
		verdict, judged := a.verdicts[s.Filter]
		switch {
		case s.Filter == "", a.Endpoint != "":
			kept = append(kept, receiver{Subscriber: s})
		case !judged:
			a.unjudged = append(a.unjudged, s.Filter)
		case verdict.Passes, verdict.Failure != "":
			kept = append(kept, receiver{s, verdict.Failure})
		}
	}
	if len(a.unjudged) > 0 {
		return nil, errUnjudged
	}
	return kept, nil
}

// A call's judging may take leastCallSteps, and more for each byte of its payloads. That is always enough for one event.
const (
	leastCallSteps   = 10_000_000
	callStepsPerByte = 20
	// schemaStep and filterStart are in a filter's steps.
	schemaStep, filterStart = 2, 20
)

func (eng *Engine) judgeAll(ctx context.Context, arrivals []*arrival) error {
	limit := leastCallSteps
	for _, a := range arrivals {
		limit += callStepsPerByte * len(a.Payload)
	}
	steps := 0
	for _, a := range arrivals {
		if steps > limit {
			return webhook.Reject(webhook.Invalid, "events",
				"take their filters and schemas over this call's limit of %d steps; send fewer in a batch", limit)
		}
		if err := eng.judge(ctx, a); err != nil {
			return err
		}
		steps += a.steps
	}
	return nil
}

// judge tries the schema and the filters that conform and sift have met.
func (eng *Engine) judge(ctx context.Context, a *arrival) error {
	unchecked := a.schema != "" && a.schema != a.checkedBy
	if !unchecked && len(a.unjudged) == 0 {
		return nil
	}
	if len(a.Payload) > store.SmallPayload { // it waits its turn, since it takes up to fifty times its size once it is decoded
		claim := budget.Claim{Size: len(a.Payload), Urgent: a.Priority == webhook.Critical, Holders: []string{a.Tenant}}
		release, err := eng.judging.Take(ctx, claim)
		if err != nil {
			return err
		}
		defer release()
	}
	if unchecked {
		a.checkSchema()
	}
	if len(a.unjudged) > 0 {
		a.runFilters()
	}
	return ctx.Err()
}

func (a *arrival) runFilters() {
	verdicts, steps := filter.Judge(a.Name, a.Payload, a.unjudged...)
	a.steps += steps + filterStart*len(verdicts)
	maps.Copy(verdicts, a.verdicts)
	a.verdicts = verdicts
	a.unjudged = nil
}

func (a *arrival) checkSchema() {
	steps, err := schema.Check(a.schema, a.Payload)
	a.steps += schemaStep * steps
	a.checkedBy = a.schema
	switch {
	case err == nil:
		a.breach = nil
	case errors.Is(err, schema.ErrTooCostly):
		a.breach = webhook.Reject(webhook.Invalid, "payload", "takes over the limit of %d steps to check by the schema of %s; "+
			"send less, or simplify the schema's choices", schema.Limit(a.Payload), a.Name)
	default:
		a.breach = webhook.Reject(webhook.Invalid, "payload",
			"breaks the schema of %s %v; mend the payload, or the schema under event_types", a.Name, err)
	}
}
