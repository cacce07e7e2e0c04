package grafana

import (
	"context"
	"errors"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Flags set Grafana up. They are a notify.Vendor.
type Flags struct {
	URL   string         `name:"grafana-url" env:"HOOKGOV_GRAFANA_URL" placeholder:"URL" help:"Where the webhook-health dashboard is. Without it, links open the built-in page."`
	Token webhook.Secret `name:"grafana-token" env:"HOOKGOV_GRAFANA_TOKEN" placeholder:"TOKEN" help:"Annotates incidents on the dashboard."`
}

// Check refuses flags that cannot work.
func (f *Flags) Check() error {
	if f.Token != "" && f.URL == "" {
		return errors.New("--grafana-token is of no use without --grafana-url; give that too")
	}
	return weburl.CheckBase("grafana-url", &f.URL)
}

// Connect makes the integration.
func (f *Flags) Connect(notify.Host) notify.Integration {
	client, check := New(f.URL, f.Token), notify.Check{Name: "grafana", Detail: "no URL, so links open the built-in page", Mend: "set HOOKGOV_GRAFANA_URL"}
	if f.URL != "" {
		check.Run, check.Mend = client.Check, "check HOOKGOV_GRAFANA_URL, and that this host can reach it"
	}
	grafana := notify.Integration{Name: "Grafana", Medium: notify.Dashboard, Checks: []notify.Check{check}}
	if f.Token != "" {
		grafana.Notifier = client
	}
	return grafana
}

// Notify is Annotate.
func (c *Client) Notify(ctx context.Context, n notify.Notification) (notify.MessageRef, error) {
	return notify.MessageRef{}, c.Annotate(ctx, n.Message)
}
