package promises

import (
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Each count, cause and promise agrees with what the receivers saw.

// checkLog counts requests against attempts, and does not pair them off: an
// interrupted attempt may never arrive, or arrive after the one that replaced it.
func (a *audit) checkLog(s *story) {
	if s.last == nil {
		return
	}
	attempts := s.last.GetAttempts()
	if len(s.requests) > len(attempts) && !s.last.GetMoreAttempts() {
		a.report(Unlogged, s.requests[0].From, "%d arrived for %s, which has %d attempts", len(s.requests), s, len(attempts))
	}
	arrivals := count(s.rounds, func(r round) bool { return r.GetStatus() == delivered })
	if max(arrivals, count(attempts, succeeded)) > count(s.requests, taken) {
		a.report(NeverArrived, s.acceptedAt(), "%s", s)
	}
	a.checkLateness(s, s.rounds[0])
	a.checkHolds(s)
}

// checkHolds allows for a request that was admitted before a hold. On a busy machine, that may arrive at any time.
func (a *audit) checkHolds(s *story) {
	var admissions []Span
	for _, attempt := range s.last.GetAttempts() {
		began := timeOf(attempt.GetStartedAt())
		admissions = append(admissions, Span{began, began})
	}
	for _, request := range s.requests {
		if a.Watched {
			admissions = append(admissions, Span{request.From, request.From})
		} else if s.event != nil {
			admissions = append(admissions, Span{s.event.From, request.From})
		}
	}
	for _, admission := range admissions {
		held := func(setup Setup) bool {
			return setup.Paused || setup.Forced || setup.Disabled || setup.Gone || setup.Window.widened(-a.Slack).holds(admission.To)
		}
		if a.always(s.endpoint, admission, held) {
			a.report(SentWhileHeld, admission.To, "%s", s)
		}
	}
}

func (a *audit) checkLateness(s *story, first round) {
	if first.GetStatus() != delivered || first.GetRound() != 1 || !s.promised {
		return
	}
	deadline := timeOf(first.GetDeadline())
	ownWait := Span{first.From, deadline}
	switch late := first.To.After(deadline); {
	case first.GetSlaBreached() && !late:
		a.report(FalselyLate, first.To, "%s arrived %s before its deadline", s, deadline.Sub(first.To))
	case first.GetSlaBreached() && a.Watched && a.always(s.endpoint, ownWait, func(setup Setup) bool { return setup.PausedByTenant }):
		a.report(FalselyLate, deadline, "%s waited for its own tenant's pause", s)
	case !first.GetSlaBreached() && late && !a.mayBeExcused(s, first):
		a.report(LateUnmarked, first.To, "%s arrived %s after its deadline", s, first.To.Sub(deadline))
	}
}

// mayBeExcused reports whether a window, or a tenant's own hold or limit, may have kept it or one ahead of it waiting.
func (a *audit) mayBeExcused(s *story, r round) bool {
	before := Span{To: r.To}
	return a.everInWindow(s.endpoint, before) || a.ever(s.endpoint, before, func(setup Setup) bool {
		return setup.Retired || setup.PausedByTenant || setup.Tenant != "" && (setup.Forced || setup.Limited)
	})
}

func (a *audit) checkCounts() {
	for _, seen := range a.Incidents {
		if a.Watched && seen.GetOpen() && !seen.GetDrill() && int(seen.GetFailed()) != seen.ListedFailed {
			a.report(WrongCount, seen.At, "incident %d says that %d stand failed, and the log lists %d", seen.GetId(), seen.GetFailed(), seen.ListedFailed)
		}
	}
	for _, r := range a.Redeliveries {
		ended := r.GetDelivered() + r.GetFailed()
		if r.GetState() == v1.RedeliveryState_REDELIVERY_STATE_DONE && ended != r.GetStarted() || r.GetStarted() > r.GetTotal() {
			a.report(WrongCount, timeOf(r.GetRequestedAt()), "redelivery %d began %d of %d, and %d have ended", r.GetId(), r.GetStarted(), r.GetTotal(), ended)
		}
	}
}

// checkReports holds what they count as delivered against the log, which checkLog holds against what the receivers took.
func (a *audit) checkReports() {
	for _, report := range a.Reports {
		period := Span{timeOf(report.GetSince()), timeOf(report.GetUntil())}
		a.checkShares(report)
		said := map[string]int{}
		for _, row := range report.GetRows() {
			said[row.GetEndpoint()] += int(row.GetDelivered())
		}
		for _, endpoint := range a.endpoints() {
			// Each counts once, by its latest end as the report was made, a minute after its period.
			madeAt := a.about(period.To.Add(time.Minute)).widened(time.Minute)
			arrivedIn := func(s *story, span Span) bool {
				return slices.ContainsFunc(s.rounds, func(r round) bool {
					return r.GetStatus() == delivered && span.holds(r.To) && r.standsUntil.After(madeAt.From)
				})
			}
			most := count(a.storiesAt[endpoint], func(s *story) bool { return arrivedIn(s, period.widened(a.Slack)) })
			least := count(a.storiesAt[endpoint], func(s *story) bool { return arrivedIn(s, period.widened(-a.Slack)) && !s.changesIn(madeAt) })
			if said[endpoint] < least || said[endpoint] > most {
				a.report(WrongCount, period.To, "the report has %d delivered to %s, which took %d", said[endpoint], endpoint, most)
			}
		}
	}
}

// checkShares requires that none reads 100% beside a delivery that stands failed.
func (a *audit) checkShares(report *v1.GetReportResponse) {
	for _, row := range report.GetRows() {
		if row.GetFailed() > 0 && (row.GetAttainment() == 1 || report.GetTotal().GetSuccessRate() == 1) {
			a.report(WrongCount, timeOf(report.GetUntil()), "the report reads 100%%, and %d to %s stand failed", row.GetFailed(), row.GetEndpoint())
		}
	}
}
