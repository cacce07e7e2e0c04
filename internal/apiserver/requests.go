package apiserver

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

const testEvent = "hookgov.test"

func (s *server) TestEndpoint(ctx context.Context, request *v1.TestEndpointRequest) (*v1.TestEndpointResponse, error) {
	caller, event := callerOf(ctx), cmp.Or(request.GetEvent(), testEvent)
	endpoint, err := s.Engine.Endpoint(ctx, caller, request.GetName())
	payload, payloadErr := s.exampleOf(ctx, event)
	if err := cmp.Or(err, payloadErr); err != nil {
		return nil, err
	}
	if endpoint.PauseBinds(caller) || endpoint.ForceBinds(caller) {
		return nil, webhook.Reject(webhook.NotPermitted, "", "an operator is holding back requests to %q, and a tenant's test does not pass that; ask the operator", endpoint.Name)
	}
	// First, so that no request leaves unrecorded.
	if err := s.Engine.Audit(ctx, caller.Name, "sent a test event to "+endpoint.Name); err != nil {
		return nil, err
	}
	ctx, stop := s.untilStop(ctx)
	defer stop()
	id, now := webhook.DeliveryID(uuid.NewString()), time.Now()
	test := sender.RequestTo(endpoint, id, event, endpoint.Rules.Body.Wrap(id, event, now, []byte(payload)))
	test.Test = true
	result := s.Sender.Send(ctx, test)
	if result.Kind == webhook.Success {
		if err := s.Engine.NoteTestPassed(ctx, caller, endpoint.Endpoint); err != nil {
			return nil, err
		}
	}
	attempt := webhook.Attempt{Round: 1, Number: 1, StartedAt: now, Result: resultFor(caller, endpoint, result)}
	test.Endpoint = shownEndpoint(caller, endpoint.Shape()).Endpoint
	return &v1.TestEndpointResponse{Attempt: attemptMessage(attempt), Request: requestMessage(test, result.SignedAt)}, nil
}

func (s *server) exampleOf(ctx context.Context, event string) (string, error) {
	if event == testEvent {
		return `{"test":true}`, nil
	}
	live, err := s.Engine.Policy(ctx)
	if err == nil && live.EventTypes[event].Example == "" {
		err = webhook.Reject(webhook.Invalid, "event", "%q is not a declared event type with an example; name one that is, or none", webhook.Shorten(event, maxNameBytes))
	}
	return live.EventTypes[event].Example, err
}

// requestOf is that of the attempt with a sequence or, for zero, of the latest.
func (s *server) requestOf(ctx context.Context, d *v1.Delivery, sequence int, payload []byte) (*v1.HttpRequest, error) {
	if attempts := d.GetAttempts(); sequence == 0 && len(attempts) > 0 {
		sequence = int(attempts[len(attempts)-1].GetSequence())
	}
	if sequence == 0 {
		return s.nextRequestOf(ctx, d, payload)
	}
	attempt, err := s.Engine.Attempt(ctx, webhook.DeliveryID(d.GetId()), sequence)
	if err != nil {
		return nil, err
	}
	if attempt.Shape == 0 {
		return s.nextRequestOf(ctx, d, payload)
	}
	shape, err := s.Engine.ShapeOf(ctx, attempt)
	if err != nil {
		return nil, err
	}
	message := requestMessage(shownRequest(callerOf(ctx), shape, d, payload), attempt.SignedAt)
	message.Attempt = int32(sequence)
	return message, nil
}

// nextRequestOf is what would be sent now, or nil if nothing could be.
func (s *server) nextRequestOf(ctx context.Context, d *v1.Delivery, payload []byte) (*v1.HttpRequest, error) {
	if d.GetEndpointGone() || len(payload) == 0 {
		return nil, nil
	}
	endpoint, err := s.Engine.Endpoint(ctx, callerOf(ctx), d.GetEndpoint())
	if err != nil {
		return nil, err
	}
	changed, err := s.Engine.LastChanged(ctx, endpoint.Name)
	if err != nil {
		return nil, err
	}
	message := requestMessage(shownRequest(callerOf(ctx), endpoint.Shape(), d, payload), time.Time{})
	message.SettingsChangedAt = stamp(changed)
	return message, nil
}

// shownRequest has as much of a delivery's as a caller may see.
func shownRequest(caller webhook.Caller, shape delivery.Shape, d *v1.Delivery, payload []byte) sender.Request {
	id := webhook.DeliveryID(d.GetId())
	var body webhook.Body
	if len(payload) > 0 {
		body = shape.Body.Wrap(id, d.GetEvent(), d.GetAcceptedAt().AsTime(), payload)
	}
	return sender.RequestTo(shownEndpoint(caller, shape), id, d.GetEvent(), body)
}

func shownEndpoint(caller webhook.Caller, shape delivery.Shape) engine.Endpoint {
	endpoint := shape.AsEndpoint()
	endpoint.Endpoint = masked(caller, endpoint)
	return endpoint
}

func requestMessage(shown sender.Request, signedAt time.Time) *v1.HttpRequest {
	return &v1.HttpRequest{Url: shown.Endpoint.URL, Headers: shown.Headers(signedAt), Body: string(shown.Body.Bytes())}
}

// warnOfAddress says why nothing can be sent to an endpoint, or is nil.
func (s *server) warnOfAddress(ctx context.Context, e engine.Endpoint) *string {
	if !s.Sender.Refuses(ctx, sender.RequestTo(e, "", "", nil)) {
		return nil
	}
	warning := "its URL leads to a private address, so nothing will be sent to it; use one that can be reached from the internet"
	if callerOf(ctx).Tenant == "" {
		warning += " or, for a receiver of your own, see --allow-own-network and --own-url"
	}
	return &warning
}
