package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// slowCallTimeout is for a call that may go through the whole of a large store.
const slowCallTimeout = time.Hour

func events(n int32) string { return webhook.Count(int(n), "event", "events") }

type backfillCmd struct {
	Endpoint string `arg:"" help:"The endpoint's name."`
	Since    moment `required:"" placeholder:"TIME" help:"The events accepted at or after this: RFC 3339, a date in UTC, or how long ago (24h, 7d)."`
	Until    moment `placeholder:"TIME" help:"Those accepted before this; now, by default."`
	DryRun   bool   `help:"Only count them."`
	remote
}

func (cmd *backfillCmd) Run(ctx context.Context, c *client) error {
	request, total := &v1.BackfillRequest{Endpoint: cmd.Endpoint, Since: cmd.Since.at, Until: cmd.Until.at, DryRun: cmd.DryRun}, new(v1.BackfillResponse)
	bar := c.progress("Queueing", -1)
	for more := true; more; more = request.GetPageToken() != "" {
		step, err := c.deliveries.Backfill(ctx, request)
		if err != nil {
			_ = bar.Finish()
			return fmt.Errorf("%w%s", err, when(total.GetQueued() > 0 && !cmd.DryRun, "\nAt least "+events(total.GetQueued())+" had been queued. Running this again queues the rest, and none twice."))
		}
		total.Queued, total.AlreadyHad = total.GetQueued()+step.GetQueued(), total.GetAlreadyHad()+step.GetAlreadyHad()
		total.PayloadGone, total.FilterFailed = total.GetPayloadGone()+step.GetPayloadGone(), total.GetFilterFailed()+step.GetFilterFailed()
		request.PageToken = step.GetNextPageToken()
		if request.GetUntil() == nil && request.GetPageToken() != "" { // or it would chase the live events
			request.Until = timestamppb.Now()
		}
		_ = bar.Add(int(step.GetQueued()))
	}
	_ = bar.Finish()
	c.show(total, func() {
		c.printf("%s %s for %s, behind its live traffic.", map[bool]string{false: "Queued", true: "Would queue"}[cmd.DryRun], events(total.GetQueued()), cmd.Endpoint)
		for _, left := range []struct {
			count int32
			why   string
		}{
			{total.GetAlreadyHad(), "it has had a delivery of each; for any that failed, see `hookgov delivery redeliver`"},
			{total.GetPayloadGone(), "the payload is gone; see keep_unsubscribed and payload_retention"},
			{total.GetFilterFailed(), "its filter fails on the payload"},
		} {
			if left.count > 0 {
				c.printf("Left out %s: %s.", events(left.count), left.why)
			}
		}
		if proto.Size(total) == 0 {
			c.notef("No stored event matches. One that had no subscriber is stored only with `keep_unsubscribed: true`.")
		}
	})
	return nil
}

type eraseCmd struct {
	Ref    []string `sep:"none" placeholder:"NAME=VALUE" help:"The events with this ref."`
	Tenant string   `placeholder:"NAME" help:"This tenant's events. With --ref, those of them that have it."`
	Yes    bool     `short:"y" help:"Do not ask first."`
	DryRun bool     `help:"Only count them."`
	remote
}

func (cmd *eraseCmd) Validate(line *kong.Context) error {
	switch {
	case len(cmd.Ref) > 1:
		return errors.New("give one --ref at a time")
	case len(cmd.Ref) == 0 && cmd.Tenant == "", slices.Contains(cmd.Ref, ""):
		return errors.New("say whose events to erase, with --ref name=value or --tenant")
	}
	return refuseEmpty(line, "tenant")
}

func (cmd *eraseCmd) Run(ctx context.Context, c *client) error {
	describe := func(r *v1.EraseResponse) string {
		return fmt.Sprintf("the payloads of %s, and the receivers' answers to %s", events(r.GetEvents()), deliveries(r.GetDeliveries()))
	}
	tell := func(r *v1.EraseResponse, err error, format string) error {
		if r.GetEvents() == 0 && r.GetAlreadyErased() > 0 {
			return c.tell(r, err, "Nothing is left to erase: the %s with that ref had been erased before.", events(r.GetAlreadyErased()))
		}
		if r.GetEvents() == 0 {
			return c.tell(r, err, "No stored event matches, so nothing was erased. Refs and tenants are matched exactly, in their letter case too.")
		}
		return c.tell(r, err, format, describe(r), r.GetCanceled())
	}
	if !cmd.Yes || cmd.DryRun {
		found, err := cmd.erase(ctx, c, true)
		if err != nil || cmd.DryRun || found.GetEvents() == 0 {
			return tell(found, err, "Would erase %s, and cancel the %d pending.")
		}
		c.notef("This erases %s, and cancels the %d pending. It cannot be undone. Erase them? [y/N]", describe(found), found.GetCanceled())
		if !c.agrees(ctx) {
			return errors.New("nothing was erased; answer yes, or add --yes")
		}
	}
	erased, err := cmd.erase(ctx, c, false)
	if err != nil {
		return fmt.Errorf("%w\nThe erasure is not complete; run this again", err)
	}
	return tell(erased, nil, "Erased %s, and canceled the %d pending.")
}

func (cmd *eraseCmd) erase(ctx context.Context, c *client, dryRun bool) (*v1.EraseResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, slowCallTimeout)
	defer cancel()
	bar := c.progress(map[bool]string{false: "Erasing", true: "Counting"}[dryRun], -1)
	defer func() { _ = bar.Finish() }()
	request, total := &v1.EraseRequest{Ref: strings.Join(cmd.Ref, ""), Tenant: cmd.Tenant, DryRun: dryRun}, new(v1.EraseResponse)
	for more := true; more; more = request.GetPageToken() != "" {
		step, err := c.deliveries.Erase(ctx, request)
		if err != nil {
			return nil, err
		}
		total.Events, total.Deliveries, total.Canceled = total.GetEvents()+step.GetEvents(), total.GetDeliveries()+step.GetDeliveries(), total.GetCanceled()+step.GetCanceled()
		total.AlreadyErased += step.GetAlreadyErased()
		request.PageToken = step.GetNextPageToken()
		_ = bar.Add(int(step.GetEvents()))
	}
	return total, nil
}

// agrees reads the answer to a question. No answer is no.
func (c *console) agrees(ctx context.Context) bool {
	answer, _ := interruptibly(ctx, func() (string, error) { return bufio.NewReader(c.stdin).ReadString('\n') })
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
