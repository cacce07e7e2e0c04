package web

import (
	"net/url"
	"slices"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const recentDeliveries = 10

func endpointPath(name string) string { return endpointsPath + "/" + url.PathEscape(name) }

// name is that of the endpoint in the path.
func (v *visit) name() string { return v.r.PathValue("name") }

func (v *visit) endpoint() (*v1.Endpoint, error) {
	found, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: v.name()})
	return found.GetEndpoint(), err
}

func (v *visit) listEndpoints() error {
	listed, err := v.endpoints().ListEndpoints(v.ctx, &v1.ListEndpointsRequest{
		Tenant: v.Typed("tenant"), NameContains: v.Typed("name_contains"), PageSize: pageSize, PageToken: v.Typed("page"),
	})
	if err != nil && !v.refused(err) {
		return err
	}
	return v.render("Endpoints", "endpoints.html", struct {
		*visit
		Endpoints []*v1.Endpoint
		NextPage  string
		Searched  bool
	}{v, listed.GetEndpoints(), listed.GetNextPageToken(), v.Typed("tenant")+v.Typed("name_contains")+v.Typed("page") != ""})
}

// deliveryList is a page of the log.
type deliveryList struct {
	*visit
	Deliveries []*v1.Delivery
	NextPage   string
}

func (v *visit) showEndpoint() error {
	found, err := v.endpoints().GetEndpoint(v.ctx, &v1.GetEndpointRequest{Name: v.name(), IncludeHealth: true})
	if err != nil {
		return err
	}
	endpoint := found.GetEndpoint()
	recent, err := v.deliveries().ListDeliveries(v.ctx, &v1.ListDeliveriesRequest{
		Filter: &v1.DeliveryFilter{Endpoint: endpoint.GetName(), Tenant: endpoint.GetTenant()}, PageSize: recentDeliveries,
	})
	if err != nil {
		return err
	}
	types, err := v.eventTypes()
	if err != nil {
		return err
	}
	unlisted := slices.DeleteFunc(slices.Clone(endpoint.GetEvents()), func(event string) bool {
		return len(types) == 0 || strings.HasSuffix(event, "*") || strings.HasPrefix(event, "hookgov.") || declares(types, event)
	})
	inFile := endpoint.GetOwner() == v1.EndpointOwner_ENDPOINT_OWNER_FILE
	return v.render(endpoint.GetName(), "endpoint.html", struct {
		deliveryList
		Endpoint *v1.Endpoint
		Health   *v1.EndpointHealth
		// Unlisted are the events that may be mistyped.
		Unlisted []string
		InFile   bool
	}{deliveryList{visit: v, Deliveries: recent.GetDeliveries()}, endpoint, found.GetHealth(), unlisted, inFile})
}

func (v *visit) pause() error {
	_, err := v.endpoints().PauseEndpoint(v.ctx, &v1.PauseEndpointRequest{Name: v.name()})
	return v.goTo(v.here(), "Paused. New events wait, and go out when you resume it.", err)
}

func (v *visit) resume() error {
	_, err := v.endpoints().ResumeEndpoint(v.ctx, &v1.ResumeEndpointRequest{Name: v.name()})
	return v.goTo(v.here(), "Resumed. What was waiting goes out now.", err)
}

func (v *visit) release() error {
	_, err := v1.NewCircuitServiceClient(v.api.As(v.Reader)).ReleaseCircuit(v.ctx, &v1.ReleaseCircuitRequest{Endpoint: v.name()})
	return v.goTo(v.here(), "Released. What was waiting goes out now.", err)
}

func (v *visit) enable() error {
	_, err := v.endpoints().EnableEndpoint(v.ctx, &v1.EnableEndpointRequest{Name: v.name()})
	return v.goTo(v.here(), "Enabled. New events go out again. What it missed stands failed until you resend it.", err)
}

func (v *visit) showDelete() error { return v.confirm("Delete "+v.name()+"?", "delete.html") }

// confirm shows a page that asks before something is done to an endpoint.
func (v *visit) confirm(title, template string) error {
	endpoint, err := v.endpoint()
	if err != nil {
		return err
	}
	return v.render(title, template, struct {
		*visit
		Endpoint *v1.Endpoint
	}{v, endpoint})
}

func (v *visit) remove() error {
	_, err := v.endpoints().DeleteEndpoint(v.ctx, &v1.DeleteEndpointRequest{Name: v.name()})
	return v.goTo(endpointsPath, "Deleted "+v.name()+".", err)
}

func (v *visit) eventTypes() ([]*v1.EventType, error) {
	listed, err := v.config().ListEventTypes(v.ctx, &v1.ListEventTypesRequest{})
	return listed.GetEventTypes(), err
}

func (v *visit) listEventTypes() error {
	types, err := v.eventTypes()
	if err != nil {
		return err
	}
	return v.render("Event types", "event_types.html", struct {
		*visit
		Types []*v1.EventType
	}{v, types})
}

func (v *visit) showTest() error { return v.renderTest(nil) }

func (v *visit) test() error {
	tested, err := v.endpoints().TestEndpoint(v.ctx, &v1.TestEndpointRequest{Name: v.name(), Event: v.Typed("event")})
	if err != nil {
		return err
	}
	return v.renderTest(tested)
}

func (v *visit) renderTest(tested *v1.TestEndpointResponse) error {
	endpoint, err := v.endpoint()
	if err != nil {
		return err
	}
	types, err := v.eventTypes()
	if err != nil {
		return err
	}
	var events []option
	for _, declared := range types {
		if declared.GetExample() != "" && webhook.Subscribes(endpoint.GetEvents(), declared.GetName()) {
			events = append(events, option{declared.GetName(), declared.GetName()})
		}
	}
	events = append(events, option{"", "A plain test event"})
	if !v.typed.Has("event") {
		v.typed.Set("event", events[0].Value)
	}
	return v.render("Test "+v.name(), "test.html", struct {
		*visit
		Endpoint *v1.Endpoint
		Events   []option
		Tested   *v1.TestEndpointResponse
	}{v, endpoint, events, tested})
}
