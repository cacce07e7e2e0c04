package service

import (
	"os"
	"strings"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/escalation/grafana"
	"github.com/hookgov/hookgov/escalation/pagerduty"
	"github.com/hookgov/hookgov/escalation/slack"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// integrations are the outside services. A client is nil where one is not set up.
type integrations struct {
	slack   *slack.Client
	grafana *grafana.Client
	// unpaged lists the audiences that have no PagerDuty key.
	unpaged []string
}

func (p *process) connectIntegrations() {
	p.announcer = &escalation.Announcer{
		Pagers: map[notify.Audience]notify.Pager{}, Printer: &notify.Printer{Out: os.Stdout},
		Channels: p.store.Express(), Links: p.links, Installation: p.store.Installation(),
	}
	if p.SlackToken == "" {
		p.note("Slack is not set up (HOOKGOV_SLACK_TOKEN), so alerts are printed here instead.")
	} else {
		p.integrations.slack = slack.New(p.SlackToken, p.SlackAPIURL)
		p.announcer.Chat = p.integrations.slack
	}

	keys := map[notify.Audience]webhook.Secret{
		notify.OnCall: p.PagerDutyOnCallKey, notify.Lead: p.PagerDutyLeadKey, notify.CTO: p.PagerDutyCTOKey, notify.Infra: p.PagerDutyInfraKey,
	}
	pager := pagerduty.New(p.PagerDutyEventsURL, keys, p.store.Installation())
	for _, audience := range []notify.Audience{notify.OnCall, notify.Lead, notify.CTO, notify.Infra} {
		if keys[audience] == "" {
			p.integrations.unpaged = append(p.integrations.unpaged, string(audience))
		} else {
			p.announcer.Pagers[audience] = pager
		}
	}
	if unpaged := p.integrations.unpaged; len(unpaged) > 0 {
		p.note("PagerDuty has no key for %s (HOOKGOV_PAGERDUTY_*_KEY), so those pages are printed here instead.", strings.Join(unpaged, ", "))
	}

	if p.GrafanaURL != "" {
		p.integrations.grafana = grafana.New(p.GrafanaURL, p.GrafanaToken)
	}
	if p.GrafanaToken != "" {
		p.announcer.Annotator = p.integrations.grafana
	}
}
