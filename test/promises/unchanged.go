package promises

import (
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// A delivery's tenant, priority and payload are those that were accepted.

func (a *audit) checkUnchanged(s *story) {
	if s.event == nil {
		if !s.operational() && len(s.requests) > 0 {
			a.report(Stray, s.requests[0].From, "%s arrived as %.200s", s, s.requests[0].Body)
		}
		return
	}
	a.checkBodies(s)
	for _, r := range s.rounds {
		if r.GetTenant() != s.event.Tenant || r.GetEvent() != s.event.Name || r.GetEndpoint() != s.endpoint {
			a.report(Altered, r.To, "%s is logged as %s of %q, to %s", s, r.GetEvent(), r.GetTenant(), r.GetEndpoint())
		}
		// A backfill's own delivery goes behind live traffic, and so does its round of an earlier one.
		if s.promised && r.GetPriority() != s.event.Priority && (r.GetStatus() != pending || !a.backfilled(s, r)) {
			a.report(Reprioritized, r.To, "%s was sent as %s, and is %s in round %d", s, s.event.Priority, r.GetPriority(), r.GetRound())
		}
	}
	if !s.promised && !s.event.To.IsZero() && !slices.ContainsFunc(s.rounds, func(r round) bool { return r.GetRound() == 1 && a.backfilled(s, r) }) {
		a.report(Stray, s.event.To, "%s is of %s, whose producer was not told of it", s, s.event.Payload)
	}
}

// byHand reports whether a person may have asked for a round.
func (a *audit) byHand(s *story, r round) bool {
	if r.GetRound() == 1 {
		return a.backfilled(s, r)
	}
	return a.backfilled(s, r) || a.mayMend(s.endpoint, Span{To: r.From}, anyChange) || a.asked(Span{r.after, r.From}, func(c Call) bool {
		switch request := c.Request.(type) {
		case *v1.RedeliverRequest:
			return !request.GetDryRun() && s.isSelectedBy(c, request.GetId(), request.GetFilter())
		case *v1.RedeliverIncidentRequest:
			return a.speaksFor(request.GetId(), s.endpoint)
		}
		return false
	})
}
