package apiserver

import (
	"cmp"
	"context"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the part of a rule that needs the request: a portal's token becomes the tenant that
// it is about, and a responder who is limited to teams is refused what is another's.

func (s *server) confining(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		ctx, err := s.confine(ctx, procedures[request.Spec().Procedure], request.Any().(proto.Message))
		if err != nil {
			return nil, err
		}
		return next(ctx, request)
	}
}

// confine returns the context that a call's handler gets.
func (s *server) confine(ctx context.Context, r rule, request proto.Message) (context.Context, error) {
	caller := callerOf(ctx)
	switch {
	case r.about == nothing:
		return ctx, nil
	case caller.Role == webhook.Portal:
		return s.asTenant(ctx, r.about, request)
	case len(caller.Teams) == 0, r.onlyReads():
		return ctx, nil
	case r.about == aTenant: // whose endpoints may be several teams', so the engine judges each
		return ctx, nil
	}
	teams, err := s.teamsOf(ctx, r.about, request)
	if err == nil && !caller.Covers(teams...) {
		err = otherTeams(caller, "this belongs to "+cmp.Or(strings.Trim(strings.Join(teams, ", "), ", "), "no team"))
	}
	return ctx, err
}

func (s *server) asTenant(ctx context.Context, about subject, request proto.Message) (context.Context, error) {
	passed := admittedIn(ctx)
	tenant, err := s.tenantOf(ctx, about, request)
	if err != nil {
		return ctx, err
	}
	if tenant == "" {
		return ctx, webhook.Reject(webhook.NotPermitted, "tenant",
			"is missing, and a portal's token acts only as one; name the tenant (--tenant), or one of its endpoints")
	}
	passed.caller.Backend = passed.caller.Tenant == ""
	passed.caller.Role = webhook.Operator
	passed.caller.Tenant = tenant
	return context.WithValue(ctx, callerKey{}, passed), nil
}

func (s *server) tenantOf(ctx context.Context, about subject, request proto.Message) (string, error) {
	caller := callerOf(ctx)
	name := endpointIn(request)
	if about == aTenant && (tenantIn(request) != "" || name == "") {
		return caller.Scope(tenantIn(request))
	}
	endpoint, err := s.Engine.Endpoint(ctx, caller, name)
	if err == nil && endpoint.Tenant == "" { // as a tenant would, it learns nothing of the company's own
		return "", engine.NoSuchEndpoint(name)
	}
	return endpoint.Tenant, err
}

func tenantIn(request proto.Message) string {
	switch named := request.(type) {
	case interface{ GetTenant() string }:
		return named.GetTenant()
	case interface{ GetEndpoint() *v1.Endpoint }:
		return named.GetEndpoint().GetTenant()
	}
	return ""
}

// endpointIn names one that exists, as the call's own handler reads that.
func endpointIn(request proto.Message) string {
	switch named := request.(type) {
	case *v1.UpdateEndpointRequest:
		return cmp.Or(named.GetName(), named.GetEndpoint().GetName())
	case interface{ GetName() string }:
		return named.GetName()
	case interface{ GetEndpoint() string }:
		return named.GetEndpoint()
	}
	return ""
}

// teamsOf are those that a request's subject concerns. Any one of them may act on it.
func (s *server) teamsOf(ctx context.Context, about subject, request proto.Message) ([]string, error) {
	switch about {
	case anEndpoint:
		return s.teamsOfSelection(ctx, webhook.Filter{Endpoint: endpointIn(request)})
	case anIncident:
		return s.Engine.TeamsOfIncident(ctx, incidentIn(request))
	case aRedelivery:
		found, err := s.Engine.Redelivery(ctx, callerOf(ctx), webhook.RedeliveryID(request.(*v1.CancelRedeliveryRequest).GetId()))
		if err != nil {
			return nil, err
		}
		return s.teamsOfSelection(ctx, found.Filter)
	case someDeliveries:
		filter, err := s.readSelection(ctx, request.(*v1.RedeliverRequest))
		if err != nil {
			return nil, err
		}
		return s.teamsOfSelection(ctx, filter)
	}
	return nil, nil
}

func incidentIn(request proto.Message) webhook.IncidentID {
	if submitting, isOne := request.(*v1.SubmitPostMortemRequest); isOne {
		return webhook.IncidentID(submitting.GetIncidentId())
	}
	return webhook.IncidentID(request.(actionRequest).GetId())
}

func (s *server) teamsOfSelection(ctx context.Context, filter webhook.Filter) ([]string, error) {
	if filter.ID != "" {
		one, _, err := s.Engine.Delivery(ctx, callerOf(ctx), filter.ID)
		if err != nil {
			return nil, err
		}
		filter.Endpoint = one.Endpoint
	}
	switch {
	case filter.Endpoint != "":
		endpoint, err := s.Engine.Endpoint(ctx, callerOf(ctx), filter.Endpoint)
		return []string{endpoint.Team}, err
	case filter.Team != "":
		return []string{filter.Team}, nil
	case filter.Incident != 0:
		return s.Engine.TeamsOfIncident(ctx, filter.Incident)
	}
	return nil, webhook.Reject(webhook.NotPermitted, "filter", "may select another team's deliveries; name your team, or one of its endpoints or incidents")
}
