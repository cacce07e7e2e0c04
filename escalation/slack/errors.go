package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// defaultRetryAfter serves where Slack throttles without saying for how long.
const defaultRetryAfter = 10 * time.Second

const (
	mendScopes   = "add what is missing to the bot's scopes under the Slack app's OAuth & Permissions, and reinstall the app"
	mendArchived = "unarchive the channel, or name another in escalation.alert_channel, escalation.infra_channel or the team's alert_channel"
)

// errNoResult stands for an `"ok":false` with no code, which slack-go takes for a success.
var errNoResult = errors.New("the answer holds neither a result nor an error")

// errCursorExpired is worth retrying, since the next search starts from the top.
var errCursorExpired = errors.New("listing Slack's channels: the cursor has expired")

// refused is a Refusal that keeps Slack's answer, for the callers that can go on
// from some of them.
type refused struct {
	*notify.Refusal
	answer slackapi.SlackErrorResponse
}

func (r refused) Unwrap() error { return r.Refusal }

// codeOf returns Slack's code for a refusal, or "" for any other error.
func codeOf(err error) string {
	r, _ := errors.AsType[refused](err)
	return r.answer.Err
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*notify.Refusal](err)
	return ok
}

// classify turns an error of slack-go's into one of notify's three kinds.
func classify(m method, channel string, err error, token webhook.Secret) error {
	if limited, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return &notify.Throttle{RetryAfter: max(time.Second, limited.RetryAfter)}
	}
	if status, ok := errors.AsType[slackapi.StatusCodeError](err); ok {
		return classifyStatus(m, status.Code)
	}
	answer, ok := errors.AsType[slackapi.SlackErrorResponse](err)
	if !ok {
		return fmt.Errorf("calling Slack's %s: %w", m, err)
	}
	switch answer.Err {
	case "ratelimited", "rate_limited":
		return &notify.Throttle{RetryAfter: defaultRetryAfter}
	case "service_unavailable", "internal_error", "fatal_error", "request_timeout", "team_added_to_org", "org_login_required":
		return fmt.Errorf("calling Slack's %s: %w", m, err)
	}
	call := string(m)
	if channel != "" {
		call += " for " + webhook.Printable(channel)
	}
	return refused{answer: answer, Refusal: &notify.Refusal{
		Cause: fmt.Sprintf("Slack refused %s: %s", call, quote(answer.Err, token)),
		Mend:  mend(m, answer, token),
	}}
}

func classifyStatus(m method, status int) error {
	switch {
	case status == http.StatusTooManyRequests:
		return &notify.Throttle{RetryAfter: defaultRetryAfter}
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return fmt.Errorf("calling Slack's %s: HTTP %d", m, status)
	default:
		return &notify.Refusal{
			Cause: fmt.Sprintf("Slack's %s answered HTTP %d, as Slack itself does not", m, status),
			Mend:  "check HOOKGOV_SLACK_API_URL, which ends in /api/, and any proxy on the way",
		}
	}
}

func mend(m method, answer slackapi.SlackErrorResponse, token webhook.Secret) string {
	if m == openConnection {
		return "turn on the Slack app's Socket Mode, and set HOOKGOV_SLACK_APP_TOKEN to an app-level token (xapp-…) with the scope connections:write"
	}
	switch answer.Err {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return "set HOOKGOV_SLACK_TOKEN to the Bot User OAuth Token (xoxb-…) under the Slack app's OAuth & Permissions"
	case "missing_scope":
		return fmt.Sprintf("the token lacks %s: %s", cmp.Or(quote(answer.Needed, token), "a scope of the app's manifest"), mendScopes)
	case "channel_not_found":
		return "create the channel, invite the app if it is private, or correct escalation.alert_channel, escalation.infra_channel or the team's alert_channel in the policy"
	case "not_in_channel":
		return "type /invite @hookgov in the channel"
	case "is_archived":
		return mendArchived
	case "restricted_action":
		return "ask a workspace admin to let the app create channels and post in them"
	case "message_not_found", "thread_not_found", "cant_update_message", "edit_window_closed":
		return "the alert was deleted or can no longer be edited, so follow the incident with `hookgov incident show`"
	}
	if strings.HasPrefix(answer.Err, "invalid_name") {
		return "use only lower-case letters, digits, - and _ in escalation.incident_channel_prefix, and at most 70 of them"
	}
	return "look the code up at https://docs.slack.dev/reference/methods/" + string(m)
}

// quote makes the far end's words fit for a log, even if they echo the request.
func quote(text string, token webhook.Secret) string {
	if token != "" {
		text = strings.ReplaceAll(text, token.Reveal(), webhook.Masked)
	}
	return webhook.Shorten(webhook.Printable(text), 200)
}
