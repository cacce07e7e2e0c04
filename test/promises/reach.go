package promises

import (
	"slices"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Reach counts how often a run came to each kind of ending, round, hold and incident. Those that it never did are there as zero.
func Reach(record Record) map[string]int {
	a := newAudit(record)
	reached := map[string]int{}
	note := func(corner string, holds bool) {
		reached[corner] += 0
		if holds {
			reached[corner]++
		}
	}
	for _, s := range a.stories {
		for _, r := range s.rounds {
			noteEnding(r, note)
			a.noteCause(s, r, note)
			a.noteHolds(s, r, note)
		}
		if s.last != nil {
			note("ending: pruned", s.asOf(a.End).Delivery == nil)
			note("ending: payload dropped", slices.ContainsFunc(s.sightings, func(seen DeliverySighting) bool { return seen.PayloadGone }))
		}
	}
	for _, id := range a.incidentIDs {
		seen := func(holds func(IncidentSighting) bool) bool { return slices.ContainsFunc(a.incidents[id], holds) }
		note("incident: a team's", seen(func(i IncidentSighting) bool {
			return !i.GetDigestOnly() && !i.GetStorm() && !i.GetDrill() && !i.GetSilence()
		}))
		note("incident: a silence", seen(IncidentSighting.GetSilence))
		note("incident: a type's storm", seen(func(i IncidentSighting) bool { return i.GetStorm() && i.GetEvent() != "" }))
		note("incident: a customer's", seen(IncidentSighting.GetDigestOnly))
		note("incident: a storm", seen(IncidentSighting.GetStorm))
		note("incident: a tenant's, in a storm", seen(func(i IncidentSighting) bool { return i.GetStormId() != 0 && i.GetTenant() != "" }))
	}
	return reached
}

// endings are told apart by the words of their reasons.
var endings = map[string]string{
	"failed: budget spent":             "on attempt",
	"failed: not retried":              "which is not retried",
	"failed: our payload":              "since other receivers fail",
	"failed: budget lowered":           "budget was lowered",
	"failed: held by failures":         "expired after being held",
	"failed: waited for the retention": "expired after waiting",
	"failed: endpoint disabled":        "was disabled",
	"failed: endpoint removed":         "was removed",
	"failed: endpoint reassigned":      "to another tenant",
	"failed: filter could not judge":   "filter failed",
	"failed: transform failed":         "transform failed",
	"canceled: by a person":            "canceled by",
	"canceled: erased":                 "was erased",
	"canceled: endpoint deleted":       "was deleted",
	"canceled: workflow terminated":    "was terminated",
}

func noteEnding(r round, note func(string, bool)) {
	note("ending: delivered", r.GetStatus() == delivered)
	for ending, words := range endings {
		note("ending: "+ending, strings.Contains(r.GetReason(), words))
	}
}

func (a *audit) noteCause(s *story, r round, note func(string, bool)) {
	backfilled, byHand := a.backfilled(s, r), a.byHand(s, r)
	note("round: a backfill", backfilled)
	note("round: a person's", byHand && !backfilled)
	note("round: automatic", !byHand && r.GetRound() > 1)
}

func (a *audit) noteHolds(s *story, r round, note func(string, bool)) {
	held := func(holds func(Setup) bool) bool { return slices.ContainsFunc(a.setupsIn(s.endpoint, r.Span), holds) }
	waited := len(r.attempts) == 0 || timeOf(r.attempts[0].GetStartedAt()).Sub(r.From) > a.Slack
	behind := waited && r.GetOrderingKey() != "" && slices.ContainsFunc(a.storiesAt[s.endpoint], func(other *story) bool {
		ahead := other.asOf(r.From).Delivery
		return other != s && ahead.GetStatus() == pending && ahead.GetOrderingKey() == r.GetOrderingKey()
	})
	note("hold: the circuit", slices.ContainsFunc(r.attempts, (*v1.Attempt).GetProbe))
	note("hold: a forced circuit", held(func(s Setup) bool { return s.Forced }))
	note("hold: a tenant's pause", held(func(s Setup) bool { return s.PausedByTenant }))
	note("hold: another pause", held(func(s Setup) bool { return s.Paused && !s.PausedByTenant && !s.Retired }))
	note("hold: retirement", held(func(s Setup) bool { return s.Retired }))
	note("hold: a window", a.everInWindow(s.endpoint, r.Span))
	note("hold: a limit", waited && held(func(s Setup) bool { return s.Limited }) && !a.everHeld(s.endpoint, r.Span) && !behind)
	note("hold: the receiver's limit", slices.ContainsFunc(r.attempts, limited))
	note("hold: an ordering key", behind)
	note("hold: an interrupted request", slices.ContainsFunc(r.attempts, interrupted))
}
