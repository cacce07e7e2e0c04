package incident

import (
	"cmp"
	"slices"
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

// NextStepAt is NextTierAt and, for a storm that is at Tier 3 already, when a
// member that has a critical delivery hit gets there too.
func (i *Incident) NextStepAt(rules policy.Escalation) time.Time {
	if i.Tier < webhook.TierEngineering {
		return i.NextTierAt(rules)
	}
	if !i.Open() || i.CTODue || i.Calls.CTO.IsZero() {
		return time.Time{}
	}
	return later(i.Calls.CTO, i.snoozedClock()).Add(rules.Tier3After)
}

// TakeStep takes the next step, if that is due by the given time.
func (i *Incident) TakeStep(rules policy.Escalation, by, now time.Time) {
	due := func() bool {
		at := i.NextStepAt(rules)
		return !at.IsZero() && !at.After(by)
	}
	if i.Tier < webhook.TierEngineering && due() {
		i.startNextTier(now)
	}
	if i.Tier == webhook.TierEngineering && due() {
		i.CTODue = true
	}
}

// clockFor is what a tier is timed from. A storm has no clock of its own: it goes
// by the first member that would reach the tier, or by its snooze if that is later.
func (i *Incident) clockFor(tier webhook.Tier) time.Time {
	switch {
	case !i.IsStorm():
		return later(i.ClockStart, i.heldBack)
	case tier == webhook.TierOnCall:
		return later(i.Calls.OnCall, i.snoozedClock())
	default:
		return later(i.Calls.Lead, i.snoozedClock())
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
	i.heldBack = storm.snoozedClock()
	for i.Open() && i.Tier < min(i.MaxTier, storm.Tier) &&
		!i.ClockStart.Add(i.tierAfter(rules, i.Tier+1)).After(cmp.Or(i.QuietSince, now)) {
		i.Tier++
	}
}

// trialLead gives a trial's request the default time-out before the tier pages.
const trialLead = 30 * time.Second

// TrialAt is when one failed delivery is tried again, shortly before a tier, so
// that nobody is woken for a blip on a quiet endpoint. It is zero if none will be.
func (i *Incident) TrialAt(rules policy.Escalation) time.Time {
	tier := i.TrialTier()
	if !i.AutoRedeliver || !i.Open() || !i.Serious || i.Failed == 0 || !i.QuietSince.IsZero() || tier > i.MaxTier {
		return time.Time{}
	}
	starts := i.tierAfter(rules, tier)
	return i.ClockStart.Add(starts - min(trialLead, (starts-i.tierAfter(rules, tier-1))/2))
}

// TrialTier is the tier that the next trial comes before.
func (i *Incident) TrialTier() webhook.Tier { return max(i.Tier, i.Tried) + 1 }

// Urgent reports whether its pages are of critical severity.
func (i *Incident) Urgent() bool {
	if i.IsStorm() {
		return i.Calls.Critical || i.CTODue
	}
	return i.Critical > 0
}

// pageWhoIsDue runs after every change, so that the CTO is paged for a critical
// delivery hit after Tier 3 began, and a reopened incident wakes its people again.
func (i *Incident) pageWhoIsDue() {
	if i.Tier >= webhook.TierOnCall {
		i.page(notify.OnCall)
	}
	if i.Tier >= webhook.TierEngineering {
		i.page(notify.Lead)
		if i.CTODue || i.Critical > 0 && !i.IsStorm() {
			i.page(notify.CTO)
		}
	}
	if i.HandedOver {
		i.page(notify.Infra)
	}
}

func (i *Incident) page(audience notify.Audience) {
	if !slices.Contains(i.Paged, audience) {
		i.Paged = append(i.Paged, audience)
		i.tell(Notice{Kind: TriggerPage, Audience: audience})
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Earliest returns the first of the times that are set, or zero.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
