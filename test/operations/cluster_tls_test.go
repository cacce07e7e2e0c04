//go:build integration

package operations

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// The front stands for a managed cluster's: it wants a client certificate and an
// API key, and grants no operator's rights.
func TestAClusterBehindMutualTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	temporal, receiver := startCluster(t), rig.NewReceiver(t)
	var cleartext http.Protocols
	cleartext.SetUnencryptedHTTP2(true)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal.address})
	relay.Transport = &http.Transport{Protocols: &cleartext}
	relay.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // of polls cut off at the end
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key-91c7e2" || strings.Contains(r.URL.Path, "OperatorService") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		relay.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.TLS = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	front.StartTLS()
	t.Cleanup(front.Close)
	key, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))

	address := front.Listener.Addr().String()
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing"), Args: []string{"--temporal-address", address}, Env: []string{
		"TEMPORAL_API_KEY=key-91c7e2", "TEMPORAL_TLS_SERVER_CA_CERT_DATA=" + certificate, "TEMPORAL_TLS_CLIENT_CERT_DATA=" + certificate,
		"TEMPORAL_TLS_CLIENT_KEY_DATA=" + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}})
	id := s.Send(t, "billing", rig.Normal)
	s.AwaitOutput(t, "tcld namespace search-attributes add")
	advice := regexp.MustCompile(`temporal operator search-attribute create[^(]*`).FindString(s.Output())
	mustRun(t, ".", "sh", "-c", strings.Replace(advice, address, temporal.address, 1))
	s.AwaitStatus(t, id, rig.Delivered)
	assert.NotContains(t, s.Output(), "key-91c7e2")
}
