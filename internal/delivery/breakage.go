package delivery

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is what a revision of the policy file is held to have broken, once it is rolled back.

// Breakage says where and when to look for that. Its JSON is a stored format.
type Breakage struct {
	// Revision is the one that was rolled back, at Until. Since is when the restored one had been replaced.
	Revision int64     `json:"revision"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until"`
	// Altered were sent to in another way meanwhile, or were missing, so their failures are put down to it.
	Altered []Holder `json:"altered,omitempty"`
	// Rerouted were given other events meanwhile, or none.
	Rerouted []Subscription `json:"rerouted,omitempty"`
}

// Holder is an endpoint as one tenant's.
type Holder struct {
	Endpoint string `json:"endpoint"`
	Tenant   string `json:"tenant,omitempty"`
}

// Subscription is what an endpoint asks for in the restored revision.
type Subscription struct {
	Holder
	Events []string `json:"events"`
	Filter string   `json:"filter,omitempty"`
}

// Compare finds the endpoints, given the API's own. One that only the bad revision had is not among them, since nothing can be sent to it.
func (b *Breakage) Compare(bad, restored policy.Document, ofAPI []webhook.Endpoint) {
	meanwhile := bad.ByName()
	for _, is := range restored.Endpoints {
		was, existed := meanwhile[is.Name]
		holder := Holder{is.Name, is.Tenant}
		absent := !existed || was.Tenant != is.Tenant
		paced := was.MaxInFlight != is.MaxInFlight || was.RateLimit != is.RateLimit
		if absent || paced || !was.ReachedLike(is) || !sentAlike(bad.For(was), restored.For(is)) {
			b.Altered = append(b.Altered, holder)
		}
		if absent || was.Filter != is.Filter || !slices.Equal(was.Events, is.Events) {
			b.Rerouted = append(b.Rerouted, Subscription{holder, is.Events, is.Filter})
		}
	}
	for _, e := range ofAPI {
		if !sentAlike(bad.For(e), restored.For(e)) {
			b.Altered = append(b.Altered, Holder{e.Name, e.Tenant})
		}
	}
}

// sentAlike leaves out who is told, and a chat message's words, which fail no delivery.
func sentAlike(a, b policy.Rules) bool {
	a.Escalation = b.Escalation
	a.NotifyAfter = b.NotifyAfter
	a.Reshaping.EventTypes = b.Reshaping.EventTypes
	return reflect.DeepEqual(a, b)
}

// Keep drops the other endpoints.
func (b *Breakage) Keep(reachable func(Holder) bool) {
	b.Altered = slices.DeleteFunc(b.Altered, func(h Holder) bool { return !reachable(h) })
	b.Rerouted = slices.DeleteFunc(b.Rerouted, func(s Subscription) bool { return !reachable(s.Holder) })
}

// LeaveOutSearched drops the subscriptions whose missed events an earlier mend has all queued.
func (b *Breakage) LeaveOutSearched(earlier Breakage) {
	if earlier.Revision != b.Revision {
		return
	}
	searched := map[Holder]bool{}
	for _, s := range earlier.Rerouted {
		searched[s.Holder] = true
	}
	b.Rerouted = slices.DeleteFunc(b.Rerouted, func(s Subscription) bool { return searched[s.Holder] })
}

// EventsUntil is the end of the events to look through, for a redelivery that is asked for at a time.
// It lies past the rollback, since events went the old way until that was committed.
func (b *Breakage) EventsUntil(askedAt time.Time) time.Time {
	return webhook.Earliest(b.Until.Add(time.Minute), askedAt.Add(time.Second))
}

// NeverGiven reports whether an endpoint has yet to be offered an event, given its delivery of that or nil.
func NeverGiven(earlier *State) bool {
	return earlier == nil || earlier.Reason == BackfillWithdrawn || strings.HasPrefix(earlier.Reason, FilterFailed)
}

// StoppedByAnswersSince reports whether what its receiver has answered since a time has paused or disabled it.
func (s EndpointState) StoppedByAnswersSince(since time.Time) bool {
	return s.pausedByAnswerSince(since) || s.Disabled() && !s.DisabledAt.Before(since)
}

func (s EndpointState) pausedByAnswerSince(since time.Time) bool {
	return s.PauseReason != "" && s.PausedBy == tenancy.Receiver && !s.LastFailureAt.Before(since)
}

// ForgetAnswersSince lets it receive again, since those answers were to a wrong request. A person's pause stays.
func (s *EndpointState) ForgetAnswersSince(since, now time.Time) {
	if s.pausedByAnswerSince(since) {
		s.PauseReason = ""
		s.ClearedAt = now
	}
	if !s.DisabledAt.Before(since) {
		s.Enable(now)
	}
}
