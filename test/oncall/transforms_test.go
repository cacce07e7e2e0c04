package oncall_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func TestABrokenTransformTellsTheTeamAndIsMendedByARollback(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Answer(http.StatusOK)
	policy := s.endpoints() + s.receiver.Endpoint("ledger", "transform: v1") + quickTiers + `transforms: {v1: {body: '{"kind": event}'}}` + "\n"
	s.serve(policy)
	s.CLI("endpoint", "create", "globex.crm", "--tenant", "globex", "--url", s.receiver.URL, "--transform", "v1", "--contacts", "ops@globex.example")
	s.CLI("config", "apply", s.WritePolicy(strings.Replace(policy, "event}", "payload.kind}", 1)))

	var ids []string
	for range 6 { // more than would open a circuit
		for _, tenant := range []string{"", "globex"} {
			sent, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "order.paid", Tenant: tenant, Payload: "{}"})
			require.NoError(t, err)
			ids = append(ids, sent.GetDeliveries()[0].GetId())
		}
	}
	s.awaitAll(ids, rig.Failed)
	assert.Equal(t, `its transform failed: v1: the payload has no "kind" there; test for it first, with has()`, s.Delivery(t, ids[1]).GetReason())
	s.awaitMessage("A transform has failed customers' deliveries")
	s.awaitAlert(1, "its transform failed")
	s.awaitAllTold()
	assert.Empty(t, s.receiver.Requests())
	assert.Empty(t, s.pagerDuty.Incidents())
	customers, err := s.Endpoints.GetEndpoint(t.Context(), &v1.GetEndpointRequest{Name: "globex.crm"})
	require.NoError(t, err)
	assert.Equal(t, v1.EndpointState_ENDPOINT_STATE_ACTIVE, customers.GetEndpoint().GetState())
	assert.NotContains(t, s.CLI("incident", "list", "--all"), "globex")

	assert.Contains(t, s.CLI("delivery", "redeliver", "--transform-failed", "--dry-run"), "12 deliveries")
	assert.Equal(t, 6, strings.Count(s.CLI("delivery", "list", "--transform-failed"), "globex.crm"))

	s.CLI("config", "rollback", "--redeliver")
	s.awaitAll(ids, rig.Delivered)
	assert.NotContains(t, s.CLI("delivery", "list", "--transform-failed"), "globex.crm")
	assert.JSONEq(t, `{"kind":"order.paid"}`, string(s.receiver.Requests()[0].Body))
}
