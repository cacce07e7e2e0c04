//go:build integration

package interop

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func walkIncident(t *testing.T, s *rig.Service, journey string) (token string) {
	token = strings.TrimSpace(s.CLI("token", "create", "on-call", "--role", "operator"))
	env := []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS")}
	walk := rig.Spawn(t, ".", env, "node", "incidents.mjs", journey, s.URL, token)
	require.Eventually(t, walk.Exited, 8*time.Minute, time.Second)
	require.Zero(t, walk.Wait())
	return token
}

func awaitDeliveries(t *testing.T, s *rig.Service, status string, count int) {
	rig.Await(t, fmt.Sprint(count, " ", status), func() bool {
		return strings.Count(s.CLI("delivery", "list", "--status", status, "--limit", "1000"), "order.paid") == count
	})
}

func TestTheJourneysOfARollbackInChromium(t *testing.T) {
	receiver := rig.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/v2/") {
			http.NotFound(w, r)
		}
	})
	twelve := receiver.Endpoint("shipping")
	for n := range 11 {
		twelve += receiver.Endpoint(fmt.Sprint("depot-", n))
	}
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + twelve + receiver.Endpoint("ledger")})
	s.CLI("config", "apply", s.WritePolicy("endpoints:\n"+strings.ReplaceAll(twelve, receiver.URL, receiver.URL+"/v2")+receiver.Endpoint("tax")))
	for range 3 {
		s.CLI("send", "order.paid", "{}")
	}
	awaitDeliveries(t, s, "failed", 36)

	walkIncident(t, s, "rollback")
	elsewhere := func(r rig.Request) bool { return r.Path != "/ledger" }
	assert.Len(t, slices.DeleteFunc(receiver.Requests(), elsewhere), 3, "what was sent while it was missing")
}

func TestTheJourneysOfAnOutbreakInChromium(t *testing.T) {
	const customers = 60
	receiver := rig.NewReceiver(t)
	policy := "profiles: {customer: {retry: {schedule: [50ms, 1h]}}}\nendpoints:\n" + receiver.Endpoint("legacy")
	for n := range customers {
		policy += receiver.Endpoint(fmt.Sprint("crm-", n), fmt.Sprint("tenant: t", n))
	}
	s := rig.Serve(t, rig.Options{Policy: policy})
	sendToAll := func() {
		for n := range customers {
			_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "order.paid", Payload: "{}", Tenant: fmt.Sprint("t", n)})
			require.NoError(t, err)
		}
	}
	sendToAll()
	awaitDeliveries(t, s, "delivered", customers)
	receiver.Answer(http.StatusBadGateway)
	s.AwaitStatus(t, s.Send(t, "legacy", rig.Low), rig.Failed)
	sendToAll()
	rig.Await(t, "all to join the storm", func() bool { return strings.Count(s.CLI("incident", "list", "--limit", "1000"), "crm-") == customers })

	walkIncident(t, s, "outbreak")
}

func TestTheJourneysOfABadPayloadInChromium(t *testing.T) {
	const customers = 12
	receiver := rig.NewReceiver(t)
	policy := "teams: {orders: {runbook_url: \"https://wiki.example.com/orders\"}}\nevent_types: [{name: order.paid, team: orders}]\n"
	policy += "escalation: {storm_window: 20s}\nendpoints:\n"
	for n := range customers {
		policy += receiver.Endpoint(fmt.Sprint("crm-", n), fmt.Sprint("tenant: t", n))
	}
	s := rig.Serve(t, rig.Options{Policy: policy + expiringEndpoint(t, "vault")})
	sendToAll := func(payload string) {
		for n := range customers {
			s.CLI("send", "order.paid", payload, "--tenant", fmt.Sprint("t", n))
		}
	}
	s.AwaitStatus(t, s.Send(t, "vault", rig.Low), rig.Delivered)
	sendToAll(`{"email":"a@example.com","total":7}`)
	awaitDeliveries(t, s, "delivered", customers)
	receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains([]string{"/crm-0", "/crm-1", "/crm-2"}, r.URL.Path) {
			http.Error(w, "email is required", http.StatusBadRequest)
		}
	})
	sendToAll(`{"emails":["a@example.com"],"total":"7"}`)
	awaitDeliveries(t, s, "failed", 3)

	token := walkIncident(t, s, "payload")
	assert.Equal(t, 3, strings.Count(s.CLI("endpoint", "list", "--token", token), "maintenance"))
}

// expiringEndpoint is the policy file's line for a receiver whose certificate has a week left.
func expiringEndpoint(t *testing.T, name string) string {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().AddDate(0, 0, 7), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	return fmt.Sprintf("  - {name: %s, url: %q, secret: %s, tls: {ca_file: %q}}\n", name, server.URL, rig.Secret, ca)
}
