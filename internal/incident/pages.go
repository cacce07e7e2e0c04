package incident

import (
	"maps"
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pageWhoIsDue runs after every change, so that the CTO is paged for a critical
// delivery hit after Tier 3 began, and a reopened incident wakes its people again.
// A storm's pages go by its members instead.
func (i *Incident) pageWhoIsDue() {
	if !i.IsStorm() && i.QuietSince.IsZero() { // a team that inherits one that has passed need not wake
		i.pageConcerned()
	}
	if i.HandedOver {
		i.page(notify.Infra)
	}
	i.renewLapsedPages()
}

func (i *Incident) page(audiences ...notify.Audience) {
	for _, audience := range audiences {
		if !slices.Contains(i.Paged, audience) {
			i.Paged = append(i.Paged, audience)
			i.tell(notify.Notice{Kind: notify.TriggerPage, Audience: audience})
		}
	}
}

// Urgent reports whether its pages are of critical severity.
func (i *Incident) Urgent() bool {
	if i.IsStorm() {
		return i.Calls.Critical || slices.Contains(i.Paged, notify.CTO)
	}
	return i.Critical > 0
}

// Calls has, for each audience, the earliest clock among a storm's members that would page it.
type Calls struct {
	Clocks map[notify.Audience]time.Time `json:"clocks,omitempty"`
	// Critical says that one of them has a critical delivery hit.
	Critical bool `json:"critical,omitempty"`
}

// caller is what a storm's pages go by, of some members that stand alike.
type caller struct {
	rules      policy.Escalation
	clockStart time.Time
	maxTier    webhook.Tier
	critical   bool
}

// add takes in a member. One that may not page lends neither its clock nor its priority.
// The clock is shifted by however much its profile's tiers differ from the storm's.
func (c *Calls) add(member caller, storm policy.Escalation) {
	for _, audience := range audiencesUnder(member.rules, member.maxTier, member.critical) {
		if c.Clocks == nil {
			c.Clocks = map[notify.Audience]time.Time{}
		}
		after := tiers.Paging(audience).After
		clock := member.clockStart.Add(after(member.rules) - after(storm))
		c.Clocks[audience], c.Critical = webhook.Earliest(c.Clocks[audience], clock), c.Critical || member.critical
	}
}

// upTo lists those whom the tiers up to one are to page, in the tiers' order.
func (c *Calls) upTo(tier webhook.Tier) (called []notify.Audience) {
	all := slices.Sorted(maps.Keys(c.Clocks))
	for _, role := range tiers.Audiences(tier, true) {
		for _, audience := range all {
			if audience.Role() == role {
				called = append(called, audience)
			}
		}
	}
	return called
}

// clockOfCall is what a storm's page is timed from. It has no clock of its own: it goes
// by the first member that would send the page, or by its snooze if that is later.
func (i *Incident) clockOfCall(audience notify.Audience) time.Time {
	return webhook.Later(i.Calls.Clocks[audience], i.SnoozedClock)
}

// callAt is when a storm pages an audience that its tier has reached, or zero if it will not.
func (i *Incident) callAt(audience notify.Audience) time.Time {
	if _, called := i.Calls.Clocks[audience]; !called || !i.Open() || slices.Contains(i.Paged, audience) {
		return time.Time{}
	}
	return i.clockOfCall(audience).Add(tiers.Paging(audience).After(i.Rules))
}

func (i *Incident) call(audience notify.Audience) {
	i.page(audience)
	i.Called = append(i.Called, audience)
}

// standDown ends the pages that no open member would send, so that members which
// may not page keep nobody awake, nor an acknowledgement in force.
func (i *Incident) standDown(open Calls, now time.Time) {
	i.Called = slices.DeleteFunc(i.Called, func(audience notify.Audience) bool {
		if _, called := open.Clocks[audience]; called || i.standsIn(audience) {
			return false
		}
		i.Log(now, "", "The page for %s has ended, since no open member calls for it.", audience.Name())
		i.endPage(audience)
		return true
	})
}
