package service

import (
	"os"
	"reflect"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/escalation/grafana"
	"github.com/hookgov/hookgov/escalation/pagerduty"
	"github.com/hookgov/hookgov/escalation/slack"
	"github.com/hookgov/hookgov/internal/notify"
)

// vendors has one line for each outside service, which is all the wiring that it needs.
// Of two that reach a destination, the earlier is used.
type vendors struct {
	Slack     slack.Flags     `embed:""`
	PagerDuty pagerduty.Flags `embed:""`
	Grafana   grafana.Flags   `embed:""`
}

func (v *vendors) all() (all []notify.Vendor) {
	for _, flags := range reflect.ValueOf(v).Elem().Fields() {
		all = append(all, flags.Addr().Interface().(notify.Vendor))
	}
	return all
}

func (p *process) connectIntegrations() {
	host := notify.Host{Installation: p.store.Installation(), PublicURL: p.links.Public, Actor: p.store.Express(), Policy: p.store.Policy, Log: p.log}
	p.announcer = &escalation.Announcer{Printer: &notify.Printer{Out: os.Stdout}, Channels: p.store.Express(), Links: p.links, Installation: host.Installation}
	for _, vendor := range p.Vendors.all() {
		integration := vendor.Connect(host)
		p.announcer.Integrations = append(p.announcer.Integrations, integration)
		if p.metrics.ExpectNotifications(integration.Name); integration.Note != "" {
			p.note("%s", integration.Note)
		}
	}
}
