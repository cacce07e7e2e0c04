package chaos

import (
	"fmt"
	"slices"
	"time"
)

// pause is a time for which an endpoint was certainly paused.
type pause struct {
	span
	endpoint string
}

func (p pause) String() string {
	return fmt.Sprintf("the pause of %s from %s to %s", p.endpoint, p.from.Format(time.StampMilli), p.to.Format(time.StampMilli))
}

// pauses run from the answer to a pause until the next call to resume began, since that may take effect unanswered.
func (r records) pauses() (all []pause) {
	since := map[string]time.Time{}
	for _, called := range r.toggles {
		from, paused := since[called.endpoint]
		switch {
		case called.pauses && called.answered && !paused:
			since[called.endpoint] = called.to
		case !called.pauses && paused:
			all = append(all, pause{span{from, called.from}, called.endpoint})
			delete(since, called.endpoint)
		}
	}
	return all
}

// pausable are the acknowledged events of the endpoints that customers pause.
func (r records) pausable() []call {
	return where(r.acknowledged(), func(c call) bool { return behaves(c.endpoint, "pausing") })
}

// sentIn returns the events that were first sent to its endpoint during a pause.
func (p pause) sentIn(acknowledged []call) []call {
	return where(acknowledged, func(c call) bool { return c.endpoint == p.endpoint && p.holds(c.first) })
}

// checkPauses allows for a request that was admitted before the pause, however late it arrives. The receiver can rule that
// out only for an event that is newer than the pause, so for the others it goes by when the log says that each attempt began.
func (v *verdict) checkPauses(r records) {
	acknowledged := r.pausable()
	requests := r.requestsByDelivery()
	for _, p := range r.pauses() {
		for _, sent := range p.sentIn(acknowledged) {
			arrived := slices.ContainsFunc(requests[sent.deliveryID], func(got request) bool { return p.holds(got.at) })
			v.require(!arrived, sentInPause, "%s was both sent and received in %v", sent.deliveryID, p)
		}
		surely := span{p.from.Add(clockMargin), p.to.Add(-clockMargin)}
		for _, sent := range acknowledged {
			for _, attempt := range r.log[sent.deliveryID].GetAttempts() {
				began := attempt.GetStartedAt().AsTime()
				v.require(sent.endpoint != p.endpoint || !surely.holds(began), sentInPause, "an attempt of %s began at %s, in %v", sent.deliveryID, began, p)
			}
		}
	}
}

// heldByPauses counts the events that put a pause to the test.
func (r records) heldByPauses() (held int) {
	acknowledged := r.pausable()
	for _, p := range r.pauses() {
		held += len(p.sentIn(acknowledged))
	}
	return held
}
