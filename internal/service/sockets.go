package service

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

const (
	// socketSeats is how many processes listen at once. Slack allows an app ten sockets,
	// and goes on counting one that has dropped for a while.
	socketSeats = 3
	// seatInterval is well within the term for which the store lends a seat.
	seatInterval = 5 * time.Second
)

// listenTo takes presses over an integration's socket for as long as this process has a seat.
func (p *process) listenTo(ctx context.Context, integration notify.Integration) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	holder := rand.Int64()
	var hangUp func()
	periodic.Run(ctx, seatInterval, func() {
		switch seated, err := p.engine.Express().TakeSeat(ctx, holder, socketSeats); {
		case err != nil: // a store that fails is told of elsewhere, and costs nobody a seat
		case seated && hangUp == nil:
			hangUp = p.openSocket(ctx, integration, giveUp)
		case !seated && hangUp != nil:
			hangUp()
			hangUp = nil
		}
	})
	if hangUp != nil {
		hangUp()
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = p.engine.Express().LeaveSeat(leaving, holder) // it lapses otherwise
}

func (p *process) openSocket(ctx context.Context, integration notify.Integration, onRefusal func()) (hangUp func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := integration.Listen(ctx); err != nil {
			p.metrics.NotificationFailed(integration.Name, true)
			p.log.Error(integration.Name+"'s buttons will not work over Socket Mode", "error", err)
			onRefusal()
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
