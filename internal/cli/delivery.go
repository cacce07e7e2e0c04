package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type deliveryCmds struct {
	Show      deliveryShowCmd   `cmd:"" help:"Show a delivery with its payload and attempts."`
	List      deliveryListCmd   `cmd:"" help:"List deliveries, the newest first."`
	Tail      tailCmd           `cmd:"" help:"Follow the log: each new delivery, and how it ends."`
	Cancel    deliveryCancelCmd `cmd:"" help:"End a pending delivery, or all that match."`
	Redeliver redeliverCmd      `cmd:"" help:"Send ended deliveries again, with the same IDs."`
	remote
}

// traits select deliveries by what they are.
type traits struct {
	Endpoint        string                       `placeholder:"NAME" help:"Only those to this endpoint."`
	Tenant          string                       `placeholder:"NAME" help:"Only this tenant's."`
	Team            string                       `placeholder:"NAME" help:"Only those to this team's endpoints."`
	Event           string                       `placeholder:"NAME" help:"Only those of this event, or of a family such as order.*"`
	Status          enumValue[v1.DeliveryStatus] `placeholder:"STATUS" predictor:"status" help:"pending, delivered, failed or canceled."`
	Priority        enumValue[v1.Priority]       `placeholder:"PRIORITY" predictor:"priority" help:"critical, high, normal or low."`
	Breached        bool                         `help:"Only those that breached their SLA."`
	Retrying        bool                         `help:"Only the pending ones that have had a request fail."`
	TransformFailed bool                         `help:"Only those that a transform has failed."`
	Ref             []string                     `sep:"none" placeholder:"[NAME=]VALUE" help:"Only those whose event has this ref. Repeat it to ask for several at once."`
}

func (t traits) filter() *v1.DeliveryFilter {
	return &v1.DeliveryFilter{
		Endpoint: t.Endpoint, Tenant: t.Tenant, Team: t.Team, Event: t.Event, Status: t.Status.value, Priority: t.Priority.value,
		Breached: t.Breached, Retrying: t.Retrying, TransformFailed: t.TransformFailed, Refs: t.Ref,
	}
}

// selection is every filter on the log.
type selection struct {
	traits
	Since    moment `placeholder:"TIME" help:"Accepted at or after this: RFC 3339, a date in UTC, or how long ago (90m, 7d)."`
	Until    moment `placeholder:"TIME" help:"Accepted before this."`
	Incident serial `placeholder:"ID" help:"Only those that this incident hit."`
}

func (s selection) filter() *v1.DeliveryFilter {
	filter := s.traits.filter()
	filter.Since, filter.Until, filter.IncidentId = s.Since.at, s.Until.at, int64(s.Incident)
	return filter
}

// checkChoice insists on one way of choosing. kind is what --all takes.
func (s selection) checkChoice(id string, all bool, kind string) error {
	filtered := proto.Size(s.filter()) > 0
	switch {
	case id != "" && (filtered || all):
		return errors.New("give an ID or choose with flags, but not both")
	case id == "" && !filtered && !all:
		return fmt.Errorf("say which: an ID, filters such as --endpoint, or --all for every %s delivery", kind)
	}
	return nil
}

func isPending(d *v1.Delivery) bool {
	return d.GetStatus() == v1.DeliveryStatus_DELIVERY_STATUS_PENDING
}

// standing is a delivery's status, and its breach if it has one.
func standing(d *v1.Delivery) string {
	return word(d.GetStatus()) + when(d.GetSlaBreached(), " (SLA breached)")
}

type deliveryListCmd struct {
	selection
	paging
}

var deliveryListing = listing[*v1.Delivery]{
	columns: "ID ACCEPTED ENDPOINT EVENT PRIORITY STATUS ATTEMPTS SLA",
	none:    "No delivery matches.",
	row: func(d *v1.Delivery) []string {
		return []string{
			d.GetId(), stamp(d.GetAcceptedAt()), d.GetEndpoint(), d.GetEvent(), word(d.GetPriority()),
			word(d.GetStatus()), itoa(d.GetAttemptsSpent()), when(d.GetSlaBreached(), "breached"),
		}
	},
}

func (cmd *deliveryListCmd) Run(ctx context.Context, c *client) error {
	return deliveryListing.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.Delivery, error) {
		response, err := c.deliveries.ListDeliveries(ctx, &v1.ListDeliveriesRequest{Filter: cmd.filter(), PageSize: size, PageToken: token})
		return response, response.GetDeliveries(), err
	})
}

type deliveryShowCmd struct {
	ID     string `arg:"" help:"The delivery's ID."`
	Follow bool   `short:"f" help:"Go on printing its attempts until it ends."`
}

func (cmd *deliveryShowCmd) Run(ctx context.Context, c *client) error {
	response, err := c.deliveries.GetDelivery(ctx, &v1.GetDeliveryRequest{Id: cmd.ID, IncludePayload: true})
	if hadNoEffect(err) { // a producer's token may read all but the payload
		response, err = c.deliveries.GetDelivery(ctx, &v1.GetDeliveryRequest{Id: cmd.ID})
	}
	if err != nil {
		return err
	}
	c.show(response, func() { printDelivery(c.console, response, time.Now()) })
	if !cmd.Follow || !isPending(response.GetDelivery()) {
		return nil
	}
	return followDelivery(ctx, c, response.GetDelivery())
}

func printDelivery(con *console, response *v1.GetDeliveryResponse, now time.Time) {
	d := response.GetDelivery()
	var about facts
	about.add("Delivery", d.GetId())
	about.add("Status", standing(d))
	about.add("Reason", d.GetReason())
	about.add("Next", when(d.GetMayBeResent(), "auto_redeliver may yet send it again"))
	about.add("Endpoint", d.GetEndpoint()+when(d.GetEndpointGone(), ", since removed"))
	about.add("Tenant", d.GetTenant())
	about.add("Event", d.GetEvent())
	about.add("Priority", word(d.GetPriority()))
	about.add("Ordering key", d.GetOrderingKey())
	about.add("Refs", strings.Join(webhook.Refs(d.GetRefs()).Pairs(), ", "))
	about.add("Round", when(d.GetRound() > 1, itoa(d.GetRound())))
	about.add("Accepted", stampAndRelative(d.GetAcceptedAt(), now))
	about.add("Deadline", stampAndRelative(d.GetDeadline(), now))
	about.add("Finished", stampAndRelative(d.GetFinishedAt(), now))
	about.add("Next attempt", stampAndRelative(d.GetNextAttemptAt(), now))
	about.add("Workflow", d.GetWorkflowUrl()+when(d.GetHistoryExpired(), "its history is gone, being past Temporal's retention"))
	con.table("", about)

	con.heading("Payload")
	con.printf("  %s", cmp.Or(response.GetPayload(), when(response.GetPayloadGone(), "erased, or past payload_retention"), "withheld from this token"))
	con.heading("Attempts")
	if len(d.GetAttempts()) == 0 {
		con.printf("  none%s", when(isPending(d), " yet"))
	}
	printAttempts(con, d.GetAttempts())
}

func printAttempts(con *console, attempts []*v1.Attempt) {
	for _, a := range attempts {
		name := join(", ", when(a.GetRound() > 1, "round "+itoa(a.GetRound())), when(a.GetProbe(), "probe"), when(!a.GetProbe(), "attempt "+itoa(a.GetNumber())))
		con.printf("  %s  %s: %s", stamp(a.GetStartedAt()), name, outcome(a))
		printAnswer(con, "    ", a)
	}
}

// outcome is an attempt's result, such as "server_error (HTTP 503) in 12ms".
func outcome(a *v1.Attempt) string {
	result := webhook.Result{Kind: webhook.Kind(a.GetResult()), StatusCode: int(a.GetStatusCode())}
	return fmt.Sprintf("%s in %s", result.Summary(), a.GetDuration().AsDuration().Round(100*time.Microsecond))
}

func printAnswer(con *console, indent string, a *v1.Attempt) {
	if a.GetDetail() != "" {
		con.printf("%s%s", indent, a.GetDetail())
	}
	if a.GetResponse() != "" {
		con.printf("%sresponse%s: %s", indent, when(a.GetTruncated(), " (truncated)"), a.GetResponse())
	}
}

// followDelivery prints what happens after shown, until the delivery ends. It
// watches anew if the stream breaks.
func followDelivery(ctx context.Context, c *client, shown *v1.Delivery) error {
	watch := func() error {
		stream, err := c.deliveries.WatchDelivery(ctx, &v1.WatchDeliveryRequest{Id: shown.GetId()})
		if err != nil {
			return err
		}
		defer func() { _ = stream.Close() }()
		for stream.Receive() {
			c.show(stream.Msg(), func() { printChange(c.console, shown, stream.Msg().GetDelivery()) })
			shown = stream.Msg().GetDelivery()
		}
		return stream.Err()
	}
	err := c.poll(ctx, func() (bool, error) {
		err := c.explain(watch())
		return !isPending(shown), err
	})
	if errors.Is(err, errInterrupted) {
		return fmt.Errorf("%w; the delivery goes on", err)
	}
	return err
}

func printChange(con *console, before, after *v1.Delivery) {
	// By time and not by count, since only the latest attempts of a long log are sent.
	fresh := after.GetAttempts()
	if known := before.GetAttempts(); len(known) > 0 {
		latest := known[len(known)-1].GetStartedAt().AsTime()
		for len(fresh) > 0 && !fresh[0].GetStartedAt().AsTime().After(latest) {
			fresh = fresh[1:]
		}
	}
	printAttempts(con, fresh)
	switch {
	case standing(before) != standing(after):
		con.printf("Now %s", join(": ", standing(after), after.GetReason()))
	case len(fresh) > 0 && after.GetNextAttemptAt() != nil:
		con.printf("    next attempt %s", relative(after.GetNextAttemptAt(), time.Now()))
	}
}
