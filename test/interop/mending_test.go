//go:build integration

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// longOutage fails a delivery at its first attempt, and then keeps the circuit open for longer than the test runs.
const longOutage = `
branding: {name: Example Corp}
profiles:
  customer:
    auto_redeliver: false
    priorities: {normal: {attempts: 1}}
    circuit: {failure_threshold: 6, recovery_timeout: 1h}
endpoints: []
`

func TestACustomerMendsAnEndpointInChromiumBehindNginxWithTLS(t *testing.T) {
	const admin = "an-operators-token-for-tests"
	staffPort, portalPort, portalListen := rig.FreePort(t), rig.FreePort(t), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	publicURL := fmt.Sprintf("https://%s:%d", publicHost, staffPort)
	s := rig.Serve(t, rig.Options{
		Policy: longOutage, Env: []string{"HOOKGOV_OPERATOR_TOKEN=" + admin, "HOOKGOV_TOKEN=" + admin, "HOOKGOV_PUBLIC_URL=" + publicURL},
		Args: []string{"--portal-listen", portalListen, "--portal-url", fmt.Sprintf("https://%s:%d", publicHost, portalPort)},
	})
	for port, behind := range map[int]string{staffPort: s.URL, portalPort: "http://" + portalListen} {
		startNginx(t, port, fmt.Sprintf(`server { listen 127.0.0.1:%d ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
			location / { proxy_pass %s; proxy_set_header Host $http_host; } }`, port, behind))
	}
	// The receiver and its client have the same certificate, which is its own authority.
	dir := t.TempDir()
	made := rig.Run(t, dir, nil, "", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes",
		"-subj", "/CN=receiver", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem")
	require.Zero(t, made.Code, made.Stderr)

	journey := rig.Spawn(t, ".", []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS")},
		"node", "mending.mjs", s.URL, admin, publicURL, filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"))
	require.Eventually(t, journey.Exited, 8*time.Minute, time.Second)
	require.Zero(t, journey.Wait())
}
