package incident

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pageWhoIsDue runs after every change, so that the CTO is paged for a critical
// delivery hit after Tier 3 began, and a reopened incident wakes its people again.
// A storm's pages go by its members instead.
func (i *Incident) pageWhoIsDue() {
	if !i.IsStorm() {
		i.page(tiers.Audiences(i.Tier, i.Critical > 0)...)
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

// add takes in a member. One that may not page lends neither its clock nor its priority.
func (c *Calls) add(clockStart time.Time, maxTier webhook.Tier, critical bool) {
	for _, audience := range tiers.Audiences(maxTier, critical) {
		if c.Clocks == nil {
			c.Clocks = map[notify.Audience]time.Time{}
		}
		c.Clocks[audience], c.Critical = webhook.Earliest(c.Clocks[audience], clockStart), c.Critical || critical
	}
}

// clockOfCall is what a storm's page is timed from. It has no clock of its own: it goes
// by the first member that would send the page, or by its snooze if that is later.
func (i *Incident) clockOfCall(audience notify.Audience) time.Time {
	return webhook.Later(i.Calls.Clocks[audience], i.snoozedClock())
}

// callAt is when a storm pages an audience that its tier has reached, or zero if it will not.
func (i *Incident) callAt(audience notify.Audience) time.Time {
	if _, called := i.Calls.Clocks[audience]; !called || !i.Open() || slices.Contains(i.Paged, audience) {
		return time.Time{}
	}
	tier, _ := tiers.Sending(notify.Notice{Kind: notify.TriggerPage, Audience: audience})
	return i.clockOfCall(audience).Add(tier.After(i.Rules))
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
