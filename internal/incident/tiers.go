package incident

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// NextTierAt is when the next tier starts, or zero if none is coming.
func (i *Incident) NextTierAt(rules policy.Escalation) time.Time {
	if !i.Open() || i.Tier >= i.MaxTier || !i.QuietSince.IsZero() {
		return time.Time{}
	}
	return i.clockFor(i.Tier + 1).Add(i.tierAfter(rules, i.Tier+1))
}

// NextStepAt is NextTierAt or, if that is sooner, when a storm pages someone whom
// its tier has yet to: the CTO for a later member, say.
func (i *Incident) NextStepAt(rules policy.Escalation) time.Time {
	at := i.NextTierAt(rules)
	for _, audience := range audiencesOf(i.Tier, true) {
		at = webhook.Earliest(at, i.callAt(audience, rules))
	}
	return at
}

// TakeStep takes the next step, if that is due by the given time.
func (i *Incident) TakeStep(rules policy.Escalation, by, now time.Time) {
	due := func(at time.Time) bool { return !at.IsZero() && !at.After(by) }
	if due(i.NextTierAt(rules)) {
		i.startNextTier(now)
	}
	for _, audience := range audiencesOf(i.Tier, true) {
		if due(i.callAt(audience, rules)) {
			i.call(audience)
		}
	}
}

// clockFor is what a tier is timed from.
func (i *Incident) clockFor(tier webhook.Tier) time.Time {
	switch {
	case !i.IsStorm():
		return webhook.Later(i.ClockStart, i.HeldBack)
	case tier == webhook.TierOnCall:
		return i.clockOfCall(notify.OnCall)
	default:
		return i.clockOfCall(notify.Lead)
	}
}

// tierAfter is how long after the clock's start a tier begins.
func (i *Incident) tierAfter(rules policy.Escalation, tier webhook.Tier) time.Duration {
	switch {
	case i.IsDrill():
		return time.Duration(tier-1) * i.DrillStep
	case tier == webhook.TierAutomated:
		return 0
	case tier == webhook.TierOnCall:
		return rules.Tier2After
	default:
		return rules.Tier3After
	}
}

func (i *Incident) startNextTier(now time.Time) {
	i.Tier++
	i.Log(now, "", "Tier %d started.", i.Tier)
	if i.Tier == webhook.TierOnCall {
		i.tell(Notice{Kind: PostDiagnosis})
	} else {
		i.tell(Notice{Kind: PostSummary})
	}
}

// Follow brings a member's tier up to its own clock, but not past its storm's. It
// is worked out when it is read, since 10,000 timers would hold up the storm's.
func (i *Incident) Follow(storm *Incident, rules policy.Escalation, now time.Time) {
	i.HeldBack = storm.snoozedClock()
	for i.Open() && i.Tier < min(i.MaxTier, storm.Tier) &&
		!i.ClockStart.Add(i.tierAfter(rules, i.Tier+1)).After(cmp.Or(i.QuietSince, now)) {
		i.Tier++
	}
}

// trialLead gives a trial's request the default time-out before the tier pages.
const trialLead = 30 * time.Second

// NextTrial is when one failed delivery is tried again, shortly before a tier, so that
// nobody is woken for a blip on a quiet endpoint. The time is zero if none will be.
func (i *Incident) NextTrial(rules policy.Escalation) (time.Time, webhook.Tier) {
	if !i.AutoRedeliver || !i.Open() || !i.Serious || i.Failed == 0 || !i.QuietSince.IsZero() {
		return time.Time{}, 0
	}
	for tier := i.Tier + 1; tier <= i.MaxTier; tier++ {
		starts := i.tierAfter(rules, tier)
		if at := i.clockFor(tier).Add(starts - min(trialLead, (starts-i.tierAfter(rules, tier-1))/2)); at.After(i.TriedAt) {
			return at, tier
		}
	}
	return time.Time{}, 0
}
