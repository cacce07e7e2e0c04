package platform

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/rig"
)

func TestEndpoints(t *testing.T) {
	t.Parallel()
	slack := slackfake.New(t)
	s := rig.Serve(t, rig.Options{Policy: noEndpoints, Args: []string{"--slack-token", slackfake.Token, "--slack-api-url", slack.URL}})
	share(t, s, map[string]scenario{
		"from creation to deletion": manageEndpoint, "tenants": scopeByTenant, "credentials": presentCredentials,
		"a client certificate": presentCertificate, "cap and rate limit": holdToLimits, "rotation": rotateSecret,
		"410": func(t *testing.T, s *rig.Service) { pauseWhenGone(t, s, slack) },
	})
}

func manageEndpoint(t *testing.T, s *rig.Service) {
	sh, second := newShell(t, s), rig.NewReceiver(t)
	first := sh.endpoint("crm")
	sh.run("endpoint", "test", "crm")
	assert.Contains(t, string(first.Requests()[0].Body), "hookgov.test")
	sh.run("endpoint", "pause", "crm", "--reason", "moving house")
	held := sh.send("crm.held", "{}")
	assert.Contains(t, sh.run("endpoint", "show", "crm"), "moving house")
	sh.run("endpoint", "update", "crm", "--url", second.URL, "--attempts", "low=4")
	assert.Contains(t, sh.run("endpoint", "list"), second.URL)
	sh.run("endpoint", "resume", "crm")
	s.AwaitStatus(t, held, rig.Delivered)
	assert.Len(t, first.Requests(), 1, "what was held goes to the new URL")

	second.Answer(http.StatusInternalServerError)
	spent := sh.send("crm.failing", "{}", "-p", "low")
	s.AwaitStatus(t, spent, rig.Failed)
	assert.Len(t, second.RequestsFor(spent), 4)
	sh.refused("500", "endpoint", "test", "crm")

	sh.run("endpoint", "pause", "crm")
	orphan := sh.send("crm.orphan", "{}")
	sh.run("endpoint", "delete", "crm")
	s.AwaitStatus(t, orphan, rig.Canceled)
	sh.refused("no endpoint", "endpoint", "show", "crm")
}

func scopeByTenant(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	var ids []string
	for _, tenant := range []string{"acme", "globex"} {
		receiver := sh.endpoint(tenant+".shop", "--tenant", tenant, "--events", "order.*")
		id := sh.send("order.placed", "{}", "--tenant", tenant, "--idempotency-key", "order-1", "--wait")
		assert.Equal(t, id, sh.send("order.placed", "{}", "--tenant", tenant, "--idempotency-key", "order-1"))
		assert.Len(t, receiver.RequestsFor(id), 1)
		ids = append(ids, id)
	}
	listed, _ := sh.list("--tenant", "acme")
	assert.Equal(t, ids[:1], listed)
	assert.NotContains(t, sh.run("endpoint", "list", "--tenant", "acme"), "globex")
	// With no endpoint at all that lacks a tenant, the refusal would say that instead.
	sh.endpoint("untenanted")
	sh.refused("no endpoint subscribes", "send", "order.placed", "{}", "--wait")
}

func presentCredentials(t *testing.T, s *rig.Service) {
	sh := newShell(t, s).with("API_KEY=key-4c1d9e77")
	receiver := sh.endpoint("bank", "--header", "user-agent: ours", "--header-env", "X-Api-Key=API_KEY", "--username", "us", "--password", "pass-81f2b6")
	sh.run("endpoint", "update", "bank", "--description", "A change keeps the credentials")
	sh.send("bank.paid", "{}", "--wait")
	header := receiver.Requests()[0].Header
	assert.Equal(t, []string{"ours"}, header.Values("User-Agent"))
	assert.Equal(t, "key-4c1d9e77", header.Get("X-Api-Key"))
	user, password, _ := (&http.Request{Header: header}).BasicAuth()
	assert.Equal(t, "us:pass-81f2b6", user+":"+password)
	assert.NotRegexp(t, "key-4c1d9e77|pass-81f2b6|"+rig.Secret, sh.run("endpoint", "show", "bank", "--json")+sh.run("audit", "--all")+s.Output())
	sh.refused("X-Mutx-Signature", "endpoint", "create", "forger", "--url", receiver.URL, "--header", "X-Mutx-Signature: mine")
}

func presentCertificate(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	theirs, ours := newCertificate(sh, "theirs"), newCertificate(sh, "ours")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{theirs}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AddCert(ours.Leaf)
	server.StartTLS()
	defer server.Close()
	sh.run("endpoint", "create", "vault", "--url", server.URL, "--events", "vault.*")
	sh.refused("certificate", "endpoint", "test", "vault")
	sh.run("endpoint", "update", "vault", "--receiver-ca", "theirs.pem")
	assert.NotZero(t, sh.try("endpoint", "test", "vault").Code, "it asks for our certificate")
	sh.run("endpoint", "update", "vault", "--receiver-ca", "theirs.pem", "--client-cert", "ours.pem", "--client-key", "ours.key")
	sh.send("vault.opened", "{}", "--wait")
}

func holdToLimits(t *testing.T, s *rig.Service) {
	sh := newShell(t, s)
	capped, paced := sh.endpoint("capped", "--max-in-flight", "2"), sh.endpoint("paced", "--rate-limit", "4")
	var inFlight atomic.Int32
	capped.Handle(func(http.ResponseWriter, *http.Request) {
		assert.LessOrEqual(t, inFlight.Add(1), int32(2))
		time.Sleep(300 * time.Millisecond)
		inFlight.Add(-1)
	})
	began := time.Now()
	var ids []string
	for range 9 {
		ids = append(ids, s.Send(t, "capped", rig.Low), s.Send(t, "paced", rig.Low))
	}
	for _, id := range ids {
		s.AwaitStatus(t, id, rig.Delivered)
	}
	assert.GreaterOrEqual(t, paced.Requests()[8].At.Sub(began), 1500*time.Millisecond)
}

func rotateSecret(t *testing.T, s *rig.Service) {
	sh, receiver := newShell(t, s), rig.NewReceiver(t)
	secrets := []string{sh.run("endpoint", "create", "keys", "--url", receiver.URL, "--events", "keys.*")}
	require.True(t, strings.HasPrefix(secrets[0], "whsec_"))
	rotate := func(flags ...string) {
		secrets = append(secrets, sh.run(append([]string{"endpoint", "rotate-secret", "keys"}, flags...)...))
	}
	// signers are the places in secrets of those that verify a new request; the oldest also signs the single header.
	signers := func() (places []int) {
		request := receiver.RequestsFor(sh.send("keys.used", "{}", "--wait"))[0]
		for place, secret := range secrets {
			verifier, err := standardwebhooks.NewWebhook(secret)
			require.NoError(t, err)
			if verifier.Verify(request.Body, request.Header) == nil {
				places = append(places, place)
			}
		}
		require.NotEmpty(t, places)
		assert.NoError(t, signature.Verify(request.Body, request.Header.Get(signature.Header), secrets[places[0]]))
		return places
	}
	rotate("--overlap", "1s")
	rig.Await(t, "the overlap to end", func() bool { return slices.Equal(signers(), []int{1}) })
	rotate()
	assert.Equal(t, []int{1, 2}, signers())
	sh.refused("overlap", "endpoint", "rotate-secret", "keys")
	sh.run("endpoint", "finish-rotation", "keys")
	assert.Equal(t, []int{2}, signers())
}

func pauseWhenGone(t *testing.T, s *rig.Service, slack *slackfake.Server) {
	sh := newShell(t, s)
	receiver := sh.endpoint("retired")
	receiver.Answer(http.StatusGone)
	s.AwaitStatus(t, sh.send("retired.first", "{}"), rig.Failed)
	held := sh.send("retired.second", "{}")
	rig.Await(t, "Slack to hear of the pause", func() bool {
		return slices.ContainsFunc(slack.Messages(), func(m slackfake.Message) bool {
			return strings.Contains(m.Text, "retired") && strings.Contains(m.Text, "410") && strings.Contains(m.Text, "paused")
		})
	})
	assert.Len(t, receiver.Requests(), 1)
	receiver.Answer(http.StatusOK)
	sh.run("endpoint", "resume", "retired")
	s.AwaitStatus(t, held, rig.Delivered)
}

func TestTheFileAndTheAPIKeepToTheirOwnEndpoints(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	policy := "endpoints:\n" + receiver.Endpoint("billing")
	sh := newShell(t, rig.Serve(t, rig.Options{Policy: policy}))
	sh.refused("policy file", "endpoint", "update", "billing", "--rate-limit", "1")
	sh.refused("policy file", "endpoint", "delete", "billing")
	sh.refused("policy file", "endpoint", "rotate-secret", "billing")
	sh.run("config", "apply", sh.write("next.yaml", policy+receiver.Endpoint("mistake")))
	customer := sh.endpoint("customer")
	sh.refused("API", "config", "apply", sh.write("clash.yaml", policy+receiver.Endpoint("customer")))
	sh.run("config", "rollback")
	assert.NotContains(t, sh.run("endpoint", "list"), "mistake")
	sh.send("anything", "{}", "--endpoint", "customer", "--wait")
	assert.Len(t, customer.Requests(), 1)
}

func TestTheEgressProxyCarriesWhatTheGuardAllows(t *testing.T) {
	t.Parallel()
	proxy, allowed := rig.NewReceiver(t), rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + allowed.Endpoint("billing"),
		Args:   []string{"--egress-proxy", strings.Replace(proxy.URL, "//", "//us:proxy-pass-55@", 1)},
	})
	s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)
	assert.NotEmpty(t, proxy.Requests()[0].Header.Get("Proxy-Authorization"))
	assert.NotContains(t, s.Output(), "proxy-pass-55")

	guarded := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + allowed.Endpoint("billing"), Guarded: true, Args: []string{"--egress-proxy", proxy.URL}})
	newShell(t, guarded).refused("--allow-network", "send", "refused", "{}", "--wait")
	assert.Len(t, proxy.Requests(), 1)
	assert.Empty(t, allowed.Requests())
}
