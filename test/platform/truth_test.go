package platform

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/metadata"

	"github.com/hookgov/hookgov/test/rig"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

func TestWhatACallSaysOfAnEndpointTakesEffect(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints + "profiles: {svix: {svix_headers: true}}\n"})
	sh, receiver := newShell(t, s), rig.NewReceiver(t)
	rest := func(method, path, body string) {
		request, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusOK, response.StatusCode, body)
	}
	paused := func() bool {
		var reply v1.GetEndpointResponse
		sh.decode(&reply, "endpoint", "show", "crm")
		return reply.GetEndpoint().GetPaused()
	}

	rest("POST", "/v1/endpoints", `{"endpoint": {"name": "crm", "url": "`+receiver.URL+`", "paused": true, "profile": "svix"}}`)
	assert.True(t, paused())
	rest("PATCH", "/v1/endpoints/crm", `{"description": "still paused"}`)
	assert.True(t, paused())
	rest("PATCH", "/v1/endpoints/crm", `{"paused": false}`)
	assert.False(t, paused())

	sh.run("send", "e", "{}", "--wait")
	rest("PATCH", "/v1/endpoints/crm", `{"svix_headers": false}`)
	sh.run("send", "e", "{}", "--wait")
	sh.run("endpoint", "update", "crm", "--clear", "svix-headers")
	sh.run("send", "e", "{}", "--wait")
	var svix []bool
	for _, request := range receiver.Requests() {
		svix = append(svix, request.Header.Get("svix-id") != "")
	}
	assert.Equal(t, []bool{true, false, true}, svix)

	rest("PATCH", "/v1/endpoints/crm", `{"paused": true}`)
	assert.True(t, paused())
}

func TestAnOperatorsUpdateTakesOverATenantsPauseUnlessItOnlySendsItBack(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints})
	operator, acme := withTenant(t, s)
	token := operator.run("token", "create", "backend", "--role", "operator")
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
	acme.run("endpoint", "create", "acme.crm", "--url", "https://crm.example.com/hooks")
	acme.run("endpoint", "pause", "acme.crm")

	read, err := s.Endpoints.GetEndpoint(ctx, &v1.GetEndpointRequest{Name: "acme.crm"})
	require.NoError(t, err)
	sentBack, err := s.Endpoints.UpdateEndpoint(ctx, &v1.UpdateEndpointRequest{Endpoint: read.GetEndpoint()})
	require.NoError(t, err)
	assert.False(t, sentBack.GetEndpoint().GetHeldByOperator())

	_, err = s.Endpoints.UpdateEndpoint(ctx, &v1.UpdateEndpointRequest{Endpoint: &v1.Endpoint{Name: "acme.crm", Paused: true}})
	require.NoError(t, err)
	assert.Contains(t, acme.try("endpoint", "resume", "acme.crm").Stderr, "an operator has paused")
}

func TestAFiltersVerdictDoesNotDependOnLoad(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints + "workflow: on_failure\n"})
	receiver := newShell(t, s).endpoint("large", "--filter", "payload.items.exists(i, i.n == 1)")
	payload := `{"items": [` + strings.Repeat(`{"n": 0},`, 7999) + `{"n": 1}]}`
	var callers errgroup.Group
	for range 64 {
		callers.Go(func() error {
			_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "large.order", Payload: payload})
			return err
		})
	}
	require.NoError(t, callers.Wait())
	awaitRequests(t, receiver, 64)
}

func TestATenantIsToldOfNoInternalAddress(t *testing.T) {
	t.Parallel()
	closed := fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	s := rig.Serve(t, rig.Options{
		Policy: "endpoints: [{name: acme.relay, tenant: acme, url: 'http://" + closed + "/relay', secret: " + rig.Secret + ", contacts: [ops@acme.example]}]\n" +
			"profiles: {customer: {notify_after: 1s, retry: {schedule: [10ms]}}}\n",
	})
	operator, acme := withTenant(t, s)
	id := acme.send("e", "{}")
	rig.Await(t, "the mail", func() bool { return strings.Contains(s.Output(), "ops@acme.example") })

	assert.Contains(t, operator.run("delivery", "show", id), closed)
	shown := acme.try("endpoint", "test", "acme.relay", "--json").Stdout
	for _, command := range []string{"endpoint show acme.relay", "endpoint list", "delivery show " + id, "delivery list"} {
		shown += acme.run(append(strings.Fields(command), "--json")...)
	}
	_, mail, _ := strings.Cut(s.Output(), "ops@acme.example")
	mail, _, _ = strings.Cut(mail, "time=")
	assert.Contains(t, shown, "connection_failed")
	assert.NotContains(t, shown+mail, closed)
}

func TestADeletedEndpointsSeriesGo(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints})
	sh := newShell(t, s)
	for _, name := range []string{"kept", "deleted"} {
		sh.endpoint(name)
		sh.run("send", name+".e", "{}", "--wait")
	}
	_, before := rig.Get(s.URL + "/metrics")
	require.Contains(t, before, `webhook_attempts_total{result="success",service="deleted"} 1`)

	sh.run("endpoint", "delete", "deleted")
	_, after := rig.Get(s.URL + "/metrics")
	assert.Contains(t, after, `webhook_attempts_total{result="success",service="kept"} 1`)
	assert.NotContains(t, after, `service="deleted"`)
}
