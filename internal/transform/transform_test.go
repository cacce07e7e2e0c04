package transform

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/chatfake"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func applied(p policy.Policy, transform, event, payload string) (Message, error) {
	var e webhook.Endpoint
	e.Transform = transform
	e.Body = webhook.PayloadBody
	return Apply(p.For(e), policy.EventType{Example: payload}.ExampleAs(event))
}

func TestTheClosestBodyIsUsed(t *testing.T) {
	p := policy.Default()
	p.Transform = "all"
	p.Transforms = map[string]policy.Transform{
		"all":  {Body: `"any"`},
		"some": {Events: map[string]string{"a.*": `"a"`, "a.b.*": `"ab"`, "a.b.c": `"abc"`}, ContentType: "text/plain", Method: "PUT"},
	}
	for _, test := range []struct{ transform, event, want string }{
		{"some", "a.b.c", "PUT text/plain abc"},
		{"some", "a.b.d", "PUT text/plain ab"},
		{"some", "a.c", "PUT text/plain a"},
		{"some", "b", `PUT application/json {"n":1}`},
		{"", "b", `POST application/json "any"`},
		{"none", "b", `POST application/json {"n":1}`},
	} {
		got, err := applied(p, test.transform, test.event, `{"n":1}`)
		require.NoError(t, err)
		assert.Equal(t, test.want, fmt.Sprintf("%s %s %s", got.Method, got.ContentType, got.Body.Bytes()))
	}
	_, err := applied(p, "gone", "b", "{}")
	assert.ErrorIs(t, err, ErrUndefined)
}

func shownIn(t *testing.T, chat string, p policy.Policy, event, payload string) chatfake.Message {
	t.Helper()
	made, err := applied(p, chat, event, payload)
	require.NoError(t, err)
	shown, err := chatfake.Services[chat].Read(made.Body.Bytes())
	require.NoError(t, err, "%s: %.300s", chat, payload)
	return shown
}

func TestAChatMessageHasTheSummaryOrTheFirstFields(t *testing.T) {
	const at = "2026-01-02 03:04:05 UTC"
	p := policy.Default()
	p.EventTypes = map[string]policy.EventType{"invoice.paid": {Description: "An invoice was paid.", Summary: `"Paid: " + string(payload.total)`}}
	for _, chat := range policy.Chats() {
		lines := func(event, payload string) []string { return shownIn(t, chat, p, event, payload).Lines }
		assert.Equal(t, []string{"invoice.paid", "Paid: 42.10", at}, lines("invoice.paid", `{"total":42.10}`))
		assert.Equal(t, []string{"invoice.paid", "An invoice was paid.", "id: 7", at}, lines("invoice.paid", `{"id":7}`))
		assert.Equal(t, []string{"user_created", "z.0.a_b: 1.10", "ok: true", "url: https://a.test/x_y", at},
			lines("user_created", `{"z":[{"a_b":1.10}],"no":null,"blank":" ","empty":{},"ok":true,"url":"https://a.test/x_y"}`))
		assert.Equal(t, []string{"ping", "value: hello", at}, lines("ping", `"hello"`))
		assert.Equal(t, []string{"ping", at}, lines("ping", `{}`))
		many := lines("ping", "["+strings.Repeat("1,", 12)+"1]")
		assert.Equal(t, []string{"11: 1", at + " · further fields are left out"}, many[12:])
	}
}

func TestNoPayloadBreaksAChatsLimitsOrIsMoreThanText(t *testing.T) {
	pieces := []string{
		"<!channel>", "<@U012AB3CD>", "@everyone", "<@&123>", "<at>Someone</at>", "[a](https://a.test)", "<https://a.test|a>", "**a**", "||a||", "```", "\n# a", "\n> a",
		"{{DATE(2026-01-02T03:04:05Z)}}", "{{{DATE(", ":smile:", "\\", "&", "\"", "😀", "\u2028", "\u202e", "\x00", " ", "a", "_",
	}
	dice := rand.New(rand.NewPCG(1, 2))
	text := func(most int) string {
		if dice.IntN(2) == 0 {
			return strings.Repeat(pieces[dice.IntN(len(pieces))], dice.IntN(most))
		}
		var mixed strings.Builder
		for range dice.IntN(most) {
			mixed.WriteString(pieces[dice.IntN(len(pieces))])
		}
		return mixed.String()
	}
	for range 300 {
		fields := map[string]string{"s": text(5000)}
		for range dice.IntN(30) {
			fields[text(200)] = text(600)
		}
		payload, err := json.Marshal(fields)
		require.NoError(t, err)
		event := webhook.Shorten("e"+webhook.Printable(text(200)), 199) + "e"
		p := policy.Default()
		p.EventTypes = map[string]policy.EventType{event: {Description: text(400), Summary: []string{"", "payload.s"}[dice.IntN(2)]}}
		for _, chat := range policy.Chats() {
			require.Empty(t, shownIn(t, chat, p, event, string(payload)).Live, chat)
		}
	}
}

func TestTheFakesRefuseTheUsualBodyAndSeeMarkup(t *testing.T) {
	for chat, live := range map[string]string{
		"slack":   `{"text":"<!channel>"}`,
		"discord": `{"embeds":[{"title":"**a**"}],"allowed_mentions":{"parse":[]}}`,
		"teams": `{"type":"message","attachments":[{"contentType":"application/vnd.microsoft.card.adaptive",` +
			`"content":{"type":"AdaptiveCard","version":"1.2","body":[{"type":"TextBlock","text":"**a**"}]}}]}`,
	} {
		_, err := chatfake.Services[chat].Read([]byte(`{"event":"invoice.paid","data":{}}`))
		assert.Error(t, err, chat)
		shown, err := chatfake.Services[chat].Read([]byte(live))
		require.NoError(t, err)
		assert.NotEmpty(t, shown.Live, chat)
		_, err = chatfake.Services[chat].Read([]byte(strings.NewReplacer("**a**", strings.Repeat("a", 50_000), "channel", strings.Repeat("a", 50_000)).Replace(live)))
		assert.Error(t, err, chat)
	}
}

func TestAURLSuggestsItsChat(t *testing.T) {
	for address, want := range map[string]string{
		"https://hooks.slack.com/services/T0/B0/key":                                                           "slack",
		"https://HOOKS.slack.com:443/services/T0/B0/key":                                                       "slack",
		"https://discord.com/api/webhooks/1/key/slack":                                                         "slack",
		"https://discord.com/api/webhooks/1/key?thread_id=2":                                                   "discord",
		"https://canary.discordapp.com/api/v10/webhooks/1/key":                                                 "discord",
		"https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d":                                    "teams",
		"https://prod-12.westus.logic.azure.com:443/workflows/a/triggers/manual/paths/invoke?sig=b":            "teams",
		"https://a.b.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/c/triggers/": "teams",
		"https://hooks.slack.com/triggers/T0/1/key":                                                            "",
		"https://discord.com/api/webhooks/1/key/github":                                                        "",
		"https://hooks.slack.com.example.com/services/T0":                                                      "",
		"https://example.com/hooks.slack.com/services/":                                                        "",
		"%": "",
	} {
		assert.Equal(t, want, Suggest(address), address)
	}
}
