package service

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/hookgov/hookgov/escalation/slack"
	"github.com/hookgov/hookgov/internal/notify"
)

const (
	// socketSeats is how many processes listen at once. Slack allows an app ten sockets,
	// and goes on counting one that has dropped for a while.
	socketSeats = 3
	// seatInterval is well within the term for which the store lends a seat.
	seatInterval = 5 * time.Second
)

// listenToSlack takes presses over Socket Mode for as long as this process has a seat.
func (p *process) listenToSlack(ctx context.Context) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	holder := rand.Int64()
	var hangUp func()
	every(ctx, seatInterval, func() {
		switch seated, err := p.store.Express().TakeSeat(ctx, holder, socketSeats); {
		case err != nil: // a store that fails is told of elsewhere, and costs nobody a seat
		case seated && hangUp == nil:
			hangUp = p.openSocket(ctx, giveUp)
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
	_ = p.store.Express().LeaveSeat(leaving, holder) // it lapses otherwise
}

func (p *process) openSocket(ctx context.Context, onRefusal func()) (hangUp func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := slack.Listen(ctx, p.SlackAppToken, p.SlackAPIURL, p.store.Installation(), p.store.Express(), p.log); err != nil {
			p.metrics.NotificationFailed(notify.Slack, true)
			p.log.Error("Slack's buttons will not work over Socket Mode", "error", err)
			onRefusal()
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
