package chaos

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// breach names a promise that was broken.
type breach string

const (
	lost             breach = "lost"
	unfinished       breach = "neither delivered nor failed"
	neverArrived     breach = "logged as delivered, but not taken"
	gaveUpEarly      breach = "failed with budget left"
	overBudget       breach = "over its budget"
	wronglyCharged   breach = "charged for a failure that was not the receiver's"
	unloggedRequest  breach = "a request is not in the log"
	needlessRepeat   breach = "repeated without cause"
	altered          breach = "altered"
	wrongTenant      breach = "at another tenant's receiver"
	outOfOrder       breach = "arrived after a later event with its key"
	sentInPause      breach = "sent while paused"
	resentLate       breach = "sent again too late"
	stoodStill       breach = "direct deliveries waited for Temporal"
	falselyLate      breach = "marked late, though it was not"
	needlessPage     breach = "paged for nothing"
	stray            breach = "never acknowledged"
	refusedNeedless  breach = "refused while only Temporal was down"
	acceptedUnstored breach = "acknowledged while PostgreSQL was down"
	untried          breach = "the run proves nothing"
	unalerted        breach = "no alert"
	unpaged          breach = "no page"
	pagedTwice       breach = "paged twice"
	leftOpen         breach = "left open"
)

type violation struct {
	breach breach
	detail string
}

type verdict []violation

func (v *verdict) require(holds bool, otherwise breach, format string, args ...any) {
	if !holds {
		*v = append(*v, violation{otherwise, fmt.Sprintf(format, args...)})
	}
}

// check returns every broken promise in a run's records.
func check(r records) (v verdict) {
	unclaimed := r.requestsByDelivery()
	for _, sent := range r.acknowledged() {
		requests, logged := unclaimed[sent.deliveryID], r.log[sent.deliveryID]
		delete(unclaimed, sent.deliveryID)
		v.checkBytes(sent, requests)
		v.require(logged != nil, lost, "%s to %s was acknowledged, and is not in the log", sent.deliveryID, sent.endpoint)
		if logged != nil {
			v.checkEnding(sent, logged, requests)
			v.checkRepeats(logged, requests, r.faults)
			v.checkLateness(sent, logged, requests, r.faults)
		}
	}
	// The producer repeats a refused call under its idempotency key, so it comes to know every ID.
	for id := range unclaimed {
		v.require(false, stray, "%q reached a receiver", id)
	}
	v.checkOrder(r)
	v.checkPauses(r)
	v.checkAcceptance(r)
	v.checkResends(r)
	v.checkAlerts(r)
	v.checkPages(r)
	return v
}

func interrupted(a *hookgovv1.Attempt) bool { return a.GetResult() == "interrupted" }
func completed(a *hookgovv1.Attempt) bool   { return !interrupted(a) }
func spends(a *hookgovv1.Attempt) bool      { return completed(a) && !a.GetProbe() }
func blames(a *hookgovv1.Attempt) bool      { return completed(a) && a.GetResult() != "success" }

func taken(r request) bool    { return r.answer == http.StatusOK }
func rejected(r request) bool { return r.answer == http.StatusUnprocessableEntity }

// settled reports whether the answer leaves nothing to retry.
func settled(r request) bool { return taken(r) || rejected(r) }

func (v *verdict) checkBytes(sent call, requests []request) {
	for _, got := range requests {
		var envelope struct {
			ID   string          `json:"delivery_id"`
			Data json.RawMessage `json:"data"`
		}
		if tenantOf(got.endpoint) != tenantOf(sent.endpoint) {
			v.require(false, wrongTenant, "%s to %s arrived at %s", sent.deliveryID, sent.endpoint, got.endpoint)
			continue
		}
		intact := json.Unmarshal([]byte(got.body), &envelope) == nil && envelope.ID == sent.deliveryID && string(envelope.Data) == sent.payload
		v.require(intact && got.signed && got.endpoint == sent.endpoint && got.body == requests[0].body, altered,
			"%s to %s arrived at %s (signed: %t) as %.200s", sent.deliveryID, sent.endpoint, got.endpoint, got.signed, got.body)
	}
}

func (v *verdict) checkEnding(sent call, logged *hookgovv1.Delivery, requests []request) {
	spent, budget := count(logged.GetAttempts(), spends), budgets[sent.priority]
	v.require(spent <= budget, overBudget, "%v", logged)
	switch logged.GetStatus() {
	case rig.Delivered:
		v.require(slices.ContainsFunc(requests, taken), neverArrived, "%v", logged)
	case rig.Failed:
		v.require(spent >= budget || slices.ContainsFunc(requests, rejected), gaveUpEarly, "%v", logged)
	default:
		v.require(false, unfinished, "%v", logged)
	}
}

// checkRepeats counts requests against attempts, and does not pair them off: an
// interrupted attempt may never arrive, or arrive after the one that replaced it.
// Since the log has every request, and no failure that the receiver did not give,
// the log's order stands for the receiver's.
func (v *verdict) checkRepeats(logged *hookgovv1.Delivery, requests []request, faults []fault) {
	attempts := logged.GetAttempts()
	v.require(len(requests) <= len(attempts), unloggedRequest, "%d arrived for %v", len(requests), logged)
	failures := len(requests) - count(requests, taken)
	v.require(count(attempts, blames) <= failures, wronglyCharged, "the receiver failed %d requests of %v", failures, logged)
	for n, attempt := range attempts {
		final := completed(attempt) && settled(request{answer: int(attempt.GetStatusCode())})
		v.require(!final || n == len(attempts)-1, needlessRepeat, "an attempt follows the final answer in %v", logged)
		excused := slices.ContainsFunc(faults, func(f fault) bool { return f.mayInterrupt(attempt.GetStartedAt().AsTime()) })
		v.require(completed(attempt) || excused, needlessRepeat, "no fault explains the interruption in %v", logged)
	}
}

// checkLateness goes by the producer's and the receiver's clocks. A result may take a while to be logged, and longer under a fault.
func (v *verdict) checkLateness(sent call, logged *hookgovv1.Delivery, requests []request, faults []fault) {
	if !logged.GetSlaBreached() || logged.GetStatus() != rig.Delivered || len(requests) != 1 {
		return
	}
	allowed, took := logged.GetDeadline().AsTime().Sub(logged.GetAcceptedAt().AsTime()), requests[0].at.Sub(sent.first)
	v.require(took > allowed/4 || slices.ContainsFunc(faults, func(f fault) bool { return f.mayInterrupt(requests[0].at) }),
		falselyLate, "it arrived after %s: %v", took, logged)
}

func (v *verdict) checkAcceptance(r records) {
	for _, f := range r.faults {
		if !f.kind.losesTemporal() && !f.kind.losesStore() {
			continue
		}
		calls := r.callsWithin(f.span)
		v.require(len(calls) > 0, untried, "no Send was answered with %s", f.kind)
		for _, c := range calls {
			v.require(!f.kind.losesTemporal() || c.refusal == nil, refusedNeedless, "%v", c.refusal)
			v.require(!f.kind.losesStore() || c.refusal != nil, acceptedUnstored, "%s", c.deliveryID)
		}
		secondHalf := span{f.from.Add(f.to.Sub(f.from) / 2), f.to}
		v.require(!f.kind.losesTemporal() || slices.ContainsFunc(r.requests, func(got request) bool { return direct(got.endpoint) && secondHalf.holds(got.at) }),
			stoodStill, "none arrived in the second half of %s", f.kind)
	}
}

func (v *verdict) checkResends(r records) {
	if r.resendWithin == 0 {
		return
	}
	var longest time.Duration
	for n, f := range r.faults {
		if f.kind.crashes() {
			longest = max(longest, r.slowestResend(n, r.cutOffBy(n)))
		}
	}
	v.require(longest > 0, untried, "no crash cut an attempt off")
	v.require(longest <= r.resendWithin, resentLate, "%s after a crash", longest)
}
