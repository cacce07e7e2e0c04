// Package periodic waits, and calls a function at an interval.
package periodic

import (
	"context"
	"time"
)

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Run calls fn now, and then at each interval until ctx ends.
func Run(ctx context.Context, interval time.Duration, fn func()) {
	for ticks := time.Tick(interval); ctx.Err() == nil; {
		fn()
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// Start calls fn after each interval, in the background. stop waits for a call that is under way.
func Start(interval time.Duration, fn func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	// Most are stopped before their first call, and so never need a goroutine.
	first := time.AfterFunc(interval, func() {
		defer close(stopped)
		Run(ctx, interval, fn)
	})
	return func() {
		cancel()
		if !first.Stop() {
			<-stopped
		}
	}
}
