package platform

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// withTenant returns an operator's shell, and that of the tenant acme.
func withTenant(t *testing.T, s *rig.Service) (operator, acme shell) {
	sh := newShell(t, s)
	operator = sh.with("HOOKGOV_TOKEN=" + sh.run("token", "create", "admin", "--role", "operator"))
	return operator, sh.with("HOOKGOV_TOKEN=" + operator.run("token", "create", "acme-admin", "--role", "operator", "--tenant", "acme"))
}

func TestPendingPayloadsNeverReachAnEndpointsNewTenant(t *testing.T) {
	t.Parallel()
	old, heir := rig.NewReceiver(t), rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + old.Endpoint("crm", "tenant: acme")})
	sh := newShell(t, s)
	sh.run("endpoint", "pause", "crm")
	var held []string
	for range 6 {
		held = append(held, sh.send("invoice.paid", "{}", "--tenant", "acme"))
	}

	moved := sh.write("moved.yaml", "endpoints:\n"+heir.Endpoint("crm", "tenant: rival"))
	const fate = `6 pending deliveries of the tenant "acme" will fail rather than go to another tenant`
	sh.refused(fate, "config", "diff", moved)
	assert.Contains(t, sh.run("config", "apply", moved), fate)
	sh.run("endpoint", "resume", "crm")
	for _, id := range held {
		s.AwaitStatus(t, id, rig.Failed)
	}
	assert.NotContains(t, sh.run("report", "--tenant", "rival"), "crm")

	sh.run("config", "rollback")
	sh.run("delivery", "redeliver", "--all")
	assert.Len(t, old.Requests(), 6)
	assert.Empty(t, heir.Requests())
}

func TestATenantLoosensNothingThatAnOperatorSet(t *testing.T) {
	t.Parallel()
	operator, acme := withTenant(t, rig.Serve(t, rig.Options{Policy: noEndpoints}))
	acme.endpoint("acme.crm")
	operator.run("endpoint", "pause", "acme.crm", "--reason", "suspected of fraud")
	operator.run("circuit", "force-open", "acme.crm")
	operator.run("endpoint", "update", "acme.crm", "--max-tier", "1", "--rate-limit", "5", "--attempts", "low=1", "--max-in-flight", "20")

	for _, command := range []string{
		"endpoint resume acme.crm", "endpoint test acme.crm", "circuit release acme.crm", "endpoint update acme.crm --max-tier 3",
		"endpoint update acme.crm --rate-limit 50", "endpoint update acme.crm --attempts low=9", "endpoint update acme.crm --max-in-flight 21",
	} {
		acme.refused("ask the operator", strings.Fields(command)...)
	}
	for _, command := range []string{"endpoint show acme.crm", "endpoint list", "endpoint pause acme.crm", "endpoint update acme.crm --rate-limit 1"} {
		shown := acme.run(append(strings.Fields(command), "--json")...)
		assert.Contains(t, shown, "paused by an operator")
		assert.NotContains(t, shown, "fraud")
	}
	assert.Contains(t, operator.run("endpoint", "show", "acme.crm"), "suspected of fraud")
}

func TestATenantsOwnPauseWakesNoOne(t *testing.T) {
	t.Parallel()
	metrics := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	scrape := func() string {
		_, page := rig.Get("http://" + metrics + "/metrics")
		return page
	}
	policy := noEndpoints + rig.TenantsPage + "priorities: {critical: {deadline: 200ms}}\n"
	s := rig.Serve(t, rig.Options{Policy: policy, Args: []string{"--metrics-listen", metrics}})
	operator, acme := withTenant(t, s)
	acme.endpoint("acme.crm")
	acme.run("endpoint", "pause", "acme.crm")
	held := acme.send("acme.crm.paid", "{}", "--priority", "critical")
	rig.Await(t, "its deadline to pass", func() bool {
		var shown v1.GetDeliveryResponse
		acme.decode(&shown, "delivery", "show", held)
		return time.Since(shown.GetDelivery().GetDeadline().AsTime()) > time.Second
	})
	rig.Await(t, "the wait to be excused", func() bool {
		return strings.Contains(scrape(), `webhook_backlog_oldest_age_seconds{priority="critical"} 0`+"\n")
	})
	assert.Contains(t, scrape(), `webhook_backlog_deliveries{priority="critical"} 1`)

	acme.run("endpoint", "resume", "acme.crm")
	rig.Await(t, "the delivery", func() bool {
		return strings.Contains(scrape(), `webhook_sla_breaches_total{priority="critical",service="acme.crm"} 0`)
	})
	assert.NotContains(t, scrape(), "webhook_sla_met_total{", "it was late")
	assert.Contains(t, operator.run("incident", "list", "--all", "--json"), `"incidents":[]`)
	assert.Contains(t, operator.run("postmortem", "list", "--json"), `"post_mortems":[]`)
}

func TestATenantThatFillsTheBacklogShutsOnlyItselfOut(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("ours") + "max_backlog: 100\ntenant_limits: {max_endpoints: 1}\n"})
	operator, acme := withTenant(t, s)
	acme.endpoint("acme.crm")
	acme.refused("tenant_limits.max_endpoints", "endpoint", "create", "acme.more", "--url", receiver.URL)
	acme.run("endpoint", "pause", "acme.crm")
	acme.piping(strings.Repeat(`{"event": "acme.crm.paid", "payload": {}, "priority": "critical"}`+"\n", 90)).run("send", "--lines", "-")
	rig.Await(t, "a refusal", func() bool { return acme.try("send", "acme.crm.paid", "{}", "--priority", "critical").Code != 0 })

	operator.run("send", "invoice.paid", "{}", "--priority", "low", "--wait")
	assert.Regexp(t, `Would cancel \d+ deliveries`, operator.run("delivery", "cancel", "--tenant", "acme", "--dry-run"))
	operator.refused("--tenant: is empty", "delivery", "cancel", "--tenant", "", "--priority", "critical")
	assert.Regexp(t, `Canceled \d+ deliveries`, acme.run("delivery", "cancel", "--all"))
	assert.Contains(t, operator.run("audit"), `by the filter {"tenant":"acme",`)
	pending, _ := operator.list("--status", "pending")
	assert.Empty(t, pending)
	rig.Await(t, "room", func() bool { return acme.try("send", "acme.crm.paid", "{}").Code == 0 })
}

func TestATenantCannotAimAtOurOwnNetwork(t *testing.T) {
	t.Parallel()
	internal := rig.NewReceiver(t)
	internal.Handle(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "for staff only") })
	policy := "endpoints:\n" + internal.Endpoint("ours") + rig.TenantsPage
	s := rig.Serve(t, rig.Options{Policy: policy, Guarded: true, Args: []string{"--allow-own-network", "127.0.0.0/8"}})
	operator, acme := withTenant(t, s)
	operator.run("send", "invoice.paid", "{}", "--wait") // which leaves a connection open

	acme.refused("is not https", "endpoint", "create", "acme.new", "--url", internal.URL)
	secure := strings.Replace(internal.URL, "http:", "https:", 1)
	acme.run("endpoint", "create", "acme.new", "--url", secure)
	operator.run("endpoint", "create", "acme.typed", "--tenant", "acme", "--url", internal.URL+"/typed") // as a backend passes on its customer's form
	operator.run("endpoint", "create", "acme.crm", "--tenant", "acme", "--url", internal.URL+"/acme", "--own-url")
	acme.run("endpoint", "test", "acme.crm")
	acme.run("endpoint", "update", "acme.crm", "--url", secure+"/admin")
	for _, name := range []string{"acme.new", "acme.typed", "acme.crm"} {
		acme.refused("egress_refused", "endpoint", "test", name)
		operator.refused("egress_refused", "endpoint", "test", name)
		acme.refused("egress_refused", "send", "invoice.paid", "{}", "--endpoint", name, "--wait")
	}
	assert.Len(t, internal.Requests(), 2)
	operator.run("endpoint", "update", "acme.new", "--url", internal.URL, "--own-url")
	acme.run("endpoint", "test", "acme.new")
	assert.NotContains(t, operator.run("doctor"), "warning")
}

func TestRangesThatAreOpenToTenantsAreWarnedOf(t *testing.T) {
	t.Parallel()
	const warning = "--allow-network lets a tenant aim an endpoint at 127.0.0.0/8"
	s := rig.Serve(t, rig.Options{Policy: noEndpoints})
	sh := newShell(t, s)
	operator := sh.with("HOOKGOV_TOKEN=" + sh.run("token", "create", "admin", "--role", "operator"))
	assert.NotContains(t, operator.run("doctor")+s.Output(), warning)

	assert.Contains(t, operator.try("token", "create", "acme-admin", "--role", "operator", "--tenant", "acme").Stderr, warning)
	assert.Contains(t, operator.run("doctor"), warning)
	require.Zero(t, s.Stop())
	s.Start()
	assert.Contains(t, s.Output(), warning)
	operator.run("token", "revoke", "acme-admin")
	assert.NotContains(t, operator.run("doctor"), warning)

	assert.Contains(t, operator.try("portal", "link", "acme").Stderr, warning)
	require.Zero(t, s.Stop())
	s.Start("--portal-listen", "127.0.0.1:0")
	assert.Contains(t, operator.run("doctor"), warning)
}

func TestATokenExpires(t *testing.T) {
	t.Parallel()
	operator, _ := withTenant(t, rig.Serve(t, rig.Options{Policy: noEndpoints}))
	holder := func(ttl string) shell {
		return operator.with("HOOKGOV_TOKEN=" + operator.run("token", "create", fmt.Sprint("for-", ttl), "--role", "viewer", "--ttl", ttl))
	}
	lasting, brief := holder("90d"), holder("1s")
	rig.Await(t, "the expiry", func() bool { return strings.Contains(brief.try("endpoint", "list").Stderr, "the token expired at") })
	lasting.run("endpoint", "list")
	operator.refused("ttl: is out of range", "token", "create", "never", "--role", "viewer", "--ttl", "0")
}
