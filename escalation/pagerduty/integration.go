package pagerduty

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Flags set PagerDuty up. They are a notify.Vendor.
type Flags struct {
	OnCallKey      webhook.Secret   `name:"pagerduty-oncall-key" env:"HOOKGOV_PAGERDUTY_ONCALL_KEY" placeholder:"KEY" help:"Paged at Tier 2."`
	LeadKey        webhook.Secret   `name:"pagerduty-lead-key" env:"HOOKGOV_PAGERDUTY_LEAD_KEY" placeholder:"KEY" help:"Paged at Tier 3."`
	CTOKey         webhook.Secret   `name:"pagerduty-cto-key" env:"HOOKGOV_PAGERDUTY_CTO_KEY" placeholder:"KEY" help:"Paged at Tier 3, if a critical delivery is hit."`
	InfraKey       webhook.Secret   `name:"pagerduty-infra-key" env:"HOOKGOV_PAGERDUTY_INFRA_KEY" placeholder:"KEY" help:"Paged on a hand-over, and for hookgov's own outage."`
	WebhookSecrets []webhook.Secret `name:"pagerduty-webhook-secret" env:"HOOKGOV_PAGERDUTY_WEBHOOK_SECRET" placeholder:"SECRET" help:"Verifies v3 webhooks at /callbacks/pagerduty. Repeatable."`
	EventsURL      string           `name:"pagerduty-events-url" env:"HOOKGOV_PAGERDUTY_EVENTS_URL" placeholder:"URL" help:"In place of PagerDuty's US host."`
}

// Check refuses flags that cannot work.
func (f *Flags) Check() error { return weburl.CheckBase("pagerduty-events-url", &f.EventsURL) }

// Connect makes the integration. Its check cannot try a key, since that would page someone.
func (f *Flags) Connect(host notify.Host) notify.Integration {
	pager := notify.Integration{
		Name: "PagerDuty", Medium: notify.Pager, Callback: NewCallbackHandler(f.WebhookSecrets, host.Installation, host.Actor, host.Log),
		Checks: []notify.Check{{Name: "pagerduty", Detail: "every audience has a key; only a page can try one: hookgov drill"}},
	}
	pager.ReportsBack = len(f.WebhookSecrets) > 0
	keys := map[notify.Audience]webhook.Secret{notify.OnCall: f.OnCallKey, notify.Lead: f.LeadKey, notify.CTO: f.CTOKey, notify.Infra: f.InfraKey}
	var lacking []string
	for _, audience := range notify.Roles {
		if keys[audience] == "" {
			pager.Lacks, lacking = append(pager.Lacks, audience), append(lacking, string(audience))
		}
	}
	client := New(f.EventsURL, keys, host.Installation)
	pager.Notifier, client.teamKey = client, host.TeamKey
	pager.CheckTeam = func(rules policy.Escalation) notify.Check { return checkTeam(rules, keys) }
	if names := strings.Join(lacking, ", "); names != "" {
		pager.Note = "PagerDuty has no key for " + names + " (HOOKGOV_PAGERDUTY_*_KEY), so those pages are printed here instead."
		pager.Checks[0].Detail = "no key for " + names + ", so those pages are printed"
		pager.Checks[0].Mend = "set HOOKGOV_PAGERDUTY_<AUDIENCE>_KEY, then try them with: hookgov drill"
	}
	return pager
}

func checkTeam(rules policy.Escalation, global map[notify.Audience]webhook.Secret) notify.Check {
	check := notify.Check{Name: "pagerduty"}
	for _, role := range []notify.Audience{notify.OnCall, notify.Lead} {
		key := "its own key"
		if role.Under(rules) == role {
			key = "the global key"
			if global[role] == "" {
				key, check.Mend = "no key", fmt.Sprintf("set oncall_key_env and lead_key_env under teams.%s.pagerduty, in the policy file", rules.Team)
			}
		}
		check.Detail += fmt.Sprintf("%s has %s; ", role, key)
	}
	check.Detail += "try them with: hookgov drill --team " + rules.Team
	return check
}

// Notify triggers, acknowledges or resolves an audience's page.
func (c *Client) Notify(ctx context.Context, n notify.Notification) (notify.MessageRef, error) {
	switch n.Kind {
	case notify.AcknowledgePage:
		return notify.MessageRef{}, c.Acknowledge(ctx, n.To.Audience, n.Incident)
	case notify.ResolvePage:
		return notify.MessageRef{}, c.Resolve(ctx, n.To.Audience, n.Incident)
	}
	return notify.MessageRef{}, c.Trigger(ctx, n.To.Audience, n.Message)
}
