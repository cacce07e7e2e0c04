package sim

import (
	"fmt"
	"net/http"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

var endpointOperations = []*operation{
	{
		name: "pause", weight: 4,
		do: func(d *doing) {
			_, _ = d.as(d.owner()).PauseEndpoint(background, &v1.PauseEndpointRequest{Name: d.endpoint})
		},
		undo: func(d *doing) {
			_, _ = d.as(d.owner()).ResumeEndpoint(background, &v1.ResumeEndpointRequest{Name: d.endpoint})
		},
	},
	{name: "force the circuit", weight: 1, undo: (*doing).release, do: func(d *doing) {
		_, _ = d.as(d.owner()).ForceOpenCircuit(background, &v1.ForceOpenCircuitRequest{Endpoint: d.endpoint})
	}},
	{name: "release the circuit", weight: 1, do: (*doing).release},
	{name: "maintain", weight: 2, do: (*doing).maintain, undo: func(d *doing) {
		_, _ = d.as(d.owner()).EndMaintenance(background, &v1.EndMaintenanceRequest{Name: d.endpoint})
	}},
	{name: "enable", weight: 2, do: func(d *doing) {
		api := d.as(d.owner())
		_, _ = api.ResumeEndpoint(background, &v1.ResumeEndpointRequest{Name: d.endpoint})
		_, _ = api.EnableEndpoint(background, &v1.EnableEndpointRequest{Name: d.endpoint})
	}},
	{
		name: "hold many", weight: 2,
		do: func(d *doing) {
			d.controlMany(v1.EndpointControl_ENDPOINT_CONTROL_PAUSE, v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN)
		},
		undo: func(d *doing) {
			d.controlMany(v1.EndpointControl_ENDPOINT_CONTROL_RESUME, v1.EndpointControl_ENDPOINT_CONTROL_END_MAINTENANCE, v1.EndpointControl_ENDPOINT_CONTROL_ENABLE)
		},
	},
	{name: "test", weight: 1, do: func(d *doing) {
		_, _ = d.as(d.owner()).TestEndpoint(background, &v1.TestEndpointRequest{Name: d.endpoint})
	}},
	{name: "look at the pages", weight: 3, do: func(d *doing) { d.seePages() }},
	{name: "update", weight: 2, do: (*doing).update},
	{name: "mistype the URL", weight: 1, do: (*doing).mistype, undo: func(d *doing) { d.setURL(urlOf(d.endpoint, d.tenantOf(d.endpoint), 1)) }},
	{
		name: "delete", weight: 1,
		do: func(d *doing) {
			_, _ = d.as(d.owner()).DeleteEndpoint(background, &v1.DeleteEndpointRequest{Name: d.endpoint})
		},
		undo: func(d *doing) {
			_ = d.create(d.owner(), drawEndpoint(d.dice, d.endpoint, d.tenantOf(d.endpoint)))
		},
	},
	{name: "rotate the secret", weight: 1, do: (*doing).rotateSecret, undo: func(d *doing) {
		_, _ = d.as(d.owner()).FinishRotation(background, &v1.FinishRotationRequest{Name: d.endpoint})
	}},
	{name: "import", weight: 1, do: func(d *doing) {
		e := drawEndpoint(d.dice, d.endpoint, d.tenantOf(d.endpoint))
		e.Paused = d.dice.IntN(5) == 0
		portable := &v1.PortableEndpoint{Endpoint: e, Secret: secretOf(e.GetName(), e.GetTenant(), "imported"), Disabled: d.dice.IntN(5) == 0}
		_, _ = d.as(operator).ImportEndpoints(background, &v1.ImportEndpointsRequest{Endpoints: []*v1.PortableEndpoint{portable}, Update: true})
	}},
}

func (w *world) create(by webhook.Caller, e *v1.Endpoint) error {
	if by.Tenant != "" { // who may not choose these
		e.Team, e.Profile, e.Workflow = "", "", ""
	}
	_, err := w.as(by).CreateEndpoint(background, &v1.CreateEndpointRequest{Endpoint: e, Secret: secretOf(e.GetName(), e.GetTenant(), "1")})
	return err
}

// controlMany does one of some things to the endpoints of this one's tenant, of a team, or of an incident.
func (d *doing) controlMany(controls ...v1.EndpointControl) {
	request := &v1.ControlEndpointsRequest{Control: pick(d.dice, controls), Tenant: d.tenantOf(d.endpoint), DryRun: d.dice.IntN(5) == 0}
	request.Duration = durationpb.New(d.lengthOf(2*time.Minute, time.Hour))
	if open := d.openIncidents(); len(open) > 0 && d.dice.IntN(2) == 0 {
		request.Tenant = ""
		request.IncidentId = pick(d.dice, open).GetId()
	} else if request.GetTenant() == "" {
		request.Team = pick(d.dice, []string{pagedTeam, otherTeam})
	}
	_, _ = d.as(d.owner()).ControlEndpoints(background, request)
}

func (d *doing) release() {
	_, _ = d.as(d.owner()).ReleaseCircuit(background, &v1.ReleaseCircuitRequest{Endpoint: d.endpoint})
}

func (d *doing) maintain() {
	request := &v1.MaintainEndpointRequest{Name: d.endpoint, Duration: durationpb.New(d.lengthOf(2*time.Minute, time.Hour, 4*day))}
	if d.dice.IntN(3) == 0 {
		request.From = timestamppb.New(time.Now().Add(d.lengthOf(time.Minute, time.Hour)))
	}
	_, _ = d.as(d.owner()).MaintainEndpoint(background, request)
}

func (d *doing) update() {
	field := pick(d.dice, []string{
		"events", "filter", "contacts", "profile", "team", "workflow", "auto_redeliver", "attempts", "max_tier", "max_in_flight", "rate_limit",
		"success_statuses", "transform",
	})
	d.updateFields(drawEndpoint(d.dice, d.endpoint, d.tenantOf(d.endpoint)), field)
}

func (d *doing) updateFields(e *v1.Endpoint, fields ...string) {
	_, _ = d.as(d.owner()).UpdateEndpoint(background, &v1.UpdateEndpointRequest{Endpoint: e, UpdateMask: &fieldmaskpb.FieldMask{Paths: fields}})
}

func (d *doing) mistype() {
	url := urlOf(d.endpoint, d.tenantOf(d.endpoint), 2)
	d.setMood(d.endpoint, "has nothing at "+url, mood{answer: always(http.StatusNotFound), url: url})
	d.setURL(url)
}

func (d *doing) setURL(url string) { d.edit(func(e *v1.Endpoint) { e.Url = url }, "url") }

// edit changes some fields, wherever the endpoint is kept.
func (d *doing) edit(change func(*v1.Endpoint), fields ...string) {
	if e := d.live.entry(d.endpoint); e != nil {
		change(e)
		_ = d.apply(d.live.with(d.endpoint, e))
		return
	}
	e := &v1.Endpoint{Name: d.endpoint}
	change(e)
	d.updateFields(e, fields...)
}

func (d *doing) rotateSecret() {
	secret := secretOf(d.endpoint, d.tenantOf(d.endpoint), fmt.Sprint(d.dice.Uint32()))
	request := &v1.RotateSecretRequest{Name: d.endpoint, Secret: secret, ReplaceUnused: d.endpoints[d.endpoint].GetRotating()}
	_, _ = d.as(d.owner()).RotateSecret(background, request)
}
