package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// recordPatience is how long a result waits for the store. Giving it up
	// would send the request again, beyond what the budget says.
	recordPatience = 10 * time.Minute
	recordInterval = 250 * time.Millisecond
	// AttemptTimeout bounds one Attempt.
	AttemptTimeout = policy.MaxOverallTimeout + recordPatience + time.Minute
)

type requestSender interface {
	Send(ctx context.Context, request sender.Request) webhook.Result
}

// Deliveries are the activities of Delivery and Redelivery.
type Deliveries struct {
	store  *store.Store
	sender requestSender
	// aborted ends when the process can wait no longer for the requests under way.
	aborted context.Context
	// underWay is read-locked by each of them.
	underWay sync.RWMutex
}

// NewDeliveries returns them, and a function for the end of a drain that cuts off
// the requests still under way and waits until that is logged.
func NewDeliveries(st *store.Store, send requestSender) (deliveries *Deliveries, abort func()) {
	aborted, cancel := context.WithCancel(context.Background())
	deliveries = &Deliveries{store: st, sender: send, aborted: aborted}
	return deliveries, func() {
		cancel()
		deliveries.underWay.Lock()
		defer deliveries.underWay.Unlock()
	}
}

// AttemptInput names a round, and how many of its attempts were spent before this activity.
type AttemptInput struct {
	Run   webhook.Run `json:"run"`
	Spent int         `json:"spent"`
}

// Attempt makes the round's next attempt, if the gate admits it. A receiver's
// failure is an error whose type is its kind, whose details are the progress, and
// whose next retry delay is the policy's jittered wait.
func (a *Deliveries) Attempt(ctx context.Context, input AttemptInput) (webhook.Progress, error) {
	a.underWay.RLock()
	defer a.underWay.RUnlock()

	number := input.Spent + int(activity.GetInfo(ctx).Attempt)
	ticket, progress, err := a.admit(ctx, input.Run, number)
	if err == nil && ticket != nil {
		progress, err = a.send(ctx, ticket)
	}
	if _, rejected := errors.AsType[*webhook.Rejection](err); rejected {
		return progress, final(err)
	}
	if err != nil {
		return progress, temporal.NewNonRetryableApplicationError(err.Error(), OwnFault, nil)
	}
	// A crash costs Temporal an attempt that the log does not count. Returning
	// lets the workflow enter again with the true number.
	if progress.Failure == "" || number > progress.Spent {
		return progress, nil
	}
	message := fmt.Sprintf("attempt %d of %d failed: %s\n%s", progress.Spent, progress.Budget, progress.Failure, strings.Join(progress.Attempts, "\n"))
	return progress, temporal.NewApplicationErrorWithOptions(message, string(progress.Failure), temporal.ApplicationErrorOptions{
		Details:        []any{progress},
		NextRetryDelay: max(progress.Wait, time.Millisecond), // zero would mean the policy's own backoff
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

// admit may wait long, for room for a large payload.
func (a *Deliveries) admit(ctx context.Context, run webhook.Run, number int) (*store.Ticket, webhook.Progress, error) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer context.AfterFunc(a.aborted, giveUp)()
	defer keepAlive(ctx, func() {
		select {
		case <-activity.GetWorkerStopChannel(ctx): // a request begun now might be cut off
			giveUp()
		default:
		}
	})()
	return a.store.Admit(ctx, run, number)
}

// send outlives the activity's context: only the store can call a request off,
// so that losing Temporal never cuts one short.
func (a *Deliveries) send(ctx context.Context, ticket *store.Ticket) (webhook.Progress, error) {
	detached := context.WithoutCancel(ctx)
	requestCtx, callOff := context.WithCancel(detached)
	defer callOff()
	defer context.AfterFunc(a.aborted, callOff)()
	defer keepAlive(ctx, func() {
		renewCtx, cancel := context.WithTimeout(detached, heartbeatInterval)
		defer cancel()
		if wanted, err := a.store.Renew(renewCtx, ticket); err == nil && !wanted {
			callOff()
		}
	})()

	if ticket.Delay > 0 {
		time.Sleep(ticket.Delay)
	}
	requestCtx, endSpan := telemetry.StartAttempt(requestCtx, ticket.Run, ticket.TraceParent, ticket.TraceState)
	result := a.sender.Send(requestCtx, sender.Request{
		Endpoint: ticket.Endpoint, DeliveryID: ticket.Run.ID, Event: ticket.Run.Event, Body: ticket.Body, Timeouts: ticket.Timeouts,
		OwnURL: ticket.URLBy == tenancy.Operator,
	})
	ticket.Sent()
	endSpan(result)
	return a.record(detached, ticket, result)
}

func (a *Deliveries) record(ctx context.Context, ticket *store.Ticket, result webhook.Result) (webhook.Progress, error) {
	complain := rate.Sometimes{Interval: time.Minute}
	for giveUpAt := time.Now().Add(recordPatience); ; time.Sleep(recordInterval) {
		tryCtx, cancel := context.WithTimeout(ctx, HeartbeatTimeout)
		progress, err := a.store.Record(tryCtx, ticket, result)
		cancel()
		if _, rejected := errors.AsType[*webhook.Rejection](err); err == nil || rejected || a.aborted.Err() != nil || time.Now().After(giveUpAt) {
			return progress, err
		}
		complain.Do(func() {
			activity.GetLogger(ctx).Warn("could not record a result, and will keep trying", "delivery", ticket.Run.ID, "error", err)
		})
	}
}

// CancelDelivery ends a round whose workflow was canceled, and returns how it stands.
func (a *Deliveries) CancelDelivery(ctx context.Context, run webhook.Run) (webhook.Progress, error) {
	progress, err := a.store.CancelRun(ctx, run, "its workflow was canceled in Temporal")
	return progress, final(err)
}
