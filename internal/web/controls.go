package web

import (
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file acts on all of an incident's endpoints at once, after showing which.

// namedInPreview keeps the page short for a storm of thousands.
const namedInPreview = 100

// bulkControl is one on offer.
type bulkControl struct {
	option
	control v1.EndpointControl
	window  time.Duration
}

var bulkControls = []bulkControl{
	{option{Value: "pause", Label: "Pause"}, v1.EndpointControl_ENDPOINT_CONTROL_PAUSE, 0},
	{option{Value: "resume", Label: "Resume"}, v1.EndpointControl_ENDPOINT_CONTROL_RESUME, 0},
	{option{Value: "maintain-1h", Label: "Hold for an hour of maintenance"}, v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN, time.Hour},
	{option{Value: "maintain-8h", Label: "Hold for 8 hours of maintenance"}, v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN, 8 * time.Hour},
	{option{Value: "end-maintenance", Label: "End maintenance"}, v1.EndpointControl_ENDPOINT_CONTROL_END_MAINTENANCE, 0},
	{option{Value: "enable", Label: "Enable"}, v1.EndpointControl_ENDPOINT_CONTROL_ENABLE, 0},
}

// Controls are those that the reader may use.
func (p incidentPage) Controls() (offered []option) {
	for _, c := range bulkControls {
		if c.control != v1.EndpointControl_ENDPOINT_CONTROL_ENABLE || p.May("EndpointService/EnableEndpoint") {
			offered = append(offered, c.option)
		}
	}
	return offered
}

// controlPage is a dry run's.
type controlPage struct {
	*visit
	*v1.ControlEndpointsResponse
	Control  option
	Incident int64
}

// Named are the first of those that would change.
func (p controlPage) Named() []string {
	return p.GetChanged()[:min(len(p.GetChanged()), namedInPreview)]
}

// Unnamed counts those that Named leaves out.
func (p controlPage) Unnamed() int { return len(p.GetChanged()) - len(p.Named()) }

// Total counts those that change, in words.
func (p controlPage) Total() string { return formatCount(len(p.GetChanged()), "endpoint", "endpoints") }

func (v *visit) callControl(dryRun bool) (page controlPage, err error) {
	at := slices.IndexFunc(bulkControls, func(c bulkControl) bool { return c.Value == v.Typed("control") })
	if at < 0 {
		return page, webhook.Reject(webhook.Invalid, "", "choose what to do to the endpoints")
	}
	chosen := bulkControls[at]
	page = controlPage{visit: v, Control: chosen.option}
	page.Incident, err = v.number()
	if err != nil {
		return page, err
	}
	request := &v1.ControlEndpointsRequest{
		Control: chosen.control, IncidentId: page.Incident, DryRun: dryRun, Reason: fmt.Sprintf("for incident %d", page.Incident),
	}
	if chosen.window != 0 {
		request.Duration = durationpb.New(chosen.window)
	}
	page.ControlEndpointsResponse, err = v.endpoints().ControlEndpoints(v.ctx, request)
	return page, err
}

func (v *visit) previewControl() error {
	page, err := v.callControl(true)
	if err != nil {
		return err
	}
	return v.render(page.Control.Label+": "+page.Total(), "control.html", page)
}

func (v *visit) control() error {
	page, err := v.callControl(false)
	return v.goTo(v.here(), page.Control.Label+": done for "+page.Total()+".", err)
}
