package cli

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type incidentCmds struct {
	List        incidentListCmd      `cmd:"" help:"List the open incidents, the newest first."`
	Show        incidentShowCmd      `cmd:"" help:"Show what broke, who is hit and what to do."`
	Acknowledge acknowledgeCmd       `cmd:"" aliases:"ack" help:"Become its owner. The tiers go on."`
	Snooze      snoozeCmd            `cmd:"" help:"Postpone the next tier."`
	Escalate    escalateCmd          `cmd:"" help:"Start the next tier now."`
	Handover    handOverCmd          `cmd:"" help:"Page the infrastructure team."`
	Redeliver   incidentRedeliverCmd `cmd:"" help:"Send its failed deliveries again and, after a rollback, all that the revision broke."`
	Resolve     resolveCmd           `cmd:"" help:"End it. Refused while the circuit is open or deliveries are overdue, unless with --retire."`
	remote
}

// numbered is the argument of a command on one incident.
type numbered struct {
	ID serial `arg:"" help:"The incident's number."`
}

type incidentListCmd struct {
	Resolved bool   `aliases:"include-resolved" help:"List the resolved ones too."`
	Endpoint string `placeholder:"NAME" help:"Only this endpoint's."`
	Team     string `placeholder:"NAME" help:"Only this team's, and the storms that they are in."`
	paging
}

var incidentListing = listing[*v1.Incident]{
	columns: "ID ENDPOINT STATE TIER OPENED HIT FAILED OWNER CAUSE",
	none:    "No incident matches.",
	row: func(i *v1.Incident) []string {
		return []string{
			itoa(i.GetId()), i.GetEndpoint(), incidentState(i), cmp.Or(when(i.GetDigestOnly(), "digest"), itoa(i.GetTier())), relative(i.GetOpenedAt(), time.Now()),
			itoa(i.GetHit()), itoa(i.GetFailed()), i.GetOwner(), i.GetCause(),
		}
	},
}

func (cmd *incidentListCmd) Run(ctx context.Context, c *client) error {
	table := incidentListing
	if !cmd.Resolved {
		table.none = "No open incident" + when(cmd.Endpoint != "", " for "+cmd.Endpoint) + when(cmd.Team != "", " of "+cmd.Team) + ". Add --resolved for past ones."
	}
	return table.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.Incident, error) {
		response, err := c.incidents.ListIncidents(ctx, &v1.ListIncidentsRequest{IncludeResolved: cmd.Resolved, Endpoint: cmd.Endpoint, Team: cmd.Team, PageSize: size, PageToken: token})
		return response, response.GetIncidents(), err
	})
}

type incidentShowCmd struct{ numbered }

func (cmd *incidentShowCmd) Run(ctx context.Context, c *client) error {
	response, err := c.incidents.GetIncident(ctx, &v1.GetIncidentRequest{Id: int64(cmd.ID)})
	return c.answer(response, err, func() { printIncident(c.console, response, time.Now()) })
}

// action is what every action on an incident takes.
type action struct {
	numbered
	Note string `short:"m" placeholder:"TEXT" help:"A note for the timeline."`
}

type actionResponse interface {
	proto.Message
	GetOutcome() string
}

func (c *client) sayOutcome(response actionResponse, err error) error {
	return c.tell(response, err, "%s", response.GetOutcome())
}

type acknowledgeCmd struct{ action }

func (cmd *acknowledgeCmd) Run(ctx context.Context, c *client) error {
	return c.sayOutcome(c.incidents.AcknowledgeIncident(ctx, &v1.AcknowledgeIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note}))
}

type snoozeCmd struct {
	action
	For time.Duration `default:"30m" help:"How long, up to 24h."`
}

func (cmd *snoozeCmd) Run(ctx context.Context, c *client) error {
	return c.sayOutcome(c.incidents.SnoozeIncident(ctx, &v1.SnoozeIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note, Duration: durationpb.New(cmd.For)}))
}

type escalateCmd struct{ action }

func (cmd *escalateCmd) Run(ctx context.Context, c *client) error {
	return c.sayOutcome(c.incidents.EscalateIncident(ctx, &v1.EscalateIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note}))
}

type handOverCmd struct{ action }

func (cmd *handOverCmd) Run(ctx context.Context, c *client) error {
	return c.sayOutcome(c.incidents.HandOverIncident(ctx, &v1.HandOverIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note}))
}

type incidentRedeliverCmd struct {
	action
	Detach bool `help:"Start the redelivery, and do not wait for it. --json does not wait either."`
}

func (cmd *incidentRedeliverCmd) Run(ctx context.Context, c *client) error {
	response, err := c.incidents.RedeliverIncident(ctx, &v1.RedeliverIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note})
	if err := c.sayOutcome(response, err); err != nil {
		return err
	}
	switch id := response.GetRedeliveryId(); {
	case id == 0, c.json:
	case cmd.Detach:
		c.notef("See its progress with `hookgov redelivery show %d --follow`.", id)
	default:
		begun, err := c.deliveries.GetRedelivery(ctx, &v1.GetRedeliveryRequest{Id: id})
		if err != nil {
			return err
		}
		return followRedelivery(ctx, c, begun.GetRedelivery())
	}
	return nil
}

type resolveCmd struct {
	action
	Retire  bool `help:"The endpoint is dead for good: pause it, and raise no incident until it is resumed."`
	NotOurs bool `help:"A storm's customers are failing through no fault of ours: leave them to their contacts."`
}

func (cmd *resolveCmd) Run(ctx context.Context, c *client) error {
	return c.sayOutcome(c.incidents.ResolveIncident(ctx, &v1.ResolveIncidentRequest{Id: int64(cmd.ID), Note: cmd.Note, Retire: cmd.Retire, NotOurs: cmd.NotOurs}))
}
