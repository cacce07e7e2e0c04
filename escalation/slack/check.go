package slack

import (
	"context"
	"fmt"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	requiredScopes = []string{"channels:history", "channels:join", "channels:manage", "channels:read", "chat:write", "chat:write.public"}
	// emailScopes matter only where responders are given by e-mail address.
	emailScopes = []string{"users:read", "users:read.email"}
)

// Check finds out, without posting, whether the token is good and the channel (a
// name with its "#", or an ID) is there to post to. It describes what it found.
func (c *Client) Check(ctx context.Context, channel string) (string, error) {
	var bot *slackapi.AuthTestResponse
	err := c.call(ctx, authTest, "", func() (err error) {
		bot, err = c.api.AuthTestContext(ctx)
		return orNoResult(err, bot != nil && bot.UserID != "")
	})
	if err != nil {
		return "", err
	}
	granted := bot.Header.Get("X-OAuth-Scopes")
	if missing := missingScopes(granted, requiredScopes); missing != "" {
		return "", &notify.Refusal{Cause: "the Slack token lacks " + missing, Mend: mendScopes}
	}

	listed, found, err := c.search(ctx, strings.TrimPrefix(channel, "#"))
	switch {
	case err != nil:
		return "", err
	case !found:
		return "", &notify.Refusal{
			Cause: "Slack has no public channel " + webhook.Printable(channel),
			Mend:  "create it, or correct escalation.alert_channel, escalation.infra_channel or the team's alert_channel in the policy; a private channel can only be tried, with `hookgov drill`",
		}
	case listed.IsArchived:
		return "", &notify.Refusal{Cause: "the Slack channel " + webhook.Printable(channel) + " is archived", Mend: mendArchived}
	}
	description := fmt.Sprintf("@%s can post to #%s in %s", bot.User, listed.Name, bot.Team)
	if missing := missingScopes(granted, emailScopes); missing != "" {
		description += "; inviting responders by e-mail address needs " + missing
	}
	return webhook.Printable(description), nil
}

// missingScopes lists the wanted scopes that the header leaves out. With no header
// nothing is known, and nothing is reported.
func missingScopes(header string, wanted []string) string {
	if header == "" {
		return ""
	}
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	missing := slices.DeleteFunc(slices.Clone(wanted), func(scope string) bool { return slices.Contains(granted, scope) })
	return strings.Join(missing, ", ")
}
