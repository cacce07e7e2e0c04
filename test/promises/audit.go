package promises

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"
)

// audit is a record, with the ways to look things up in it.
type audit struct {
	Record
	stories []*story
	// These are by endpoint.
	storiesAt  map[string][]*story
	requestsAt map[string][]Request
	setupsOf   map[string][]Setup
	troublesAt map[string][]trouble
	// incidentsAt has them as they were last seen.
	incidentsAt map[string][]IncidentSighting
	// incidents has each one's sightings, and incidentIDs their order.
	incidents   map[int64][]IncidentSighting
	incidentIDs []int64

	violations []Violation
}

func newAudit(record Record) *audit {
	a := &audit{
		Record:     record,
		requestsAt: groupBy(record.Requests, func(r Request) string { return r.Endpoint }),
		setupsOf:   groupBy(record.Setups, func(s Setup) string { return s.Endpoint }),
		incidents:  groupBy(record.Incidents, IncidentSighting.GetId),
	}
	a.incidentIDs = slices.Sorted(maps.Keys(a.incidents))
	a.gatherStories()
	a.storiesAt = groupBy(a.stories, func(s *story) string { return s.endpoint })
	a.troublesAt = map[string][]trouble{}
	for _, s := range a.stories {
		a.troublesAt[s.endpoint] = append(a.troublesAt[s.endpoint], a.troublesOf(s)...)
	}
	a.incidentsAt = map[string][]IncidentSighting{}
	for _, id := range a.incidentIDs {
		last := a.lastSeen(id)
		a.incidentsAt[last.GetEndpoint()] = append(a.incidentsAt[last.GetEndpoint()], last)
	}
	return a
}

func (a *audit) gatherStories() {
	byID := map[string]*story{}
	storyOf := func(id, endpoint string) *story {
		if byID[id] == nil {
			byID[id] = &story{id: id, endpoint: endpoint}
		}
		return byID[id]
	}
	byPayload := map[string]*Event{}
	for n := range a.Events {
		event := &a.Events[n]
		byPayload[event.Payload] = event
		for id, endpoint := range event.Deliveries {
			s := storyOf(id, endpoint)
			s.event = event
			s.promised = true
		}
	}
	for _, seen := range a.Deliveries {
		s := storyOf(seen.ID, seen.Delivery.GetEndpoint())
		if s.promised && len(s.sightings) == 0 {
			s.promised = !a.madeByBackfill(s, seen)
		}
		s.sightings = append(s.sightings, seen)
		s.event = cmp.Or(s.event, byPayload[seen.Payload])
	}
	for _, request := range where(a.Requests, func(r Request) bool { return r.DeliveryID != "" }) {
		s := storyOf(request.DeliveryID, request.Endpoint)
		s.requests = append(s.requests, request)
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		byID[id].divide(a.End)
		a.stories = append(a.stories, byID[id])
	}
}

func groupBy[T any, Key comparable](all []T, keyOf func(T) Key) map[Key][]T {
	groups := map[Key][]T{}
	for _, one := range all {
		groups[keyOf(one)] = append(groups[keyOf(one)], one)
	}
	return groups
}

func (a *audit) lastSeen(id int64) IncidentSighting { return a.incidents[id][len(a.incidents[id])-1] }

func (a *audit) endpoints() []string { return slices.Sorted(maps.Keys(a.setupsOf)) }

// about is a moment, as exactly as it is known.
func (a *audit) about(at time.Time) Span { return Span{at, at}.widened(a.Slack) }

// setupsIn lists those that an endpoint had at some time in a span.
func (a *audit) setupsIn(endpoint string, span Span) []Setup {
	all := a.setupsOf[endpoint]
	after := func(at time.Time) int {
		first, _ := slices.BinarySearchFunc(all, at.Add(1), func(s Setup, at time.Time) int { return s.From.Compare(at) })
		return first
	}
	return all[max(0, after(span.From)-1):after(span.To)]
}

// ever reports whether something held of an endpoint at some time in a span, or about then.
func (a *audit) ever(endpoint string, span Span, holds func(Setup) bool) bool {
	return slices.ContainsFunc(a.setupsIn(endpoint, span.widened(a.Slack)), holds)
}

// always is for the whole of it.
func (a *audit) always(endpoint string, span Span, holds func(Setup) bool) bool {
	setups := a.setupsIn(endpoint, span.widened(a.Slack))
	return len(setups) > 0 && count(setups, holds) == len(setups)
}

// everHeld reports whether a pause, a forced circuit or a window held an endpoint at some time in a span.
func (a *audit) everHeld(endpoint string, span Span) bool {
	return slices.ContainsFunc(a.setupsIn(endpoint, span), func(s Setup) bool { return s.Paused || s.Forced }) || a.everInWindow(endpoint, span)
}

// everInWindow counts a window only for as long as it was the endpoint's.
func (a *audit) everInWindow(endpoint string, span Span) bool {
	setups := a.setupsIn(endpoint, span)
	for n, setup := range setups {
		inForce := span
		if n+1 < len(setups) {
			inForce.To = setups[n+1].From
		}
		if setup.Window != (Span{}) && setup.Window.overlaps(inForce) {
			return true
		}
	}
	return false
}

// longestRequest is more than any takes.
const longestRequest = 35 * time.Second

// answersIn lists the requests to an endpoint that ended in a span.
func (a *audit) answersIn(endpoint string, span Span) []Request {
	return where(a.requestsIn(endpoint, Span{span.From.Add(-longestRequest), span.To}), func(r Request) bool { return span.holds(r.To) })
}

// requestsIn lists those that began in it.
func (a *audit) requestsIn(endpoint string, span Span) []Request {
	all := a.requestsAt[endpoint]
	began := func(r Request, at time.Time) int { return r.From.Compare(at) }
	first, _ := slices.BinarySearchFunc(all, span.From, began)
	end, _ := slices.BinarySearchFunc(all, span.To.Add(1), began)
	return all[first:max(first, end)]
}

// recovery is how long hookgov may take to get over a fault.
const recovery = 90 * time.Second

func (f Fault) felt() Span { return Span{f.From, f.To.Add(recovery)} }

// troubled reports whether a fault was felt at some time in a span.
func (a *audit) troubled(span Span) bool {
	return slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.felt().overlaps(span) })
}

// interruptible reports whether a fault may have cut off a request that began at a time.
func (a *audit) interruptible(began time.Time) bool {
	return slices.ContainsFunc(a.Faults, func(f Fault) bool { return f.Interrupts && f.widened(longestRequest).holds(began) })
}

// pastFaults puts off a time by which something is due, for as long as a fault is felt then.
func (a *audit) pastFaults(due time.Time) time.Time {
	for _, fault := range a.Faults {
		if fault.felt().holds(due) {
			due = fault.felt().To
		}
	}
	return due
}

// asked reports whether a person made a call in a span, or about then, that may have taken effect.
func (a *audit) asked(span Span, matches func(Call) bool) bool {
	return slices.ContainsFunc(a.Calls, func(c Call) bool { return c.Outcome != Refused && c.overlaps(span.widened(a.Slack)) && matches(c) })
}

// spokenFor lists an incident with those that were ever its members, as each was last seen.
func (a *audit) spokenFor(id int64) (all []IncidentSighting) {
	for _, other := range a.incidentIDs {
		sightings := a.incidents[other]
		if other == id || slices.ContainsFunc(sightings, func(i IncidentSighting) bool { return i.GetStormId() == id }) {
			all = append(all, a.lastSeen(other))
		}
	}
	return all
}

func (a *audit) speaksFor(id int64, endpoint string) bool {
	return id != 0 && slices.ContainsFunc(a.spokenFor(id), func(i IncidentSighting) bool { return i.GetEndpoint() == endpoint })
}

var word = regexp.MustCompile(`\w(?:[\w.-]*\w)?`)

func (m Message) names(endpoint string) bool {
	return slices.Contains(word.FindAllString(m.Text, -1), endpoint)
}

func (a *audit) messagesIn(span Span, medium Medium) []Message {
	return where(a.Messages, func(m Message) bool { return m.Medium == medium && span.holds(m.At) })
}
