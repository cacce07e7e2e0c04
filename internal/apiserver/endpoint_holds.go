package apiserver

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file holds endpoints and lets them go, one or many at a time.

const maxReasonBytes = 500

var (
	windows = durationRange{least: time.Second, most: delivery.LongestWindow}

	controlVerbs = enum[delivery.ControlVerb, v1.EndpointControl]{
		delivery.Pausing:           v1.EndpointControl_ENDPOINT_CONTROL_PAUSE,
		delivery.Resuming:          v1.EndpointControl_ENDPOINT_CONTROL_RESUME,
		delivery.Maintaining:       v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN,
		delivery.EndingMaintenance: v1.EndpointControl_ENDPOINT_CONTROL_END_MAINTENANCE,
		delivery.Enabling:          v1.EndpointControl_ENDPOINT_CONTROL_ENABLE,
	}
)

func (s *server) PauseEndpoint(ctx context.Context, request *v1.PauseEndpointRequest) (*v1.PauseEndpointResponse, error) {
	if err := webhook.CheckOptionalLine("reason", request.GetReason(), maxReasonBytes); err != nil {
		return nil, err
	}
	endpoint, err := s.Engine.Pause(ctx, callerOf(ctx), request.GetName(), request.GetReason())
	return &v1.PauseEndpointResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}, err
}

func (s *server) ResumeEndpoint(ctx context.Context, request *v1.ResumeEndpointRequest) (*v1.ResumeEndpointResponse, error) {
	endpoint, err := s.Engine.Resume(ctx, callerOf(ctx), request.GetName())
	return &v1.ResumeEndpointResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}, err
}

func (s *server) EnableEndpoint(ctx context.Context, request *v1.EnableEndpointRequest) (*v1.EnableEndpointResponse, error) {
	endpoint, failed, err := s.Engine.Enable(ctx, callerOf(ctx), request.GetName())
	return &v1.EnableEndpointResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint), Failed: int32(failed)}, err
}

func (s *server) MaintainEndpoint(ctx context.Context, request *v1.MaintainEndpointRequest) (*v1.MaintainEndpointResponse, error) {
	window, err := readWindow(request)
	if err != nil {
		return nil, err
	}
	endpoint, err := s.Engine.Maintain(ctx, callerOf(ctx), request.GetName(), window.From, window.Until, window.Length)
	return &v1.MaintainEndpointResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}, err
}

func (s *server) EndMaintenance(ctx context.Context, request *v1.EndMaintenanceRequest) (*v1.EndMaintenanceResponse, error) {
	endpoint, err := s.Engine.EndMaintenance(ctx, callerOf(ctx), request.GetName())
	return &v1.EndMaintenanceResponse{Endpoint: endpointMessage(callerOf(ctx), endpoint)}, err
}

// windowRequest is one that gives a maintenance window.
type windowRequest interface {
	GetFrom() *timestamppb.Timestamp
	GetUntil() *timestamppb.Timestamp
	GetDuration() *durationpb.Duration
}

func readWindow(request windowRequest) (delivery.Maintenance, error) {
	if (request.GetUntil() == nil) == (request.GetDuration() == nil) {
		return delivery.Maintenance{}, webhook.Reject(webhook.Invalid, "until", "or else duration must say when the window ends; give one of the two")
	}
	from, fromErr := readTime("from", request.GetFrom())
	until, untilErr := readTime("until", request.GetUntil())
	length, lengthErr := windows.read("duration", request.GetDuration())
	return delivery.Maintenance{From: from, Until: until, Length: length}, cmp.Or(fromErr, untilErr, lengthErr)
}

func (s *server) ControlEndpoints(ctx context.Context, request *v1.ControlEndpointsRequest) (*v1.ControlEndpointsResponse, error) {
	control, err := readControl(callerOf(ctx), request)
	if err != nil {
		return nil, err
	}
	selection, err := s.readEndpointSelection(ctx, request)
	if err != nil {
		return nil, err
	}
	held, err := s.Engine.ControlMany(ctx, callerOf(ctx), selection, control, request.GetDryRun())
	return &v1.ControlEndpointsResponse{
		Changed: held.Changed, Unchanged: int32(held.Unchanged),
		Skipped: convertAll(held.Refused, func(r engine.Refusal) *v1.SkippedEndpoint {
			return &v1.SkippedEndpoint{Name: r.Endpoint, Reason: r.Why}
		}),
	}, err
}

func readControl(caller webhook.Caller, request *v1.ControlEndpointsRequest) (control delivery.Control, err error) {
	control.Verb, err = controlVerbs.read("control", request.GetControl())
	if err != nil {
		return control, err
	}
	switch control.Verb {
	case delivery.Pausing:
		control.Reason = request.GetReason()
		err = webhook.CheckOptionalLine("reason", control.Reason, maxReasonBytes)
	case delivery.Maintaining:
		control.Window, err = readWindow(request)
	case delivery.Enabling:
		err = procedures[rpc.EndpointServiceEnableEndpointProcedure].check(caller, "enabling")
	case delivery.Resuming, delivery.EndingMaintenance:
	default:
		err = webhook.Reject(webhook.Invalid, "control", "is missing; give one such as ENDPOINT_CONTROL_PAUSE")
	}
	return control, err
}

func (s *server) readEndpointSelection(ctx context.Context, request *v1.ControlEndpointsRequest) (of engine.Selection, err error) {
	of = engine.Selection{Team: request.GetTeam(), Incident: webhook.IncidentID(request.GetIncidentId())}
	of.Tenant, err = callerOf(ctx).Scope(request.GetTenant())
	switch {
	case err != nil:
		return of, err
	case of == engine.Selection{}:
		return of, webhook.Reject(webhook.Invalid, "tenant", "or team or incident_id must say which endpoints; give one")
	case callerOf(ctx).Tenant != "" && of.Incident != 0:
		return of, webhook.Reject(webhook.NotPermitted, "incident_id", "a token that is bound to a tenant cannot see incidents; leave it out")
	}
	return of, s.checkTeam(ctx, of.Team)
}
