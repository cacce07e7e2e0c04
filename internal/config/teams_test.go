package config

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const company = `teams:
  payments:
    alert_channel: "#payments-alerts"
    responders: [U012AB3CD]
    pagerduty: {oncall_key_env: TEST_SECRET, lead_key_file: some.secret}
  search: {}
profiles:
  gold: {extends: partner, priorities: {low: {attempts: 3}}}
  partner:
    extends: customer
    retry: {schedule: [10s, 1m]}
    disable_after: 2d
tenant_defaults: {profile: customer}
timeouts: {overall: 9s}
endpoints:
  - {name: ledger, team: payments, url: "http://a.test/", secret: s}
  - {name: index, team: search, url: "http://a.test/", secret: s}
  - {name: acme.crm, tenant: acme, contacts: [ops@acme.example, OPS@acme.example], url: "http://a.test/", secret: s}
  - {name: bank, tenant: bank, profile: gold, attempts: {high: 4}, url: "http://a.test/", secret: s}
`

func TestTeamsAndProfilesAreLaidOverTheGlobalValues(t *testing.T) {
	document, err := parse("p.yaml", []byte(company), inMemory)
	require.NoError(t, err)
	rules := func(name string) policy.Rules { return document.For(document.ByName()[name]) }

	ledger := rules("ledger").Escalation
	assert.Equal(t, []string{"#payments-alerts", "U012AB3CD"}, append([]string{ledger.AlertChannel}, ledger.Responders...))
	assert.Equal(t, policy.TeamPagers{OnCall: true, Lead: true}, ledger.TeamPagers)
	assert.Equal(t, "#alerts-webhooks", rules("index").Escalation.AlertChannel)
	assert.False(t, ledger.DigestOnly)

	assert.True(t, rules("acme.crm").Escalation.DigestOnly)
	assert.Equal(t, 5*webhook.Day, rules("acme.crm").DisableAfter)
	assert.Equal(t, []string{"ops@acme.example"}, document.ByName()["acme.crm"].Contacts)

	bank := rules("bank")
	assert.Equal(t, []time.Duration{10 * time.Second, time.Minute}, bank.Retry.Schedule)
	assert.Equal(t, []time.Duration{2 * webhook.Day, 9 * time.Second}, []time.Duration{bank.DisableAfter, bank.Timeouts.Overall})
	assert.Equal(t, []int{10, 4, 3}, []int{bank.Budget(webhook.Normal), bank.Budget(webhook.High), bank.Budget(webhook.Low)})

	diff := Diff(policy.Document{Policy: policy.Default()}, document)
	assert.Contains(t, diff, "teams.payments.pagerduty.lead_key")
	assert.Contains(t, diff, "profiles.partner.disable_after")
	assert.NotContains(t, diff, "hunter2")
}

func TestATenantsEndpointIsACustomersUnlessTheFileOrItsEditionSaysOtherwise(t *testing.T) {
	const endpoints = "endpoints: [{name: a, tenant: acme, url: 'http://a.test/', secret: s}]\n"
	pages := func(d policy.Document) bool { return !d.For(d.Endpoints[0]).Escalation.DigestOnly }
	silent, spelledOut := mustLoad(t, endpoints), mustLoad(t, endpoints+"tenant_defaults: {profile: default}")

	assert.False(t, pages(silent))
	assert.True(t, pages(spelledOut))
	assert.True(t, pages(silent.InEdition(policy.FirstEdition)))
	assert.Contains(t, NewerDefaults(silent.InEdition(policy.FirstEdition).Policy), "tenant_defaults.profile: default → customer")
	assert.Empty(t, NewerDefaults(silent.Policy))
}

func TestACustomersReceiverHasThirtySecondsToAnswerUnlessTheFileOrItsEditionSaysOtherwise(t *testing.T) {
	file := mustLoad(t, `endpoints: []
profiles:
  partner: {extends: customer}
  quick: {extends: customer, timeouts: {first_byte: 3s}}
  slow: {extends: partner, timeouts: {first_byte: 30s}}
  slower: {extends: slow}
`)
	seconds := func(d policy.Document) (all []float64) {
		for _, profile := range []string{"default", "customer", "partner", "quick", "slow", "slower"} {
			all = append(all, d.For(webhook.Endpoint{Profile: profile}).Timeouts.FirstByte.Seconds())
		}
		return all
	}
	earlier := file.InEdition(policy.SecondEdition)
	assert.Equal(t, []float64{10, 30, 30, 3, 30, 30}, seconds(file))
	assert.Equal(t, []float64{10, 10, 10, 3, 30, 30}, seconds(earlier))
	assert.Equal(t, "profiles.customer.timeouts.first_byte: 10s → 30s\nprofiles.partner.timeouts.first_byte: 10s → 30s", Diff(earlier, file))
	assert.NoError(t, CheckPolicy(earlier.Policy))
}

func TestAMistakeInATeamOrAProfileGetsItsLine(t *testing.T) {
	for _, c := range []struct{ was, is, want string }{
		{"team: payments", "team: paymnets", `16: endpoint.team: there is no team "paymnets"; did you mean "payments"?`},
		{"profile: gold", "profile: Gold", `19: endpoint.profile: there is no profile "Gold"; did you mean "gold"?`},
		{"{profile: customer}", "{profile: nope}", `13: tenant_defaults.profile: there is no profile "nope"`},
		{"extends: customer", "extends: gold", "10: profiles.partner.extends: makes a cycle, gold → partner → gold"},
		{"extends: customer", "extends: partner", "10: profiles.partner.extends: makes a cycle, partner → partner"},
		{"extends: customer", "extends: custmer", `10: profiles.partner.extends: there is no profile "custmer"; did you mean "customer"?`},
		{"ops@acme.example,", "ops.acme.example,", `18: endpoint.contacts: "ops.acme.example" is not an e-mail address`},
		{"ops@acme.example,", `"Win <a@b.example>",`, "18: endpoint.contacts:"},
		{"ops@acme.example,", `"a@b.example\nBcc: c@d.example",`, "18: endpoint.contacts:"},
		{"ops@acme.example,", "a@x.io, b@x.io, c@x.io, d@x.io, e@x.io,", "18: endpoint.contacts: has 6 addresses; the limit is 5"},
		{"oncall_key_env: TEST_SECRET", "oncall_key_env: UNSET", "5: teams.payments.pagerduty.oncall_key_env:"},
		{"disable_after: 2d", "disable_after: soon", "12: profiles.partner.disable_after:"},
		{"  search: {}", "  search: {}\n  a b: {}", "7: teams.a b:"},
		{"profiles:", "profiles:\n  Customer: {}", "8: profiles.Customer: differs from the built-in profile only in letter case"},
		{"ops@acme.example,", "ops@acme.example,\n     nobody,", `19: endpoint.contacts: "nobody" is not`},
		{"profiles:", "profiles:\n  default: {}", "8: profiles.default: is the top level of this file"},
	} {
		lines := problems(t, strings.Replace(company, c.was, c.is, 1))
		assert.Len(t, lines, 1, c.is)
		assert.Contains(t, lines[0], "p.yaml:"+c.want)
	}
}
