package apiserver

import (
	"cmp"
	"context"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var overlaps = durationRange{least: 0, unset: webhook.Day, most: 30 * webhook.Day}

func (s *server) CreateEndpoint(ctx context.Context, request *v1.CreateEndpointRequest) (*v1.CreateEndpointResponse, error) {
	caller, given := callerOf(ctx), request.GetEndpoint()
	spec, err := newEndpoint(caller, given, "")
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(tenancy.CheckSecret(caller, webhook.Secret(request.GetSecret())), s.checkURLs(ctx, webhook.Endpoint{}, spec)); err != nil {
		return nil, err
	}
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return nil, err
	}
	secret, generated := secretOrNew(request.GetSecret(), live.For(spec))
	spec.Secret = secret
	how, err := editOf(caller, &v1.Endpoint{}, given, settingsIn(given), request.GetOwnUrl())
	if err != nil {
		return nil, err
	}
	created, err := s.Engine.CreateEndpoint(ctx, caller, spec, how)
	if err != nil {
		return nil, err
	}
	return &v1.CreateEndpointResponse{Endpoint: endpointMessage(caller, created), Secret: generated, Warning: s.warnOfAddress(ctx, created)}, nil
}

func newEndpoint(caller webhook.Caller, given *v1.Endpoint, secret webhook.Secret) (spec webhook.Endpoint, err error) {
	// Names are shared by all tenants, so "it exists" would tell of another's.
	if prefix := caller.Tenant + "."; caller.Tenant != "" && !strings.HasPrefix(given.GetName(), prefix) {
		return spec, webhook.Reject(webhook.NotPermitted, "name", "this token is bound to the tenant %q; begin the name with %q", caller.Tenant, prefix)
	}
	spec = webhook.Endpoint{Name: given.GetName(), Secret: secret}
	spec.Tenant, err = caller.Scope(given.GetTenant())
	if err == nil {
		err = applySettings(&spec, given, settingsIn(given))
	}
	return spec, err
}

// secretOrNew also returns the secret as text if it made it, to be shown once.
func secretOrNew(given string, rules policy.Rules) (secret webhook.Secret, generated string) {
	if given != "" {
		return webhook.Secret(given), ""
	}
	secret = signing.NewSecret(rules.Schemes())
	return secret, secret.Reveal()
}

func (s *server) GetEndpoint(ctx context.Context, request *v1.GetEndpointRequest) (*v1.GetEndpointResponse, error) {
	endpoint, err := s.Engine.Endpoint(ctx, callerOf(ctx), request.GetName())
	response := &v1.GetEndpointResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}
	if err != nil || !request.GetIncludeHealth() {
		return response, err
	}
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return nil, err
	}
	outlook, err := s.Engine.Outlook(ctx, endpoint)
	last := resultFor(callerOf(ctx), *endpoint.AsItWasFor(outlook.LastFailure), outlook.LastFailure.Result)
	response.Health = &v1.EndpointHealth{
		WaitsAtMost: durationpb.New(live.Retention), AutoRedeliver: endpoint.Rules.AutoRedeliver, AddressRefused: s.Sender.Refuses(ctx, endpoint),
		LastResult: string(last.Kind), LastStatusCode: int32(last.StatusCode), LastDetail: last.Detail, SuggestedTransform: suggestedTransform(endpoint),
		Waiting: int32(outlook.Waiting), Failed: int32(outlook.Failed), NextAttemptAt: stamp(outlook.NextAttemptAt),
	}
	response.Health.FailingEvents, _ = endpoint.Types.Apart()
	isStaff := callerOf(ctx).Tenant == ""
	response.Health.Warnings = warningMessages(endpoint.Name, endpoint.Watch, s.Now(), func(w delivery.Warning) bool { return isStaff || !w.ForTeam })
	if after := endpoint.Rules.DisableAfter; after != 0 {
		response.Health.DisableAfter = durationpb.New(after)
	}
	return response, err
}

// warningMessages has those that stand, and are the reader's to know of.
func warningMessages(endpoint string, watch delivery.Watch, now time.Time, shown func(delivery.Warning) bool) (messages []*v1.Warning) {
	for kind := range incident.WarningKinds {
		if warning := watch.Warnings[kind]; warning.Stands(now) && shown(warning) {
			messages = append(messages, &v1.Warning{Endpoint: endpoint, Kind: kind.String(), Text: warning.Text, Since: stamp(warning.Since)})
		}
	}
	return messages
}

func (s *server) ListEndpoints(ctx context.Context, request *v1.ListEndpointsRequest) (*v1.ListEndpointsResponse, error) {
	tenant, err := callerOf(ctx).Scope(request.GetTenant())
	err = cmp.Or(err, webhook.CheckOptionalLine("name_contains", request.GetNameContains(), webhook.MaxEndpointNameBytes))
	if err != nil {
		return nil, err
	}
	if callerOf(ctx).Tenant == "" && tenant != "" {
		tenant, err = s.Engine.TenantLike(ctx, tenant)
		if err != nil {
			return nil, err
		}
	}
	page, next, err := readPage(request, webhook.CheckEndpointName, func(e engine.Endpoint) string { return e.Name },
		func(after string, limit int) ([]engine.Endpoint, error) {
			return s.Engine.Endpoints(ctx, tenant, request.GetNameContains(), after, limit)
		})
	return &v1.ListEndpointsResponse{
		Endpoints: convertAll(page, func(e engine.Endpoint) *v1.Endpoint { return endpointMessage(callerOf(ctx), e) }), NextPageToken: next,
		Tenant: tenant,
	}, err
}

func (s *server) UpdateEndpoint(ctx context.Context, request *v1.UpdateEndpointRequest) (*v1.UpdateEndpointResponse, error) {
	given, fields := request.GetEndpoint(), request.GetUpdateMask().GetPaths()
	if len(fields) == 0 {
		fields = settingsIn(given)
	}
	name := cmp.Or(request.GetName(), given.GetName())
	if cmp.Or(given.GetName(), name) != name {
		return nil, webhook.Reject(webhook.Invalid, "endpoint.name", "cannot change; leave it out, or create another endpoint")
	}
	caller := callerOf(ctx)
	was, err := s.Engine.Endpoint(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	how, err := editOf(caller, endpointMessage(caller, was), given, fields, request.GetOwnUrl())
	if err != nil {
		return nil, err
	}
	change := func(spec *webhook.Endpoint) error {
		before := spec.Clone()
		if err := applySettings(spec, given, fields); err != nil {
			return err
		}
		return s.checkURLs(ctx, before, *spec)
	}
	updated, err := s.Engine.UpdateEndpoint(ctx, caller, name, change, how)
	if err != nil {
		return nil, err
	}
	return &v1.UpdateEndpointResponse{Endpoint: endpointMessage(caller, updated), Warning: s.warnOfAddress(ctx, updated)}, nil
}

func (s *server) DeleteEndpoint(ctx context.Context, request *v1.DeleteEndpointRequest) (*v1.DeleteEndpointResponse, error) {
	return &v1.DeleteEndpointResponse{}, s.Engine.DeleteEndpoint(ctx, callerOf(ctx), request.GetName())
}

func (s *server) RotateSecret(ctx context.Context, request *v1.RotateSecretRequest) (*v1.RotateSecretResponse, error) {
	overlap, err := overlaps.read("overlap", request.GetOverlap())
	if err := cmp.Or(err, tenancy.CheckSecret(callerOf(ctx), webhook.Secret(request.GetSecret()))); err != nil {
		return nil, err
	}
	was, err := s.Engine.Endpoint(ctx, callerOf(ctx), request.GetName())
	if err != nil {
		return nil, err
	}
	secret, generated := secretOrNew(request.GetSecret(), was.Rules)
	asked := engine.Rotation{Secret: secret, Overlap: overlap, ReplaceUnused: request.GetReplaceUnused()}
	endpoint, err := s.Engine.RotateSecret(ctx, callerOf(ctx), request.GetName(), asked)
	return &v1.RotateSecretResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint), Secret: generated}, err
}

func (s *server) FinishRotation(ctx context.Context, request *v1.FinishRotationRequest) (*v1.FinishRotationResponse, error) {
	endpoint, err := s.Engine.FinishRotation(ctx, callerOf(ctx), request.GetName())
	return &v1.FinishRotationResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}, err
}
