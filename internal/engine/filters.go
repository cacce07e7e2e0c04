package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/schema"
	"github.com/hookgov/hookgov/internal/webhook"
)

// errUnjudged ends a transaction that has met a filter or a schema and written nothing. Those
// judge between two tries, since they must not hold up SQLite's writer, or any lock.
var errUnjudged = errors.New("a filter or a schema has yet to judge the event")

// arrival is an event that is being accepted, with what its schema and its subscribers' filters say of it.
type arrival struct {
	webhook.Event
	verdicts map[string]filter.Verdict
	unjudged []string
	// schema is the one that applies, checkedBy the one that it was checked by, and breach what that found.
	schema, checkedBy string
	breach            error
	// steps counts what judging it has taken, in a filter's steps.
	steps int
}

// conform refuses it if it breaks the schema that a policy has for it.
func (a *arrival) conform(live policy.Policy) error {
	switch a.schema = live.EventTypes[a.Name].Schema; a.schema {
	case "":
		return nil
	case a.checkedBy:
		return a.breach
	}
	return errUnjudged
}

// sift returns the subscribers whose filters do not turn it down.
func (a *arrival) sift(subscribers []subscriber) ([]subscriber, error) {
	if a.Endpoint != "" || !slices.ContainsFunc(subscribers, func(s subscriber) bool { return s.filter != "" }) {
		return subscribers, nil
	}
	var kept []subscriber
	a.unjudged = nil
	for _, s := range subscribers {
		switch verdict, judged := a.verdicts[s.filter]; {
		case s.filter != "" && !judged:
			a.unjudged = append(a.unjudged, s.filter)
		case s.filter == "", verdict.Passes, verdict.Failure != "":
			s.filterFailure = verdict.Failure
			kept = append(kept, s)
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

func (s *Engine) judgeAll(ctx context.Context, arrivals []arrival) error {
	limit, steps := leastCallSteps, 0
	for n := range arrivals {
		limit += callStepsPerByte * len(arrivals[n].Payload)
	}
	for n := range arrivals {
		if steps > limit {
			return webhook.Reject(webhook.Invalid, "events", "take their filters and schemas over this call's limit of %d steps; send fewer in a batch", limit)
		}
		if err := s.judge(ctx, &arrivals[n]); err != nil {
			return err
		}
		steps += arrivals[n].steps
	}
	return nil
}

// judge tries the schema and the filters that conform and sift have met.
func (s *Engine) judge(ctx context.Context, a *arrival) error {
	unchecked := a.schema != "" && a.schema != a.checkedBy
	if !unchecked && len(a.unjudged) == 0 {
		return nil
	}
	release, err := s.roomToJudge(ctx, a.Event)
	if err != nil {
		return err
	}
	defer release()
	if unchecked {
		a.checkSchema()
	}
	if len(a.unjudged) > 0 {
		verdicts, steps := filter.Judge(a.Name, a.Payload, a.unjudged...)
		a.steps += steps + filterStart*len(verdicts)
		maps.Copy(verdicts, a.verdicts)
		a.verdicts, a.unjudged = verdicts, nil
	}
	return ctx.Err()
}

// roomToJudge has a large payload wait its turn, since it takes up to fifty times its size once it is decoded.
func (s *shared) roomToJudge(ctx context.Context, event webhook.Event) (release func(), err error) {
	if len(event.Payload) <= smallPayload {
		return func() {}, nil
	}
	return s.judging.Take(ctx, budget.Claim{Size: len(event.Payload), Urgent: event.Priority == webhook.Critical, Holders: []string{event.Tenant}})
}

func (a *arrival) checkSchema() {
	steps, err := schema.Check(a.schema, a.Payload)
	a.checkedBy, a.breach = a.schema, nil
	a.steps += schemaStep * steps
	switch {
	case errors.Is(err, schema.ErrTooCostly):
		a.breach = webhook.Reject(webhook.Invalid, "payload",
			"takes over the limit of %d steps to check by the schema of %s; send less, or simplify the schema's choices", schema.Limit(a.Payload), a.Name)
	case err != nil:
		a.breach = webhook.Reject(webhook.Invalid, "payload", "breaks the schema of %s %v; mend the payload, or the schema under event_types", a.Name, err)
	}
}

// width is the most deliveries that an event can have.
func (in *intake) width(a *arrival) int {
	if a.Endpoint != "" {
		return 1
	}
	return len(in.subscribers[subscription{a.Tenant, a.Name, ""}])
}

// requireVerdictsAndRoom comes before a call that is alone writes anything.
func (in *intake) requireVerdictsAndRoom(arrivals []arrival, room int) error {
	judged, width := true, 0
	for n := range arrivals {
		a := &arrivals[n]
		kept, unjudged := a.sift(in.subscribers[subscription{a.Tenant, a.Name, ""}])
		if errors.Is(a.conform(in.rules), errUnjudged) || unjudged != nil {
			judged = false
		}
		width += min(len(kept), in.width(a))
	}
	switch {
	case len(arrivals) > 1 && width > webhook.MaxBatchDeliveries:
		return webhook.Reject(webhook.Invalid, "events",
			"would make %d deliveries; the limit is %d in a batch, so send fewer events in each", width, webhook.MaxBatchDeliveries)
	case !judged:
		return errUnjudged
	case width > room && (len(arrivals) > 1 || width > narrowWidth):
		return needsRoom(width)
	}
	return nil
}
