package promises

import (
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// A delivery completes no more attempts in a round than its budget, and hookgov's own faults spend none.

func (a *audit) checkBudget(s *story) {
	if s.last == nil || s.last.GetMoreAttempts() {
		return
	}
	if logged, given := count(s.last.GetAttempts(), blames), count(s.requests, notTaken); logged > given {
		a.report(WronglyCharged, s.acceptedAt(), "%s has %d failures in the log, and the receiver gave %d", s, logged, given)
	}
	for _, r := range s.rounds {
		spent := count(r.attempts, func(attempt *v1.Attempt) bool { return spends(attempt) && !a.caughtByWindow(s, attempt) })
		allows := func(setup Setup) bool {
			// A backfill's round takes the priority of any live delivery behind it.
			return spent <= setup.Budgets[r.GetPriority()] || a.backfilled(s, r) && spent <= setup.Budgets[critical]
		}
		if !a.ever(s.endpoint, Span{r.From, r.standsUntil}, allows) {
			a.report(OverBudget, r.To, "%s completed %d attempts in round %d", s, spent, r.GetRound())
		}
		if completed := len(r.attempts) - count(r.attempts, interrupted); int(r.GetAttemptsSpent()) > completed {
			a.report(WronglyCharged, r.To, "%s has spent %d attempts of round %d, and completed %d", s, r.GetAttemptsSpent(), r.GetRound(), completed)
		}
		a.checkRepeats(s, r)
	}
}

func (a *audit) checkRepeats(s *story, r round) {
	if r.GetRound() > 1 && !a.byHand(s, r) && !a.resentOfItsOwnAccord(s, r) {
		a.report(NeedlessRepeat, r.From, "nothing called for round %d of %s", r.GetRound(), s)
	}
	for n, attempt := range r.attempts {
		began := timeOf(attempt.GetStartedAt())
		isLast := n == len(r.attempts)-1
		final := func(setup Setup) bool {
			return succeeded(attempt) || spends(attempt) && setup.isFinal(int(attempt.GetStatusCode()))
		}
		switch {
		case !isLast && a.always(s.endpoint, Span{began, endOf(attempt)}, final) && !a.caughtByWindow(s, attempt):
			a.report(NeedlessRepeat, began, "an attempt follows the final answer, %d, to %s", attempt.GetStatusCode(), s)
		case interrupted(attempt) && !a.interruptible(began) && (!isLast || r.GetStatus() != canceled):
			a.report(NeedlessRepeat, began, "no fault explains the interruption of %s", s)
		}
	}
}

// caughtByWindow reports whether an attempt failed as maintenance began, and so does not count.
func (a *audit) caughtByWindow(s *story, attempt *v1.Attempt) bool {
	return !succeeded(attempt) && a.everInWindow(s.endpoint, a.about(endOf(attempt)))
}

// resentOfItsOwnAccord reports whether auto_redeliver may have opened a round, which it does only after a failure.
func (a *audit) resentOfItsOwnAccord(s *story, r round) bool {
	afterAnotherEnd := slices.ContainsFunc(s.rounds, func(before round) bool {
		return before.GetRound() == r.GetRound()-1 && (before.GetStatus() == delivered || before.GetStatus() == canceled)
	})
	return !afterAnotherEnd && a.ever(s.endpoint, Span{r.after, r.From}, func(setup Setup) bool { return setup.AutoRedeliver })
}
