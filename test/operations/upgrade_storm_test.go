package operations

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const schema1 = "testdata/schema-1/storm.tar.gz"

var rewriteSchema1 = flag.Bool("rewrite-schema-1", false, "write testdata/schema-1 again; HOOKGOV_TEST_BINARY must be the release that had that schema")

const stormEndpoints = 7

// stormAndTenant is a storm short of Tier 2, and a tenant with endpoints that it and an operator have both set.
type stormAndTenant struct{ OperatorToken, TenantToken string }

func TestAStormAndATenantOfSchema1CarryOn(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	if *rewriteSchema1 {
		s, work := leaveStormAndTenant(t, receiver)
		archiveDataFolder(t, schema1, s, work)
		return
	}
	s := prepareUpgraded(t, receiver)
	work, _ := unpack[stormAndTenant](t, schema1, s)
	s.Start()
	work.finish(t, s, receiver)
}

func prepareUpgraded(t *testing.T, receiver *rig.Receiver, args ...string) *rig.Service {
	return rig.Prepare(t, rig.Options{Guarded: true, Embedded: true, Args: append(args, "--egress-proxy", receiver.URL, "--allow-own-network", "127.0.0.0/8")})
}

// as runs a command with a token.
func as(t *testing.T, s *rig.Service, token, command string) rig.Result {
	return rig.Run(t, s.Dir, []string{"HOOKGOV_SERVER=" + s.Address, "HOOKGOV_TOKEN=" + token}, "", rig.Binary(t), strings.Fields(command)...)
}

func mustAs(t *testing.T, s *rig.Service, token, command string) string {
	t.Helper()
	result := as(t, s, token, command)
	require.Zero(t, result.Code, "%s: %s%s", command, result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

func leaveStormAndTenant(t *testing.T, receiver *rig.Receiver) (s *rig.Service, work stormAndTenant) {
	policy := "escalation: {tier2_after: 20s, tier3_after: 21s, resolve_after: 1s}\nretention: 3650d\nendpoints:\n"
	for n := range stormEndpoints {
		policy += fmt.Sprintf("  - {name: shop%d, url: %sshop, secret: %s}\n", n, storedURL, rig.Secret)
	}
	s = prepareBehind(t, receiver, policy)
	s.Start()
	work.OperatorToken = mustAs(t, s, "", "token create admin --role operator")
	work.TenantToken = mustAs(t, s, work.OperatorToken, "token create acme-admin --role operator --tenant acme")
	mustAs(t, s, work.OperatorToken, "endpoint create acme.given --tenant acme --rate-limit 5 --url "+storedURL)
	mustAs(t, s, work.TenantToken, "endpoint create acme.own --rate-limit 5 --url "+storedURL)
	mustAs(t, s, work.TenantToken, "send invoice.paid {} --wait")
	for token, name := range map[string]string{work.OperatorToken: "acme.given", work.TenantToken: "acme.own"} {
		mustAs(t, s, token, "endpoint pause --reason private "+name)
		mustAs(t, s, token, "circuit force-open "+name)
	}

	receiver.Answer(http.StatusNotFound)
	for n := range stormEndpoints {
		require.NotZero(t, as(t, s, work.OperatorToken, fmt.Sprint("send price.changed {} --priority critical --wait --endpoint shop", n)).Code)
	}
	s.AwaitOutput(t, fmt.Sprint("): shop", stormEndpoints-1))
	require.NotContains(t, s.Output(), "Tier 2, on-call")
	return s, work
}

func (work stormAndTenant) finish(t *testing.T, s *rig.Service, receiver *rig.Receiver) {
	operator := func(command string) string { return mustAs(t, s, work.OperatorToken, command) }
	for _, command := range []string{"endpoint resume ", "circuit release ", "endpoint update --rate-limit 9 "} {
		assert.Contains(t, as(t, s, work.TenantToken, command+"acme.given").Stderr, "ask the operator")
		mustAs(t, s, work.TenantToken, command+"acme.own")
	}
	operator("endpoint test acme.given")
	assert.Contains(t, as(t, s, work.TenantToken, "endpoint test acme.own").Stdout, "egress_refused")
	assert.Contains(t, mustAs(t, s, work.TenantToken, "report --since 3650d"), "acme.own")

	rig.Await(t, "the storm's last page", func() bool { return strings.Contains(operator("incident show 5"), "page for the CTO") })
	assert.Contains(t, operator("incident show 5 --json"), `"hit":3,"critical":3,"failed":3`)
	receiver.Answer(http.StatusOK)
	operator("delivery redeliver --all")
	rig.Await(t, "every incident to resolve", func() bool {
		return strings.Contains(as(t, s, work.OperatorToken, "incident list").Stdout, "No open incident")
	})
	assert.NotContains(t, s.Output(), "In this storm", "which had named them all")
	assert.NotRegexp(t, `TMPRL1100|(?i)nondetermin|panic`, s.Output())
}
