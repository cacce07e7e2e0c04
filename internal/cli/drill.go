package cli

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type drillCmd struct {
	Step     time.Duration `default:"30s" help:"The time at each tier, from 1s to 15m."`
	MaxTier  int32         `default:"3" help:"The last tier to reach. Tiers 2 and 3 page people."`
	Critical bool          `help:"Count a critical delivery as hit, which pages the CTO at Tier 3."`
	Detach   bool          `help:"Start the drill, and do not follow it."`
	remote
}

func (cmd *drillCmd) Run(ctx context.Context, c *client) error {
	started, err := c.incidents.StartDrill(ctx, &v1.StartDrillRequest{Step: durationpb.New(cmd.Step), MaxTier: cmd.MaxTier, Critical: cmd.Critical})
	if err != nil {
		return err
	}
	id := started.GetIncident().GetId()
	c.say(started, "The drill is incident %d. It goes up to Tier %d, with %s at each, and then resolves.", id, cmd.MaxTier, webhook.FormatDuration(cmd.Step))
	if cmd.Detach {
		return nil
	}
	// Not a count: a long timeline comes without its oldest entries.
	printed := map[string]bool{}
	err = c.poll(ctx, func() (bool, error) {
		response, err := c.incidents.GetIncident(ctx, &v1.GetIncidentRequest{Id: id})
		for _, entry := range response.GetTimeline() {
			if line := timelineLine(entry); !printed[line] {
				printed[line] = true
				c.say(entry, "%s", line)
			}
		}
		return !response.GetIncident().GetOpen(), err
	})
	if err != nil {
		return fmt.Errorf("%w; the drill goes on, unless you run `hookgov incident resolve %d`", err, id)
	}
	c.notef("The drill is over.")
	return nil
}
