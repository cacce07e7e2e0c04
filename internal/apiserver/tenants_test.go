package apiserver

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestATenantSeesNothingOfAnother(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.endpoint("acme.crm", "acme")
	a.endpoint("rival.crm", "rival")
	a.attempt(a.send("acme", 0), webhook.Success)
	theirs := a.send("rival", 0)
	require.NoError(t, a.engine.Cancel(t.Context(), webhook.Caller{Name: "root"}, webhook.DeliveryID(theirs)))
	redelivery := must(a.deliveries.Redeliver(a.root(), &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Id{Id: theirs}})).GetRedelivery().GetId()
	token := a.token("acme", v1.Role_ROLE_OPERATOR, "acme")
	before := must(a.admin.ListAuditEntries(a.root(), &v1.ListAuditEntriesRequest{})).GetEntries()

	const notFound, denied, ok = http.StatusNotFound, http.StatusForbidden, http.StatusOK
	byID, byName, byEndpoint := fmt.Sprintf(`{"id":%q}`, theirs), `{"name":"rival.crm"}`, `{"endpoint":"rival.crm"}`
	byNumber := fmt.Sprintf(`{"id":%d}`, redelivery)
	tries := map[string]map[string]int{
		"DeliveryService/Send": {
			`{"event":"e","payload":"1","endpoint":"rival.crm"}`: notFound, `{"event":"e","payload":"1","tenant":"rival"}`: denied, `{"event":"e","payload":"1"}`: ok,
		},
		"DeliveryService/SendBatch":        {`{"events":[{"event":"e","payload":"1","tenant":"rival"}]}`: denied, `{"events":[{"event":"e","payload":"1"}]}`: ok},
		"DeliveryService/GetDelivery":      {byID: notFound, fmt.Sprintf(`{"id":%q,"include_payload":true}`, theirs): notFound, fmt.Sprintf(`{"id":%q,"include_request":true}`, theirs): notFound},
		"DeliveryService/ListDeliveries":   {`{}`: ok, `{"filter":` + byEndpoint + `}`: ok, `{"filter":{"tenant":"rival"}}`: denied, `{"filter":{"incident_id":1}}`: denied},
		"DeliveryService/CancelDelivery":   {byID: notFound, `{"filter":` + byEndpoint + `}`: ok, `{"filter":{"tenant":"rival"}}`: denied},
		"DeliveryService/Redeliver":        {byID: notFound, `{"filter":{}}`: ok, `{"filter":` + byEndpoint + `}`: ok, `{"filter":{"tenant":"rival"}}`: denied},
		"DeliveryService/GetRedelivery":    {byNumber: notFound},
		"DeliveryService/CancelRedelivery": {byNumber: notFound},
		"DeliveryService/GetReport":        {`{}`: ok, byEndpoint: ok, `{"tenant":"rival"}`: denied, `{"team":"payments"}`: denied},
		"DeliveryService/Backfill":         {`{"endpoint":"rival.crm","since":"2026-01-01T00:00:00Z"}`: notFound, `{"endpoint":"acme.crm","since":"2026-01-01T00:00:00Z","dry_run":true}`: ok},
		"EndpointService/CreateEndpoint":   {`{"endpoint":` + byName + `}`: denied, `{"endpoint":{"name":"acme.new","tenant":"rival"}}`: denied},
		"EndpointService/GetEndpoint":      {byName: notFound},
		"EndpointService/ListEndpoints":    {`{}`: ok, `{"tenant":"rival"}`: denied},
		"EndpointService/UpdateEndpoint":   {`{"endpoint":{"name":"rival.crm","description":"x"}}`: notFound},
		"EndpointService/DeleteEndpoint":   {byName: notFound},
		"EndpointService/PauseEndpoint":    {byName: notFound},
		"EndpointService/ResumeEndpoint":   {byName: notFound},
		"EndpointService/EnableEndpoint":   {byName: notFound},
		"EndpointService/MaintainEndpoint": {`{"name":"rival.crm","duration":"60s"}`: notFound},
		"EndpointService/EndMaintenance":   {byName: notFound},
		"EndpointService/ControlEndpoints": {
			`{"control":1,"tenant":"rival"}`: denied, `{"control":1,"team":"payments"}`: denied, `{"control":1,"incident_id":1}`: denied, `{"control":1,"dry_run":true}`: ok,
		},
		"EndpointService/TestEndpoint":    {byName: notFound},
		"EndpointService/RotateSecret":    {byName: notFound},
		"EndpointService/FinishRotation":  {byName: notFound},
		"AdminService/CreatePortalLink":   {`{"tenant":"rival"}`: denied},
		"AdminService/EndSessions":        {`{"tenant":"rival"}`: denied},
		"AdminService/ListAuditEntries":   {`{}`: ok, byEndpoint: ok, `{"tenant":"rival"}`: denied},
		"ConfigService/ListEventTypes":    {`{}`: ok},
		"ConfigService/ListTransforms":    {`{}`: ok},
		"ConfigService/PreviewTransform":  {`{}`: ok, byEndpoint: notFound, `{"tenant":"rival"}`: denied},
		"CircuitService/ListCircuits":     {`{}`: ok},
		"CircuitService/ForceOpenCircuit": {byEndpoint: notFound},
		"CircuitService/ReleaseCircuit":   {byEndpoint: notFound},
	}
	for path, rule := range procedures {
		procedure, ours := strings.CutPrefix(path, "/hookgov.v1.")
		if !ours || rule.reach != ownTenant || procedure == "DeliveryService/WatchDelivery" {
			continue
		}
		require.NotEmpty(t, tries[procedure], "%s is open to tenants, and needs a case here", procedure)
		for body, want := range tries[procedure] {
			got := a.post(procedure, body, "Authorization", "Bearer "+token)
			assert.Equal(t, want, got.status, "%s %s: %s", procedure, body, got.body)
			if want == ok {
				assert.NotRegexp(t, `rival|temporal\.test|"total":[1-9]`, got.body, procedure)
			}
		}
	}
	assertRefused(t, errorOf(must(a.deliveries.WatchDelivery(a.as(token), &v1.WatchDeliveryRequest{Id: theirs})).Recv()), grpccodes.NotFound, "no delivery")

	assert.Len(t, must(a.admin.ListAuditEntries(a.root(), &v1.ListAuditEntriesRequest{})).GetEntries(), len(before), "nothing was changed")
	assert.Len(t, must(a.deliveries.ListDeliveries(a.as(token), &v1.ListDeliveriesRequest{})).GetDeliveries(), 3, "its own")
	assert.Len(t, must(a.deliveries.GetReport(a.as(token), &v1.GetReportRequest{})).GetRows(), 1, "its own")
}

func TestATenantsEndpointNames(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.endpoint("taken", "rival")
	ctx := a.as(a.token("acme", v1.Role_ROLE_OPERATOR, "acme"))
	create := func(name string) (*v1.CreateEndpointResponse, error) {
		return a.endpoints.CreateEndpoint(ctx, &v1.CreateEndpointRequest{Endpoint: &v1.Endpoint{Name: name, Url: "https://receiver.test"}})
	}

	assertRefused(t, errorOf(create("acmecrm")), grpccodes.PermissionDenied, `begin the name with "acme."`)
	assert.EqualError(t, errorOf(create("taken")), errorOf(create("free")).Error())
	assert.Equal(t, "acme", must(create("acme.crm")).GetEndpoint().GetTenant())
}
