package store

import (
	"errors"
	"maps"
	"slices"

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

// judge tries the schema and the filters that conform and sift have met.
func (a *arrival) judge() {
	if a.schema != "" && a.schema != a.checkedBy {
		if a.checkedBy, a.breach = a.schema, schema.Check(a.schema, a.Payload); a.breach != nil {
			a.breach = webhook.Reject(webhook.Invalid, "payload", "breaks the schema of %s %v; mend the payload, or the schema under event_types", a.Name, a.breach)
		}
	}
	if len(a.unjudged) > 0 {
		verdicts := filter.Judge(a.Name, a.Payload, a.unjudged...)
		maps.Copy(verdicts, a.verdicts)
		a.verdicts, a.unjudged = verdicts, nil
	}
}

// requireVerdicts comes before a batch writes anything.
func (in *intake) requireVerdicts(arrivals []arrival) (err error) {
	for n := range arrivals {
		a := &arrivals[n]
		if _, unjudged := a.sift(in.subscribers[subscription{a.Tenant, a.Name, ""}]); errors.Is(a.conform(in.rules), errUnjudged) || unjudged != nil {
			err = errUnjudged
		}
	}
	return err
}
