package cli

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type pauseCmd struct {
	targets
	Reason string `placeholder:"TEXT" help:"Why, for whoever finds it paused."`
}

func (cmd *pauseCmd) Run(ctx context.Context, c *client) error {
	if cmd.many() {
		return cmd.control(ctx, c, &v1.ControlEndpointsRequest{Control: v1.EndpointControl_ENDPOINT_CONTROL_PAUSE, Reason: cmd.Reason})
	}
	response, err := c.endpoints.PauseEndpoint(ctx, &v1.PauseEndpointRequest{Name: cmd.Name, Reason: cmd.Reason})
	return c.tell(response, err, "Paused %s. Its deliveries are held until `hookgov endpoint resume %[1]s`.", cmd.Name)
}

type resumeCmd struct{ targets }

func (cmd *resumeCmd) Run(ctx context.Context, c *client) error {
	if cmd.many() {
		return cmd.control(ctx, c, &v1.ControlEndpointsRequest{Control: v1.EndpointControl_ENDPOINT_CONTROL_RESUME})
	}
	response, err := c.endpoints.ResumeEndpoint(ctx, &v1.ResumeEndpointRequest{Name: cmd.Name})
	still := map[v1.EndpointState]string{
		v1.EndpointState_ENDPOINT_STATE_DISABLED:       " It stays disabled until: hookgov endpoint enable %[1]s",
		v1.EndpointState_ENDPOINT_STATE_CIRCUIT_FORCED: " Its circuit stays forced open until: hookgov circuit release %[1]s",
		v1.EndpointState_ENDPOINT_STATE_MAINTENANCE:    " It stays in maintenance; to end that now: hookgov endpoint maintain %[1]s --end",
	}[response.GetEndpoint().GetState()]
	return c.tell(response, err, "Resumed %s."+still, cmd.Name)
}

type maintainCmd struct {
	targets
	For   time.Duration `xor:"end" placeholder:"DURATION" help:"How long, up to 7d."`
	From  date          `placeholder:"TIME" help:"When it begins: RFC 3339, or a date in UTC. By default now."`
	Until date          `xor:"end" placeholder:"TIME" help:"When it ends."`
	End   bool          `xor:"end" help:"End the window now, or call off one that has not begun."`
}

func (cmd *maintainCmd) Run(ctx context.Context, c *client) error {
	request := &v1.MaintainEndpointRequest{Name: cmd.Name, From: cmd.From.at, Until: cmd.Until.at}
	switch {
	case cmd.End && cmd.many():
		return cmd.control(ctx, c, &v1.ControlEndpointsRequest{Control: v1.EndpointControl_ENDPOINT_CONTROL_END_MAINTENANCE})
	case cmd.End:
		response, err := c.endpoints.EndMaintenance(ctx, &v1.EndMaintenanceRequest{Name: cmd.Name})
		return c.tell(response, err, "%s has no maintenance window now.", cmd.Name)
	case cmd.For != 0:
		request.Duration = durationpb.New(cmd.For)
	case cmd.Until.at == nil:
		return errors.New("say when the window ends, with --for 2h or --until 2026-01-02T05:00:00Z")
	}
	if cmd.many() {
		return cmd.control(ctx, c, &v1.ControlEndpointsRequest{
			Control: v1.EndpointControl_ENDPOINT_CONTROL_MAINTAIN, From: request.GetFrom(), Until: request.GetUntil(), Duration: request.GetDuration(),
		})
	}
	response, err := c.endpoints.MaintainEndpoint(ctx, request)
	e := response.GetEndpoint()
	return c.tell(response, err, "The one maintenance window of %s is now from %s to %s. Its events are held then, and go out by themselves after.",
		cmd.Name, stamp(e.GetMaintenanceFrom()), stamp(e.GetMaintenanceUntil()))
}

type enableCmd struct {
	targets
	Redeliver bool `help:"Then send what it missed, and all else of its that stands failed."`
}

func (cmd *enableCmd) Run(ctx context.Context, c *client) error {
	if cmd.many() && cmd.Redeliver {
		return errors.New("--redeliver is for one endpoint; enable these first, and then run hookgov delivery redeliver with the same --tenant or --team")
	}
	if cmd.many() {
		return cmd.control(ctx, c, &v1.ControlEndpointsRequest{Control: v1.EndpointControl_ENDPOINT_CONTROL_ENABLE})
	}
	response, err := c.endpoints.EnableEndpoint(ctx, &v1.EnableEndpointRequest{Name: cmd.Name})
	if err := c.tell(response, err, "%s is enabled.", cmd.Name); err != nil || response.GetFailed() == 0 {
		return err
	}
	if cmd.Redeliver {
		return (&redeliverCmd{selection: selection{traits: traits{Endpoint: cmd.Name}}}).Run(ctx, c)
	}
	c.notef("To send the %s that it missed: hookgov delivery redeliver --endpoint %s", deliveries(response.GetFailed()), cmd.Name)
	return nil
}
