// Package activities adapts the store, the sender and the notifiers to Temporal.
// Every activity is safe to repeat, and takes and returns no secret.
package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/hookgov/hookgov/internal/webhook"
)

// The error types of failures that are not a receiver's.
const (
	// Rejected is a request that is wrong, and so is not tried again.
	Rejected = "rejected"
	// OwnFault is a failure of hookgov's own, which spends no attempt.
	OwnFault = "hookgov_fault"
)

// HeartbeatTimeout is how soon a dead worker's activity is given to another.
const HeartbeatTimeout = 10 * time.Second

const heartbeatInterval = 2 * time.Second

// final stops the retries of a rejection. Any other error is retried.
func final(err error) error {
	if rejection, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return temporal.NewNonRetryableApplicationError(rejection.Error(), Rejected, nil)
	}
	return err
}

// keepAlive heartbeats, and calls also if that is set, until it is stopped.
func keepAlive(ctx context.Context, also func()) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-stopping:
				return
			case <-ticker.C:
				if activity.RecordHeartbeat(ctx); also != nil {
					also()
				}
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
