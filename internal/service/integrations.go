package service

import (
	"context"
	"os"
	"reflect"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/escalation/alertmanager"
	"github.com/hookgov/hookgov/escalation/grafana"
	"github.com/hookgov/hookgov/escalation/pagerduty"
	"github.com/hookgov/hookgov/escalation/slack"
	"github.com/hookgov/hookgov/escalation/smtp"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// vendors has one line for each outside service, which is all the wiring that it needs.
// Of two that reach a destination, the earlier is used.
type vendors struct {
	Slack        slack.Flags        `embed:""`
	PagerDuty    pagerduty.Flags    `embed:""`
	Alertmanager alertmanager.Flags `embed:""`
	Grafana      grafana.Flags      `embed:""`
	SMTP         smtp.Flags         `embed:""`
}

func (v *vendors) all() (all []notify.Vendor) {
	for _, flags := range reflect.ValueOf(v).Elem().Fields() {
		all = append(all, flags.Addr().Interface().(notify.Vendor))
	}
	return all
}

func (p *process) connectIntegrations() {
	st := p.engine.Express()
	host := notify.Host{
		Installation: st.Installation(), PublicURL: p.links.Public, Actor: st, Policy: st.Policy, TeamKey: st.TeamKey, Alarms: st.Alarms,
		Failed: p.metrics.NotificationFailed, Log: p.log,
		Describe: func(ctx context.Context, id webhook.IncidentID) (notify.Message, error) {
			facts, err := st.Brief(ctx, id)
			if err != nil {
				return notify.Message{}, err
			}
			return p.announcer.Describe(facts), nil
		},
	}
	p.announcer = &escalation.Announcer{Printer: &notify.Printer{Out: os.Stdout}, Channels: st, Links: p.links, Installation: host.Installation}
	for _, vendor := range p.Vendors.all() {
		integration := vendor.Connect(host)
		p.announcer.Integrations = append(p.announcer.Integrations, integration)
		p.metrics.ExpectNotifications(integration.Name)
		if integration.Note != "" {
			p.note("%s", integration.Note)
		}
	}
}
