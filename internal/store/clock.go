package store

import (
	"context"
	"sync/atomic"
	"time"
)

// clockTolerance is how far a process's clock may be from PostgreSQL's and still be used as it is.
const clockTolerance = 100 * time.Millisecond

// clock is the process's own, set by PostgreSQL's. One that ran ahead would otherwise mark breaches
// early, and take back the leases of the others.
type clock struct {
	own    func() time.Time
	offset atomic.Int64
}

// Now is the time by that clock.
func (s *Store) Now() time.Time { return s.clock.own().Add(s.ClockOffset()) }

// ClockOffset is how far PostgreSQL's clock is ahead of this process's, or zero if they agree.
func (s *Store) ClockOffset() time.Duration { return time.Duration(s.clock.offset.Load()) }

// SetClock compares the clocks again. A slow answer proves less, and so moves it less.
func (s *Store) SetClock(ctx context.Context) error {
	if s.dialect.clock == "" {
		return nil
	}
	var theirs time.Time
	asked := s.clock.own()
	if err := s.Read(ctx).get(s.dialect.clock).scan(&theirs); err != nil {
		return err
	}
	least, most := theirs.Sub(s.clock.own()), theirs.Sub(asked)
	if least < clockTolerance && most > -clockTolerance && most-least < clockTolerance {
		least, most = 0, 0
	}
	s.clock.offset.Store(int64(min(max(s.ClockOffset(), least), most)))
	return nil
}
