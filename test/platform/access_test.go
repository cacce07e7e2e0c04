package platform

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestTokensRolesAndTheAuditLog(t *testing.T) {
	t.Parallel()
	metrics := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	s := rig.Serve(t, rig.Options{Policy: noEndpoints, Args: []string{"--metrics-listen", metrics}})
	nobody := newShell(t, s)
	nobody.refused("operator", "token", "create", "first", "--role", "viewer")
	adminToken := nobody.run("token", "create", "admin", "--role", "operator")
	admin := nobody.with("HOOKGOV_TOKEN=" + adminToken)
	holder := func(name string, flags ...string) shell {
		return nobody.with("HOOKGOV_TOKEN=" + admin.run(append([]string{"token", "create", name}, flags...)...))
	}
	producer, viewer, acme := holder("shop", "--role", "producer"), holder("support", "--role", "viewer"), holder("acme", "--role", "operator", "--tenant", "acme")

	admin.endpoint("billing")
	nobody.refused("token", "send", "billing.due", "{}")
	id := producer.send("billing.due", `{"card":4242}`, "--wait")
	assert.NotContains(t, producer.run("delivery", "show", id), "card")
	producer.refused("producer", "delivery", "list")
	assert.Contains(t, viewer.run("delivery", "show", id), "card")
	viewer.refused("viewer", "endpoint", "pause", "billing")
	acme.endpoint("acme.crm")
	own := acme.send("acme.crm.changed", "{}", "--wait")
	listed, _ := acme.list()
	assert.Equal(t, []string{own}, listed)
	acme.refused("no delivery", "delivery", "show", id)
	acme.refused("tenant", "incident", "list")

	admin.run("token", "revoke", "shop")
	producer.refused("revoked", "send", "billing.due", "{}")
	admin.refused("last", "token", "revoke", "admin")
	audit := admin.run("audit")
	assert.Regexp(t, `acme +.*acme\.crm`, audit)
	assert.Regexp(t, `admin +.*shop`, audit)

	for url, want := range map[string]int{
		s.URL + "/metrics": http.StatusUnauthorized, "http://" + metrics + "/metrics": http.StatusOK,
		"http://" + metrics + "/readyz": http.StatusOK, "http://" + metrics + "/d/webhook-health": http.StatusNotFound,
	} {
		status, _ := rig.Get(url)
		assert.Equal(t, want, status, url)
	}
	require.Zero(t, s.Stop())
	stored, err := os.ReadFile(filepath.Join(s.Dir, "hookgov-data", "hookgov.db"))
	require.NoError(t, err)
	kept := string(stored) + s.Output()
	assert.True(t, strings.Contains(kept, "acme.crm"))
	assert.False(t, strings.Contains(kept, adminToken) || strings.Contains(kept, rig.Secret), "a secret is kept in the clear")
}

func TestTheAPIBehindTLS(t *testing.T) {
	t.Parallel()
	s := rig.Prepare(t, rig.Options{Policy: noEndpoints})
	sh := newShell(t, s)
	newCertificate(sh, "api")
	certificate := filepath.Join(sh.dir, "api.pem")
	s.Launch("--tls-cert", certificate, "--tls-key", filepath.Join(sh.dir, "api.key"))
	s.AwaitOutput(t, "https://"+s.Address)
	sh.refused("https://", "endpoint", "list")
	sh.refused("--ca-file", "endpoint", "list", "--server", "https://"+s.Address)
	trusting := sh.with("HOOKGOV_CA_FILE=" + certificate)
	trusting.endpoint("billing")
	assert.Contains(t, trusting.run("delivery", "show", trusting.send("billing.due", "{}"), "--follow"), "delivered")
}

// newCertificate writes a self-signed one for loopback, as name.pem and name.key.
func newCertificate(sh shell, name string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(sh.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(sh.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(sh.t, err)
	pair, err := tls.LoadX509KeyPair(
		sh.write(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))),
		sh.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))))
	require.NoError(sh.t, err)
	return pair
}
