package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// standardInput stands for it where a file's name would.
const standardInput = "-"

type sendCmd struct {
	Event   string  `arg:"" optional:"" help:"The event's name, such as invoice.paid."`
	Payload *string `arg:"" optional:"" help:"JSON text, or - for standard input."`

	File           string                 `short:"f" xor:"source" placeholder:"FILE" predictor:"file" help:"Read the payload from a file."`
	Lines          string                 `xor:"source,wait" placeholder:"FILE" predictor:"file" help:"Send an event for each line of a JSON Lines file, or of standard input for -."`
	Priority       enumValue[v1.Priority] `short:"p" placeholder:"PRIORITY" predictor:"priority" help:"critical, high, normal (the default) or low."`
	Endpoint       string                 `placeholder:"NAME" help:"Send to this endpoint alone, and not to every subscriber."`
	Tenant         string                 `placeholder:"NAME" help:"Send to this tenant's endpoints."`
	IdempotencyKey string                 `placeholder:"KEY" help:"A repeat with the same key sends nothing new. With --lines, each line gets KEY:<line number>."`
	OrderingKey    string                 `placeholder:"KEY" help:"Keep it behind the earlier events with this key."`
	Ref            []string               `sep:"none" placeholder:"NAME=VALUE" help:"What it is about, such as order=1234. Repeat it for more."`
	Wait           bool                   `xor:"wait" help:"Wait for the outcome, and fail unless every delivery arrives."`
	Timeout        time.Duration          `default:"1m" help:"The longest that --wait waits."`
	remote
}

func (cmd *sendCmd) Validate() error {
	switch {
	case cmd.Event == "" && cmd.Lines == "":
		return errors.New("name the event, or give --lines")
	case cmd.Payload != nil && (cmd.File != "" || cmd.Lines != ""):
		return errors.New("give a payload, --file or --lines, but only one of them")
	case cmd.Timeout == 0:
		return errors.New("--timeout must be more than 0")
	}
	return nil
}

func (cmd *sendCmd) Run(ctx context.Context, c *client) error {
	refs, err := webhook.ParseRefs(cmd.Ref)
	if err != nil {
		return err
	}
	event := webhook.Event{
		Name: cmd.Event, Priority: webhook.Priority(cmd.Priority.value), Endpoint: cmd.Endpoint, Tenant: cmd.Tenant,
		IdempotencyKey: cmd.IdempotencyKey, OrderingKey: cmd.OrderingKey, Refs: refs,
	}
	if cmd.Lines != "" {
		return sendLines(ctx, c, cmd.Lines, event)
	}
	payload, err := interruptibly(ctx, func() (string, error) { return cmd.payload(c.console) })
	if err != nil {
		return err
	}
	event.Payload = []byte(payload)
	request, err := checkedRequest(event)
	if err != nil {
		return err
	}
	request.Wait = cmd.Wait
	if cmd.Wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cmd.Timeout)
		defer cancel()
	}
	response, err := c.deliveries.Send(ctx, request)
	if err != nil {
		return fmt.Errorf("%w%s", err, when(!hadNoEffect(err), "\nThe event may have been accepted; only a repeat with the same --idempotency-key is sure not to send it twice."))
	}
	return cmd.report(c, response)
}

func (cmd *sendCmd) payload(con *console) (string, error) {
	var text string
	var err error
	switch {
	case cmd.Payload != nil && *cmd.Payload != standardInput:
		return *cmd.Payload, nil
	case cmd.File != "" && cmd.File != standardInput:
		text, err = readFile(cmd.File, webhook.MaxPayloadBytes)
	case cmd.Payload != nil || cmd.File != "" || !isTerminal(con.stdin):
		text, err = readText(con.stdin, webhook.MaxPayloadBytes)
	}
	if err != nil {
		return "", fmt.Errorf("payload: %w", err)
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("payload: is empty; give JSON text such as '{}' after the event's name, with --file or on standard input")
	}
	return text, nil
}

var sentListing = listing[*v1.Delivery]{
	columns: "DELIVERY ENDPOINT STATUS",
	row: func(d *v1.Delivery) []string {
		return []string{d.GetId(), d.GetEndpoint(), join(": ", standing(d), d.GetReason())}
	},
}

func (cmd *sendCmd) report(c *client, response *v1.SendResponse) error {
	sent := response.GetDeliveries()
	if len(sent) > 0 || c.json {
		c.show(response, func() { sentListing.print(c.console, sent) })
	}
	if response.GetDuplicate() {
		c.notef("This idempotency key had been used for the same event, so nothing new was sent.")
	}
	if len(sent) == 0 {
		nobody := cmp.Or(webhook.Printable(response.GetWarning()), fmt.Sprintf("no endpoint subscribes to %q, so it goes nowhere; see `hookgov endpoint list`", cmd.Event))
		if cmd.Wait {
			return errors.New(nobody)
		}
		c.notef("Accepted, but %s.", nobody)
	}
	if !cmd.Wait {
		return nil
	}
	var missed []error
	for _, d := range sent {
		switch d.GetStatus() {
		case v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED:
		case v1.DeliveryStatus_DELIVERY_STATUS_PENDING:
			missed = append(missed, fmt.Errorf("the delivery to %s is still pending, and goes on; see `hookgov delivery show %s --follow`", d.GetEndpoint(), d.GetId()))
		default:
			missed = append(missed, fmt.Errorf("the delivery to %s ended %s%s; see `hookgov delivery show %s`", d.GetEndpoint(), word(d.GetStatus()), lastDetail(d), d.GetId()))
		}
	}
	return errors.Join(missed...)
}

// lastDetail is what went wrong in the last attempt, which often names the mend.
func lastDetail(d *v1.Delivery) string {
	attempts := d.GetAttempts()
	if len(attempts) == 0 {
		return ""
	}
	detail := webhook.Printable(attempts[len(attempts)-1].GetDetail())
	return when(detail != "", " ("+detail+")")
}

// checkedRequest refuses what the server would refuse on the event's own account. Priorities have the same numbers in the API.
func checkedRequest(e webhook.Event) (*v1.SendRequest, error) {
	_, err := e.Normalize()
	return &v1.SendRequest{
		Event: e.Name, Payload: string(e.Payload), Priority: v1.Priority(e.Priority), Endpoint: e.Endpoint, Tenant: e.Tenant,
		IdempotencyKey: e.IdempotencyKey, OrderingKey: e.OrderingKey, Refs: e.Refs,
	}, err
}

// interruptibly lets a signal end a command that is blocked in a read.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), errInterrupted
	}
}
