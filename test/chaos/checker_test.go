package chaos

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
	"github.com/hookgov/hookgov/test/rig"
)

// The promises that only real processes can break. Package promises has the rest.
const (
	resentLate       promises.Breach = "sent again too late"
	waitedForOthers  promises.Breach = "direct deliveries waited for Temporal"
	refusedNeedless  promises.Breach = "refused while only Temporal was down"
	acceptedUnstored promises.Breach = "acknowledged while PostgreSQL was down"
	untried          promises.Breach = "the run proves nothing"
	pagedTwice       promises.Breach = "paged twice"
)

type verdict []promises.Violation

func (v *verdict) require(holds bool, otherwise promises.Breach, format string, args ...any) {
	if !holds {
		*v = append(*v, promises.Violation{Breach: otherwise, Detail: fmt.Sprintf(format, args...)})
	}
}

// check returns every broken promise in a run's records.
func check(r records) verdict {
	v := verdict(promises.Check(r.outside()))
	requests := r.requestsByDelivery()
	for _, sent := range r.acknowledged() {
		v.checkLateness(sent, r.log[sent.deliveryID], requests[sent.deliveryID], r.faults)
	}
	v.checkAcceptance(r)
	v.checkResends(r)
	v.checkStorms(r)
	v.checkPages(r)
	return v
}

func interrupted(a *hookgovv1.Attempt) bool { return a.GetResult() == "interrupted" }

func taken(r request) bool { return r.answer == http.StatusOK }

// checkLateness goes by the producer's and the receiver's clocks, since hookgov's may be wrong.
// A result may take a while to be logged, and longer under a fault.
func (v *verdict) checkLateness(sent call, logged *hookgovv1.Delivery, requests []request, faults []fault) {
	if !logged.GetSlaBreached() || logged.GetStatus() != rig.Delivered || len(requests) != 1 {
		return
	}
	allowed, took := logged.GetDeadline().AsTime().Sub(logged.GetAcceptedAt().AsTime()), requests[0].at.Sub(sent.first)
	v.require(took > allowed/4 || slices.ContainsFunc(faults, func(f fault) bool { return f.mayInterrupt(requests[0].at) }),
		promises.FalselyLate, "it arrived after %s: %v", took, logged)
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
			waitedForOthers, "none arrived in the second half of %s", f.kind)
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
