package incident

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// NextTierAt is when the next tier starts, or zero if none is coming.
func (i *Incident) NextTierAt() time.Time {
	if !i.Open() || i.Silent() || i.Tier >= i.MaxTier || !i.QuietSince.IsZero() {
		return time.Time{}
	}
	return i.clockFor(i.Tier + 1).Add(i.tierAfter(i.Tier + 1))
}

// NextStepAt is NextTierAt or, if that is sooner, when a storm pages someone whom
// its tier has yet to: the CTO for a later member, say.
func (i *Incident) NextStepAt() time.Time {
	at := i.NextTierAt()
	for _, audience := range i.Calls.upTo(i.Tier) {
		at = webhook.Earliest(at, i.callAt(audience))
	}
	return at
}

// TakeStep takes the next step, if that is due by the given time.
func (i *Incident) TakeStep(by, now time.Time) {
	due := func(at time.Time) bool { return !at.IsZero() && !at.After(by) }
	if due(i.NextTierAt()) {
		i.startNextTier(now)
	}
	for _, audience := range i.Calls.upTo(i.Tier) {
		if due(i.callAt(audience)) {
			i.call(audience)
		}
	}
}

// clockFor is what a tier is timed from.
func (i *Incident) clockFor(tier webhook.Tier) time.Time {
	if !i.IsStorm() {
		return webhook.Later(i.ClockStart, i.HeldBack)
	}
	var first time.Time
	for audience, clock := range i.Calls.Clocks {
		if audience.Role() == tiers.Of(tier).Pages[0] {
			first = webhook.Earliest(first, clock)
		}
	}
	return webhook.Later(first, i.SnoozedClock)
}

// tierAfter is how long after the clock's start a tier begins.
func (i *Incident) tierAfter(tier webhook.Tier) time.Duration {
	if i.IsDrill() {
		return time.Duration(tier-1) * i.DrillStep
	}
	return tiers.Of(tier).After(i.Rules)
}

func (i *Incident) startNextTier(now time.Time) {
	i.Tier++
	i.Log(now, "", "Tier %d started.", i.Tier)
	i.post(tiers.Of(i.Tier))
}

func (i *Incident) post(tier tiers.Tier) {
	for _, kind := range tier.Posts {
		i.tell(notify.Notice{Kind: kind})
	}
}

// Follow brings a member's tier up to its own clock, but not past its storm's. It
// is worked out when it is read, since 10,000 timers would hold up the storm's.
func (i *Incident) Follow(storm *Incident, now time.Time) {
	i.HeldBack = storm.SnoozedClock
	for i.Open() && i.Tier < min(i.MaxTier, storm.Tier) &&
		!i.ClockStart.Add(i.tierAfter(i.Tier+1)).After(cmp.Or(i.QuietSince, now)) {
		i.Tier++
	}
}

// trialLead gives a trial's request the default time-out before the tier pages.
const trialLead = 30 * time.Second

// NextTrial is when one failed delivery is tried again, shortly before a tier, so that
// nobody is woken for a blip on a quiet endpoint. The time is zero if none will be.
// A customer's has no tiers, and is tried as often as it would be probed, so that its recovery shows.
func (i *Incident) NextTrial() (time.Time, webhook.Tier) {
	if !i.AutoRedeliver || !i.Open() || !i.Serious || i.Failed == 0 || !i.QuietSince.IsZero() {
		return time.Time{}, 0
	}
	if i.Silent() {
		return webhook.Later(i.TriedAt, i.LastTroubleAt).Add(i.TrialEvery), 0
	}
	for tier := i.Tier + 1; tier <= i.MaxTier; tier++ {
		starts := i.tierAfter(tier)
		if at := i.clockFor(tier).Add(starts - min(trialLead, (starts-i.tierAfter(tier-1))/2)); at.After(i.TriedAt) {
			return at, tier
		}
	}
	return time.Time{}, 0
}

// TrialIsLate reports whether a customer's should have had one since its last failure.
func (i *Incident) TrialIsLate(lastFailureAt, now time.Time) bool {
	next, _ := i.NextTrial()
	return i.Silent() && !next.IsZero() && now.Sub(lastFailureAt) > i.TrialEvery
}

// ResendsOnRecovery reports whether it is quiet, with failed deliveries for auto_redeliver to send again.
func (i *Incident) ResendsOnRecovery() bool {
	return !i.QuietSince.IsZero() && i.AutoRedeliver && i.Serious && i.Failed > 0
}
