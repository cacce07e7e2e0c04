package apiserver

import (
	"cmp"
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) Redeliver(ctx context.Context, request *v1.RedeliverRequest) (*v1.RedeliverResponse, error) {
	filter, err := s.readSelection(ctx, request)
	if err != nil {
		return nil, err
	}
	redelivery, err := s.Engine.Redeliver(ctx, callerOf(ctx), filter, request.GetDryRun())
	return &v1.RedeliverResponse{Redelivery: redeliveryMessage(redelivery)}, cmp.Or(err, explainNoMatch(filter, redelivery.Total))
}

func (s *server) readSelection(ctx context.Context, request *v1.RedeliverRequest) (webhook.Filter, error) {
	switch selection := request.GetSelection().(type) {
	case *v1.RedeliverRequest_Id:
		id, err := engine.ParseDeliveryID("id", selection.Id)
		return webhook.Filter{ID: id}, err
	case *v1.RedeliverRequest_Filter:
		return s.readFilter(ctx, selection.Filter)
	}
	return webhook.Filter{}, webhook.Reject(webhook.Invalid, "selection", "is missing; give an id, or a filter, which if empty selects every failed delivery")
}

func (s *server) GetRedelivery(ctx context.Context, request *v1.GetRedeliveryRequest) (*v1.GetRedeliveryResponse, error) {
	redelivery, err := s.Engine.Redelivery(ctx, callerOf(ctx), webhook.RedeliveryID(request.GetId()))
	return &v1.GetRedeliveryResponse{Redelivery: redeliveryMessage(redelivery)}, err
}

func (s *server) CancelRedelivery(ctx context.Context, request *v1.CancelRedeliveryRequest) (*v1.CancelRedeliveryResponse, error) {
	redelivery, err := s.Engine.CancelRedelivery(ctx, callerOf(ctx), webhook.RedeliveryID(request.GetId()))
	return &v1.CancelRedeliveryResponse{Redelivery: redeliveryMessage(redelivery)}, err
}

func redeliveryMessage(r webhook.Redelivery) *v1.Redelivery {
	return &v1.Redelivery{
		Id: int64(r.ID), State: redeliveryStates[r.State], RequestedBy: r.RequestedBy, RequestedAt: stamp(r.RequestedAt),
		Total: int32(r.Total), Started: int32(r.Started), Delivered: int32(r.Delivered), Failed: int32(r.Failed),
	}
}
