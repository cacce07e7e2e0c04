//go:build integration

package interop

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const operatorToken = "an-operators-token-for-tests"

func runInBrowser(t *testing.T, s *rig.Service, script string, args ...string) {
	env := []string{
		"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS"), "HOOKGOV_SERVER=" + s.URL, "HOOKGOV_TOKEN=" + operatorToken,
		"XDG_CONFIG_HOME=" + t.TempDir(),
	}
	visit := rig.Spawn(t, ".", env, "node", append([]string{script}, append(args, rig.Binary(t))...)...)
	require.Eventually(t, visit.Exited, 5*time.Minute, 200*time.Millisecond)
	require.Zero(t, visit.Wait())
}

func TestTheStaffSignOnAtARealProviderBehindNginx(t *testing.T) {
	const access = `
teams: {payments: {}, search: {}}
access:
  groups:
    sre: {role: operator}
    payments: {role: responder, teams: [payments]}
    search: {role: responder, teams: [search]}
    support: {role: viewer, payloads: false}
`
	groups := filepath.Join(t.TempDir(), "groups.json")
	accounts := `{"sre": ["sre"], "on-call": ["payments"], "searcher": ["search"], "support": ["support"], "stranger": ["sales"]}`
	require.NoError(t, os.WriteFile(groups, []byte(accounts), 0o600))
	port, providerPort := rig.FreePort(t), fmt.Sprint(rig.FreePort(t))
	publicURL := fmt.Sprintf("https://%s:%d", publicHost, port)
	provider := rig.Spawn(t, ".", nil, "node", "provider.mjs", providerPort, publicURL+"/app/sign-on/callback", groups)
	provider.AwaitOutput(t, "listening")

	receiver := rig.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "for-no-viewer", http.StatusNotFound) })
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + receiver.Endpoint("billing", "team: payments") + access, UI: true, OperatorToken: operatorToken,
		Args: []string{"--public-url", publicURL, "--oidc-issuer", "http://localhost:" + providerPort, "--oidc-client-id", "hookgov"},
		Env:  []string{"HOOKGOV_OIDC_CLIENT_SECRET=the-clients-secret"},
	})
	startShippedNginx(t, port, s.URL, "http://127.0.0.1:1")
	s.CLI("send", "invoice.paid", `{"note":"for-no-viewer"}`)
	alertLink := regexp.MustCompile(`https://\S+/app/incidents/1`)
	rig.Await(t, "the alert", func() bool { return alertLink.MatchString(s.Output()) })
	assert.Regexp(t, `ok +sign-on|sign-on +ok`, s.CLI("doctor"))

	runInBrowser(t, s, "sign_on.mjs", alertLink.FindString(s.Output()), groups)
	assert.NotContains(t, s.Output(), "the-clients-secret")

	t.Log("a provider that is down stops no delivery, and tokens still work")
	provider.Kill()
	receiver.Answer(http.StatusOK)
	s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)
	status, page := rig.Get(s.URL + "/app/sign-on")
	assert.Equal(t, http.StatusBadGateway, status)
	assert.Contains(t, page, "a token still works")
	assert.Contains(t, s.Try("doctor").Stdout, "tokens work meanwhile")
}

func TestThePortalWorksInTheCompanysAppWithThirdPartyCookiesBlocked(t *testing.T) {
	port, portalPort := rig.FreePort(t), rig.FreePort(t)
	app := fmt.Sprint("localhost:", rig.FreePort(t))
	portalURL := fmt.Sprintf("https://%s:%d", portalHost, port)
	s := rig.Serve(t, rig.Options{
		Policy: fmt.Sprintf(`
endpoints: []
branding: {name: Example Corp}
portal: {origins: ["http://%s"]}
event_types: [{name: invoice.paid}, {name: invoice.audited, hidden: true}]`, app),
		OperatorToken: operatorToken, Args: []string{"--portal-listen", fmt.Sprint("127.0.0.1:", portalPort), "--portal-url", portalURL},
	})
	accessLog := startShippedNginx(t, port, s.URL, fmt.Sprint("http://127.0.0.1:", portalPort))
	backend := []string{"HOOKGOV_TOKEN=" + strings.TrimSpace(s.CLI("token", "create", "app", "--role", "portal"))}
	example := rig.Build(t, "./examples/portal")
	rig.Spawn(t, ".", backend, example, "-listen", app, "-api", s.URL).AwaitOutput(t, "Open")
	stranger := rig.NewReceiver(t)
	stranger.Handle(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<html><iframe src="%s/app/endpoints"></iframe>`, portalURL)
	})

	runInBrowser(t, s, "embedded.mjs", "http://"+app+"/", portalURL, stranger.URL)
	logged, err := os.ReadFile(accessLog)
	require.NoError(t, err)
	assert.Contains(t, string(logged), "GET /app/enter")
	assert.NotContains(t, string(logged)+s.Output(), "key=")
}
