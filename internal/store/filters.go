package store

import (
	"errors"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/webhook"
)

// errUnjudged ends a transaction that has met a filter and written nothing. Filters are judged
// between two tries, since a tenant's must not hold up SQLite's writer, or any lock.
var errUnjudged = errors.New("a filter has yet to judge the event")

// arrival is an event that is being accepted, with what its subscribers' filters say of it.
type arrival struct {
	webhook.Event
	verdicts map[string]filter.Verdict
	unjudged []string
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

// judge tries the filters that sift has met.
func (a *arrival) judge() {
	if len(a.unjudged) > 0 {
		verdicts := filter.Judge(a.Name, a.Payload, a.unjudged...)
		maps.Copy(verdicts, a.verdicts)
		a.verdicts, a.unjudged = verdicts, nil
	}
}

// requireVerdicts comes before a batch writes anything.
func (t *tx) requireVerdicts(arrivals []arrival) (err error) {
	for n := range arrivals {
		if _, unjudged := arrivals[n].sift(t.subscribers[subscription{arrivals[n].Tenant, arrivals[n].Name, ""}]); unjudged != nil {
			err = unjudged
		}
	}
	return err
}
