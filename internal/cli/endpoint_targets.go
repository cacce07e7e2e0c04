package cli

import (
	"context"
	"errors"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// targets is one endpoint, or many.
type targets struct {
	Name     string `arg:"" optional:"" help:"The endpoint's name."`
	Tenant   string `group:"Many at once" placeholder:"NAME" help:"All of this tenant's."`
	Team     string `group:"Many at once" placeholder:"NAME" help:"All of this team's."`
	Incident int64  `group:"Many at once" placeholder:"ID" help:"All that this incident or storm has."`
	DryRun   bool   `group:"Many at once" help:"Only list those that it would change."`
}

func (t *targets) many() bool { return t.Tenant != "" || t.Team != "" || t.Incident != 0 }

func (t *targets) Validate() error {
	switch {
	case t.many() == (t.Name != ""):
		return errors.New("give an endpoint's name, or else --tenant, --team or --incident")
	case t.DryRun && !t.many():
		return errors.New("--dry-run goes with --tenant, --team or --incident")
	}
	return nil
}

// controlWords come before a count of endpoints.
var controlWords = map[v1.EndpointControl]struct{ would, did string }{
	v1.EndpointControl_ENDPOINT_CONTROL_PAUSE:           {"pause", "Paused"},
	v1.EndpointControl_ENDPOINT_CONTROL_RESUME:          {"resume", "Resumed"},
	v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN:        {"set a maintenance window for", "Set a maintenance window for"},
	v1.EndpointControl_ENDPOINT_CONTROL_END_MAINTENANCE: {"end the maintenance of", "Ended the maintenance of"},
	v1.EndpointControl_ENDPOINT_CONTROL_ENABLE:          {"enable", "Enabled"},
}

func (t *targets) control(ctx context.Context, c *client, request *v1.ControlEndpointsRequest) error {
	request.Tenant = t.Tenant
	request.Team = t.Team
	request.IncidentId = t.Incident
	request.DryRun = t.DryRun
	response, err := c.endpoints.ControlEndpoints(ctx, request)
	return c.answer(response, err, func() {
		verb := controlWords[request.GetControl()].did
		if t.DryRun {
			verb = "Would " + controlWords[request.GetControl()].would
		}
		already := when(response.GetUnchanged() > 0, itoa(response.GetUnchanged())+" stood so already.")
		c.printf("%s", join(" ", verb, webhook.Count(len(response.GetChanged()), "endpoint.", "endpoints."), already))
		for _, name := range response.GetChanged() {
			c.printf("  %s", name)
		}
		for _, skipped := range response.GetSkipped() {
			c.printf("Left %s alone: %s", skipped.GetName(), skipped.GetReason())
		}
	})
}
