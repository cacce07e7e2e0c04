// Package tiers is the one table of who is told of an incident, and when. The workflow's
// timers, the incident's notices and the labels in the Temporal UI all come from it.
package tiers

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Tier is one step of an escalation.
type Tier struct {
	Number webhook.Tier
	Name   string
	// After is how long an incident has lasted when the tier starts.
	After func(policy.Escalation) time.Duration
	// Posts go to the chat and the dashboard.
	Posts []notify.Kind
	// Pages are woken, and PagesIfCritical too once a critical delivery is hit.
	Pages, PagesIfCritical []notify.Audience
}

// The tiers.
var (
	Automated = Tier{
		Number: webhook.TierAutomated, Name: "automated recovery",
		After: func(policy.Escalation) time.Duration { return 0 },
		Posts: []notify.Kind{notify.PostAlert, notify.Annotate},
	}
	OnCall = Tier{
		Number: webhook.TierOnCall, Name: "on-call",
		After: func(rules policy.Escalation) time.Duration { return rules.Tier2After },
		Posts: []notify.Kind{notify.PostDiagnosis},
		Pages: []notify.Audience{notify.OnCall},
	}
	Engineering = Tier{
		Number: webhook.TierEngineering, Name: "engineering",
		After: func(rules policy.Escalation) time.Duration { return rules.Tier3After },
		Posts: []notify.Kind{notify.PostSummary},
		Pages: []notify.Audience{notify.Lead}, PagesIfCritical: []notify.Audience{notify.CTO},
	}
	all = []Tier{Automated, OnCall, Engineering}
)

// Of returns the tier with a number, or else the nearest.
func Of(number webhook.Tier) Tier { return all[min(max(int(number), 1), len(all))-1] }

// Audiences are those whom the tiers up to one have paged.
func Audiences(upTo webhook.Tier, critical bool) (paged []notify.Audience) {
	for _, tier := range all[:Of(upTo).Number] {
		paged = append(paged, tier.Pages...)
		if critical {
			paged = append(paged, tier.PagesIfCritical...)
		}
	}
	return paged
}

// Sending returns the tier that sends a notice as it starts, if one does.
func Sending(notice notify.Notice) (Tier, bool) {
	at := slices.IndexFunc(all, func(t Tier) bool {
		return slices.Contains(t.Posts, notice.Kind) ||
			notice.Kind == notify.TriggerPage && notice.Text == "" && slices.Contains(slices.Concat(t.Pages, t.PagesIfCritical), notice.Audience.Role())
	})
	return all[max(at, 0)], at >= 0
}

// Paging returns the tier that pages an audience, or the first if none does.
func Paging(audience notify.Audience) Tier {
	tier, _ := Sending(notify.Notice{Kind: notify.TriggerPage, Audience: audience})
	return tier
}

// Title is its number and name.
func (t Tier) Title() string { return fmt.Sprintf("Tier %d, %s", t.Number, t.Name) }

// Summary is what a tier that pages is about to do, as in "Tier 2: page on-call".
func (t Tier) Summary() string {
	return Label(notify.Notice{Kind: notify.TriggerPage, Audience: t.Pages[0]}, policy.Escalation{})
}

// Label names a notice in the Temporal UI, as in "Tier 1: alert #alerts-webhooks".
func Label(notice notify.Notice, rules policy.Escalation) string {
	// The dashboard is marked again at each resolve and reopening, whatever the tier.
	if tier, sends := Sending(notice); sends && notice.Kind != notify.Annotate {
		return fmt.Sprintf("Tier %d: %s", tier.Number, notice.Deed(rules))
	}
	return webhook.Capitalize(notice.Deed(rules))
}
