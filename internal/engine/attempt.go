package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is one attempt: the gate admits it, its lease is renewed, and its result is recorded.

// Ticket admits one request.
type Ticket struct {
	Run webhook.Run
	// Endpoint is shared with other tickets, and must not be changed.
	Endpoint *Endpoint
	Event    webhook.Outgoing
	// Delay is the wait for the rate limit's slot.
	Delay                   time.Duration
	TraceParent, TraceState string
	// GiveBack, if set, returns the memory that was lent for its payload.
	GiveBack func()

	lease delivery.Lease
	// givenUp is set once its result is known to be an interruption. The log cannot tell that from a lease that only lapsed.
	givenUp atomic.Bool
}

// Sent lets go of the payload, whose room another request may be waiting for.
func (t *Ticket) Sent() {
	t.Event.Payload = nil
	if t.GiveBack != nil {
		t.GiveBack()
	}
}

// Request asks the gate for a round's attempt with some number.
type Request struct {
	Run    webhook.Run
	Number int
	// Direct says that no workflow is asking. It is then for the next attempt, and has no Number.
	Direct bool
	// Payload is the one that an earlier admission found Large.
	Payload []byte
}

// Admission is the gate's answer. Without a Ticket or Large, Progress has what stands instead: the end,
// a hold, or that attempt's recorded failure, since a recorded attempt is never sent again.
type Admission struct {
	Ticket   *Ticket
	Large    *LargePayload
	Progress webhook.Progress
}

// LargePayload is one that the caller must find room for and bring, before its delivery takes any of its endpoint's slots.
type LargePayload struct {
	Event, Endpoint, Tenant string
	Priority                webhook.Priority
	Size                    int
}

// LoadPayload reads it.
func (eng *Engine) LoadPayload(ctx context.Context, large LargePayload) ([]byte, error) {
	return eng.store.Read(ctx).Payload(large.Event)
}

// Admit brings a delivery that has been claimed to the gate.
func (eng *Engine) Admit(ctx context.Context, request Request) (admission Admission, err error) {
	err = eng.withRun(ctx, request.Run, func(e *lockedEndpoint, d *delivery.State) (err error) {
		admission, err = e.answer(d, request)
		if err != nil || admission.Ticket != nil || admission.Large != nil {
			return err
		}
		admission.Progress, err = e.progress(d, request.Run.Round, admission.Progress.Hold)
		return err
	})
	if err != nil {
		return Admission{}, err
	}
	return admission, nil
}

func (e *lockedEndpoint) answer(d *delivery.State, request Request) (Admission, error) {
	if d.Round != request.Run.Round {
		return Admission{}, nil
	}
	wanted := d.Direct
	if !request.Direct {
		if err := e.meetWorkflow(d); err != nil {
			return Admission{}, err
		}
		wanted = request.Number > d.Spent
	}
	if d.Status != webhook.Pending || !wanted {
		return Admission{}, nil
	}
	if hold := d.NotDue(e.now); hold != "" {
		return held(hold), nil
	}
	if d.Stage == delivery.Sending { // its lease has lapsed
		if err := e.impose(d, delivery.Verdict{Next: delivery.Queued}); err != nil {
			return Admission{}, err
		}
	}
	busy, err := e.db.Load(e.Name)
	if err != nil {
		return Admission{}, err
	}
	content, err := e.db.Content(d.EventID)
	if err != nil {
		return Admission{}, err
	}
	if content.Size > store.SmallPayload {
		content.Payload = request.Payload
	}
	admission, err := e.admit(d, busy, content)
	if err != nil || admission.Ticket == nil {
		return admission, err
	}
	return admission, e.db.SaveStage(d)
}

// meetWorkflow notes that a delivery's has come to the gate.
func (e *lockedEndpoint) meetWorkflow(d *delivery.State) error {
	d.HasWorkflow = true
	d.Direct = false
	if d.PromoteAt.IsZero() {
		return nil
	}
	d.PromoteAt = time.Time{}
	return e.db.SavePromotion(d.ID)
}

func held(by webhook.Hold) Admission { return Admission{Progress: webhook.Progress{Hold: by}} }

// admit is the gate, which every request passes. It leaves the caller to write a delivery that gets a ticket.
func (e *lockedEndpoint) admit(d *delivery.State, busy delivery.Load, content store.Content) (Admission, error) {
	verdict, err := e.unlessStopped(d, e.Admit(d, busy, e.now))
	if err != nil {
		return Admission{}, err
	}
	if verdict.Next != delivery.Sending {
		return held(verdict.Hold), e.carryOut(d, verdict)
	}
	if resent, err := e.resendEarlier(d); err != nil || resent {
		return held(webhook.HeldByOrder), err
	}
	if passed, err := e.passOver(d); err != nil || passed {
		return held(webhook.HeldByCircuit), err
	}
	if content.Size == 0 {
		return Admission{}, e.carryOut(d, delivery.Cancel(delivery.Erased))
	}
	if content.Payload == nil {
		large := LargePayload{Event: d.EventID, Endpoint: d.Endpoint, Tenant: d.Tenant, Priority: d.Priority, Size: content.Size}
		return Admission{Large: &large}, nil
	}
	if e.addressed == nil {
		if err := e.keepShape(); err != nil {
			return Admission{}, err
		}
		e.addressed = new(e.Endpoint)
	}
	lease := e.Lease(d, e.now)
	return Admission{Ticket: &Ticket{
		Run:         d.Run(),
		Endpoint:    e.addressed,
		Event:       d.Outgoing(content.Payload),
		Delay:       d.RequestAt.Sub(e.now),
		TraceParent: content.TraceParent,
		TraceState:  content.TraceState,
		lease:       lease,
	}}, nil
}

// passOver has a probe give way to one of a type that has not failed, and reports whether there is one.
func (e *lockedEndpoint) passOver(d *delivery.State) (bool, error) {
	if !e.PassesOver(d) {
		return false, nil
	}
	found, err := e.db.BringForward(&e.Endpoint, e.Types.Names(), d.TurnAt.Add(-time.Microsecond))
	if err != nil || !found {
		return false, err
	}
	e.feed(e.Name)
	e.ring(delivery.ViaWorkflow)
	return true, e.carryOut(d, delivery.Verdict{Next: delivery.Queued})
}

// Renew extends a ticket's lease. It returns false once the request should stop,
// because the delivery has ended, the request was given up, or another has taken its place.
func (eng *Engine) Renew(ctx context.Context, ticket *Ticket) (wanted bool, err error) {
	err = eng.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *delivery.State) (err error) {
		wanted, err = e.renew(d, ticket)
		return err
	})
	return wanted, err
}

func (e *lockedEndpoint) renew(d *delivery.State, ticket *Ticket) (wanted bool, err error) {
	lease := ticket.lease
	if !d.Awaits(lease) || ticket.givenUp.Load() {
		return false, nil
	}
	if d.Stage != delivery.Sending {
		// Take back a lease that lapsed while the store was down, but not one that a failed probe gave up.
		if recorded, err := e.db.HasResult(d.ID, lease.Request); err != nil || recorded {
			return false, err
		}
	}
	e.wakeIfLapsed(d)
	d.KeepSlot(lease.Attempt.Probe, e.now)
	return true, e.db.SaveStage(d)
}

// wakeIfLapsed is for a request that turns up after its lease was taken back.
// The workflow may be asleep by then, and the dispatcher wakes only what is queued.
func (e *lockedEndpoint) wakeIfLapsed(d *delivery.State) {
	if d.Stage != delivery.Sending && d.HasWorkflow {
		e.wakeDelivery(d.ID)
	}
}

// Record writes a request's result, and with it the circuit, the delivery's
// status and any trouble. Recording it again changes nothing.
func (eng *Engine) Record(ctx context.Context, ticket *Ticket, result webhook.Result) (progress webhook.Progress, err error) {
	err = eng.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *delivery.State) error {
		if d.Direct {
			e.feed(e.Name)
		}
		hold, err := e.record(d, Outcome{ticket, result})
		if err != nil {
			return err
		}
		progress, err = e.progress(d, ticket.Run.Round, hold)
		return err
	})
	return progress, err
}

func (e *lockedEndpoint) record(d *delivery.State, outcome Outcome) (webhook.Hold, error) {
	lease := outcome.Ticket.lease
	attempt := lease.Attempt
	attempt.Result = outcome.Result
	attempt.Process = e.process
	if attempt.Kind == webhook.Interrupted {
		outcome.Ticket.givenUp.Store(true)
	}
	if !d.Awaits(lease) { // an erasure may have ended it while the request was under way
		kept, err := e.db.HasPayload(d.EventID)
		if err != nil {
			return "", err
		}
		if !kept {
			attempt.Response = ""
			attempt.Detail = ""
		}
	}
	limited, err := e.isLimit(d, attempt.Result)
	if err != nil {
		return "", err
	}
	if limited {
		attempt.Kind = webhook.Limited
		e.Yield(attempt.RetryAfter, e.now)
	}
	fresh, err := e.logResult(d, lease, attempt)
	switch {
	case err != nil:
		return "", err
	case fresh && d.Awaits(lease):
		e.wakeIfLapsed(d)
		return e.learn(d, attempt, lease.Generation)
	case d.Status == webhook.Pending && d.Spent < attempt.Number:
		return webhook.HeldByRequest, nil
	}
	return "", nil
}

func (e *lockedEndpoint) isLimit(d *delivery.State, result webhook.Result) (bool, error) {
	throttling := e.Throttling(d, result, e.now)
	if throttling != delivery.ALimitUnlessAlone {
		return throttling == delivery.ALimit, nil
	}
	busy, err := e.db.Load(e.Name)
	return busy.Sending > 1, err
}

// logResult reports whether the log lacked it. A request that another has replaced stays
// interrupted, so that the log shows no more completed attempts than the budget.
func (t *tx) logResult(d *delivery.State, lease delivery.Lease, attempt webhook.Attempt) (fresh bool, err error) {
	switch {
	case d.Stage == delivery.Sending && d.Awaits(lease): // which it could not be with a result in the log, so there is no need to ask
		t.observe(func(o Observer) { o.Attempted(d.Public(), attempt) })
		return true, t.db.LogAttempt(d, attempt)
	case lease.Request == d.Requests:
		return t.logOnce(d, attempt)
	}
	detail := "its result, " + attempt.Summary() + ", came after another request had taken its place"
	return false, t.db.ExplainInterruption(d.ID, lease.Request, detail)
}

func (t *tx) logOnce(d *delivery.State, attempt webhook.Attempt) (fresh bool, err error) {
	fresh, err = t.db.LogAttemptOnce(d, attempt)
	if fresh {
		t.observe(func(o Observer) { o.Attempted(d.Public(), attempt) })
	}
	return fresh, err
}

// learn applies what an attempt makes of its delivery, and what it shows of its receiver.
func (e *lockedEndpoint) learn(d *delivery.State, attempt webhook.Attempt, generation int64) (webhook.Hold, error) {
	lesson := e.Learn(d, attempt, generation, e.stormedType(), e.now)
	e.NoteFailure(lesson, d.Event, e.now)
	if d.Tenant == e.Tenant {
		e.WatchAnswer(attempt.Result, e.now)
	}
	if err := e.lookUpPast(d.Event); err != nil {
		return "", err
	}
	verdict, err := e.unlessStopped(d, e.Judge(d, attempt, d.Jitter()))
	if err != nil {
		return "", err
	}
	e.moveCircuit(lesson.Circuit)
	if lesson.Tripped != nil {
		known := e.open != nil
		if err := e.addTrouble(*lesson.Tripped); err != nil {
			return "", err
		}
		if known && !attempt.Probe {
			e.open.ChangeCause(lesson.Tripped.Cause, e.now)
		}
	}
	if err := e.carryOut(d, verdict); err != nil {
		return "", err
	}
	switch {
	case lesson.Succeeded: // after the verdict, since a late success is trouble first
		return verdict.Hold, e.succeed()
	case lesson.Disable:
		return verdict.Hold, e.tell(webhook.Disabled)
	case lesson.PauseReason != "":
		e.PauseReason = "it " + lesson.PauseReason
		e.PausedBy = tenancy.Receiver
		if e.open != nil {
			e.open.NotePause(lesson.PauseReason, e.now)
		}
	}
	return verdict.Hold, nil
}

// shownAttempts bounds the lines that a workflow's history carries.
const shownAttempts = 10

func (e *lockedEndpoint) progress(d *delivery.State, round int, hold webhook.Hold) (webhook.Progress, error) {
	latest, err := e.db.Attempts(d.ID, shownAttempts)
	if err != nil {
		return webhook.Progress{}, err
	}
	return e.Progress(d, round, hold, latest, e.now), nil
}
