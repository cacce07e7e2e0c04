package grafana_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/escalation/grafana"
	"github.com/hookgov/hookgov/internal/fake/grafanafake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var open = notify.Message{Incident: 7, Endpoint: "billing", Title: "billing is failing", Start: time.UnixMilli(1_767_323_045_678)}

func TestOneAnnotationFollowsAnIncident(t *testing.T) {
	fake := grafanafake.New(t)
	client := grafana.New(fake.URL+"/", grafanafake.Token)
	fake.FailAfterEffect(1, http.StatusBadGateway, http.MethodPost)
	require.Error(t, client.Annotate(t.Context(), open))

	resolved := open
	resolved.End, resolved.Title = open.Start.Add(time.Minute), "billing recovered"
	for _, step := range []struct {
		name       string
		annotation notify.Message
		end        int64
	}{
		{"retried", open, 1_767_323_045_678},
		{"resolved", resolved, 1_767_323_105_678},
		{"reopened", open, 1_767_323_045_678},
	} {
		require.NoError(t, client.Annotate(t.Context(), step.annotation))
		assert.Equal(t, []grafanafake.Annotation{{
			ID: 1, DashboardUID: "webhook-health", Time: 1_767_323_045_678, TimeEnd: step.end,
			Tags: []string{"hookgov", "incident:7", "service:billing"}, Text: step.annotation.Title,
		}}, fake.Annotations(), step.name)
	}

	next := open
	next.Incident = 8
	require.NoError(t, client.Annotate(t.Context(), next))
	assert.Len(t, fake.Annotations(), 2)
}

func TestAStrangersWordsStayText(t *testing.T) {
	fake, hostile := grafanafake.New(t), open
	hostile.Endpoint, hostile.Title = "a&tags=b", `<a href="x">bank</a>`
	for range 2 {
		require.NoError(t, grafana.New(fake.URL, grafanafake.Token).Annotate(t.Context(), hostile))
	}
	require.Len(t, fake.Annotations(), 1)
	assert.Equal(t, "&lt;a href=&#34;x&#34;&gt;bank&lt;/a&gt;", fake.Annotations()[0].Text)
}

func TestRefusalsNameTheMend(t *testing.T) {
	failWith := func(status int) func(*grafanafake.Server) {
		return func(f *grafanafake.Server) { f.FailNext(1, status) }
	}
	for name, c := range map[string]struct {
		token   webhook.Secret
		arrange func(*grafanafake.Server)
		mend    string
	}{
		"wrong token":  {"glsa_wrong", func(*grafanafake.Server) {}, "HOOKGOV_GRAFANA_TOKEN"},
		"a viewer":     {grafanafake.ViewerToken, func(*grafanafake.Server) {}, "Editor role"},
		"no dashboard": {grafanafake.Token, (*grafanafake.Server).RemoveDashboard, "provision the dashboard"},
		"redirect":     {grafanafake.Token, failWith(http.StatusFound), "HOOKGOV_GRAFANA_URL"},
		"a login page": {grafanafake.Token, failWith(http.StatusOK), "HOOKGOV_GRAFANA_URL"},
		"not a URL":    {grafanafake.Token, func(f *grafanafake.Server) { f.URL = "grafana" }, "HOOKGOV_GRAFANA_URL"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := grafanafake.New(t)
			c.arrange(fake)
			var refusal *notify.Refusal
			require.ErrorAs(t, grafana.New(fake.URL, c.token).Annotate(t.Context(), open), &refusal)
			assert.Contains(t, refusal.Mend, c.mend)
			assert.NotContains(t, refusal.Error(), c.token.Reveal())
			assert.Empty(t, fake.Annotations())
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	fake := grafanafake.New(t)
	client := grafana.New(fake.URL, grafanafake.Token)
	fake.FailNext(1, http.StatusTooManyRequests)
	assert.Equal(t, &notify.Throttle{RetryAfter: time.Second}, client.Annotate(t.Context(), open))

	for _, fail := range []func(){func() { fake.FailNext(1, http.StatusServiceUnavailable) }, fake.Down} {
		fail()
		err := client.Annotate(t.Context(), open)
		require.Error(t, err)
		require.NotErrorAs(t, err, new(*notify.Refusal))
		assert.NotContains(t, err.Error(), grafanafake.Token)
	}
}

func TestCheck(t *testing.T) {
	fake := grafanafake.New(t)
	check := func(token webhook.Secret) string {
		found, err := grafana.New(fake.URL, token).Check(t.Context())
		if err != nil {
			return "error: " + err.Error()
		}
		return found
	}
	assert.Equal(t, "Grafana 12.0.0 accepts the token and has the dashboard webhook-health", check(grafanafake.Token))
	assert.Regexp(t, "^error: .*HOOKGOV_GRAFANA_TOKEN", check("glsa_wrong"))
	assert.Regexp(t, "^Grafana 12.0.0 answers; .*not checked", check(""))
	fake.AllowAnonymous()
	assert.Regexp(t, "^Grafana 12.0.0 has the dashboard .*not annotated", check(""))
	fake.RemoveDashboard()
	assert.Regexp(t, "^error: Grafana has no dashboard", check(grafanafake.Token))
	fake.Down()
	assert.Regexp(t, "^error: calling Grafana", check(""))
	assert.Empty(t, fake.Annotations())
}
