package cli

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type redeliverCmd struct {
	ID string `arg:"" optional:"" help:"One delivery, however it ended."`
	selection
	All      bool   `help:"Every failed delivery."`
	Revision serial `placeholder:"NUMBER" help:"All that this revision of the policy file broke, once it has been rolled back."`
	DryRun   bool   `help:"Only count them."`
	Detach   bool   `help:"Start the redelivery, and do not wait for it."`
}

func (cmd *redeliverCmd) Validate() error {
	if cmd.Revision == 0 {
		return cmd.checkChoice(cmd.ID, cmd.All, "failed")
	}
	if cmd.ID != "" || cmd.All || proto.Size(cmd.filter()) > 0 {
		return errors.New("--revision chooses the deliveries by itself; leave out any ID, filter or --all")
	}
	return nil
}

func (cmd *redeliverCmd) Run(ctx context.Context, c *client) error {
	switch {
	case cmd.Revision != 0 && cmd.DryRun:
		return countRevision(ctx, c, int64(cmd.Revision))
	case cmd.Revision != 0:
		return redeliverRevision(ctx, c, int64(cmd.Revision), cmd.Detach)
	}
	request := &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Filter{Filter: cmd.filter()}, DryRun: cmd.DryRun}
	if cmd.ID != "" {
		request.Selection = &v1.RedeliverRequest_Id{Id: cmd.ID}
	}
	response, err := c.deliveries.Redeliver(ctx, request)
	if err != nil {
		return err
	}
	r := response.GetRedelivery()
	switch {
	case r.GetTotal() == 0:
		c.say(response, "No %sdelivery matches, so there is nothing to redeliver. Those whose endpoint is gone, or is now another tenant's, are left out, and so are those of a disabled one until: hookgov endpoint enable NAME --redeliver", when(cmd.ID == "" && cmd.Status.value == statusUnset, "failed "))
	case cmd.DryRun:
		c.say(response, "Would redeliver %s.", deliveries(r.GetTotal()))
	case cmd.Detach:
		c.say(response, "Redelivery %d of %s has started; see `hookgov redelivery show %[1]d --follow`.", r.GetId(), deliveries(r.GetTotal()))
	default:
		c.say(response, "Redelivery %d of %s has started.", r.GetId(), deliveries(r.GetTotal()))
		return followRedelivery(ctx, c, r)
	}
	return nil
}

func isRunning(r *v1.Redelivery) bool {
	return r.GetState() == v1.RedeliveryState_REDELIVERY_STATE_RUNNING
}

func redeliverySummary(r *v1.Redelivery) string {
	return fmt.Sprintf("Redelivery %d is %s: %d of %d delivered, %d failed, %d under way.",
		r.GetId(), word(r.GetState()), r.GetDelivered(), r.GetTotal(), r.GetFailed(), r.GetStarted()-r.GetDelivered()-r.GetFailed())
}

// followRedelivery shows progress until the end, and fails unless that is a good one.
func followRedelivery(ctx context.Context, c *client, r *v1.Redelivery) error {
	bar := c.progress("Redelivering", int(r.GetTotal()))
	err := c.poll(ctx, func() (bool, error) {
		response, err := c.deliveries.GetRedelivery(ctx, &v1.GetRedeliveryRequest{Id: r.GetId()})
		if err != nil {
			return false, err
		}
		if !proto.Equal(r, response.GetRedelivery()) {
			r = response.GetRedelivery()
			c.show(response, func() {
				_ = bar.Set(int(r.GetDelivered() + r.GetFailed()))
				if isRunning(r) && !isTerminal(c.stderr) {
					c.notef("%s", redeliverySummary(r))
				}
			})
		}
		return !isRunning(r), nil
	})
	_ = bar.Finish()
	if err != nil {
		return fmt.Errorf("%w; redelivery %d goes on, unless you run `hookgov redelivery cancel %[2]d`", err, r.GetId())
	}
	if !c.json {
		c.printf("%s", redeliverySummary(r))
	}
	switch {
	case r.GetState() == v1.RedeliveryState_REDELIVERY_STATE_CANCELED:
		return fmt.Errorf("redelivery %d was canceled before its end", r.GetId())
	case r.GetFailed() > 0:
		return fmt.Errorf("%s did not arrive this time either; see `hookgov delivery list --status failed`", deliveries(r.GetFailed()))
	case r.GetStarted() < r.GetTotal():
		return fmt.Errorf("it passed over %s, since pruned or taken by another redelivery; see `hookgov delivery list --status failed`",
			deliveries(r.GetTotal()-r.GetStarted()))
	}
	return nil
}

type redeliveryCmds struct {
	Show   redeliveryShowCmd   `cmd:"" help:"Show a redelivery's progress."`
	Cancel redeliveryCancelCmd `cmd:"" help:"Stop a redelivery. Requests that are under way are left to end, and no other is made."`
	remote
}

type redeliveryShowCmd struct {
	ID     serial `arg:"" help:"The redelivery's number."`
	Follow bool   `short:"f" help:"Go on showing its progress until it ends."`
}

func (cmd *redeliveryShowCmd) Run(ctx context.Context, c *client) error {
	response, err := c.deliveries.GetRedelivery(ctx, &v1.GetRedeliveryRequest{Id: int64(cmd.ID)})
	if err != nil {
		return err
	}
	r := response.GetRedelivery()
	c.say(response, "Asked for by %s at %s.", r.GetRequestedBy(), stamp(r.GetRequestedAt()))
	if cmd.Follow {
		return followRedelivery(ctx, c, r)
	}
	if !c.json {
		c.printf("%s", redeliverySummary(r))
	}
	return nil
}

type redeliveryCancelCmd struct {
	ID serial `arg:"" help:"The redelivery's number."`
}

func (cmd *redeliveryCancelCmd) Run(ctx context.Context, c *client) error {
	response, err := c.deliveries.CancelRedelivery(ctx, &v1.CancelRedeliveryRequest{Id: int64(cmd.ID)})
	return c.tell(response, err, "%s", redeliverySummary(response.GetRedelivery()))
}
