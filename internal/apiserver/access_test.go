package apiserver

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// everyProcedure comes from the descriptors, so that a new call is tested unasked.
func everyProcedure() (paths []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("hookgov.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i)
			for j := range service.Methods().Len() {
				paths = append(paths, "/"+string(service.FullName())+"/"+string(service.Methods().Get(j).Name()))
			}
		}
		return true
	})
	return append(paths, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
}

// mayCall states the rules apart from the table that enforces them.
func mayCall(path string, role v1.Role, tenant string) bool {
	service, method, _ := strings.Cut(strings.TrimPrefix(path, "/hookgov.v1."), "/")
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
	}
	switch {
	case strings.HasPrefix(path, "/grpc.reflection."), method == "ListEventTypes":
		return true
	case method == "ListTransforms", method == "PreviewTransform":
		return role != v1.Role_ROLE_PRODUCER
	case role == v1.Role_ROLE_PORTAL:
		return begins("CreatePortalLink", "EndSessions") || service == "EndpointService" && !begins("Import", "Export")
	case begins("CreatePortalLink", "EndSessions", "ListAudit"):
		return role == v1.Role_ROLE_OPERATOR
	case tenant != "" && !slices.Contains([]string{"DeliveryService", "EndpointService", "CircuitService"}, service), tenant != "" && begins("Erase", "Import", "Export"):
		return false
	case role == v1.Role_ROLE_PRODUCER:
		return begins("Send", "GetDelivery", "WatchDelivery")
	case role == v1.Role_ROLE_VIEWER:
		return begins("Get", "List", "Watch", "Draft", "RunChecks") && !begins("ListTokens")
	case role == v1.Role_ROLE_RESPONDER:
		mends := begins("Redeliver", "CancelRedelivery", "Backfill", "Pause", "Resume", "Maintain", "EndMaintenance", "Control", "PreviewRollBack", "RollBack")
		return mayCall(path, v1.Role_ROLE_VIEWER, "") || mends || service == "CircuitService" || service == "IncidentService" && method != "StartDrill"
	}
	return true
}

// callEmpty makes any kind of call with an empty request, and returns its code.
func (a *api) callEmpty(token, path string) grpccodes.Code {
	stream, err := a.conn.NewStream(a.as(token), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, path)
	require.NoError(a.t, err)
	_ = stream.SendMsg(&emptypb.Empty{}) // a refusal shows in RecvMsg
	_ = stream.CloseSend()
	return status.Code(stream.RecvMsg(&emptypb.Empty{}))
}

type holder struct {
	role          v1.Role
	tenant, token string
}

func (a *api) everyKindOfToken() (kinds []holder) {
	for _, role := range []v1.Role{v1.Role_ROLE_PRODUCER, v1.Role_ROLE_VIEWER, v1.Role_ROLE_PORTAL, v1.Role_ROLE_OPERATOR} {
		for _, tenant := range []string{"", "acme"} {
			kinds = append(kinds, holder{role, tenant, a.token(role.String()+tenant, role, tenant)})
		}
	}
	return append(kinds, holder{v1.Role_ROLE_RESPONDER, "", a.token("responder", v1.Role_ROLE_RESPONDER, "")})
}

func TestEveryProcedureRefusesAMissingTokenAndALesserOne(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	kinds := a.everyKindOfToken()
	require.ElementsMatch(t, everyProcedure(), slices.Collect(maps.Keys(procedures)))

	for _, path := range everyProcedure() {
		assert.Equal(t, grpccodes.Unauthenticated, a.callEmpty("", path), path)
		assert.Equal(t, http.StatusUnauthorized, a.request(http.MethodPost, path, "{}").status, path)
		for _, h := range kinds {
			code := a.callEmpty(h.token, path)
			switch {
			case !mayCall(path, h.role, h.tenant):
				assert.Equal(t, grpccodes.PermissionDenied, code, "%s as %s of %q", path, h.role, h.tenant)
			case h.role == v1.Role_ROLE_PORTAL && h.tenant == "" && procedures[path].about == aTenant:
				assert.Equal(t, grpccodes.PermissionDenied, code, "%s names no tenant", path)
			case h.tenant != "" && strings.HasSuffix(path, "/CreateEndpoint"):
				// The empty name lacks the tenant's prefix; TestATenantsEndpointNames covers it.
			default:
				assert.Contains(t, []grpccodes.Code{grpccodes.OK, grpccodes.InvalidArgument, grpccodes.NotFound, grpccodes.FailedPrecondition},
					code, "%s as %s of %q", path, h.role, h.tenant)
			}
		}
	}
	assert.Empty(t, a.log.String(), "an empty request is never a fault of ours")
}

func TestEveryRouteIsGuardedOrMeantToBeOpen(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	kinds := a.everyKindOfToken()
	open := map[string]int{
		"/healthz": http.StatusOK, "/readyz": http.StatusOK, "GET /openapi.json": http.StatusOK,
		"/callbacks/slack": http.StatusOK, "/callbacks/pagerduty": http.StatusOK,
	}
	for pattern := range (&server{Options: a.options}).routes() {
		isWalked := slices.ContainsFunc(everyProcedure(), func(path string) bool { return strings.HasPrefix(path, pattern) })
		if isWalked || pattern == "/grpc.health.v1.Health/" || strings.Contains(pattern, "/v1/") { // TestEveryRESTRouteHasItsCallsRule walks those
			continue
		}
		path := strings.TrimPrefix(pattern, "GET ")
		if want, isOpen := open[pattern]; isOpen {
			assert.Equal(t, want, a.request(http.MethodGet, path, "").status, path)
			continue
		}
		assert.Equal(t, http.StatusUnauthorized, a.request(http.MethodGet, path, "").status, path)
		for _, h := range kinds {
			want := http.StatusForbidden
			if h.role != v1.Role_ROLE_PRODUCER && h.role != v1.Role_ROLE_PORTAL && h.tenant == "" {
				want = http.StatusOK
			}
			assert.Equal(t, want, a.request(http.MethodGet, path, "", "Authorization", "Bearer "+h.token).status, "%s as %s of %q", path, h.role, h.tenant)
		}
	}
	assert.Equal(t, grpccodes.Unimplemented, a.callEmpty(rootToken, "/hookgov.v1.AdminService/Unlisted"))
}

func TestTheAPITakesNoBasicPassword(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+rootToken))

	assert.Equal(t, http.StatusUnauthorized, a.request(http.MethodGet, "/metrics", "", "Authorization", basic).status)
	assert.Equal(t, http.StatusUnauthorized, a.post("AdminService/ListTokens", "{}", "Authorization", basic).status)
}

func TestAWebPageCannotDriveATokenlessServer(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Host", "localhost:7400", http.StatusOK},
		{"Host", "LOCALHOST", http.StatusOK},
		{"Host", "[::1]:7400", http.StatusOK},
		{"Host", "rebound.test:7400", http.StatusForbidden},
		{"Host", "localhost.rebound.test", http.StatusForbidden},
		{"Host", "127.0.0.1.rebound.test", http.StatusForbidden},
		{"Origin", a.url, http.StatusOK},
		{"Origin", "https://other.test", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{webhook.ActorHeader, "a\tb", http.StatusBadRequest},
		{webhook.ActorHeader, strings.Repeat("a", 101), http.StatusBadRequest},
	} {
		assert.Equal(t, c.want, a.post("AdminService/ListTokens", "{}", c.header, c.value).status, "%s: %s", c.header, c.value)
	}
	for path, want := range map[string]int{
		"/metrics": http.StatusForbidden,
		"/readyz":  http.StatusOK, "/callbacks/slack": http.StatusOK,
	} {
		assert.Equal(t, want, a.request(http.MethodGet, path, "", "Host", "public.test").status, path)
	}
}

func TestTheAuditLogNamesTheActor(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	a.post("EndpointService/PauseEndpoint", `{"name":"crm"}`, webhook.ActorHeader, "sre")
	token := a.token("admin", v1.Role_ROLE_OPERATOR, "")
	a.post("EndpointService/ResumeEndpoint", `{"name":"crm"}`, webhook.ActorHeader, "someone-else", "Authorization", "Bearer "+token)

	first := must(a.admin.ListAuditEntries(a.as(token), &v1.ListAuditEntriesRequest{PageSize: 3}))
	rest := must(a.admin.ListAuditEntries(a.as(token), &v1.ListAuditEntriesRequest{PageToken: first.GetNextPageToken()}))
	assert.Equal(t, []string{"admin", "anonymous", "sre", "anonymous"}, convertAll(append(first.GetEntries(), rest.GetEntries()...), (*v1.AuditEntry).GetActor))
}

func TestAProducerCannotReadPayloads(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.endpoint("crm", "")
	request := &v1.GetDeliveryRequest{Id: a.send("", 0), IncludePayload: true}

	assertRefused(t, errorOf(a.deliveries.GetDelivery(a.as(a.token("shop", v1.Role_ROLE_PRODUCER, "")), request)), grpccodes.PermissionDenied, "include_payload")
	assert.Equal(t, `{"id":7}`, must(a.deliveries.GetDelivery(a.as(a.token("support", v1.Role_ROLE_VIEWER, "")), request)).GetPayload())
}
