package promises

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

const (
	pending   = v1.DeliveryStatus_DELIVERY_STATUS_PENDING
	delivered = v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED
	failed    = v1.DeliveryStatus_DELIVERY_STATUS_FAILED
	canceled  = v1.DeliveryStatus_DELIVERY_STATUS_CANCELED
	critical  = v1.Priority_PRIORITY_CRITICAL
)

// story is all that is known of one delivery.
type story struct {
	id, endpoint string
	// event is nil for one of hookgov's own, and promised says that its producer was told of this delivery.
	event     *Event
	promised  bool
	sightings []DeliverySighting
	requests  []Request
	rounds    []round
	// last is as it was last seen, or nil if it never was.
	last *v1.Delivery
}

// round is one run through a delivery's budget, as it was last seen.
type round struct {
	*v1.Delivery
	// Span runs from about its start to its end or, if that was not seen, to when it last was.
	Span
	// after is when the round before it ended, and standsUntil when the next began or the run ended.
	after, standsUntil time.Time
	attempts           []*v1.Attempt
}

func (s *story) String() string { return fmt.Sprintf("delivery %s to %s", s.id, s.endpoint) }

func (s *story) acceptedAt() time.Time { return timeOf(s.last.GetAcceptedAt()) }

// divide finds its rounds.
func (s *story) divide(end time.Time) {
	for _, seen := range s.sightings {
		if seen.Delivery == nil {
			continue
		}
		if s.last.GetRound() != seen.Delivery.GetRound() {
			s.beginRound(seen, end)
		}
		s.last = seen.Delivery
		current := &s.rounds[len(s.rounds)-1]
		current.Delivery = seen.Delivery
		current.To = seen.At
		if seen.Delivery.GetStatus() != pending {
			current.To = timeOf(seen.Delivery.GetFinishedAt())
		}
	}
	for n := range s.rounds {
		r := &s.rounds[n]
		r.attempts = where(s.last.GetAttempts(), func(a *v1.Attempt) bool { return a.GetRound() == r.GetRound() })
	}
}

func (s *story) beginRound(seen DeliverySighting, end time.Time) {
	next := round{Span: Span{From: seen.At}, after: timeOf(seen.Delivery.GetAcceptedAt()), standsUntil: end}
	if seen.Delivery.GetRound() == 1 && s.promised {
		next.From = next.after
	}
	if len(s.rounds) > 0 {
		before := &s.rounds[len(s.rounds)-1]
		before.standsUntil = seen.At
		next.after = before.To
	}
	s.rounds = append(s.rounds, next)
}

// roundNumbered is one that was seen.
func (s *story) roundNumbered(number int32) round {
	return s.rounds[slices.IndexFunc(s.rounds, func(r round) bool { return r.GetRound() == number })]
}

// asOf is the delivery as it had last been seen by a time, which is nil before the first and once it is pruned.
func (s *story) asOf(at time.Time) (seen DeliverySighting) {
	for _, later := range s.sightings {
		if later.At.After(at) {
			break
		}
		seen = later
	}
	return seen
}

func (s *story) changesIn(span Span) bool {
	return slices.ContainsFunc(s.sightings, func(seen DeliverySighting) bool { return span.holds(seen.At) })
}

func (s *story) operational() bool { return strings.HasPrefix(s.last.GetEvent(), "hookgov.") }

func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}

func endOf(a *v1.Attempt) time.Time {
	return timeOf(a.GetStartedAt()).Add(a.GetDuration().AsDuration())
}

func lastOf(attempts []*v1.Attempt) *v1.Attempt {
	if len(attempts) == 0 {
		return nil
	}
	return attempts[len(attempts)-1]
}

func interrupted(a *v1.Attempt) bool { return a.GetResult() == "interrupted" }
func succeeded(a *v1.Attempt) bool   { return a.GetResult() == "success" }
func blames(a *v1.Attempt) bool {
	return !interrupted(a) && !succeeded(a) && !limited(a) && !untransformed(a)
}

// spends leaves out the probes that the receiver failed, which are the breaker's requests.
func spends(a *v1.Attempt) bool {
	return !interrupted(a) && !limited(a) && !failedProbe(a)
}

func failedProbe(a *v1.Attempt) bool {
	return a.GetProbe() && blames(a) && !refusesPayload(int(a.GetStatusCode()))
}

func taken(r Request) bool    { return r.Status >= 200 && r.Status < 300 || r.TakenAnyway }
func notTaken(r Request) bool { return !taken(r) }

func refusesPayload(status int) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, status)
}

// isFinal reports whether an answer is not retried.
func (r Rules) isFinal(status int) bool {
	refused := status >= 300 && status < 500 && status != http.StatusTooManyRequests
	return status == http.StatusGone || refused && !r.RetriesAll
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func count[T any](all []T, counts func(T) bool) (total int) {
	for _, one := range all {
		if counts(one) {
			total++
		}
	}
	return total
}
