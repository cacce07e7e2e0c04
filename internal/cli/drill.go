package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type drillCmd struct {
	Step     time.Duration `default:"30s" help:"The time at each tier, from 1s to 15m."`
	MaxTier  int32         `default:"3" help:"The last tier to reach. Tiers 2 and 3 page people."`
	Critical bool          `help:"Count a critical delivery as hit, which pages the CTO at Tier 3."`
	Team     string        `xor:"team" placeholder:"NAME" help:"Tell this team, in place of the global channel and keys."`
	AllTeams bool          `xor:"team" help:"Run one drill for each team, and one for the global channel and keys."`
	Mail     string        `xor:"team" placeholder:"ADDRESS" help:"Only send a test mail to this address, as an endpoint's contacts would get one."`
	Detach   bool          `help:"Start the drill, and do not follow it."`
	remote
}

func (cmd *drillCmd) Run(ctx context.Context, c *client) error {
	if cmd.Mail != "" {
		return cmd.sendMail(ctx, c)
	}
	teams := []string{cmd.Team}
	if cmd.AllTeams {
		listed, err := c.config.ListTeams(ctx, &v1.ListTeamsRequest{})
		if err != nil {
			return err
		}
		teams = append(teams, listed.GetTeams()...)
	}
	var drills []*v1.Incident
	for _, team := range teams {
		started, err := c.incidents.StartDrill(ctx, &v1.StartDrillRequest{Step: durationpb.New(cmd.Step), MaxTier: cmd.MaxTier, Critical: cmd.Critical, Team: team})
		if err != nil {
			return err
		}
		drills = append(drills, started.GetIncident())
		c.say(started, "The drill%s is incident %d. It goes up to Tier %d, with %s at each, and then resolves.",
			when(team != "", " of "+team), started.GetIncident().GetId(), cmd.MaxTier, webhook.FormatDuration(cmd.Step))
	}
	if cmd.Detach {
		return nil
	}
	var refused []string
	for _, drill := range drills {
		name := "incident " + itoa(drill.GetId()) + " (" + cmp.Or(drill.GetTeam(), "no team") + ")"
		if len(drills) > 1 && !c.json {
			c.heading("The drill of " + name)
		}
		ended, err := followDrill(ctx, c, drill.GetId())
		if err != nil {
			return fmt.Errorf("%w; the drill goes on, unless you run `hookgov incident resolve %d`", err, drill.GetId())
		}
		if ended.GetRefusedNotifications() > 0 {
			refused = append(refused, name)
		}
	}
	if len(refused) > 0 {
		return fmt.Errorf("the drill is over, and an alert or a page was refused in %s; its timeline above says what to mend", strings.Join(refused, ", "))
	}
	c.notef("The drill is over.")
	return nil
}

func (cmd *drillCmd) sendMail(ctx context.Context, c *client) error {
	response, err := c.admin.DrillMail(ctx, &v1.DrillMailRequest{To: cmd.Mail})
	if err != nil {
		return err
	}
	if failure := response.GetFailure(); failure != "" {
		return fmt.Errorf("the test mail was not sent: %s", failure)
	}
	c.say(response, "The mail server has taken a test mail for %s. Check that it arrives.", cmd.Mail)
	return nil
}

func followDrill(ctx context.Context, c *client, id int64) (latest *v1.Incident, err error) {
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
		latest = response.GetIncident()
		return !latest.GetOpen(), err
	})
	return latest, err
}
