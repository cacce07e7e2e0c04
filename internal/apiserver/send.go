package apiserver

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) Send(ctx context.Context, request *v1.SendRequest) (*v1.SendResponse, error) {
	event, err := readEvent(request)
	if err != nil {
		return nil, err
	}
	request.Payload = "" // so that a wait does not hold it
	return s.send(ctx, event, request.GetWait())
}

func (s *server) send(ctx context.Context, event webhook.Event, wait bool) (*v1.SendResponse, error) {
	if key := requestHeader(ctx).Get(webhook.IdempotencyHeader); key != "" {
		if cmp.Or(event.IdempotencyKey, key) != key {
			return nil, webhook.Reject(webhook.Invalid, "idempotency_key", "differs from the header %s; give one of the two", webhook.IdempotencyHeader)
		}
		event.IdempotencyKey = key
	}
	receipts, err := s.accept(ctx, []webhook.Event{event})
	if err != nil {
		return nil, err
	}
	response := receiptMessage(receipts[0])
	if wait {
		leaveRoom(ctx)
		s.await(ctx, response.GetDeliveries())
	}
	return response, nil
}

func (s *server) SendBatch(ctx context.Context, request *v1.SendBatchRequest) (*v1.SendBatchResponse, error) {
	events := make([]webhook.Event, len(request.GetEvents()))
	for i, one := range request.GetEvents() {
		var err error
		events[i], err = readEvent(one)
		if err != nil {
			return nil, inBatch(i, err)
		}
		if one.GetWait() {
			return nil, inBatch(i, webhook.Reject(webhook.Invalid, "wait", "is not offered in a batch; use Send, or WatchDelivery afterwards"))
		}
	}
	return s.sendBatch(ctx, events)
}

func (s *server) sendBatch(ctx context.Context, events []webhook.Event) (*v1.SendBatchResponse, error) {
	if err := checkBatchSize(len(events)); err != nil {
		return nil, err
	}
	if key := requestHeader(ctx).Get(webhook.IdempotencyHeader); key != "" {
		for i := range events {
			events[i].IdempotencyKey = cmp.Or(events[i].IdempotencyKey, key+":"+strconv.Itoa(i))
		}
	}
	receipts, err := s.accept(ctx, events)
	if rejected, ok := errors.AsType[*engine.EventError](err); ok {
		return nil, inBatch(rejected.Index, err)
	}
	return &v1.SendBatchResponse{Results: convertAll(receipts, receiptMessage)}, err
}

func readEvent(request *v1.SendRequest) (webhook.Event, error) {
	priority, err := priorities.read("priority", request.GetPriority())
	return webhook.Event{
		Name: request.GetEvent(), Payload: []byte(request.GetPayload()), Priority: priority, Tenant: request.GetTenant(),
		Endpoint: request.GetEndpoint(), IdempotencyKey: request.GetIdempotencyKey(), OrderingKey: request.GetOrderingKey(), Refs: request.GetRefs(),
	}, err
}

func receiptMessage(receipt engine.Receipt) *v1.SendResponse {
	response := &v1.SendResponse{
		Duplicate: receipt.Duplicate,
		Deliveries: convertAll(receipt.Deliveries, func(d engine.Accepted) *v1.Delivery {
			return &v1.Delivery{Id: string(d.ID), Endpoint: d.Endpoint, Status: statuses[d.Status]}
		}),
	}
	if receipt.Warning != "" {
		response.Warning = &receipt.Warning
	}
	return response
}

// accept stores events as the caller's tenant, and under the producer's trace context. Where our own
// span is not recorded that passes through untouched, so the trace has no missing parent.
func (s *server) accept(ctx context.Context, events []webhook.Event) (_ []engine.Receipt, err error) {
	for i := range events {
		events[i].Tenant, err = callerOf(ctx).Scope(events[i].Tenant)
		if err != nil {
			return nil, engine.Blame(i, err)
		}
		events[i].ByTenant = callerOf(ctx).Tenant != ""
	}
	traced := propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(requestHeader(ctx)))
	inSpan, span := s.tracer.Start(traced, "accept", trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	if span.IsRecording() {
		traced = inSpan
		span.SetAttributes(attribute.Int("hookgov.events", len(events)))
	}
	for i := range events {
		events[i].TraceParent, events[i].TraceState = telemetry.TraceHeaders(traceOf(traced, events[i]))
	}
	receipts, err := s.Engine.Accept(traced, events)
	if err != nil {
		span.SetStatus(otelcodes.Error, "not accepted")
	}
	return receipts, err
}

// traceOf prefers the trace that an event itself names, where it began, to the call's, which may be only a broker's last hop.
func traceOf(call context.Context, event webhook.Event) context.Context {
	own := telemetry.WithTrace(call, event.TraceParent, event.TraceState)
	if trace.SpanContextFromContext(own).TraceID() == trace.SpanContextFromContext(call).TraceID() {
		return call
	}
	return own
}
