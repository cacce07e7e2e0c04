package apiserver

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

var plainTest = policy.EventType{Example: `{"test":true}`}

func (s *server) TestEndpoint(ctx context.Context, request *v1.TestEndpointRequest) (*v1.TestEndpointResponse, error) {
	caller := callerOf(ctx)
	endpoint, err := s.Engine.Endpoint(ctx, caller, request.GetName())
	if err != nil {
		return nil, err
	}
	test, err := s.testRequest(ctx, endpoint, request.GetEvent())
	if err != nil {
		return nil, err
	}
	if endpoint.PauseBinds(caller) || endpoint.ForceBinds(caller) {
		return nil, webhook.Reject(webhook.NotPermitted, "", "an operator is holding back requests to %q, and a tenant's test does not pass that; ask the operator", endpoint.Name)
	}
	if err := s.countTest(ctx); err != nil {
		return nil, err
	}
	// First, so that no request leaves unrecorded.
	if err := s.Engine.Audit(ctx, caller, audit.OfEndpoint(endpoint.Endpoint), "sent a test event to "+endpoint.Name); err != nil {
		return nil, err
	}
	ctx, stop := s.untilStop(ctx)
	defer stop()
	now := time.Now()
	result := s.Sender.Send(ctx, test)
	if result.Kind == webhook.Success {
		if err := s.Engine.NoteTestPassed(ctx, caller, endpoint.Endpoint); err != nil {
			return nil, err
		}
	}
	attempt := webhook.Attempt{Round: 1, Number: 1, StartedAt: now, Result: resultFor(caller, endpoint, result)}
	test.Endpoint = masked(caller, asShown(endpoint))
	return &v1.TestEndpointResponse{Attempt: attemptMessage(attempt), Request: requestMessage(test, result.SignedAt)}, nil
}

// testRequest has an event type's example or, with no name, the plain test event.
func (s *server) testRequest(ctx context.Context, to engine.Endpoint, name string) (test sender.Request, err error) {
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return test, err
	}
	declared := live.ShownTo(callerOf(ctx))[name]
	plain := name == "" || name == to.Rules.TestEvent()
	if plain {
		name = to.Rules.TestEvent()
		declared = plainTest
	}
	if declared.Example == "" {
		return test, webhook.Reject(webhook.Invalid, "event",
			"%q is not a declared event type with an example; name one that is, or none", webhook.Shorten(name, maxNameBytes))
	}
	event := declared.ExampleAs(name)
	event.ID = webhook.DeliveryID(uuid.NewString())
	event.Tenant = to.Tenant
	event.AcceptedAt = time.Now()
	test, err = sender.RequestTo(to, event)
	if own := to.Rules.Reshaping.Own; err != nil && plain && own != nil { // its bodies are written for real events
		to.Rules.Reshaping.Own = &policy.Transform{Method: own.Method, Headers: own.Headers}
		test, err = sender.RequestTo(to, event)
	}
	if err != nil {
		return test, webhook.Reject(webhook.NotNow, "event", "cannot be put in the format %s: %v; choose another format", to.Rules.Transform, err)
	}
	test.Test = true
	return test, nil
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
	if attempt.Shape == 0 || attempt.Kind == webhook.TransformFailed {
		return s.nextRequestOf(ctx, d, payload)
	}
	shape, err := s.Engine.ShapeOf(ctx, attempt)
	if err != nil {
		return nil, err
	}
	then := shape.AsEndpoint()
	then.Rules.Reshaping, err = s.Engine.ReshapingOf(ctx, shape)
	if err != nil {
		return nil, err
	}
	message := requestMessage(shownRequest(callerOf(ctx), then, d, payload), attempt.SignedAt)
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
	message := requestMessage(shownRequest(callerOf(ctx), asShown(endpoint), d, payload), time.Time{})
	message.SettingsChangedAt = stamp(changed)
	return message, nil
}

// shownRequest has as much of a delivery's as a caller may see, given its endpoint's shape.
func shownRequest(caller webhook.Caller, to engine.Endpoint, d *v1.Delivery, payload []byte) sender.Request {
	to.Endpoint = masked(caller, to)
	shown, _ := sender.RequestTo(to, webhook.Outgoing{ // if its transform fails, the attempt says why
		ID: webhook.DeliveryID(d.GetId()), Name: d.GetEvent(), Tenant: d.GetTenant(), AcceptedAt: d.GetAcceptedAt().AsTime(), Payload: payload,
	})
	return shown
}

// asShown is an endpoint as an attempt that was made now would record it.
func asShown(e engine.Endpoint) engine.Endpoint {
	shown := e.Shape().AsEndpoint()
	shown.Rules.Reshaping = e.Rules.Reshaping
	return shown
}

func requestMessage(shown sender.Request, signedAt time.Time) *v1.HttpRequest {
	return &v1.HttpRequest{Method: shown.Method, Url: shown.Endpoint.URL, Headers: shown.ShownHeaders(signedAt), Body: string(shown.Body.Bytes())}
}

// warnOfAddress says why nothing can be delivered to an endpoint's, or is nil.
func (s *server) warnOfAddress(ctx context.Context, e engine.Endpoint) *string {
	if chat := suggestedTransform(e); chat != "" {
		return new(fmt.Sprintf("its URL is %s's, which takes only messages of its own kind; give it the transform %s", transform.ChatName(chat), chat))
	}
	if !s.Sender.Refuses(ctx, e) {
		return nil
	}
	warning := "its URL leads to a private address, so nothing will be sent to it; use one that can be reached from the internet"
	if callerOf(ctx).Tenant == "" {
		warning += " or, for a receiver of your own, see --allow-own-network and --own-url"
	}
	return &warning
}

// suggestedTransform leaves alone one of the company's own, and a bare payload, either of which may be made for that chat.
func suggestedTransform(e engine.Endpoint) string {
	chat := transform.Suggest(e.URL)
	if chat == e.Rules.Transform || e.Rules.Reshaping.Own != nil || e.Rules.Transform == "" && e.Rules.Body == webhook.PayloadBody {
		return ""
	}
	return chat
}
