package promises

import (
	"maps"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// What the pages say is what the API tells them. This file holds that against what the receivers saw.

// Pages are those answers.
type Pages struct {
	Requests []ShownRequest
	Healths  []HealthSighting
	Stops    []Stop
}

// ShownRequest is what the API says that one attempt sent.
type ShownRequest struct {
	At         time.Time
	DeliveryID string
	Attempt    *v1.Attempt
	*v1.HttpRequest
}

// HealthSighting is the counts on an endpoint's page.
type HealthSighting struct {
	At               time.Time
	Endpoint, Tenant string
	*v1.EndpointHealth
}

// Stop is a redelivery just after it was stopped, with the deliveries that it says run on.
type Stop struct {
	At time.Time
	*v1.Redelivery
	RunOn []string
}

func (a *audit) checkPagesOfLog() {
	byID := map[string]*story{}
	for _, s := range a.stories {
		byID[s.id] = s
		a.checkResends(s)
	}
	for _, shown := range a.Pages.Requests {
		a.checkShownRequest(shown, byID[shown.DeliveryID])
	}
	for _, health := range a.Pages.Healths {
		a.checkHealth(health)
	}
	for _, stop := range a.Pages.Stops {
		a.checkStop(stop, byID)
	}
}

func (a *audit) checkShownRequest(shown ShownRequest, s *story) {
	if interrupted(shown.Attempt) || untransformed(shown.Attempt) && shown.GetAttempt() == 0 {
		return
	}
	went := slices.ContainsFunc(s.requests, func(r Request) bool {
		return r.URL == shown.GetUrl() && orUnset(shown.GetBody(), r.Body) && maps.Equal(r.Header, shown.GetHeaders())
	})
	if !went {
		a.report(NeverSent, shown.At, "request %d of %s is shown as going to %s", shown.Attempt.GetSequence(), s, shown.GetUrl())
	}
}

// deleted reports whether an endpoint surely was within a span, and whether it may have been.
func (a *audit) deleted(endpoint string, span Span) (surely, perhaps bool) {
	for _, c := range a.Calls {
		request, deletes := c.Request.(*v1.DeleteEndpointRequest)
		if deletes && request.GetName() == endpoint && c.Outcome != Refused && c.overlaps(span) {
			perhaps = true
			surely = surely || c.Outcome == Done && c.From.After(span.From) && c.To.Before(span.To)
		}
	}
	return surely, perhaps
}

func (a *audit) checkHealth(health HealthSighting) {
	var waiting, leastFailed, mostFailed int32
	for _, s := range a.storiesAt[health.Endpoint] {
		if s.changesIn(a.about(health.At)) { // so that either count may be right
			return
		}
		d := s.asOf(health.At).Delivery
		if d == nil || d.GetTenant() != health.Tenant {
			continue
		}
		if d.GetStatus() == pending {
			waiting++
		}
		if d.GetStatus() != failed {
			continue
		}
		surely, perhaps := a.deleted(health.Endpoint, Span{s.roundNumbered(d.GetRound()).From, health.At})
		if !perhaps {
			leastFailed++
		}
		if !surely {
			mostFailed++
		}
	}
	if health.GetWaiting() != waiting || health.GetFailed() < leastFailed || health.GetFailed() > mostFailed {
		a.report(WrongCount, health.At, "the page of %s has %d waiting and %d failed, and there were %d and %d",
			health.Endpoint, health.GetWaiting(), health.GetFailed(), waiting, mostFailed)
	}
}

func (a *audit) checkStop(stop Stop, byID map[string]*story) {
	if underWay := stop.GetStarted() - stop.GetDelivered() - stop.GetFailed(); int(underWay) != len(stop.RunOn) {
		a.report(WrongCount, stop.At, "stopped redelivery %d says that %d run on, and %d do", stop.GetId(), underWay, len(stop.RunOn))
	}
	for _, id := range stop.RunOn {
		atReceiver := slices.ContainsFunc(byID[id].requests, func(r Request) bool { return r.widened(a.Slack).holds(stop.At) })
		if !atReceiver && !a.troubled(a.about(stop.At)) {
			a.report(BrokenWord, stop.At, "redelivery %d was stopped, and still has %s", stop.GetId(), byID[id])
		}
	}
}

// checkResends holds each new round against what was said, and what had happened, since the one before.
func (a *audit) checkResends(s *story) {
	for n := 1; n < len(s.rounds) && a.Watched; n++ {
		before, next := s.rounds[n-1], s.rounds[n]
		between := Span{before.To, next.From}
		if surely, _ := a.deleted(s.endpoint, Span{before.From, next.From}); surely && !a.backfilled(s, next) {
			a.report(Misdirected, next.From, "%s went again, to a new endpoint of that name", s)
		}
		promised := before.GetStatus() == failed && !before.GetMayBeResent()
		sameRules := len(a.setupsIn(s.endpoint, between)) == 1 || a.always(s.endpoint, between, func(setup Setup) bool {
			return setup.AutoRedeliver && setup.serves(before.GetTenant())
		})
		// What mends a revision also takes the deliveries that were pending when it was asked for, once they have failed.
		asked := a.asked(between, asksForRounds) || a.asked(before.Span, mayMendRevision)
		if promised && sameRules && !asked {
			a.report(BrokenWord, next.From, "%s was to have no further attempt, and went again unasked", s)
		}
	}
}

func asksForRounds(c Call) bool {
	switch c.Request.(type) {
	case *v1.RedeliverRequest, *v1.BackfillRequest:
		return true
	}
	return mayMendRevision(c)
}

func mayMendRevision(c Call) bool {
	switch c.Request.(type) {
	case *v1.RedeliverIncidentRequest, *v1.RedeliverRevisionRequest:
		return true
	}
	return false
}

func stopsRedelivery(c Call) bool {
	_, stops := c.Request.(*v1.CancelRedeliveryRequest)
	return stops
}
