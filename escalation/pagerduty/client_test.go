package pagerduty

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/fault"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const installation = "ab12cd34"

var keys = map[notify.Audience]webhook.Secret{notify.Lead: pagerdutyfake.LeadKey, notify.CTO: pagerdutyfake.CTOKey, notify.Infra: ""}

func page() notify.Message {
	return notify.Message{
		Incident: 7, Title: "billing is failing", Endpoint: "billing",
		Fields: []notify.Field{{Label: "Failed", Value: "12"}},
		Links:  []notify.Link{{Label: "Dashboard", URL: "https://grafana.example/d/webhook-health"}},
	}
}

func TestAPageFromTriggerToResolve(t *testing.T) {
	fake := pagerdutyfake.New(t)
	client, critical := New(fake.URL+"/", keys, installation), page()
	critical.Critical = true
	require.NoError(t, client.Trigger(t.Context(), notify.Lead, page()))
	require.NoError(t, client.Trigger(t.Context(), notify.CTO, critical))

	first := fake.Events()[0]
	assert.Equal(t, "hookgov-ab12cd34-7-lead", first.DedupKey)
	assert.Equal(t, pagerdutyfake.Payload{
		Summary: "billing is failing [hookgov-ab12cd34-7-lead]", Source: "hookgov", Severity: "error",
		Component: "billing", Details: map[string]string{"Failed": "12"},
	}, first.Payload)
	assert.Equal(t, []pagerdutyfake.Link{{Href: "https://grafana.example/d/webhook-health", Text: "Dashboard"}}, first.Links)
	assert.Equal(t, "critical", fake.Incidents(pagerdutyfake.CTOKey)[0].Severity)

	require.NoError(t, client.Acknowledge(t.Context(), notify.Lead, 7))
	require.NoError(t, client.Resolve(t.Context(), notify.CTO, 7))
	assert.Equal(t, pagerdutyfake.Acknowledged, fake.Incidents(pagerdutyfake.LeadKey)[0].Status)
	assert.Equal(t, pagerdutyfake.Resolved, fake.Incidents(pagerdutyfake.CTOKey)[0].Status)
}

func TestARepeatWakesNoOneButAnotherInstallationDoes(t *testing.T) {
	fake := pagerdutyfake.New(t)
	client := New(fake.URL, keys, installation)
	fake.FailAfterEffect(1, http.StatusBadGateway)
	require.Error(t, client.Trigger(t.Context(), notify.Lead, page()))
	require.NoError(t, client.Trigger(t.Context(), notify.Lead, page()))
	require.Len(t, fake.Incidents(), 1)
	assert.Equal(t, 2, fake.Incidents()[0].Triggers)

	require.NoError(t, New(fake.URL, keys, "ffff0000").Trigger(t.Context(), notify.Lead, page()))
	assert.Len(t, fake.Incidents(), 2)
}

func TestAHugePageIsCutAndKeepsItsMarker(t *testing.T) {
	fake := pagerdutyfake.New(t)
	client := New(fake.URL, keys, installation)
	for pad := range utf8.UTFMax {
		huge := page()
		huge.Title = strings.Repeat("x", pad) + "\n" + strings.Repeat("🔥", 2000)
		huge.Fields = append(huge.Fields, notify.Field{Label: "Body", Value: strings.Repeat("<", 1<<20)})
		require.NoError(t, client.Trigger(t.Context(), notify.Lead, huge))

		sent := fake.Events()[pad].Payload
		assert.True(t, strings.HasSuffix(sent.Summary, "🔥… [hookgov-ab12cd34-7-lead]"))
		assert.LessOrEqual(t, len(sent.Summary), 1024)
		assert.NotContains(t, sent.Summary, "\n")
		assert.Equal(t, "12", sent.Details["Failed"])
	}
}

func TestRefusalsNameTheMend(t *testing.T) {
	fake := pagerdutyfake.New(t)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such key: "+pagerdutyfake.LeadKey, http.StatusBadRequest)
	}))
	defer echo.Close()
	redirect := httptest.NewServer(http.RedirectHandler(fake.URL+"/v2/enqueue", http.StatusTemporaryRedirect))
	defer redirect.Close()

	for name, c := range map[string]struct {
		url         string
		key         webhook.Secret
		cause, mend string
	}{
		"no key":                  {fake.URL, "", "no routing key for lead", "set HOOKGOV_PAGERDUTY_LEAD_KEY"},
		"short key, as JSON":      {fake.URL, "tooshort", "should be 32 characters", "set HOOKGOV_PAGERDUTY_LEAD_KEY"},
		"unknown key, plain text": {fake.URL, webhook.Secret(strings.Repeat("k", 32)), "Invalid routing key", "set HOOKGOV_PAGERDUTY_LEAD_KEY"},
		"echoed key":              {echo.URL, pagerdutyfake.LeadKey, "no such key: " + webhook.Masked, "set HOOKGOV_PAGERDUTY_LEAD_KEY"},
		"not a base URL":          {fake.URL + "/v2/enqueue", pagerdutyfake.LeadKey, "HTTP 404", "HOOKGOV_PAGERDUTY_EVENTS_URL"},
		"redirect":                {redirect.URL, pagerdutyfake.LeadKey, "HTTP 307", "HOOKGOV_PAGERDUTY_EVENTS_URL"},
	} {
		t.Run(name, func(t *testing.T) {
			client := New(c.url, map[notify.Audience]webhook.Secret{notify.Lead: c.key}, installation)
			var refusal *notify.Refusal
			require.ErrorAs(t, client.Trigger(t.Context(), notify.Lead, page()), &refusal)
			assert.Contains(t, refusal.Cause, c.cause)
			assert.Contains(t, refusal.Mend, c.mend)
			if c.key != "" {
				assert.NotContains(t, refusal.Error(), c.key.Reveal())
			}
		})
	}
	assert.Empty(t, fake.Events())
}

func TestAnInvalidEventGivesPagerDutysReason(t *testing.T) {
	bad := page()
	bad.Links[0].URL = ""
	var refusal *notify.Refusal
	require.ErrorAs(t, New(pagerdutyfake.New(t).URL, keys, installation).Trigger(t.Context(), notify.Lead, bad), &refusal)
	assert.Contains(t, refusal.Cause, "refused the event for lead (Event object is invalid: 'links.href'")
}

func TestPassingFaultsAreRetried(t *testing.T) {
	fake := pagerdutyfake.New(t)
	client := New(fake.URL, keys, installation)
	fake.FailNext(1, http.StatusTooManyRequests)
	assert.Equal(t, &notify.Throttle{RetryAfter: 30 * time.Second}, client.Resolve(t.Context(), notify.Lead, 7))

	for _, fail := range []func(){
		func() { fake.FailNext(1, http.StatusInternalServerError) },
		func() { fake.FailNext(1, http.StatusRequestTimeout) },
		func() { fake.FailNext(1, http.StatusOK) },
		fake.Down,
	} {
		fail()
		err := client.Resolve(t.Context(), notify.Lead, 7)
		require.Error(t, err)
		require.NotErrorAs(t, err, new(*notify.Refusal))
		assert.NotContains(t, err.Error(), pagerdutyfake.LeadKey)
	}
	fake.Up()
	require.NoError(t, client.Resolve(t.Context(), notify.Lead, 7))
}

func TestAudiencesThatShareAKeyStayInsideItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := New("", map[notify.Audience]webhook.Secret{notify.Lead: "shared", notify.CTO: "shared"}, installation)
		var window fault.Window
		for range 300 {
			for _, key := range client.keys {
				require.NoError(t, awaitTurn(t.Context(), client.limiterOf(key)))
				require.Zero(t, window.Admit(time.Now(), 120))
			}
		}
	})
}

func TestALongWaitIsLeftToTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, outcomes := New("", keys, installation).limiterOf(keys[notify.Lead]), make(chan error)
		for range 50 {
			go func() { outcomes <- awaitTurn(t.Context(), limiter) }()
		}
		throttled := 0
		for range 50 {
			if _, ok := errors.AsType[*notify.Throttle](<-outcomes); ok {
				throttled++
			}
		}
		assert.Equal(t, 50-10-8, throttled, "all but the burst, and five seconds' worth")
	})
}
