package promises

import (
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Of its own accord, hookgov never sends an event after a later one with its ordering key was delivered.

// move is a request in a line beginning or, if it has arrived, ending.
type move struct {
	at      time.Time
	of      *story
	round   round
	arrived bool
}

func (a *audit) checkOrder() {
	for _, endpoint := range a.endpoints() {
		// furthest has, for each key, the latest event that has been delivered.
		furthest := map[string]*story{}
		for _, m := range a.movesAt(endpoint) {
			key := m.of.event.Tenant + " " + m.of.event.OrderingKey
			ahead := furthest[key]
			switch {
			case m.arrived && (ahead == nil || m.of.acceptedAt().After(ahead.acceptedAt())):
				furthest[key] = m.of
			case !m.arrived && ahead != nil && ahead.follows(m.of) && !a.byHand(m.of, m.round):
				a.report(OutOfOrder, m.at, "%s has %s, and %s had been delivered", m.of, m.of.event.Payload, ahead.event.Payload)
			}
		}
	}
}

func (a *audit) movesAt(endpoint string) (moves []move) {
	for _, s := range a.storiesAt[endpoint] {
		if s.event == nil || s.event.OrderingKey == "" {
			continue
		}
		for n, r := range s.rounds {
			requests := where(s.requestsOf(n), func(request Request) bool { return !a.sentOnWaking(r, request) })
			for _, request := range requests {
				moves = append(moves, move{request.From, s, r, false})
			}
			// Any that was taken before the last had its result lost.
			if arrivals := where(requests, taken); r.GetStatus() == delivered && len(arrivals) > 0 {
				moves = append(moves, move{arrivals[len(arrivals)-1].To, s, r, true})
			}
		}
	}
	slices.SortStableFunc(moves, func(x, y move) int { return x.at.Compare(y.at) })
	return moves
}

// requestsOf lists those of its nth round, which came after the round before had ended.
func (s *story) requestsOf(n int) []Request {
	return where(s.requests, func(request Request) bool {
		begun := n == 0 || request.From.After(s.rounds[n].after)
		return begun && (n == len(s.rounds)-1 || !request.From.After(s.rounds[n+1].after))
	})
}

// wakingTime is how long a worker may take, once thawed, to send what it had admitted.
const wakingTime = 5 * time.Second

// sentOnWaking reports whether a request may be one that a worker admitted before it froze.
func (a *audit) sentOnWaking(r round, request Request) bool {
	return slices.ContainsFunc(a.Faults, func(f Fault) bool {
		if !f.Freezes || !(Span{f.To, f.To.Add(wakingTime)}).holds(request.From) {
			return false
		}
		leadUp := Span{f.From.Add(-longestRequest), f.From.Add(a.Slack)}
		return slices.ContainsFunc(r.attempts, func(attempt *v1.Attempt) bool {
			return interrupted(attempt) && leadUp.holds(timeOf(attempt.GetStartedAt()))
		})
	})
}

// follows reports whether its event is the later. Those of calls that were under way together have no order.
func (s *story) follows(other *story) bool {
	if s.event.Batch != 0 && s.event.Batch == other.event.Batch {
		return s.acceptedAt().After(other.acceptedAt())
	}
	return !other.event.To.IsZero() && other.event.To.Before(s.event.From)
}
