package incident_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestAChangeAltersOnlyWhatRequestsUse(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*policy.Policy, *webhook.Endpoint)
		want incident.Aspects
	}{
		"a tier's time":      {func(p *policy.Policy, _ *webhook.Endpoint) { p.Escalation.Tier3After *= 2 }, 0},
		"a description":      {func(_ *policy.Policy, e *webhook.Endpoint) { e.Description = "new" }, 0},
		"a longer time-out":  {func(p *policy.Policy, _ *webhook.Endpoint) { p.Timeouts.FirstByte = time.Minute }, 0},
		"a shorter time-out": {func(p *policy.Policy, _ *webhook.Endpoint) { p.Timeouts.FirstByte = time.Second }, incident.Patience},
		"a URL":              {func(_ *policy.Policy, e *webhook.Endpoint) { e.URL += "/v2" }, incident.Address},
		"a secret":           {func(_ *policy.Policy, e *webhook.Endpoint) { e.Secret = "another" }, incident.Credentials},
		"a tenant":           {func(_ *policy.Policy, e *webhook.Endpoint) { e.Tenant, e.Profile = "acme", "default" }, incident.Serving},
	} {
		p, e := policy.Default(), webhook.Endpoint{Name: "a", URL: "https://a.example.com"}
		was := incident.Under(p, e)
		c.edit(&p, &e)
		assert.Equal(t, c.want, incident.Altered(was, incident.Under(p, e)), name)
	}
}

func TestOnlyAnAddressCanCauseEveryFailure(t *testing.T) {
	for _, status := range []int{410, 429, 502, 503} {
		assert.Equal(t, incident.Address, incident.CausesOf(webhook.Result{Kind: policy.KindOfStatus(status), StatusCode: status}), status)
	}
	assert.NotZero(t, incident.CausesOf(webhook.Result{Kind: webhook.PayloadRefused, StatusCode: 400})&incident.Body)
	assert.Zero(t, incident.CausesOf(webhook.Result{Kind: webhook.FirstByteTimeout})&incident.Body)
}
