package slack

import (
	"context"
	"errors"
	"strings"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Flags set Slack up. They are a notify.Vendor.
type Flags struct {
	Token         webhook.Secret `name:"slack-token" env:"HOOKGOV_SLACK_TOKEN" placeholder:"TOKEN" help:"The Slack app's bot token."`
	SigningSecret webhook.Secret `name:"slack-signing-secret" env:"HOOKGOV_SLACK_SIGNING_SECRET" placeholder:"SECRET" help:"Verifies button presses at /callbacks/slack."`
	AppToken      webhook.Secret `name:"slack-app-token" env:"HOOKGOV_SLACK_APP_TOKEN" placeholder:"TOKEN" help:"Takes button presses over Socket Mode."`
	APIURL        string         `name:"slack-api-url" env:"HOOKGOV_SLACK_API_URL" placeholder:"URL" help:"In place of Slack's own."`
}

// Check refuses flags that cannot work.
func (f *Flags) Check() error { return weburl.CheckBase("slack-api-url", &f.APIURL) }

// Connect makes the integration.
func (f *Flags) Connect(host notify.Host) notify.Integration {
	slack := notify.Integration{Name: "Slack", Medium: notify.Chat, Callback: NewCallbackHandler(f.SigningSecret, host.Installation, host.Actor, host.Log)}
	posts := notify.Check{Name: "slack", Detail: "no token, so alerts are printed", Mend: "set HOOKGOV_SLACK_TOKEN"}
	if f.Token == "" {
		slack.Note = "Slack is not set up (HOOKGOV_SLACK_TOKEN), so alerts are printed here instead."
	} else {
		client := New(f.Token, f.APIURL)
		slack.Notifier, posts.Mend = client, "check that this host can reach Slack"
		posts.Run = func(ctx context.Context) (string, error) {
			live, err := host.Policy(ctx)
			if err != nil {
				return "", &notify.Refusal{Cause: err.Error(), Mend: "mend the store, which names the channel"}
			}
			return client.checkPatiently(ctx, live.For(webhook.Endpoint{}).Escalation.AlertChannel)
		}
		slack.CheckTeam = func(rules policy.Escalation) notify.Check {
			ofTeam := posts
			ofTeam.Run = func(ctx context.Context) (string, error) { return client.checkPatiently(ctx, rules.AlertChannel) }
			return ofTeam
		}
	}
	buttons := notify.Check{Name: "slack buttons"}
	switch {
	case f.AppToken != "":
		buttons.Detail = "set up for Socket Mode; try one in: hookgov drill"
		slack.Listen = func(ctx context.Context) error {
			return Listen(ctx, f.AppToken, f.APIURL, host.Installation, host.Actor, host.Log)
		}
	case f.SigningSecret != "":
		buttons.Detail = "set up for " + host.PublicURL + "/callbacks/slack; try one in: hookgov drill"
	default:
		buttons.Detail, buttons.Mend = "presses cannot reach hookgov", "set HOOKGOV_SLACK_SIGNING_SECRET or HOOKGOV_SLACK_APP_TOKEN"
	}
	slack.Checks = []notify.Check{posts, buttons}
	return slack
}

// checkPatiently waits out the rate limit, which a large workspace's list of channels runs into.
func (c *Client) checkPatiently(ctx context.Context, channel string) (string, error) {
	for {
		detail, err := c.Check(ctx, channel)
		throttle, throttled := errors.AsType[*notify.Throttle](err)
		if !throttled {
			return detail, err
		}
		if !periodic.Sleep(ctx, throttle.RetryAfter) {
			return "", &notify.Refusal{Cause: err.Error(), Mend: "run hookgov doctor again; the search for the channel goes on from where it stopped"}
		}
	}
}

// Notify posts or updates a message. For a summary it opens the channel first, and invites people after.
func (c *Client) Notify(ctx context.Context, n notify.Notification) (posted notify.MessageRef, err error) {
	switch n.Kind {
	case notify.RefreshAlert:
		return n.Thread, c.Update(ctx, n.Thread, n.Message)
	case notify.PostSummary:
		n.To.Channel, err = c.OpenChannel(ctx, strings.TrimPrefix(n.To.Channel, "#"))
		if err != nil {
			return posted, err
		}
	}
	posted, err = c.Post(ctx, n)
	if err == nil && len(n.Invite) > 0 {
		err = c.Invite(ctx, n.To.Channel, n.Invite)
	}
	return posted, err
}
