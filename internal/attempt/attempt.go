// Package attempt makes attempts at deliveries: admit, send while renewing the lease, and
// record. It knows nothing of Temporal. Make is for a workflow's, and RunDirect for those that have none.
package attempt

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	renewInterval = 2 * time.Second
	// recordPatience is how long a result waits for the store. Giving it up
	// would send the request again, beyond what the budget says.
	recordPatience = 10 * time.Minute
	recordTimeout  = 10 * time.Second
	recordInterval = 250 * time.Millisecond
	// Timeout bounds one attempt.
	Timeout = policy.MaxOverallTimeout + recordPatience + time.Minute
)

// Sender makes a request.
type Sender interface {
	Send(ctx context.Context, request sender.Request) webhook.Result
}

// Runner makes attempts, any number at once.
type Runner struct {
	Log    *slog.Logger
	engine *engine.Engine
	sender Sender
	// aborted ends when the process can wait no longer for the attempts under way, each of which read-locks underWay.
	aborted  context.Context
	abort    context.CancelFunc
	underWay sync.RWMutex
}

// NewRunner returns one that logs to the default logger.
func NewRunner(st *engine.Engine, send Sender) *Runner {
	r := &Runner{Log: slog.Default(), engine: st, sender: send}
	r.aborted, r.abort = context.WithCancel(context.Background())
	return r
}

// Abort cuts off the requests still under way, and waits until that is logged.
func (r *Runner) Abort() {
	r.abort()
	r.underWay.Lock()
	defer r.underWay.Unlock()
}

// Make makes the round's attempt with the given number, if the gate admits it, and returns how the
// round then stands. ctx ends only the wait to be admitted, which is long for want of room for a
// large payload. Only the store can call a request off, so that losing the caller never cuts one short.
func (r *Runner) Make(ctx context.Context, run webhook.Run, number int) (webhook.Progress, error) {
	r.underWay.RLock()
	defer r.underWay.RUnlock()
	admitting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer context.AfterFunc(r.aborted, giveUp)()
	ticket, progress, err := r.engine.Admit(admitting, run, number)
	if err != nil || ticket == nil {
		return progress, err
	}

	ctx = context.WithoutCancel(ctx)
	r.sendAndThen(ctx, ticket, func(result webhook.Result) { progress, err = r.record(ctx, ticket, result) })
	return progress, err
}

// sendAndThen renews the lease until the result has been recorded.
func (r *Runner) sendAndThen(ctx context.Context, ticket *engine.Ticket, record func(webhook.Result)) {
	sending, callOff := context.WithCancel(ctx)
	defer callOff()
	defer context.AfterFunc(r.aborted, callOff)()
	defer periodic.Start(renewInterval, func() {
		renewing, cancel := context.WithTimeout(ctx, renewInterval)
		defer cancel()
		if wanted, err := r.engine.Renew(renewing, ticket); err == nil && !wanted {
			callOff()
		}
	})()
	record(r.send(sending, ticket))
}

func (r *Runner) send(ctx context.Context, ticket *engine.Ticket) webhook.Result {
	time.Sleep(ticket.Delay)
	ctx, endSpan := telemetry.StartAttempt(ctx, ticket.Run, ticket.TraceParent, ticket.TraceState)
	result := r.sender.Send(ctx, sender.RequestTo(ticket.Endpoint, ticket.Run.ID, ticket.Run.Event, ticket.Body))
	ticket.Sent()
	endSpan(result)
	return result
}

func (r *Runner) record(ctx context.Context, ticket *engine.Ticket, result webhook.Result) (webhook.Progress, error) {
	complain := rate.Sometimes{Interval: time.Minute}
	for giveUpAt := time.Now().Add(recordPatience); ; time.Sleep(recordInterval) {
		trying, cancel := context.WithTimeout(ctx, recordTimeout)
		progress, err := r.engine.Record(trying, ticket, result)
		cancel()
		if _, rejected := errors.AsType[*webhook.Rejection](err); err == nil || rejected || r.aborted.Err() != nil || time.Now().After(giveUpAt) {
			return progress, err
		}
		complain.Do(func() {
			r.Log.Warn("could not record a result, and will keep trying", "delivery", ticket.Run.ID, "error", err)
		})
	}
}
