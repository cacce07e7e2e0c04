package apiserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
)

func TestProbesNeedNoTokenAndRevealNothing(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	a := start(t, withRootToken, func(o *Options) {
		o.Ready = func(context.Context) error {
			if down.Load() {
				return errors.New("db.internal refused")
			}
			return nil
		}
	})
	check := func(service string) (*health.HealthCheckResponse, error) {
		return health.NewHealthClient(a.conn).Check(t.Context(), &health.HealthCheckRequest{Service: service})
	}
	assert.Equal(t, health.HealthCheckResponse_SERVING, must(check("hookgov.v1.DeliveryService")).GetStatus())
	assertRefused(t, errorOf(check("other.Service")), grpccodes.NotFound, "no such service")

	down.Store(true)
	assert.Equal(t, health.HealthCheckResponse_NOT_SERVING, must(check("")).GetStatus())
	ready := a.request(http.MethodGet, "/readyz", "")
	assert.Equal(t, http.StatusServiceUnavailable, ready.status)
	assert.Equal(t, "not ready\n", ready.body)
	assert.Equal(t, http.StatusOK, a.request(http.MethodGet, "/healthz", "").status)

	down.Store(false)
	a.stop()
	assert.Equal(t, http.StatusServiceUnavailable, a.request(http.MethodGet, "/readyz", "").status)
}

func TestAWorkerServesOnlyProbesAndMetrics(t *testing.T) {
	t.Parallel()
	a := start(t, func(o *Options) { o.ProbesOnly = true })
	for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
		assert.Equal(t, http.StatusOK, a.request(http.MethodGet, path, "").status, path)
	}
	for _, path := range append(everyProcedure(), "/", links.DashboardPath, "/callbacks/slack") {
		assert.Equal(t, http.StatusNotFound, a.request(http.MethodPost, path, "{}").status, path)
	}
}

func TestReflectionDescribesEveryServiceUntilShutdown(t *testing.T) {
	t.Parallel()
	a := start(t)
	stream := must(reflection.NewServerReflectionClient(a.conn).ServerReflectionInfo(t.Context()))
	require.NoError(t, stream.Send(&reflection.ServerReflectionRequest{MessageRequest: &reflection.ServerReflectionRequest_ListServices{}}))
	services := must(stream.Recv()).GetListServicesResponse().GetService()
	require.Len(t, services, 8)
	for _, service := range services {
		require.NoError(t, stream.Send(&reflection.ServerReflectionRequest{
			MessageRequest: &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service.GetName()},
		}))
		assert.NotEmpty(t, must(stream.Recv()).GetFileDescriptorResponse().GetFileDescriptorProto(), service.GetName())
	}
	a.stop()
	assert.Error(t, errorOf(stream.Recv()))
}

func TestAStrangersBodyIsNeverRead(t *testing.T) {
	t.Parallel()
	handler, _ := New(start(t, withRootToken).options)
	call := func(token string) string {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, v1.DeliveryService_Send_FullMethodName, iotest.ErrReader(errors.New("the body was read")))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"bearer " + token}}
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		return response.Body.String()
	}
	assert.Contains(t, call("wrong"), "unauthenticated")
	assert.Contains(t, call(rootToken), "the body was read")
}

func TestOurOwnFaultsAreLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	require.NoError(t, a.engine.Close())
	err := errorOf(a.deliveries.ListDeliveries(a.root(), &v1.ListDeliveriesRequest{}))
	assertRefused(t, err, grpccodes.Unavailable, errFault.Error())
	assert.NotContains(t, err.Error(), "closed")
	assert.Regexp(t, "ListDeliveries.*closed", a.log.String())

	full := errorTranslator{slog.New(slog.DiscardHandler)}.translate(t.Context(), "", fmt.Errorf("/private/path: %w", engine.ErrDiskFull))
	assert.EqualError(t, full, "unavailable: "+engine.ErrDiskFull.Error())
}

func TestBadFieldsNeverReachTheStore(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	require.NoError(t, a.engine.Close()) // so whatever reaches it is answered as unavailable
	for _, c := range []struct{ procedure, body, field string }{
		{"DeliveryService/GetDelivery", `{"id":"\u0000"}`, "id"},
		{"DeliveryService/ListDeliveries", `{"filter":{"endpoint":"a\u0000"}}`, "filter.endpoint"},
		{"DeliveryService/ListDeliveries", `{"filter":{"event":"a\nb"}}`, "filter.event"},
		{"DeliveryService/ListDeliveries", `{"filter":{"tenant":"a\u0000"}}`, "filter.tenant"},
		{"DeliveryService/ListDeliveries", `{"filter":{"status":9}}`, "filter.status"},
		{"DeliveryService/ListDeliveries", `{"filter":{"priority":-1}}`, "filter.priority"},
		{"DeliveryService/ListDeliveries", `{"filter":{"until":"0001-01-01T00:00:00Z"}}`, "filter.until"},
		{"DeliveryService/ListDeliveries", `{"filter":{"since":"2026-01-02T00:00:00Z","until":"2026-01-01T00:00:00Z"}}`, "filter.since"},
		{"DeliveryService/ListDeliveries", `{"page_size":1001}`, "page_size"},
		{"DeliveryService/ListDeliveries", `{"page_size":-1}`, "page_size"},
		{"DeliveryService/ListDeliveries", `{"page_token":"\u00003f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b\u0000"}`, "page_token"},
		{"DeliveryService/Redeliver", `{}`, "selection"},
		{"DeliveryService/Redeliver", `{"id":""}`, "id"},
		{"DeliveryService/GetReport", `{"endpoint":"\u0000"}`, "endpoint"},
		{"DeliveryService/GetReport", `{"since":"9999-01-01T00:00:00Z"}`, "since"},
		{"EndpointService/ListEndpoints", `{"page_token":"\u0000"}`, "page_token"},
		{"EndpointService/PauseEndpoint", `{"name":"crm","reason":"\u001b[2J"}`, "reason"},
		{"EndpointService/RotateSecret", `{"name":"crm","overlap":"-1s"}`, "overlap"},
		{"EndpointService/RotateSecret", `{"name":"crm","overlap":"2592001s"}`, "overlap"},
		{"CircuitService/ListCircuits", `{"page_token":"\u0000"}`, "page_token"},
		{"IncidentService/ListIncidents", `{"endpoint":"\u0000"}`, "endpoint"},
		{"IncidentService/ListIncidents", `{"page_token":"-1"}`, "page_token"},
		{"IncidentService/AcknowledgeIncident", `{"id":1,"note":"\u0000"}`, "note"},
		{"IncidentService/SnoozeIncident", `{"id":1,"duration":"0s"}`, "duration"},
		{"IncidentService/StartDrill", `{"step":"0.5s"}`, "step"},
		{"IncidentService/StartDrill", `{"max_tier":4}`, "max_tier"},
		{"IncidentService/SubmitPostMortem", `{"incident_id":1,"link":"javascript:1"}`, "link"},
		{"AdminService/CreateToken", `{"name":"\u0000","role":1}`, "name"},
		{"AdminService/CreateToken", `{"name":"a"}`, "role"},
		{"AdminService/CreateToken", `{"name":"a","role":7}`, "role"},
		{"AdminService/RevokeToken", `{"name":"\u0000"}`, "name"},
		{"AdminService/ListAuditEntries", `{"page_token":"\u0000"}`, "page_token"},
	} {
		got := a.post(c.procedure, c.body, "Authorization", "Bearer "+rootToken)
		assert.Contains(t, got.body, `{"code":"invalid_argument","message":"`+c.field+": ", "%s %s", c.procedure, c.body)
	}
}
