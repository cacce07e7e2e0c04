package slack

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const alerts = "#alerts-webhooks"

// workspace returns a fake and a client, neither of which minds the pace.
func workspace(t *testing.T) (*slackfake.Server, *Client) {
	t.Helper()
	fake := slackfake.New(t)
	fake.LiftRateLimits()
	return fake, unpaced(fake)
}

func unpaced(fake *slackfake.Server) *Client {
	client := New(slackfake.Token, fake.URL)
	client.pacer = newPacer(func(method) *rate.Limiter { return rate.NewLimiter(rate.Inf, 0) })
	return client
}

func alert() notify.Notification {
	return notify.Notification{To: notify.Destination{Channel: alerts}, Key: "incident-7/alert", Message: notify.Message{
		Title:      "Incident 7: billing is failing",
		Fields:     []notify.Field{{Label: "Tier", Value: "1"}, {Label: "Failed", Value: "12"}},
		Paragraphs: []string{"The circuit opened."},
		Links:      []notify.Link{{Label: "Dashboard", URL: "https://grafana.example/d/webhook-health?from=1&to=now"}},
		Buttons:    notify.Verbs[:],
		Incident:   7, Installation: installation,
	}}
}

func requireRefusal(t *testing.T, err error, naming string) {
	t.Helper()
	var refusal *notify.Refusal
	require.ErrorAs(t, err, &refusal)
	require.Contains(t, refusal.Error(), naming)
}

func requireRetried(t *testing.T, err error) {
	t.Helper()
	require.Error(t, err)
	require.NotErrorAs(t, err, new(*notify.Refusal))
	require.NotErrorAs(t, err, new(*notify.Throttle))
	require.NotContains(t, err.Error(), slackfake.Token)
}

func TestAPIURLMayEndInASlash(t *testing.T) {
	fake := slackfake.New(t)
	for _, apiURL := range []string{fake.URL, fake.URL + "/"} {
		_, err := New(slackfake.Token, apiURL).Post(t.Context(), alert())
		require.NoError(t, err)
	}
	assert.Len(t, fake.Messages(), 2)
}

func TestRefusalsNameTheMend(t *testing.T) {
	for name, c := range map[string]struct {
		token   webhook.Secret
		arrange func(*slackfake.Server)
		mend    string
	}{
		"wrong token":      {"xoxb-wrong", func(*slackfake.Server) {}, "HOOKGOV_SLACK_TOKEN"},
		"app-level token":  {slackfake.AppToken, func(*slackfake.Server) {}, "HOOKGOV_SLACK_TOKEN"},
		"missing scope":    {slackfake.Token, func(f *slackfake.Server) { f.RevokeScope("chat:write") }, "lacks chat:write"},
		"not a member":     {slackfake.Token, func(f *slackfake.Server) { f.RevokeScope("chat:write.public") }, "/invite"},
		"archived channel": {slackfake.Token, func(f *slackfake.Server) { f.Archive(alerts) }, "unarchive"},
		"unknown channel":  {slackfake.Token, func(f *slackfake.Server) { f.AnswerWith("chat.postMessage", "channel_not_found") }, "escalation.alert_channel"},
		"wrong URL":        {slackfake.Token, func(f *slackfake.Server) { f.FailNext(1, http.StatusNotFound) }, "HOOKGOV_SLACK_API_URL"},
		"echoed token":     {slackfake.Token, func(f *slackfake.Server) { f.AnswerWith("chat.postMessage", "bad "+slackfake.Token) }, "bad " + webhook.Masked},
	} {
		t.Run(name, func(t *testing.T) {
			fake := slackfake.New(t)
			c.arrange(fake)
			_, err := New(c.token, fake.URL).Post(t.Context(), alert())
			requireRefusal(t, err, c.mend)
			assert.NotContains(t, fmt.Sprintf("%+v", err), c.token.Reveal())
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, arrange := range map[string]func(*slackfake.Server){
		"500":            func(f *slackfake.Server) { f.FailNext(1, http.StatusInternalServerError) },
		"408":            func(f *slackfake.Server) { f.FailNext(1, http.StatusRequestTimeout) },
		"200, not JSON":  func(f *slackfake.Server) { f.FailNext(1, http.StatusOK) },
		"outage":         (*slackfake.Server).Down,
		"internal_error": func(f *slackfake.Server) { f.AnswerWith("chat.postMessage", "internal_error") },
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := workspace(t)
			arrange(fake)
			_, err := client.Post(t.Context(), alert())
			requireRetried(t, err)
			assert.Empty(t, fake.Messages())
		})
	}
}

func TestAFailureWithNoCodeIsNoSuccess(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"ok":false}`) }))
	defer server.Close()
	client := New(slackfake.Token, server.URL)

	_, err := client.Post(t.Context(), alert())
	requireRetried(t, err)
	requireRetried(t, client.Update(t.Context(), notify.MessageRef{Channel: "C1", Timestamp: "1.0"}, alert().Message))
	_, err = client.OpenChannel(t.Context(), "incidents")
	requireRetried(t, err)
	requireRetried(t, client.Invite(t.Context(), "C1", []string{"U1"}))
	_, err = client.Check(t.Context(), alerts)
	requireRetried(t, err)
}

func TestTheTokenFollowsNoRedirect(t *testing.T) {
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()

	_, err := New(slackfake.Token, server.URL).Post(t.Context(), alert())
	requireRefusal(t, err, "HOOKGOV_SLACK_API_URL")
	assert.False(t, reached.Load())
}

func TestCheck(t *testing.T) {
	fake, client := workspace(t)
	fake.AddPages(3)
	id := fake.AddChannel(slackfake.Channel{Name: "late"})
	fake.AddChannel(slackfake.Channel{Name: "old", Archived: true})

	for _, channel := range []string{"#late", id} {
		found, err := client.Check(t.Context(), channel)
		require.NoError(t, err)
		assert.Equal(t, "@hookgov can post to #late in Example", found)
	}
	_, err := client.Check(t.Context(), "#old")
	requireRefusal(t, err, "is archived")
	_, err = client.Check(t.Context(), "#typo")
	requireRefusal(t, err, "no public channel #typo")
	_, err = New("xoxb-wrong", fake.URL).Check(t.Context(), alerts)
	requireRefusal(t, err, "HOOKGOV_SLACK_TOKEN")

	fake.RevokeScope("users:read.email")
	found, err := client.Check(t.Context(), alerts)
	require.NoError(t, err)
	assert.Contains(t, found, "needs users:read.email")
	fake.RevokeScope("chat:write")
	_, err = client.Check(t.Context(), alerts)
	requireRefusal(t, err, "lacks chat:write;")

	assert.Empty(t, fake.Messages())
}

func TestTheManifestHasJustTheScopesUsed(t *testing.T) {
	fake, client := workspace(t)
	fake.AddUser("U1", "oncall@example.com")
	fake.AddChannel(slackfake.Channel{Name: "incidents"})

	post := alert()
	ref, err := client.Post(t.Context(), post)
	require.NoError(t, err)
	require.NoError(t, client.Update(t.Context(), ref, post.Message))
	post.FirstTriedAt = time.Now()
	_, err = client.Post(t.Context(), post)
	require.NoError(t, err)
	id, err := client.OpenChannel(t.Context(), "incidents")
	require.NoError(t, err)
	require.NoError(t, client.Invite(t.Context(), id, []string{"oncall@example.com"}))

	var manifest struct {
		OAuth struct {
			Scopes struct{ Bot []string }
		} `yaml:"oauth_config"`
	}
	text, err := os.ReadFile("../../deployments/slack/manifest.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &manifest))
	assert.Equal(t, fake.ScopesUsed(), manifest.OAuth.Scopes.Bot)
	assert.Equal(t, fake.ScopesUsed(), slices.Concat(requiredScopes, emailScopes), "the scopes that Check asks for")
}
