package apiserver

import (
	"context"
	"maps"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) ListTransforms(ctx context.Context, _ *v1.ListTransformsRequest) (*v1.ListTransformsResponse, error) {
	live, err := s.Engine.Policy(ctx)
	return &v1.ListTransformsResponse{Transforms: convertAll(live.TransformNames(), func(name string) *v1.Transform {
		if own, defined := live.Transforms[name]; defined {
			return &v1.Transform{Name: name, Description: own.Description}
		}
		return &v1.Transform{Name: name, Description: "A message in " + transform.ChatName(name), BuiltIn: true}
	})}, err
}

const mostPreviews = 5

func (s *server) PreviewTransform(ctx context.Context, request *v1.PreviewTransformRequest) (*v1.PreviewTransformResponse, error) {
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return nil, err
	}
	endpoint, err := s.supposedEndpoint(ctx, request, live)
	if err != nil {
		return nil, err
	}
	response := &v1.PreviewTransformResponse{}
	for _, event := range examplesFor(request.GetEvents(), live.ShownTo(callerOf(ctx)), endpoint.Rules) {
		event.Tenant = endpoint.Tenant
		made, err := sender.RequestTo(endpoint, event)
		if err != nil { // only the plain test event can fail, since the policy's check has tried the examples
			continue
		}
		shown := requestMessage(made, time.Time{})
		response.Previews = append(response.Previews, &v1.TransformPreview{Event: event.Name, Request: shown})
	}
	return response, nil
}

// supposedEndpoint has the transform that is asked about, and nothing of an endpoint's own but what picks its rules.
func (s *server) supposedEndpoint(ctx context.Context, request *v1.PreviewTransformRequest, live policy.Policy) (e engine.Endpoint, err error) {
	e.Tenant, err = callerOf(ctx).Scope(request.GetTenant())
	if err != nil {
		return e, err
	}
	e.Transform = request.GetTransform()
	if err := config.CheckUnder(live, e.Endpoint); err != nil {
		return e, err
	}
	if request.GetEndpoint() != "" {
		stored, err := s.Engine.Endpoint(ctx, callerOf(ctx), request.GetEndpoint())
		if err != nil {
			return e, err
		}
		e.Tenant = stored.Tenant
		e.Profile = stored.Profile
		e.Body = stored.Body
		e.SvixHeaders = stored.SvixHeaders
	}
	e.Rules = live.For(e.Endpoint)
	return e, nil
}

// examplesFor are those of the first event types that some filters select, or else the plain test event.
func examplesFor(filters []string, types map[string]policy.EventType, rules policy.Rules) (examples []webhook.Outgoing) {
	for _, name := range slices.Sorted(maps.Keys(types)) {
		selected := len(filters) == 0 || webhook.Subscribes(filters, name)
		if selected && types[name].Example != "" && len(examples) < mostPreviews {
			examples = append(examples, types[name].ExampleAs(name))
		}
	}
	if examples == nil {
		return []webhook.Outgoing{plainTest.ExampleAs(rules.TestEvent())}
	}
	return examples
}
