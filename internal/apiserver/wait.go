package apiserver

import (
	"context"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	defaultWait = 30 * time.Second
	// A tenth of the time left, within these bounds, is kept for the reply.
	minReplyMargin = 200 * time.Millisecond
	maxReplyMargin = time.Second
	// The store is polled, since any process may be the one that delivers.
	firstPoll   = 5 * time.Millisecond
	longestPoll = 500 * time.Millisecond
)

// await fills in deliveries until all have ended or it is time to reply. It
// cannot fail: the event is accepted, and its producer must learn the IDs.
func (s *server) await(ctx context.Context, deliveries []*v1.Delivery) {
	wait, margin := defaultWait, maxReplyMargin
	if deadline, bounded := ctx.Deadline(); bounded {
		left := time.Until(deadline)
		margin = min(max(left/10, minReplyMargin), maxReplyMargin, left/2)
		wait = left - margin
	}
	waiting, stop := s.untilStop(ctx)
	defer stop()
	waiting, cancel := context.WithTimeout(waiting, wait)
	defer cancel()

	// One at a time, so that a poll costs the same however wide the fan-out.
	for pace := (pacer{}); len(deliveries) > 0; {
		if s.refresh(waiting, deliveries) && hasEnded(deliveries[0]) {
			deliveries = deliveries[1:]
		} else if !pace.pause(waiting) {
			break
		}
	}

	lastLook, cancel := context.WithTimeout(ctx, margin/2)
	defer cancel()
	for len(deliveries) > 0 && s.refresh(lastLook, deliveries) {
		deliveries = deliveries[1:]
	}
}

// refresh reads the first of the deliveries again, and reports whether it could.
func (s *server) refresh(ctx context.Context, deliveries []*v1.Delivery) bool {
	id := webhook.DeliveryID(deliveries[0].GetId())
	fresh, err := s.readDelivery(ctx, id)
	if err == nil {
		deliveries[0] = fresh
	} else if ctx.Err() == nil {
		s.Log.WarnContext(ctx, "cannot read a delivery that a producer waits for", "delivery", id, "error", err)
	}
	return err == nil
}

func (s *server) WatchDelivery(ctx context.Context, request *v1.WatchDeliveryRequest, stream *connect.ServerStream[v1.WatchDeliveryResponse]) error {
	id, err := engine.ParseDeliveryID("id", request.GetId())
	if err != nil {
		return err
	}
	watching, stop := s.untilStop(ctx)
	defer stop()
	var sent *v1.Delivery
	for pace := (pacer{}); ; {
		// A stream can last for days, and must not outlive its token or its rights.
		ctx, err := s.admitAgain(ctx)
		if err != nil {
			return err
		}
		current, err := s.readDelivery(ctx, id)
		if err != nil {
			return err
		}
		if !proto.Equal(current, sent) {
			if err := s.noteAnswersRead(ctx, current); err != nil {
				return err
			}
			if err := stream.Send(&v1.WatchDeliveryResponse{Delivery: current}); err != nil {
				return err
			}
			sent, pace = current, pacer{}
		}
		switch {
		case hasEnded(current):
			return nil
		case pace.pause(watching):
		case ctx.Err() != nil:
			return ctx.Err()
		default:
			return connect.NewError(connect.CodeUnavailable, errStopping)
		}
	}
}

func hasEnded(delivery *v1.Delivery) bool {
	return delivery.GetStatus() != v1.DeliveryStatus_DELIVERY_STATUS_PENDING
}

// pacer spaces polls further and further apart.
type pacer struct{ last time.Duration }

func (p *pacer) pause(ctx context.Context) bool {
	p.last = min(max(p.last*3/2, firstPoll), longestPoll)
	return periodic.Sleep(ctx, p.last)
}
