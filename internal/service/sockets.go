package service

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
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

// socket takes presses over an integration's socket for as long as this process has a seat.
type socket struct {
	*process
	integration notify.Integration
	holder      int64
	// hangUp is set while it listens.
	hangUp  func()
	refused atomic.Bool
}

func (p *process) socketLoop(integration notify.Integration) periodic.Loop {
	s := &socket{process: p, integration: integration, holder: rand.Int64()}
	return periodic.Loop{Name: "listen to " + integration.Name, Every: seatInterval, Step: s.keepSeat, Stop: s.leave}
}

func (s *socket) keepSeat(ctx context.Context) error {
	if s.refused.Load() {
		return nil
	}
	seated, err := s.engine.Express().TakeSeat(ctx, s.holder, socketSeats)
	switch {
	case err != nil: // which costs nobody a seat
		return err
	case seated && s.hangUp == nil:
		s.open(ctx)
	case !seated:
		s.close()
	}
	return nil
}

func (s *socket) open(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		if err := s.integration.Listen(ctx); err != nil {
			s.metrics.NotificationFailed(s.integration.Name, true)
			s.log.Error(s.integration.Name+"'s buttons will not work over Socket Mode", "error", err)
			s.refused.Store(true)
			s.leaveSeat()
		}
	})
	s.hangUp = func() {
		cancel()
		listening.Wait()
	}
}

func (s *socket) close() {
	if s.hangUp != nil {
		s.hangUp()
		s.hangUp = nil
	}
}

func (s *socket) leave() {
	s.close()
	s.leaveSeat()
}

func (s *socket) leaveSeat() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.engine.Express().LeaveSeat(ctx, s.holder) // it lapses otherwise
}
