package promises

import (
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// A 429 with Retry-After, from a receiver that has just had a success, holds its whole endpoint and spends nothing.

func limited(a *v1.Attempt) bool { return a.GetResult() == "limited" }

func (a *audit) checkLimits(s *story) {
	for _, attempt := range s.last.GetAttempts() {
		began := timeOf(attempt.GetStartedAt())
		at := slices.IndexFunc(s.requests, func(r Request) bool { return a.about(began).holds(r.From) && r.RetryAfter > 0 })
		if at < 0 || !a.Watched || len(a.setupsIn(s.endpoint, Span{began.Add(-time.Minute), s.requests[at].To})) > 1 {
			continue
		}
		refusal := s.requests[at]
		lastMinute := Span{refusal.To.Add(-time.Minute), refusal.To}
		switch {
		case limited(attempt):
			a.checkLimitWasOne(s, refusal, lastMinute)
			a.checkYielded(refusal)
		case attempt.GetResult() == "throttled" && a.surelyHeardOfSuccess(s.endpoint, lastMinute):
			a.report(WronglyCharged, refusal.To, "%s was asked to wait by a receiver that is well", s)
		}
	}
}

func (a *audit) surelyHeardOfSuccess(endpoint string, span Span) bool {
	succeeds := func(s *story) bool {
		return slices.ContainsFunc(s.last.GetAttempts(), func(attempt *v1.Attempt) bool {
			return succeeded(attempt) && span.widened(-a.Slack).holds(endOf(attempt))
		})
	}
	return !a.troubled(span) && !a.asked(span, mayCancel) && slices.ContainsFunc(a.storiesAt[endpoint], succeeds)
}

func (a *audit) checkLimitWasOne(s *story, refusal Request, lastMinute Span) {
	well := slices.ContainsFunc(a.answersIn(s.endpoint, lastMinute.widened(a.Slack)), taken)
	inBurst := len(a.requestsIn(s.endpoint, refusal.widened(longestRequest))) > 1
	if !well && !inBurst && !a.troubled(lastMinute) {
		a.report(OverBudget, refusal.To, "a 429 to %s was not counted, though its receiver had had no success", s)
	}
}

func (a *audit) checkYielded(refusal Request) {
	wait := Span{refusal.To, refusal.To.Add(refusal.RetryAfter)}
	if a.troubled(wait) || len(a.setupsIn(refusal.Endpoint, wait)) > 1 || a.asked(wait, func(c Call) bool { return endpointOf(c) == refusal.Endpoint }) {
		return
	}
	for _, r := range a.requestsIn(refusal.Endpoint, wait.widened(-a.Slack)) {
		if r.DeliveryID != "" {
			a.report(SentWhileHeld, r.From, "%s had asked for a wait until %s", r.Endpoint, wait.To.Format(time.DateTime))
		}
	}
}

func mayCancel(c Call) bool {
	switch c.Request.(type) {
	case *v1.CancelDeliveryRequest, *v1.EraseRequest, *v1.DeleteEndpointRequest:
		return true
	}
	return false
}
