package apiserver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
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
	result := s.Sender.Send(ctx, test)
	if result.Kind == webhook.Success {
		if err := s.Engine.NoteTestPassed(ctx, caller, endpoint.Endpoint); err != nil {
			return nil, err
		}
	}
	attempt := webhook.Attempt{Round: 1, Number: 1, StartedAt: now, Result: resultFor(caller, endpoint, result)}
	return &v1.TestEndpointResponse{Attempt: attemptMessage(attempt), Request: requestMessage(test, masked(caller, endpoint))}, nil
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

// requestOf is nil once the delivery's endpoint is gone, or is another tenant's.
func (s *server) requestOf(ctx context.Context, d *v1.Delivery, payload []byte) (*v1.HttpRequest, error) {
	endpoint, err := s.Engine.Endpoint(ctx, callerOf(ctx), d.GetEndpoint())
	if errors.As(err, new(*webhook.Rejection)) || err == nil && endpoint.Tenant != d.GetTenant() {
		return nil, nil
	}
	id := webhook.DeliveryID(d.GetId())
	message := requestMessage(sender.RequestTo(endpoint, id, d.GetEvent(), endpoint.Rules.Body.Wrap(id, d.GetEvent(), d.GetAcceptedAt().AsTime(), payload)), masked(callerOf(ctx), endpoint))
	changed, changedErr := s.Engine.LastChanged(ctx, endpoint.Name)
	message.SettingsChangedAt = stamp(changed)
	return message, cmp.Or(err, changedErr)
}

func requestMessage(request sender.Request, shown webhook.Endpoint) *v1.HttpRequest {
	request.Endpoint = shown
	return &v1.HttpRequest{Url: request.Endpoint.URL, Headers: request.Headers(), Body: string(request.Body.Bytes())}
}
