package dispatch

import (
	"context"
	"errors"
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
	// recordPatience is how long a result waits for the store. Giving it up would send the request again, beyond what the budget says.
	recordPatience = 10 * time.Minute
	recordTimeout  = 10 * time.Second
	recordInterval = 250 * time.Millisecond

	// AttemptTimeout bounds one attempt.
	AttemptTimeout = policy.MaxOverallTimeout + recordPatience + time.Minute
)

// Attempt makes the round's attempt with the given number for its workflow, if the gate admits it, and returns how
// the round then stands. ctx ends only the wait to be admitted, which is long for want of room for a large
// payload. Only the engine can call a request off, so that losing the caller never cuts one short.
func (d *Dispatcher) Attempt(ctx context.Context, run webhook.Run, number int) (webhook.Progress, error) {
	d.requesting.RLock()
	defer d.requesting.RUnlock()
	admitting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer context.AfterFunc(d.aborted, giveUp)()
	admission, err := d.Admit(admitting, engine.Request{Run: run, Number: number})
	progress := admission.Progress
	if err != nil || admission.Ticket == nil {
		return progress, err
	}
	ctx = context.WithoutCancel(ctx)
	d.sendAndThen(ctx, admission.Ticket, func(result webhook.Result) { progress, err = d.record(ctx, admission.Ticket, result) })
	return progress, err
}

// Admit is the engine's, and finds room for a large payload.
func (d *Dispatcher) Admit(ctx context.Context, request engine.Request) (engine.Admission, error) {
	admission, err := d.engine.Admit(ctx, request)
	if err != nil || admission.Large == nil {
		return admission, err
	}
	payload, giveBack, err := d.payloads.borrow(ctx, *admission.Large)
	if err != nil {
		return engine.Admission{}, err
	}
	request.Payload = payload
	admission, err = d.engine.Admit(ctx, request)
	if admission.Ticket == nil {
		giveBack()
		return admission, err
	}
	admission.Ticket.GiveBack = giveBack
	return admission, nil
}

// sendAndThen renews the lease until the result has been recorded.
func (d *Dispatcher) sendAndThen(ctx context.Context, ticket *engine.Ticket, record func(webhook.Result)) {
	sending, callOff := context.WithCancel(ctx)
	defer callOff()
	defer context.AfterFunc(d.aborted, callOff)()
	stopRenewing := periodic.Start(renewInterval, func() {
		renewing, cancel := context.WithTimeout(ctx, renewInterval)
		defer cancel()
		if wanted, err := d.engine.Renew(renewing, ticket); err == nil && !wanted {
			callOff()
		}
	})
	defer stopRenewing()
	record(d.send(sending, ticket))
}

func (d *Dispatcher) send(ctx context.Context, ticket *engine.Ticket) webhook.Result {
	time.Sleep(ticket.Delay)
	ctx, endSpan := telemetry.StartAttempt(ctx, ticket.Run, ticket.TraceParent, ticket.TraceState)
	result := d.makeAndSend(ctx, ticket)
	ticket.Sent()
	endSpan(result)
	return result
}

// makeAndSend runs any transform here, where it holds up no transaction.
func (d *Dispatcher) makeAndSend(ctx context.Context, ticket *engine.Ticket) webhook.Result {
	request, err := sender.RequestTo(*ticket.Endpoint, ticket.Event)
	if err != nil {
		return webhook.Result{Kind: webhook.TransformFailed, Detail: ticket.Endpoint.Rules.Transform + ": " + err.Error()}
	}
	return d.sender.Send(ctx, request)
}

func (d *Dispatcher) record(ctx context.Context, ticket *engine.Ticket, result webhook.Result) (webhook.Progress, error) {
	giveUpAt := time.Now().Add(recordPatience)
	complain := rate.Sometimes{Interval: time.Minute}
	for {
		trying, cancel := context.WithTimeout(ctx, recordTimeout)
		progress, err := d.engine.Record(trying, ticket, result)
		cancel()
		rejected := errors.As(err, new(*webhook.Rejection))
		if err == nil || rejected || d.aborted.Err() != nil || time.Now().After(giveUpAt) {
			return progress, err
		}
		complain.Do(func() {
			d.log.Warn("could not record a result, and will keep trying", "delivery", ticket.Run.ID, "error", err)
		})
		time.Sleep(recordInterval)
	}
}
