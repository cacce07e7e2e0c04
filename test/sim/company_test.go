package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/test/promises"
)

const (
	day = 24 * time.Hour
	// ownDomain stands for the tenant in the hosts of the company's own receivers.
	ownDomain = "own"
	// pagedTeam has keys of its own, and the other only a channel.
	pagedTeam, otherTeam = "payments", "search"
)

var (
	ownEndpoints      = []string{"own-1", "own-2", "own-3", "own-4", "own-5", "own-6"}
	customerEndpoints = []string{"acme-1", "globex-1", "initech-1", "acme-2", "hooli-1", "umbrella-1"}
	eventNames        = []string{"order.paid", "order.shipped", "user.created"}
	priorities        = []v1.Priority{v1.Priority_PRIORITY_CRITICAL, v1.Priority_PRIORITY_HIGH, v1.Priority_PRIORITY_NORMAL, v1.Priority_PRIORITY_LOW}
)

// firstTenant is whose an endpoint is when it is made.
func firstTenant(endpoint string) string {
	tenant, _, _ := strings.Cut(endpoint, "-")
	return strings.TrimPrefix(tenant, ownDomain)
}

func urlOf(endpoint, tenant string, version int) string {
	return fmt.Sprintf("https://%s.%s.example.com/v%d", endpoint, cmp.Or(tenant, ownDomain), version)
}

func secretOf(endpoint, tenant, version string) string {
	return promises.SecretMark + "-of-" + endpoint + "-for-" + tenant + "-" + version
}

// policyFile is what the company writes. It also says what the docs make of that, so that the checker need not ask the product.
type policyFile struct {
	direct, noJitter            bool
	transformMended             bool
	retention, payloadRetention time.Duration
	// maxBacklog is each tenant's, or zero.
	maxBacklog     int
	stormThreshold int
	// shortHold is max_hold in the company's own two profiles.
	shortHold time.Duration
	// typesTeam owns the first two event types, and expectEvery is the second's, or zero.
	typesTeam   string
	expectEvery time.Duration
	endpoints   []*v1.Endpoint
}

func drawPolicy(dice *rand.Rand) policyFile {
	f := policyFile{
		direct:         dice.IntN(3) == 0,
		retention:      pick(dice, []time.Duration{30 * day, 30 * day, 5 * day, 2 * day}),
		maxBacklog:     pick(dice, []int{0, 0, 0, 0, 0, 0, 0, 6}),
		stormThreshold: pick(dice, []int{5, 5, 3, 2}),
		shortHold:      pick(dice, []time.Duration{3 * time.Hour, 12 * time.Hour}),
	}
	f.payloadRetention = pick(dice, []time.Duration{0, 0, time.Hour, day})
	f.transformMended = dice.IntN(4) == 0
	f.typesTeam = pick(dice, []string{"", pagedTeam, otherTeam})
	f.expectEvery = pick(dice, []time.Duration{0, 0, 0, 0, 0, 0, 15 * time.Minute, 6 * time.Hour})
	return f
}

func drawEndpoint(dice *rand.Rand, name, tenant string) *v1.Endpoint {
	sometimes := func(oneIn int) bool { return dice.IntN(oneIn) == 0 }
	e := &v1.Endpoint{Name: name, Tenant: tenant, Url: urlOf(name, tenant, 1)}
	e.Events = pick(dice, [][]string{{"*"}, {"*"}, {"*"}, {"order.*"}, {"order.paid", "user.created"}, {"*", "hookgov.*"}})
	e.Team = pick(dice, []string{"", "", pagedTeam, otherTeam})
	e.Workflow = pick(dice, []string{"", "", "always", "on_failure"})
	e.AutoRedeliver = pick(dice, []*bool{nil, nil, nil, new(true), new(true), new(false)})
	e.MaxTier = pick(dice, []int32{3, 3, 3, 3, 2, 1})
	e.MaxInFlight = pick(dice, []int32{20, 20, 20, 1})
	e.Profile = pick(dice, []string{"", "patient"})
	if tenant != "" {
		e.Profile = pick(dice, []string{"", "", "", "partner", "partner", "patient"})
	}
	if tenant != "" && !sometimes(6) || sometimes(4) {
		e.Contacts = []string{"ops@" + cmp.Or(tenant, ownDomain) + ".example.com"}
	}
	if sometimes(5) {
		e.Filter = filter
	}
	if sometimes(3) {
		e.Transform = pick(dice, []string{promises.OwnTransform, promises.OwnTransform, promises.ChatTransform, "none"})
	}
	if sometimes(3) {
		e.SuccessStatuses = []int32{http.StatusFound}
	}
	if sometimes(8) {
		e.RateLimit = pick(dice, []float64{0.05, 2})
	}
	if sometimes(4) {
		e.Attempts = map[string]int32{"normal": 1 + dice.Int32N(3), "high": 1 + dice.Int32N(3)}
	}
	return e
}

const (
	filter    = "payload.amount >= 100"
	minAmount = 100
)

// partnersContract has a scheme that ends within most runs.
const partnersContract = "user_agent: Partner/2, signatures: [{scheme: stripe, header: Partner-Signature}, {scheme: github, until: 2000-01-02T00:00:00Z}]"

var partnersSchemes = []promises.Scheme{
	{Header: "Partner-Signature"}, {Header: "X-Hub-Signature-256", Until: time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC)},
}

func (f policyFile) transformBody() string {
	if f.transformMended {
		return promises.MendedTransformBody
	}
	return promises.OwnTransformBody
}

func transformOf(e *v1.Endpoint) string { return strings.TrimPrefix(e.GetTransform(), "none") }

func (f policyFile) text() string {
	lines := []string{
		fmt.Sprintf("retention: %s", f.retention),
		fmt.Sprintf("escalation: {storm_threshold: %d}", f.stormThreshold),
		"teams:",
		fmt.Sprintf(`  %s: {alert_channel: "#%[1]s", pagerduty: {oncall_key: %s, lead_key: %s}}`, pagedTeam, routingKey("0"), routingKey("1")),
		fmt.Sprintf(`  %s: {alert_channel: "#%[1]s"}`, otherTeam),
		fmt.Sprintf("transforms: {%s: {body: '%s'}}", promises.OwnTransform, f.transformBody()),
		"profiles:",
		fmt.Sprintf("  patient: {extends: default, auto_redeliver: true, circuit: {max_recovery_timeout: 4h, max_hold: %s}}", f.shortHold),
		fmt.Sprintf("  partner: {extends: customer, disable_after: 2d, circuit: {max_hold: %s}, %s}", f.shortHold, partnersContract),
	}
	lines = append(lines, f.eventTypes())
	if f.payloadRetention != 0 {
		lines = append(lines, fmt.Sprintf("payload_retention: %s", f.payloadRetention))
	}
	if f.maxBacklog != 0 {
		lines = append(lines, fmt.Sprintf("tenant_limits: {max_backlog: %d}", f.maxBacklog))
	}
	if f.noJitter {
		lines = append(lines, "retry: {jitter: 0}")
	}
	if f.direct {
		lines = append(lines, "workflow: on_failure")
	}
	var endpoints []string
	for _, e := range f.endpoints {
		endpoints = append(endpoints, "\n  "+entryOf(e)+",")
	}
	return strings.Join(lines, "\n") + "\nendpoints: [" + strings.Join(endpoints, "") + "\n ]\n"
}

func (f policyFile) eventTypes() string {
	var owned, expected string
	if f.typesTeam != "" {
		owned = ", team: " + f.typesTeam
	}
	if f.expectEvery != 0 {
		expected = fmt.Sprint(", expect_every: ", f.expectEvery)
	}
	return fmt.Sprintf("event_types: [{name: %s%s}, {name: %s%s%s}]", eventNames[0], owned, eventNames[1], owned, expected)
}

func (f policyFile) load(t *testing.T) policy.Document {
	path := filepath.Join(t.TempDir(), "hookgov.yaml")
	require.NoError(t, os.WriteFile(path, []byte(f.text()), 0o600))
	document, err := config.Load(path)
	require.NoError(t, err)
	return document
}

func routingKey(end string) string { return promises.SecretMark + strings.Repeat(end, 26) }

func entryOf(e *v1.Endpoint) string {
	settings := []string{"name: " + e.GetName(), fmt.Sprintf("url: %q", e.GetUrl()), "secret: " + secretOf(e.GetName(), e.GetTenant(), "1")}
	add := func(given bool, format string, args ...any) {
		if given {
			settings = append(settings, fmt.Sprintf(format, args...))
		}
	}
	add(e.GetTenant() != "", "tenant: %s", e.GetTenant())
	add(true, `events: ["%s"]`, strings.Join(e.GetEvents(), `", "`))
	add(e.GetTeam() != "", "team: %s", e.GetTeam())
	add(e.GetProfile() != "", "profile: %s", e.GetProfile())
	add(e.GetWorkflow() != "", "workflow: %s", e.GetWorkflow())
	add(e.AutoRedeliver != nil, "auto_redeliver: %t", e.GetAutoRedeliver())
	add(e.GetMaxTier() != 3, "max_tier: %d", e.GetMaxTier())
	add(e.GetMaxInFlight() != 20, "max_in_flight: %d", e.GetMaxInFlight())
	add(len(e.GetContacts()) > 0, "contacts: %s", e.GetContacts())
	add(e.GetFilter() != "", "filter: %q", e.GetFilter())
	add(e.GetTransform() != "", "transform: %s", e.GetTransform())
	add(len(e.GetSuccessStatuses()) > 0, "success_statuses: %v", e.GetSuccessStatuses())
	add(e.GetRateLimit() != 0, "rate_limit: %v", e.GetRateLimit())
	add(len(e.GetAttempts()) > 0, "attempts: {normal: %d, high: %d}", e.GetAttempts()["normal"], e.GetAttempts()["high"])
	return "{" + strings.Join(settings, ", ") + "}"
}

// with returns the file with an endpoint in place of any of its name, or without that if it is nil.
func (f policyFile) with(name string, e *v1.Endpoint) policyFile {
	f.endpoints = slices.DeleteFunc(slices.Clone(f.endpoints), func(other *v1.Endpoint) bool { return other.GetName() == name })
	if e != nil {
		f.endpoints = append(f.endpoints, e)
	}
	return f
}

// entry is a copy of an endpoint's, or nil.
func (f policyFile) entry(name string) *v1.Endpoint {
	if at := slices.IndexFunc(f.endpoints, func(e *v1.Endpoint) bool { return e.GetName() == name }); at >= 0 {
		return proto.CloneOf(f.endpoints[at])
	}
	return nil
}

func profileOf(e *v1.Endpoint) string {
	if e.GetTenant() != "" {
		return cmp.Or(e.GetProfile(), "customer")
	}
	return cmp.Or(e.GetProfile(), "default")
}

// rulesFor follows docs/policy.md and docs/reference/routing.md.
func (f policyFile) rulesFor(e *v1.Endpoint) promises.Rules {
	rules := promises.DefaultRules()
	rules.Retention = f.retention
	rules.PayloadRetention = f.payloadRetention
	profile := profileOf(e)
	if profile == "customer" || profile == "partner" {
		rules.Customer, rules.AutoRedeliver, rules.RetriesAll = true, true, true
		rules.DisableAfter = 5 * day
		for _, priority := range priorities {
			rules.Budgets[priority] = 10
		}
	}
	switch profile {
	case "partner":
		rules.DisableAfter = 2 * day
		rules.Schemes = partnersSchemes
		rules.Unbranded = true
		rules.MaxHold = f.shortHold
	case "patient":
		rules.AutoRedeliver = true
		rules.MaxHold = f.shortHold
	}
	for name, attempts := range e.GetAttempts() {
		rules.Budgets[v1.Priority(v1.Priority_value["PRIORITY_"+strings.ToUpper(name)])] = int(attempts)
	}
	if e.AutoRedeliver != nil {
		rules.AutoRedeliver = e.GetAutoRedeliver()
	}
	if e.GetTeam() == pagedTeam {
		rules.OnCall += "@" + pagedTeam
		rules.Lead += "@" + pagedTeam
	}
	rules.MaxTier = int(e.GetMaxTier())
	rules.Limited = e.GetRateLimit() != 0 || e.GetMaxInFlight() < 20
	return rules
}

func pick[T any](dice *rand.Rand, among []T) T { return among[dice.IntN(len(among))] }
