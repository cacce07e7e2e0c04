package apiserver

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var root = webhook.Caller{Name: "root", Role: webhook.Operator}

func (a *api) revise(change func(*policy.Policy)) {
	document := policy.Document{Policy: policy.Default()}
	document.Teams = map[string]policy.Team{"payments": {}, "search": {}}
	change(&document.Policy)
	_, _, err := a.engine.Apply(a.t.Context(), root, document)
	require.NoError(a.t, err)
}

func (a *api) holding(request *v1.CreateTokenRequest) context.Context {
	return a.as(must(a.admin.CreateToken(a.root(), request)).GetSecret())
}

// troubled has the endpoint acme.crm, of the team payments, with a failed delivery, incident 1 and redelivery 1.
func troubled(t *testing.T) (a *api, failed string) {
	a = start(t, withRootToken)
	a.revise(func(*policy.Policy) {})
	must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: &v1.Endpoint{
		Name: "acme.crm", Tenant: "acme", Team: "payments", Profile: "default", Url: "https://receiver.test/path-credential",
	}}))
	failed = a.send("acme", v1.Priority_PRIORITY_CRITICAL)
	run := webhook.Run{ID: webhook.DeliveryID(failed), Round: 1, Endpoint: "acme.crm", Event: "invoice.paid", Priority: webhook.Critical}
	ticket := must(a.engine.Admit(t.Context(), engine.Request{Run: run, Number: 1})).Ticket
	must(a.engine.Record(t.Context(), ticket, webhook.Result{Kind: webhook.ClientError, StatusCode: http.StatusNotFound, Response: "its-own-words"}))
	must(a.engine.Redeliver(t.Context(), root, webhook.Filter{ID: run.ID}, false))
	return a, failed
}

// aboutAcme is a call's request, with each field that can name troubled's things filled in.
func aboutAcme(path, failed string) proto.Message {
	method := must(protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(path[1:], "/", ".")))).(protoreflect.MethodDescriptor)
	request := must(protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())).New()
	texts := map[protoreflect.Name]string{"name": "acme.crm", "endpoint": "acme.crm", "tenant": "acme", "id": failed, "link": "https://wiki.test/1"}
	for n := range method.Input().Fields().Len() {
		switch field := method.Input().Fields().Get(n); {
		case field.Kind() == protoreflect.StringKind && texts[field.Name()] != "":
			request.Set(field, protoreflect.ValueOfString(texts[field.Name()]))
		case field.Kind() == protoreflect.Int64Kind && (field.Name() == "id" || field.Name() == "incident_id"):
			request.Set(field, protoreflect.ValueOfInt64(1))
		case field.Name() == "endpoint":
			endpoint := &v1.Endpoint{Name: "acme.crm", Tenant: "acme", Url: "https://other.test/"}
			request.Set(field, protoreflect.ValueOfMessage(endpoint.ProtoReflect()))
		case field.Name() == "control":
			request.Set(field, protoreflect.ValueOfEnum(v1.EndpointControl_ENDPOINT_CONTROL_PAUSE.Number()))
		case field.Name() == "duration":
			request.Set(field, protoreflect.ValueOfMessage(durationpb.New(time.Hour).ProtoReflect()))
		case field.Name() == "since":
			request.Set(field, protoreflect.ValueOfMessage(timestamppb.New(time.Now().Add(-time.Hour)).ProtoReflect()))
		}
	}
	return request.Interface()
}

func TestEveryCallAboutAnotherTeamsOrTenantsThingsChangesNothing(t *testing.T) {
	t.Parallel()
	a, failed := troubled(t)
	strangers := map[string]context.Context{
		"another team's":         a.holding(&v1.CreateTokenRequest{Name: "search", Role: v1.Role_ROLE_RESPONDER, Teams: []string{"search"}}),
		"another tenant's":       a.holding(&v1.CreateTokenRequest{Name: "rival", Role: v1.Role_ROLE_OPERATOR, Tenant: "rival"}),
		"another tenant's proxy": a.holding(&v1.CreateTokenRequest{Name: "rivals-app", Role: v1.Role_ROLE_PORTAL, Tenant: "rival"}),
		"no one":                 t.Context(),
	}
	for who, ctx := range strangers {
		for _, path := range everyProcedure() {
			if mayCall(path, v1.Role_ROLE_VIEWER, "") || strings.HasSuffix(path, "/ListAuditEntries") {
				continue
			}
			before := a.newestEntry()
			code := status.Code(a.conn.Invoke(ctx, path, aboutAcme(path, failed), &emptypb.Empty{}))
			refusals := []grpccodes.Code{grpccodes.PermissionDenied, grpccodes.NotFound, grpccodes.Unauthenticated}
			if strings.HasSuffix(path, "/SendBatch") { // which is empty
				refusals = append(refusals, grpccodes.InvalidArgument)
			}
			assert.Contains(t, refusals, code, "%s as %s", path, who)
			assert.Equal(t, before, a.newestEntry(), "%s as %s", path, who)
		}
	}
}

func (a *api) newestEntry() audit.Entry {
	return must(a.engine.AuditLog(a.t.Context(), audit.Query{}, "", 1))[0]
}

func TestAResponderActsForItsOwnTeam(t *testing.T) {
	t.Parallel()
	a, failed := troubled(t)
	own := a.holding(&v1.CreateTokenRequest{Name: "payments", Role: v1.Role_ROLE_RESPONDER, Teams: []string{"payments"}})
	for _, path := range everyProcedure() {
		if mayCall(path, v1.Role_ROLE_RESPONDER, "") && !mayCall(path, v1.Role_ROLE_VIEWER, "") {
			err := a.conn.Invoke(own, path, aboutAcme(path, failed), &emptypb.Empty{})
			assert.Equal(t, strings.Contains(path, "ConfigService"), status.Code(err) == grpccodes.PermissionDenied, "%s: %v", path, err)
		}
	}
	redeliver := func(filter *v1.DeliveryFilter) error {
		return errorOf(a.deliveries.Redeliver(own, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Filter{Filter: filter}, DryRun: true}))
	}
	require.NoError(t, redeliver(&v1.DeliveryFilter{Team: "payments"}))
	require.NoError(t, redeliver(&v1.DeliveryFilter{IncidentId: 1}))
	assertRefused(t, redeliver(&v1.DeliveryFilter{}), grpccodes.PermissionDenied, "name your team")
	assertRefused(t, redeliver(&v1.DeliveryFilter{Team: "search"}), grpccodes.PermissionDenied, "may act only for payments")
	assert.NotContains(t, must(a.endpoints.GetEndpoint(own, &v1.GetEndpointRequest{Name: "acme.crm"})).String(), "path-credential")
}

func TestARespondersRollbackLeavesAccessAndRetentionAsTheyAre(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.revise(func(p *policy.Policy) {
		p.Access.Groups = map[string]policy.Grant{"on-call": {Role: webhook.Operator}}
		p.Retention = webhook.Day
		p.PayloadRetention = time.Hour
	})
	a.revise(func(p *policy.Policy) { p.MaxBacklog = 7 })
	undone := must(a.config.RollBackConfig(a.holding(&v1.CreateTokenRequest{Name: "on-call", Role: v1.Role_ROLE_RESPONDER}), &v1.RollBackConfigRequest{}))
	assert.Equal(t, "max_backlog: 7 → 2000000", undone.GetRevision().GetDiff())
	assert.Contains(t, must(a.config.RollBackConfig(a.root(), &v1.RollBackConfigRequest{To: 1})).GetRevision().GetDiff(), "access.groups.on-call: added")
}

func TestAPortalsTokenActsOnlyAsATenant(t *testing.T) {
	t.Parallel()
	a, _ := troubled(t)
	a.endpoint("ledger", "")
	backend := a.holding(&v1.CreateTokenRequest{Name: "app", Role: v1.Role_ROLE_PORTAL})
	create := func(e *v1.Endpoint) error {
		e.Url = "https://receiver.test/"
		return errorOf(a.endpoints.CreateEndpoint(backend, &v1.CreateEndpointRequest{Endpoint: e}))
	}
	require.NoError(t, create(&v1.Endpoint{Name: "globex.crm", Tenant: "globex"}))
	assert.Equal(t, []string{"app", "globex"}, []string{a.newestEntry().Actor, a.newestEntry().Tenant})
	assert.Empty(t, a.newestEntry().ForTenant().From, "the backend's address is the company's own")
	assertRefused(t, create(&v1.Endpoint{Name: "ours"}), grpccodes.PermissionDenied, "acts only as one")
	assertRefused(t, create(&v1.Endpoint{Name: "globex.pager", Tenant: "globex", Team: "payments"}), grpccodes.PermissionDenied, "decides who is paged")
	assertRefused(t, errorOf(a.endpoints.GetEndpoint(backend, &v1.GetEndpointRequest{Name: "ledger"})), grpccodes.NotFound, "ledger")
	assertRefused(t, errorOf(a.endpoints.ListEndpoints(backend, &v1.ListEndpointsRequest{})), grpccodes.PermissionDenied, "name the tenant")
	assert.Len(t, must(a.endpoints.ListEndpoints(backend, &v1.ListEndpointsRequest{Tenant: "acme"})).GetEndpoints(), 1)

	must(a.endpoints.PauseEndpoint(a.root(), &v1.PauseEndpointRequest{Name: "acme.crm"}))
	assertRefused(t, errorOf(a.endpoints.ResumeEndpoint(backend, &v1.ResumeEndpointRequest{Name: "acme.crm"})), grpccodes.PermissionDenied, "operator")
}

func TestACustomersTokenCanManageAndNotSend(t *testing.T) {
	t.Parallel()
	a, _ := troubled(t)
	secret := must(a.admin.CreateToken(a.root(), &v1.CreateTokenRequest{Name: "acme", Role: v1.Role_ROLE_OPERATOR, Tenant: "acme", NoSend: true})).GetSecret()
	must(a.endpoints.PauseEndpoint(a.as(secret), &v1.PauseEndpointRequest{Name: "acme.crm"}))
	assertRefused(t, errorOf(a.deliveries.Send(a.as(secret), event())), grpccodes.PermissionDenied, "not send events")
	for _, path := range []string{"/v1/events", "/v1/events/batch"} {
		assert.Equal(t, http.StatusForbidden, a.request(http.MethodPost, path, "{}", "Authorization", "Bearer "+secret).status)
	}
}

func TestATokenIsRefusedWhatItsRoleCannotHave(t *testing.T) {
	t.Parallel()
	a, _ := troubled(t)
	for want, request := range map[string]*v1.CreateTokenRequest{
		"teams: limit only a responder": {Role: v1.Role_ROLE_OPERATOR, Teams: []string{"payments"}},
		`did you mean "payments"`:       {Role: v1.Role_ROLE_RESPONDER, Teams: []string{"payment"}},
		"teams: has an empty name":      {Role: v1.Role_ROLE_RESPONDER, Teams: []string{""}},
		"cannot bind a responder":       {Role: v1.Role_ROLE_RESPONDER, Tenant: "acme"},
		"withheld only from a viewer":   {Role: v1.Role_ROLE_OPERATOR, NoPayloads: true},
		"no_send: is for an operator":   {Role: v1.Role_ROLE_OPERATOR, NoSend: true},
	} {
		request.Name = "new"
		assertRefused(t, errorOf(a.admin.CreateToken(a.root(), request)), grpccodes.InvalidArgument, want)
	}
}

func TestNoCallShowsAPayloadOrAnAnswerToAViewerWithoutThatRight(t *testing.T) {
	t.Parallel()
	a, failed := troubled(t)
	shown := func(ctx context.Context) (all string) {
		for _, path := range everyProcedure() {
			if mayCall(path, v1.Role_ROLE_VIEWER, "") && strings.HasPrefix(path, "/hookgov.") {
				request := aboutAcme(path, failed)
				if health, asked := request.(*v1.GetEndpointRequest); asked {
					health.IncludeHealth = true
				}
				var reply emptypb.Empty
				if a.conn.Invoke(ctx, path, request, &reply) == nil && strings.Contains(string(reply.ProtoReflect().GetUnknown()), "its-own-words") {
					all += path + "\n"
				}
			}
		}
		return all
	}
	viewer := a.holding(&v1.CreateTokenRequest{Name: "sre", Role: v1.Role_ROLE_VIEWER})
	support := a.holding(&v1.CreateTokenRequest{Name: "support", Role: v1.Role_ROLE_VIEWER, NoPayloads: true})
	assert.Regexp(t, `(?s)GetDelivery`, shown(viewer))
	assert.Regexp(t, `(?s)GetIncident`, shown(viewer))
	assert.Empty(t, shown(support))
	request := &v1.GetDeliveryRequest{Id: failed, IncludePayload: true}
	assertRefused(t, errorOf(a.deliveries.GetDelivery(support, request)), grpccodes.PermissionDenied, "may not read payloads")

	must(a.deliveries.GetDelivery(viewer, request))
	reads := must(a.admin.ListAuditEntries(a.root(), &v1.ListAuditEntriesRequest{Actor: "sre", Endpoint: "acme.crm"})).GetEntries()
	assert.Equal(t, []string{"read the payload and answers of delivery " + failed, "read the answers to delivery " + failed},
		convertAll(reads, (*v1.AuditEntry).GetAction), "each once, however often it was read")
}

func TestWhatATenantMayNotChoose(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken, func(o *Options) { o.OpenNetworks = []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")} })
	acme := a.as(a.token("acme", v1.Role_ROLE_OPERATOR, "acme"))
	created := 0
	create := func(ctx context.Context, url, secret string) error {
		created++
		endpoint := &v1.Endpoint{Name: fmt.Sprint("acme.e", created), Tenant: "acme", Url: url}
		return errorOf(a.endpoints.CreateEndpoint(ctx, &v1.CreateEndpointRequest{Endpoint: endpoint, Secret: secret}))
	}
	require.NoError(t, create(a.root(), "http://old.example.com/", "short"))
	require.NoError(t, create(acme, "http://10.1.2.3/", strings.Repeat("s", 24)))
	for _, url := range []string{"http://crm.example.com/", "HTTP://crm.example.com/", "http://10.2.0.1/"} {
		assertRefused(t, create(acme, url, ""), grpccodes.InvalidArgument, "url: is not https")
	}
	assertRefused(t, create(acme, "https://crm.example.com/", strings.Repeat("s", 23)), grpccodes.InvalidArgument, "secret: is under 24 characters")
	assertRefused(t, errorOf(a.endpoints.RotateSecret(acme, &v1.RotateSecretRequest{Name: "acme.e1", Secret: "short"})), grpccodes.InvalidArgument, "under 24")

	update := func(e *v1.Endpoint) error {
		return errorOf(a.endpoints.UpdateEndpoint(acme, &v1.UpdateEndpointRequest{Name: "acme.e1", Endpoint: e}))
	}
	require.NoError(t, update(&v1.Endpoint{Url: "http://old.example.com/", Description: "one that is there keeps working"}))
	assertRefused(t, update(&v1.Endpoint{Url: "http://new.example.com/"}), grpccodes.InvalidArgument, "url: is not https")
}

func TestCallsAreLimitedForEachToken(t *testing.T) {
	t.Parallel()
	now := time.Now()
	a := start(t, withRootToken, func(o *Options) { o.Now = func() time.Time { return now } })
	a.revise(func(p *policy.Policy) { p.Access.RateLimits.TenantCalls = 1 })
	acme, other := a.token("acme", v1.Role_ROLE_OPERATOR, "acme"), a.token("acme-too", v1.Role_ROLE_OPERATOR, "acme")
	list := func(token string) reply {
		return a.request(http.MethodGet, "/v1/endpoints", "", "Authorization", "Bearer "+token)
	}
	for range 10 {
		require.Equal(t, http.StatusOK, list(acme).status)
	}
	refused := list(acme)
	assert.Equal(t, http.StatusTooManyRequests, refused.status)
	assert.Equal(t, "1", refused.header.Get("Retry-After"))
	assert.Equal(t, http.StatusOK, list(other).status)
	require.NoError(t, errorOf(a.deliveries.Send(a.as(acme), event())), "tenant_limits alone bound those")
}

func TestRefusedTokensAreLoggedAtABoundedRateAndAGoodOnesUseIsShown(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	gone := a.token("gone", v1.Role_ROLE_VIEWER, "")
	must(a.deliveries.ListDeliveries(a.as(gone), &v1.ListDeliveriesRequest{}))
	require.Eventually(t, func() bool {
		return must(a.admin.ListTokens(a.root(), &v1.ListTokensRequest{})).GetTokens()[0].GetLastUsedFrom() == "127.0.0.1"
	}, time.Minute, 10*time.Millisecond)
	must(a.admin.RevokeToken(a.root(), &v1.RevokeTokenRequest{Name: "gone"}))
	a.callEmpty(gone, v1.DeliveryService_ListDeliveries_FullMethodName)
	assert.Contains(t, a.log.String(), `msg="refused a token" token=gone from=127.0.0.1`)
	assert.NotContains(t, a.log.String(), gone)

	s, began := &server{Options: a.options, refusals: newRefusals()}, time.Now()
	for range 10_000 {
		s.logRefusal(t.Context(), webhook.Caller{}, errBadToken)
	}
	assert.LessOrEqual(t, strings.Count(a.log.String(), "refused a token"), 12+int(time.Since(began).Seconds()))
}

func TestAHiddenEventTypeIsNotACustomersToSee(t *testing.T) {
	t.Parallel()
	a, _ := troubled(t)
	a.revise(func(p *policy.Policy) {
		p.EventTypes = map[string]policy.EventType{"invoice.paid": {Example: "{}"}, "risk.scored": {Example: "{}", Hidden: true}}
	})
	assert.Len(t, must(a.config.ListEventTypes(a.root(), &v1.ListEventTypesRequest{})).GetEventTypes(), 2)
	for _, ctx := range []context.Context{a.as(a.token("acme", v1.Role_ROLE_OPERATOR, "acme")), a.as(a.token("app", v1.Role_ROLE_PORTAL, ""))} {
		assert.NotContains(t, must(a.config.ListEventTypes(ctx, &v1.ListEventTypesRequest{})).String(), "risk")
		assert.NotContains(t, must(a.config.PreviewTransform(ctx, &v1.PreviewTransformRequest{Tenant: "acme"})).String(), "risk")
		assertRefused(t, errorOf(a.endpoints.TestEndpoint(ctx, &v1.TestEndpointRequest{Name: "acme.crm", Event: "risk.scored"})), grpccodes.InvalidArgument, "not a declared")
	}
}

func TestTheAuditLogSaysWhoChangedWhatAndShowsATenantItsOwn(t *testing.T) {
	t.Parallel()
	a, _ := troubled(t)
	a.endpoint("rival.crm", "rival")
	acme := a.as(a.token("acmes-admin", v1.Role_ROLE_OPERATOR, "acme"))
	began := timestamppb.Now()
	must(a.endpoints.UpdateEndpoint(acme, &v1.UpdateEndpointRequest{Name: "acme.crm", Endpoint: &v1.Endpoint{
		Url: "https://new.test/path-credential", Headers: map[string]string{"X-Key": "header-credential"},
	}}))
	must(a.endpoints.PauseEndpoint(a.root(), &v1.PauseEndpointRequest{Name: "acme.crm", Reason: "our-own-reason"}))
	must(a.incidents.AcknowledgeIncident(a.root(), &v1.AcknowledgeIncidentRequest{Id: 1}))
	lines := func(ctx context.Context, request *v1.ListAuditEntriesRequest) []string {
		return convertAll(must(a.admin.ListAuditEntries(ctx, request)).GetEntries(), func(e *v1.AuditEntry) string {
			changes := convertAll(e.GetChanges(), func(c *v1.AuditChange) string { return c.GetField() + " " + c.GetOld() + ">" + c.GetNew() })
			return fmt.Sprint(e.GetActor(), "@", e.GetFrom(), " ", e.GetAction(), " ", changes)
		})
	}
	const edit = "acmes-admin@127.0.0.1 updated endpoint acme.crm [url https://receiver.test/********>https://new.test/******** headers.X-Key >********]"
	assert.Equal(t, []string{
		"operator-token@127.0.0.1 incident 1: acknowledge []",
		"operator-token@127.0.0.1 paused acme.crm [paused >true pause_reason >paused by operator-token: our-own-reason]", edit,
	}, lines(a.root(), &v1.ListAuditEntriesRequest{Endpoint: "acme.crm", Since: began}))
	assert.Equal(t, []string{"staff@ paused acme.crm [paused >******** pause_reason >********]", edit}, lines(acme, &v1.ListAuditEntriesRequest{Since: began}))
	assert.Equal(t, []string{edit}, lines(a.root(), &v1.ListAuditEntriesRequest{Actor: "ACMES-admin"}))
	assert.Len(t, lines(a.root(), &v1.ListAuditEntriesRequest{Tenant: "rival", Until: began}), 1)
	assert.Empty(t, lines(acme, &v1.ListAuditEntriesRequest{Actor: "operator-token"}), "a tenant cannot guess at the staff's names")
	assert.Empty(t, lines(acme, &v1.ListAuditEntriesRequest{Endpoint: "rival.crm"}))
	assert.NotRegexp(t, "payments|operator-token|revision", lines(acme, &v1.ListAuditEntriesRequest{}))
	assert.NotRegexp(t, "credential|whsec_", lines(a.root(), &v1.ListAuditEntriesRequest{}))
}
