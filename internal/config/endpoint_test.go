package config

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

type headers = map[string]webhook.Secret

func assertRejects(t *testing.T, err error, field string) {
	t.Helper()
	var rejection *webhook.Rejection
	require.ErrorAs(t, err, &rejection, field)
	assert.Equal(t, webhook.Invalid, rejection.Reason)
	assert.Equal(t, field, rejection.Field, rejection.Message)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestNormalizeEndpointFillsInTheDefaults(t *testing.T) {
	given := webhook.Endpoint{Name: "a", URL: "https://a.test", Secret: "s3", Headers: headers{"user-agent": "u", "AUTHORIZATION": "t"}}
	want := withDefaults("a", "https://a.test", "s3")
	want.Headers = headers{"User-Agent": "u", "Authorization": "t"}

	got, err := NormalizeEndpoint(given)

	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Contains(t, given.Headers, "user-agent", "the caller's map is left alone")
}

func TestALoginInTheURLIsBasicAuthentication(t *testing.T) {
	for login, want := range map[string][2]string{
		"u:p%40ss": {"u", "p@ss"}, "u:p@ss": {"u", "p@ss"}, "u%40a.test:100%^ä:": {"u@a.test", "100%^ä:"}, "key": {"key", ""}, "key:": {"key", ""},
	} {
		got, err := NormalizeEndpoint(webhook.Endpoint{Name: "a", URL: "https://" + login + "@a.test/x@y?k=a@b", Secret: "s3"})
		require.NoError(t, err, login)
		assert.Equal(t, want, [2]string{got.Username, got.Password.Reveal()})
		assert.Equal(t, "https://a.test/x@y?k=a@b", got.URL)
	}
}

func TestNormalizeEndpointRejects(t *testing.T) {
	type E = webhook.Endpoint
	cert, key := newPEMPair(t)
	_, otherKey := newPEMPair(t)
	tooMany := headers{}
	for i := range maxHeaders + 1 {
		tooMany["X-"+strconv.Itoa(i)] = "v"
	}
	rejects := func(field string, e E) {
		t.Helper()
		if field != "name" {
			e.Name = "a"
		}
		if field != "url" {
			e.URL = "https://a.test"
		}
		if field != "secret" {
			e.Secret = "hunter2"
		}
		_, err := NormalizeEndpoint(e)
		assertRejects(t, err, field)
	}

	for _, url := range []string{
		"", "a.test/hunter2", "ftp://a.test", "https:///hunter2", "https://:hunter2@a.test", "https://u:${hunter2}@a.test", "https://@a.test",
		`https://b.test\hunter2@a.test`, "https://u:hunter2@", "https://u:********@a.test", "https://a.test:0", "https://a.test:65536",
		"https://a.test/%hunter2", "https://a.test/?k=hunter2 x", "https://a.test/#hunter2", "https://a.test/${PATH}",
		"https://a.test/" + strings.Repeat("x", maxURLBytes),
	} {
		rejects("url", E{URL: url})
	}
	for _, secret := range []webhook.Secret{"", "hunter2\n", " hunter2"} {
		rejects("secret", E{Secret: secret})
	}
	for _, filter := range []string{"", "order*", "*.paid", "a.*.b"} {
		rejects("events", E{Events: []string{filter}})
	}
	for _, name := range []string{"X-Mutx-Signature", "Webhook-Id", "Host", "Content-Type", "Connection", "Transfer-Encoding"} {
		rejects("headers."+name, E{Headers: headers{strings.ToLower(name): "hunter2"}})
	}
	for _, rate := range []float64{-1, math.NaN(), math.Inf(1)} {
		rejects("rate_limit", E{RateLimit: rate})
	}
	rejects("url", E{URL: "https://u:hunter2@a.test", Username: "v"})
	rejects("name", E{Name: "a:b"})
	rejects("tenant", E{Tenant: "a.b"})
	rejects("description", E{Description: "a\x1b[2J"})
	rejects("events", E{Events: make([]string, maxEventFilters+1)})
	rejects("previous_secret", E{PreviousSecret: "hunter2\n"})
	rejects("headers", E{Headers: tooMany})
	rejects("headers", E{Headers: headers{"Authorization: hunter2": "x"}})
	rejects("headers.X-Key", E{Headers: headers{"X-Key": "hunter2\r\nHost: b"}})
	rejects("headers.X-Key", E{Headers: headers{"X-Key": "a", "x-key": "b"}})
	rejects("headers.Authorization", E{Username: "u", Headers: headers{"authorization": "hunter2"}})
	rejects("username", E{Username: "u:hunter2"})
	rejects("password", E{Username: "u", Password: "hunter2\n"})
	rejects("client_cert", E{ClientKey: webhook.Secret(key)})
	rejects("client_cert", E{ClientCert: cert + "\n" + key, ClientKey: webhook.Secret(key)})
	rejects("client_key", E{ClientCert: cert})
	rejects("client_key", E{ClientCert: cert, ClientKey: webhook.Secret(otherKey)})
	rejects("ca", E{CA: cert + "\n" + cert[:100]})
	rejects("max_in_flight", E{MaxInFlight: -1})
	rejects("attempts", E{Attempts: map[webhook.Priority]int{9: 1}})
	rejects("attempts.low", E{Attempts: map[webhook.Priority]int{webhook.Low: policy.MaxAttempts + 1}})
	rejects("max_tier", E{MaxTier: 4})
}

func TestCheckPolicy(t *testing.T) {
	require.NoError(t, CheckPolicy(policy.Default()))
	for field, spoil := range map[string]func(*policy.Policy){
		"retry.schedule":           func(p *policy.Policy) { *p = policy.Policy{} },
		"retry.jitter":             func(p *policy.Policy) { p.Retry.Jitter = math.NaN() },
		"priorities":               func(p *policy.Policy) { p.Priorities[9] = policy.Class{} },
		"priorities.high.deadline": func(p *policy.Policy) { delete(p.Priorities, webhook.High) },
		"timeouts.overall":         func(p *policy.Policy) { p.Timeouts.Overall = policy.MaxOverallTimeout + 1 },
		"escalation.tier3_after":   func(p *policy.Policy) { p.Escalation.Tier3After = p.Escalation.Tier2After },
		"escalation.alert_channel": func(p *policy.Policy) { p.Escalation.AlertChannel = "<!channel>" },
	} {
		p := policy.Default()
		spoil(&p)
		assertRejects(t, CheckPolicy(p), field)
	}
}
