package cli

import (
	"context"
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/periodic"
)

const (
	pollInterval    = 500 * time.Millisecond
	maxPollInterval = 5 * time.Second
)

// poll calls step until it reports that it is done, and waits out a server that
// is restarting. Callers reach the server once before, so a wrong address fails.
func (c *client) poll(ctx context.Context, step func() (done bool, err error)) error {
	var failing bool
	for {
		began := time.Now()
		done, err := step()
		failure, _ := errors.AsType[*callError](err)
		switch {
		case err == nil && (done || c.writeErr != nil):
			return nil
		case err == nil:
			failing = false
		case failure == nil || !failure.transient:
			return err
		case !failing:
			failing = true
			c.notef("Trying again until it answers: %v", err)
		}
		// A slow step earns as long a rest, to spare a server that is struggling.
		if !periodic.Sleep(ctx, min(max(pollInterval, time.Since(began)), maxPollInterval)) {
			return errInterrupted
		}
	}
}
