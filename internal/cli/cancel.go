package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type deliveryCancelCmd struct {
	ID string `arg:"" optional:"" help:"One delivery."`
	selection
	All    bool `help:"Every pending delivery."`
	DryRun bool `help:"Only count those that the filters match."`
}

func (cmd *deliveryCancelCmd) Validate(line *kong.Context) error {
	return cmp.Or(refuseEmpty(line, "endpoint", "tenant", "event"), cmd.checkChoice(cmd.ID, cmd.All, "pending"))
}

// refuseEmpty keeps an unset shell variable from widening a choice to everyone.
func refuseEmpty(line *kong.Context, flags ...string) error {
	for _, given := range line.Path {
		if given.Flag != nil && slices.Contains(flags, given.Flag.Name) && line.FlagValue(given.Flag) == "" {
			return fmt.Errorf("--%s: is empty; give a name, or leave the flag out to choose every one", given.Flag.Name)
		}
	}
	return nil
}

func (cmd *deliveryCancelCmd) Run(ctx context.Context, c *client) error {
	if cmd.ID == "" {
		return cmd.cancelMatching(ctx, c)
	}
	response, err := c.deliveries.CancelDelivery(ctx, &v1.CancelDeliveryRequest{Id: cmd.ID, DryRun: cmd.DryRun})
	d := response.GetDelivery()
	return c.tell(response, err, "Delivery %s to %s is %s.", d.GetId(), d.GetEndpoint(), word(d.GetStatus()))
}

func (cmd *deliveryCancelCmd) cancelMatching(ctx context.Context, c *client) error {
	filter := cmd.filter()
	filter.Status = cmp.Or(filter.GetStatus(), v1.DeliveryStatus_DELIVERY_STATUS_PENDING)
	total, err := c.deliveries.CancelDelivery(ctx, &v1.CancelDeliveryRequest{Filter: filter, DryRun: true})
	if err != nil || cmd.DryRun {
		return c.tell(total, err, "Would cancel %s.", deliveries(total.GetRemaining()))
	}
	// Or it would chase a producer that is still sending.
	filter.Until = cmp.Or(filter.GetUntil(), timestamppb.Now())
	bar := c.progress("Canceling", int(total.GetRemaining()))
	for total.GetRemaining() > 0 {
		step, err := c.deliveries.CancelDelivery(ctx, &v1.CancelDeliveryRequest{Filter: filter})
		if err != nil {
			_ = bar.Finish()
			return fmt.Errorf("%w; at least %s had been canceled, and running this again cancels the rest", c.explain(err), deliveries(total.GetCanceled()))
		}
		total.Canceled, total.Remaining = total.GetCanceled()+step.GetCanceled(), step.GetRemaining()
		_ = bar.Set(int(total.GetCanceled()))
	}
	_ = bar.Finish()
	return c.tell(total, nil, "Canceled %s.", deliveries(total.GetCanceled()))
}
