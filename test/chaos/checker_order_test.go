package chaos

import (
	"slices"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// line is one ordering key at one endpoint.
type line struct{ endpoint, key string }

// checkOrder goes from the last event to the first, so that it knows when each was first passed.
func (v *verdict) checkOrder(r records) {
	requests := r.requestsByDelivery()
	firstTaken := map[line]request{}
	for _, sent := range slices.Backward(r.ordered()) {
		its := line{sent.endpoint, sent.key}
		later, passed := firstTaken[its]
		for _, got := range requests[sent.deliveryID] {
			if passed && got.at.After(later.at) {
				v.require(r.sentOnWaking(got), outOfOrder, "%s arrived %s after %s, in %v", got.deliveryID, got.at.Sub(later.at), later.deliveryID, its)
				continue
			}
			if earliest, known := firstTaken[its]; taken(got) && (!known || got.at.Before(earliest.at)) {
				firstTaken[its] = got
			}
		}
	}
}

// wakingTime is how long a worker may take, once thawed, to send what it had admitted.
const wakingTime = 5 * time.Second

// sentOnWaking reports whether a request may be one that a worker admitted before it froze.
func (r records) sentOnWaking(got request) bool {
	return slices.ContainsFunc(r.faults, func(f fault) bool {
		waking := span{f.to, f.to.Add(wakingTime)}
		leadUp := span{f.from.Add(-interruptionMargin), f.from.Add(clockMargin)}
		caught := slices.ContainsFunc(r.log[got.deliveryID].GetAttempts(), func(a *hookgovv1.Attempt) bool {
			return interrupted(a) && leadUp.holds(a.GetStartedAt().AsTime())
		})
		return f.kind.freezes() && waking.holds(got.at) && caught
	})
}
