//go:build integration

package interop

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const (
	publicHost = "hooks.example.test"
	portalHost = "portal.example.test"
)

// startShippedNginx runs deployments/nginx, with only its names, ports and paths changed. Each edit is a text and its replacement. It returns the access log.
func startShippedNginx(t *testing.T, port int, api, portal string, edits ...string) string {
	shipped, err := os.ReadFile(filepath.Join(rig.Root(), "deployments/nginx/hookgov.conf"))
	require.NoError(t, err)
	local := strings.NewReplacer(append(edits,
		"listen 443", fmt.Sprint("listen 127.0.0.1:", port), "hookgov.example.com", publicHost, "webhooks.example.com", portalHost,
		"http://127.0.0.1:7400", api, "http://127.0.0.1:7500", portal, "/etc/ssl/hookgov/", "", "/var/log/nginx/", "",
	)...)
	return filepath.Join(startNginx(t, port, local.Replace(string(shipped))), "hookgov.log")
}

// startNginx runs some server blocks, with a certificate for publicHost beside them. It returns their folder once the port is open.
func startNginx(t *testing.T, port int, servers string) (dir string) {
	dir = t.TempDir()
	made := rig.Run(t, dir, nil, "", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes",
		"-subj", "/CN="+publicHost, "-keyout", "key.pem", "-out", "cert.pem")
	require.Zero(t, made.Code, made.Stderr)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(`daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			`+servers+`
		}`), 0o600))
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // where Debian has it, off a user's path
	}
	nginx := rig.Spawn(t, dir, nil, program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	rig.Await(t, "nginx", func() bool {
		require.False(t, nginx.Exited(), nginx.Output())
		status, _ := rig.Get(fmt.Sprint("http://127.0.0.1:", port))
		return status != 0
	})
	return dir
}

func TestAPlainProxyOpensNothingOfAServerWithoutTokens(t *testing.T) {
	s, port := rig.Serve(t, rig.Options{Policy: "endpoints: []", UI: true}), rig.FreePort(t)
	startNginx(t, port, fmt.Sprintf(`server { listen 127.0.0.1:%d; location / { proxy_pass %s; } }`, port, s.URL))
	for _, path := range []string{"/v1/endpoints", "/app/endpoints", "/temporal/api/v1/namespaces"} {
		direct, _ := rig.Get(s.URL + path)
		proxied, said := rig.Get(fmt.Sprint("http://127.0.0.1:", port, path))
		assert.Equal(t, []int{http.StatusOK, http.StatusForbidden}, []int{direct, proxied}, path)
		assert.Contains(t, said, "hookgov token create", path)
	}
}

func TestAnAlertsTemporalLinkWorksThroughNginxWithTLS(t *testing.T) {
	for name, prefix := range map[string]string{"at the root": "", "under a path": "/hookgov"} {
		t.Run(name, func(t *testing.T) {
			const admin = "an-operators-token-for-tests"
			receiver, port := rig.NewReceiver(t), rig.FreePort(t)
			receiver.Answer(http.StatusNotFound)
			publicURL := fmt.Sprintf("https://%s:%d%s", publicHost, port, prefix)
			s := rig.Serve(t, rig.Options{
				Policy: "endpoints:\n" + receiver.Endpoint("billing"), UI: true,
				Env: []string{"HOOKGOV_OPERATOR_TOKEN=" + admin, "HOOKGOV_TOKEN=" + admin, "HOOKGOV_PUBLIC_URL=" + publicURL},
			})
			var edits []string
			if prefix != "" { // as docs/reference/operations.md has it
				underPath := `location ` + prefix + `/ { if ($request_uri ~ ^` + prefix + `(/.*)) { proxy_pass ` + s.URL + `$1; } }`
				edits = []string{`location / { proxy_pass http://127.0.0.1:7400; }`, underPath}
			}
			startShippedNginx(t, port, s.URL, s.URL, edits...)
			s.CLI("send", "invoice.paid", "{}")
			link := regexp.MustCompile(`https://\S+/temporal/incidents/1`)
			rig.Await(t, "the alert", func() bool { return link.MatchString(s.Output()) })
			token := func(name, role string) string {
				return strings.TrimSpace(s.CLI("token", "create", name, "--role", role))
			}

			visit := rig.Spawn(t, ".", []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS")},
				"node", "temporal.mjs", link.FindString(s.Output()), token("on-call", "responder"), token("reader", "viewer"))
			require.Eventually(t, visit.Exited, 3*time.Minute, time.Second)
			require.Zero(t, visit.Wait())
			rig.Await(t, "the acknowledgement", func() bool { return strings.Contains(s.CLI("incident", "show", "1"), "on-call (Temporal)") })
			assert.NotRegexp(t, `the CTO \(|reader`, s.CLI("incident", "show", "1"))
		})
	}
}

func TestTheTemporalUIShowsThePresent(t *testing.T) {
	receiver := rig.NewReceiver(t)
	const rules = "escalation: {resolve_after: 1s}\nretry: {schedule: [1h]}\n"
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(strings.TrimPrefix(r.Header.Get("X-Webhook-Event"), "answer."))
		w.WriteHeader(status)
	})
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing") + rules, UI: true})
	visit := rig.Spawn(t, ".", []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS"), "HOOKGOV_SERVER=" + s.URL},
		"node", "temporal_present.mjs", s.URL, rig.Binary(t))
	require.Eventually(t, visit.Exited, 5*time.Minute, time.Second)
	require.Zero(t, visit.Wait())
}
