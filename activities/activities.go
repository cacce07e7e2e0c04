// Package activities adapts the engine, the dispatcher and the relay to Temporal.
// Every activity is safe to repeat, and takes and returns no secret.
package activities

import (
	"errors"
	"time"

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
