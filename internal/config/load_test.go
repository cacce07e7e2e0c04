package config

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// load reads text as p.yaml, in a folder that also holds the given names and contents.
func load(t *testing.T, text string, files ...string) (policy.Document, error) {
	t.Helper()
	dir := t.TempDir()
	files = append(files, "p.yaml", text)
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600))
	}
	return Load(filepath.Join(dir, "p.yaml"))
}

func mustLoad(t *testing.T, text string, files ...string) policy.Document {
	t.Helper()
	document, err := load(t, text, files...)
	require.NoError(t, err)
	return document
}

func newPEMPair(t *testing.T) (cert, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	certDER, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	encode := func(kind string, der []byte) string {
		return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return encode("CERTIFICATE", certDER), encode("PRIVATE KEY", keyDER)
}

func withDefaults(name, url string, secret webhook.Secret) webhook.Endpoint {
	return webhook.Endpoint{Name: name, URL: url, Secret: secret, Events: []string{"*"}, MaxInFlight: 20, MaxTier: 3}
}

// everything sets every key, each to something other than its default.
func everything(t *testing.T) (got, want policy.Document) {
	t.Helper()
	t.Setenv("TEST_SECRET", "from-env")
	cert, key := newPEMPair(t)
	text, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(t, err)
	got = mustLoad(t, string(text), "some.secret", "from-file\n", "cert.pem", cert, "key.pem", key, "Logo.SVG", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "order.json", "\uFEFF{\r\n}\r\n")

	const s, m, h = time.Second, time.Minute, time.Hour
	want.Policy = policy.Policy{
		Edition: policy.CurrentEdition,
		Priorities: map[webhook.Priority]policy.Class{
			webhook.Critical: {Deadline: s, Attempts: 9}, webhook.High: {Deadline: 2 * s, Attempts: 8},
			webhook.Normal: {Deadline: 3 * s, Attempts: 7}, webhook.Low: {Deadline: 4 * s, Attempts: 6},
		},
		Retention: 7 * webhook.Day, PayloadRetention: webhook.Day, KeepUnsubscribed: new(policy.AsTheLog),
		MaxBacklog: 50_000,
		TenantLimits: policy.TenantLimits{
			LimitSettings: policy.LimitSettings{MaxBacklog: new(1000), MaxEndpoints: new(5), MaxPriority: webhook.High, RateLimit: 0.5},
			Tenants:       map[string]policy.LimitSettings{"Acme-EU": {MaxBacklog: new(0), MaxEndpoints: new(5), MaxPriority: webhook.Critical, RateLimit: 0.5}},
		},
	}
	want.Common = policy.Common{
		Retry:    policy.Retry{Schedule: []time.Duration{s / 2, 90 * m}, Jitter: 0.1, AllFailures: true},
		Timeouts: policy.Timeouts{Connect: s, FirstByte: 2 * s, Read: 3 * s, Overall: 4 * s},
		Circuit:  policy.Circuit{FailureThreshold: 7, RecoveryTimeout: 8 * s, HalfOpenRequests: 9, MaxHold: 10 * h, MaxRecoveryTimeout: 11 * m},
		Escalation: policy.Escalation{
			Tier2After: m, Tier3After: 2 * m, ResolveAfter: 3 * m, ReopenWithin: 4 * m, PostMortemWithin: 5 * h,
			AlertChannel: "#hooks", InfraChannel: "C012AB3CD", IncidentChannelPrefix: "inc-",
			Responders: []string{"U012AB3CD", "oncall@example.com"}, StormThreshold: 6, StormWindow: 7 * m,
			DigestOnly: true, DigestEvery: 8 * h, StormShare: 0.5,
		},
		Inherited: webhook.Inherited[bool]{Workflow: webhook.OnFailure, Body: webhook.StandardBody, SvixHeaders: true, Transform: "teams"},
	}
	standard, _ := signing.Named("standard")
	stripe, _ := signing.Named("stripe")
	stripe.Headers[0].Name = "Acme-Signature"
	stripe.Until = time.Date(2030, 1, 2, 13, 4, 5, 0, time.UTC)
	want.Contract = signing.Contract{
		Signatures: []signing.Scheme{standard, stripe}, UserAgent: "Acme/2", Headers: map[string]string{"X-Region": "eu"},
		IDHeader: "Acme-Delivery", EventHeader: "Acme-Event",
	}
	want.Transforms = map[string]policy.Transform{"v1": {
		Description: "The first", Body: `{"id": payload.id}`, Events: map[string]string{"order.*": "payload"},
		ContentType: "application/x-www-form-urlencoded", Method: "PUT", Headers: map[string]string{"X-Format": "1"},
	}}
	want.Teams = map[string]policy.Team{"payments": {
		AlertChannel: "#pay", Responders: []string{"U0PAYMENTS"}, RunbookURL: "https://wiki.example.com/pay", OnCallKey: "from-env", LeadKey: "from-file",
	}}
	want.Branding = policy.Branding{Name: "Example Corp", Logo: "data:image/svg+xml;base64,PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciLz4=", Color: "#FF8800"}
	want.EventTypes = map[string]policy.EventType{
		"invoice.paid": {
			Description: "An invoice was paid.", Schema: `{"type":"object","required":["id"]}`, Summary: "string(payload.total)",
			Example: `{"id":7,"total":1.10,"due":"2026-01-02","zip":"01234","note":"<a>","paid":true,"lines":[null]}`,
		},
		"order.paid": {Example: `{"id":1}`, Schema: "{}", Hidden: true, Team: "payments", ExpectEvery: 15 * time.Minute},
	}
	want.AuditRetention = 90 * webhook.Day
	want.Access = policy.Access{
		Groups: map[string]policy.Grant{
			"Payments On-Call": {Role: webhook.Responder, Narrowing: webhook.Narrowing{Teams: []string{"payments"}, NoPayloads: true}},
		},
		SlackUsers: []string{"U0PAYMENTS"},
		RateLimits: policy.RateLimits{TenantCalls: 5, StaffCalls: 6, TestsAMinute: 7, SignInsAMinute: 8},
	}
	want.Portal = policy.Portal{Origins: []string{"https://app.example.com"}, ReturnURL: "https://app.example.com/webhooks"}
	partner := want.Profile(policy.CustomerProfile)
	partner.AutoRedeliver, partner.NotifyAfter, partner.DisableAfter, partner.Workflow = false, h, 2*webhook.Day, webhook.Always
	partner.Body, partner.SvixHeaders = webhook.CloudEventsBody, false
	want.Profiles, want.TenantDefaults.Profile = map[string]policy.Rules{"partner": partner}, policy.CustomerProfile
	want.Endpoints = []webhook.Endpoint{{
		Team: "payments", Profile: "partner", Contacts: []string{"ops@acme.example"},
		Name: "billing", Tenant: "acme", Description: "Invoices", URL: "https://billing.example.com/hooks?key=in-query",
		Events: []string{"invoice.*", "order.paid"},
		Secret: "from-env", PreviousSecret: "from-file", OverlapUntil: time.Date(2030, 1, 2, 13, 4, 5, 0, time.UTC),
		Headers:  map[string]webhook.Secret{"X-Team": "0123", "X-Env": "from-env", "X-File": "from-file"},
		Username: "hooks", Password: "hunter2", ClientCert: cert, ClientKey: webhook.Secret(key), CA: cert,
		SuccessStatuses: []int32{302, 409},
		VerifyResponse:  true, AutoRedeliver: new(true), MaxInFlight: 4, RateLimit: 2.5,
		Attempts: map[webhook.Priority]int{webhook.Low: 3}, MaxTier: 1, Filter: "payload.amount > 100",
		Inherited: webhook.Inherited[*bool]{Workflow: webhook.OnFailure, Body: webhook.PayloadBody, SvixHeaders: new(true), Transform: "v1"},
	}, withDefaults("crm", "https://crm.example.com/", "from-env")}
	want.Endpoints[1].OAuth2 = webhook.OAuth2{TokenURL: "https://login.example.com/?key=in-query", ClientID: "us", ClientSecret: "from-file", Scope: "a b", Audience: "crm"}
	want.Endpoints[1].OAuth2.Resource = "urn:crm"
	return got, want
}

func TestEveryKey(t *testing.T) {
	got, want := everything(t)
	assert.Equal(t, want, got)
}

func TestTheTemplateLoadsToTheDefaultsWithTenantsAsCustomers(t *testing.T) {
	want := policy.Default()
	want.TenantDefaults.Profile, want.KeepUnsubscribed = policy.CustomerProfile, new(want.KeepsUnsubscribed())
	assert.Equal(t,
		policy.Document{Policy: want, Endpoints: []webhook.Endpoint{withDefaults("example", "http://127.0.0.1:9000/hooks", "s3")}},
		mustLoad(t, string(Template), "example.secret", "s3\n"))
}

func TestTheDeployedFileLoads(t *testing.T) {
	t.Setenv("HOOKGOV_SECRET", "s3")
	document, err := Load("../../deployments/hookgov.yaml")
	require.NoError(t, err)
	assert.Equal(t, []webhook.Endpoint{withDefaults("local", "http://127.0.0.1:9000/hooks", "s3")}, document.Endpoints)
}

func TestTheManualAndTheTemplateHaveEverySetting(t *testing.T) {
	content, err := os.ReadFile("../../docs/reference/configuration.md")
	require.NoError(t, err)
	manual := string(content)
	for _, s := range settings(new(policy.Policy), new(classes)) {
		assert.Contains(t, string(Template), s.path[strings.LastIndex(s.path, ".")+1:]+":")
		if !strings.HasPrefix(s.path, "priorities.") {
			assert.Contains(t, manual, "| `"+s.path+"` |")
		}
	}

	t.Setenv("BILLING_SECRET", "s3")
	t.Setenv("BILLING_KEY", "k3")
	_, rest, _ := strings.Cut(manual, "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	assert.Len(t, mustLoad(t, example).Endpoints, 1)
}

func TestAPartialSectionKeepsTheRest(t *testing.T) {
	want := policy.Document{Policy: policy.Default(), Endpoints: []webhook.Endpoint{}}
	want.Priorities[webhook.Low] = policy.Class{Deadline: 24 * time.Hour, Attempts: 3}
	want.Timeouts.Overall = time.Second
	assert.Equal(t, want, mustLoad(t, "endpoints: []\npriorities: {low: {attempts: 3}}\ntimeouts: {overall: 1s}\ncircuit:\n"))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = `endpoints:
  - name: b
    url: http://b.test/
    secret_file: b.secret
    verify_response: true
    attempts: {low: 2}
    previous_secret: s2
    overlap_until: 2030-01-02T15:04:05Z
  - {name: a, url: "http://a.test/", secret: s3, events: [x, y]}
retention: 7d
`
	want := mustLoad(t, text, "b.secret", "s4")
	require.Equal(t, "a", want.Endpoints[0].Name)
	for name, variant := range map[string]string{
		"BOM":         "\uFEFF" + text,
		"CRLF":        strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":      "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
		"letter case": strings.NewReplacer("endpoints", "Endpoints", "url", "URL", "low", "LOW", "true", "Yes", "7d", "7D").Replace(text),
		"local time":  strings.Replace(text, "T15:04:05Z", " 17:04:05+02:00", 1),
		"markers":     "---\n" + text + "---\n",
		"event order": strings.Replace(text, "[x, y]", "[y, x, y]", 1),
	} {
		assert.Equal(t, want, mustLoad(t, variant, "b.secret", "\uFEFFs4\r\n"), name)
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	document := mustLoad(t, `endpoints:
  - &common {name: a, url: "http://a.test/", secret: &secret s3}
  - {name: b, <<: *common}
  - {<<: [*common], name: c, url: "http://c.test/", secret: *secret}
`)
	assert.Equal(t, []webhook.Endpoint{
		withDefaults("a", "http://a.test/", "s3"), withDefaults("b", "http://a.test/", "s3"), withDefaults("c", "http://c.test/", "s3"),
	}, document.Endpoints)
}

func manyEndpoints(n int) string {
	var text strings.Builder
	text.WriteString("endpoints:\n")
	for i := range n {
		fmt.Fprintf(&text, "  - name: e%[1]d\n    url: https://e%[1]d.example.com/hooks\n    secret: secret-%[1]d\n"+
			"    events: [order.*, invoice.paid]\n    headers: {X-Team: payments}\n", i)
	}
	return text.String()
}

func TestTenThousandEndpoints(t *testing.T) {
	assert.Len(t, mustLoad(t, manyEndpoints(10_000)).Endpoints, 10_000)
}

func BenchmarkLoadTenThousandEndpoints(b *testing.B) {
	text := []byte(manyEndpoints(10_000))
	for b.Loop() {
		_, err := parse("p.yaml", text, outside{})
		require.NoError(b, err)
	}
}
