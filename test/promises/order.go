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

// movesAt goes by the log's times, which checkLog holds against the receiver's.
func (a *audit) movesAt(endpoint string) (moves []move) {
	for _, s := range a.storiesAt[endpoint] {
		if s.event == nil || s.event.OrderingKey == "" {
			continue
		}
		for _, r := range s.rounds {
			for _, attempt := range r.attempts {
				moves = append(moves, move{timeOf(attempt.GetStartedAt()), s, r, false})
			}
			if last := lastOf(r.attempts); succeeded(last) {
				moves = append(moves, move{endOf(last), s, r, true})
			}
		}
	}
	slices.SortStableFunc(moves, func(x, y move) int { return x.at.Compare(y.at) })
	return moves
}

func lastOf(attempts []*v1.Attempt) *v1.Attempt {
	if len(attempts) == 0 {
		return nil
	}
	return attempts[len(attempts)-1]
}

// follows reports whether its event is the later. Those of calls that were under way together have no order.
func (s *story) follows(other *story) bool {
	if s.event.Batch != 0 && s.event.Batch == other.event.Batch {
		return s.acceptedAt().After(other.acceptedAt())
	}
	return !other.event.To.IsZero() && other.event.To.Before(s.event.From)
}
