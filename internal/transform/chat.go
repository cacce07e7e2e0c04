package transform

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// chats write a post as each service's incoming webhook takes it.
var chats = map[string]func(post) (webhook.Body, error){
	policy.Slack:   func(p post) (webhook.Body, error) { return encode(forSlack(p)) },
	policy.Discord: func(p post) (webhook.Body, error) { return encode(forDiscord(p)) },
	policy.Teams:   func(p post) (webhook.Body, error) { return encode(forTeams(p)) },
}

func encode[Message slackMessage | discordMessage | teamsMessage](message Message) (webhook.Body, error) {
	text, err := json.Marshal(message, jsontext.AllowInvalidUTF8(true))
	return webhook.Body{text}, err
}

// ChatName is a built-in transform's service, as people know it.
func ChatName(transform string) string {
	return map[string]string{policy.Slack: "Slack", policy.Discord: "Discord", policy.Teams: "Microsoft Teams"}[transform]
}

// chatURLs match a host and a path. Slack's workflow triggers, Discord's URLs that end in /github or /slack, and flows
// of Power Automate's that were not made for Teams take other bodies, but only the first two can be told by their URLs.
var chatURLs = map[string]*regexp.Regexp{
	policy.Slack:   regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/|^` + discordWebhook + `/slack/?$`),
	policy.Discord: regexp.MustCompile(`^` + discordWebhook + `/?$`),
	policy.Teams: regexp.MustCompile(
		`^[^/]+\.(webhook\.office\.com/webhookb2/|logic\.azure\.(com|us)/workflows/|api\.powerplatform\.com/powerautomate/automations/)`),
}

const discordWebhook = `((ptb|canary)\.)?discord(app)?\.com/api/(v\d+/)?webhooks/[^/]+/[^/]+`

// Suggest names the built-in transform that a URL calls for, or is empty.
func Suggest(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	for _, chat := range policy.Chats() {
		if chatURLs[chat].MatchString(strings.ToLower(parsed.Hostname()) + parsed.Path) {
			return chat
		}
	}
	return ""
}

// fit escapes as much of a text as then stays within a limit. It counts as JavaScript does, which is the stricter way.
func fit(text string, limit int, escape func(rune) string) string {
	var fitted strings.Builder
	used, withRoom := 0, 0
	for _, r := range text {
		escaped := escape(r)
		used += len(utf16.Encode([]rune(escaped)))
		if used > limit {
			return fitted.String()[:withRoom] + "…"
		}
		fitted.WriteString(escaped)
		if used < limit {
			withRoom = fitted.Len()
		}
	}
	return fitted.String()
}
