package promises

import (
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Once faults and holds have ended, all that waits is sent, and every incident resolves.

func (a *audit) checkFinished() {
	for _, s := range a.stories {
		if s.asOf(a.End).Delivery.GetStatus() == pending {
			a.report(Unfinished, a.End, "%s, in round %d", s, s.last.GetRound())
		}
	}
	for _, id := range a.incidentIDs {
		if last := a.lastSeen(id); last.GetOpen() {
			a.report(LeftOpen, a.End, "incident %d, of %s: %s", id, last.GetEndpoint(), last.GetCause())
		}
	}
	for _, page := range a.pagesOpenAt(a.End) {
		a.report(LeftOpen, a.End, "the page of incident %d for %s", page.Incident, page.To)
	}
	for _, redelivery := range a.Redeliveries {
		if redelivery.GetState() == v1.RedeliveryState_REDELIVERY_STATE_RUNNING {
			a.report(LeftOpen, a.End, "redelivery %d", redelivery.GetId())
		}
	}
}

func (a *audit) pagesOpenAt(at time.Time) (open []Message) {
	for _, m := range a.Messages {
		if m.At.After(at) || m.Medium != Page && m.Medium != PageResolve {
			continue
		}
		open = slices.DeleteFunc(open, func(page Message) bool { return page.Incident == m.Incident && page.To == m.To })
		if m.Medium == Page {
			open = append(open, m)
		}
	}
	return open
}
