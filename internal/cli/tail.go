package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// tailStart is how many of the latest deliveries a tail begins with.
	tailStart = 10
	// tailOverlap is read again on each poll, because a delivery may be committed
	// after one that was accepted later.
	tailOverlap = 5 * time.Second
)

type tailCmd struct {
	traits
}

func (cmd *tailCmd) Run(ctx context.Context, c *client) error {
	t := &tail{client: c, want: cmd.traits, known: map[string]*v1.Delivery{}}
	err := t.start(ctx)
	if err == nil {
		c.notef("Following the log; Ctrl-C ends it.")
		err = c.poll(ctx, func() (bool, error) { return false, t.catchUp(ctx) })
	}
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}

// tail follows the log. Its times are all the server's, so the clocks may differ.
type tail struct {
	*client
	want traits
	// from is the time of acceptance from which the log is read next.
	from time.Time
	// known is the last state seen of each delivery that is pending, or that the
	// next read will return again.
	known map[string]*v1.Delivery
}

// lasting is the filter without status, breach and failure. Those change, so a delivery
// that does not match now has to be followed all the same.
func (t *tail) lasting() *v1.DeliveryFilter {
	filter := t.want.filter()
	filter.Status = statusUnset
	filter.Breached = false
	filter.TransformFailed = false
	return filter
}

func (t *tail) start(ctx context.Context) error {
	response, err := t.deliveries.ListDeliveries(ctx, &v1.ListDeliveriesRequest{Filter: t.lasting(), PageSize: tailStart})
	if err != nil {
		return err
	}
	latest := response.GetDeliveries()
	if response.GetNextPageToken() != "" && len(latest) > 0 {
		// Just past the oldest shown, with which a whole batch may share its time.
		t.from = latest[len(latest)-1].GetAcceptedAt().AsTime().Add(time.Microsecond)
	}
	for _, d := range slices.Backward(latest) {
		t.observe(d)
	}
	return nil
}

func (t *tail) catchUp(ctx context.Context) error {
	recent, err := t.readSince(ctx, t.from, statusUnset)
	if err != nil {
		return err
	}
	for _, d := range recent {
		t.observe(d)
	}
	if err := t.recheckOlder(ctx); err != nil {
		return err
	}
	if len(recent) > 0 {
		if next := recent[len(recent)-1].GetAcceptedAt().AsTime().Add(-tailOverlap); next.After(t.from) {
			t.from = next
		}
	}
	for id, d := range t.known {
		if !isPending(d) && d.GetAcceptedAt().AsTime().Before(t.from) {
			delete(t.known, id)
		}
	}
	return nil
}

// recheckOlder finds out what became of the pending deliveries from before
// t.from. It lists those still pending, and asks only about the others.
func (t *tail) recheckOlder(ctx context.Context) error {
	var older []*v1.Delivery
	for _, d := range t.known {
		if isPending(d) && d.GetAcceptedAt().AsTime().Before(t.from) {
			older = append(older, d)
		}
	}
	if len(older) == 0 {
		return nil
	}
	slices.SortFunc(older, func(a, b *v1.Delivery) int { return a.GetAcceptedAt().AsTime().Compare(b.GetAcceptedAt().AsTime()) })
	pending, err := t.readSince(ctx, older[0].GetAcceptedAt().AsTime(), v1.DeliveryStatus_DELIVERY_STATUS_PENDING)
	if err != nil {
		return err
	}
	stillPending := make(map[string]*v1.Delivery, len(pending))
	for _, d := range pending {
		stillPending[d.GetId()] = d
	}
	for _, d := range older {
		current, ok := stillPending[d.GetId()]
		if !ok {
			response, err := t.deliveries.GetDelivery(ctx, &v1.GetDeliveryRequest{Id: d.GetId()})
			if err != nil {
				return err
			}
			current = response.GetDelivery()
		}
		t.observe(current)
	}
	return nil
}

// readSince returns the oldest first.
func (t *tail) readSince(ctx context.Context, since time.Time, status v1.DeliveryStatus) ([]*v1.Delivery, error) {
	request := &v1.ListDeliveriesRequest{Filter: t.lasting(), PageSize: maxPageSize}
	request.Filter.Status = status
	if !since.IsZero() {
		request.Filter.Since = timestamppb.New(since)
	}
	var all []*v1.Delivery
	for {
		response, err := t.deliveries.ListDeliveries(ctx, request)
		if err != nil {
			return nil, err
		}
		all = append(all, response.GetDeliveries()...)
		request.PageToken = response.GetNextPageToken()
		if request.GetPageToken() == "" {
			slices.Reverse(all)
			return all, nil
		}
	}
}

// observe prints a delivery that is new or stands otherwise than it did.
func (t *tail) observe(d *v1.Delivery) {
	before := t.known[d.GetId()]
	t.known[d.GetId()] = d
	unchanged := before != nil && standing(before) == standing(d) && before.GetRound() == d.GetRound()
	unwanted := (t.want.Status.value != statusUnset && t.want.Status.value != d.GetStatus()) || (t.want.Breached && !d.GetSlaBreached())
	otherResult := t.want.TransformFailed && d.GetLastResult() != string(webhook.TransformFailed)
	if unchanged || unwanted || otherResult {
		return
	}
	at := d.GetFinishedAt()
	if at == nil {
		at = d.GetAcceptedAt()
	}
	t.say(d, "%s  %s  %-8s  %s to %s  %s", stamp(at), d.GetId(), word(d.GetPriority()), d.GetEvent(), d.GetEndpoint(), join(": ", standing(d), d.GetReason()))
}
