package store

import (
	"context"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// LeaseTerm is how long an admitted request holds its slot unless it renews it.
	LeaseTerm = 8 * time.Second
	// rateLookahead is how far ahead the starter fills a rate limit's slots. The
	// gate books twice as far, so that what the starter sends is not sent back.
	rateLookahead = 300 * time.Millisecond
)

// Ticket admits one request.
type Ticket struct {
	Run      webhook.Run
	Endpoint webhook.Endpoint
	URLBy    tenancy.Author
	Timeouts policy.Timeouts
	Body     webhook.Body
	// Delay is the wait for the rate limit's slot.
	Delay                   time.Duration
	TraceParent, TraceState string

	attempt    webhook.Attempt
	request    int
	generation int64
	giveBack   func()
}

// Sent lets go of the body, whose room another request may be waiting for.
func (t *Ticket) Sent() {
	if t.Body = nil; t.giveBack != nil {
		t.giveBack()
	}
}

// Admit is the gate. It returns a ticket for the round's attempt with the given
// number, or nil and what stands instead: the end, a hold, or that attempt's
// recorded failure, since a recorded attempt is never sent again.
//
// A large payload first waits for room in memory, before it holds any of its endpoint's slots.
func (s *Store) Admit(ctx context.Context, run webhook.Run, number int) (*Ticket, webhook.Progress, error) {
	var borrowed passage
	ticket, progress, err := s.admit(ctx, run, number, &borrowed)
	if err != nil || borrowed.wanted == nil {
		return ticket, progress, err
	}
	var giveBack func()
	if borrowed.payload, giveBack, err = s.borrowPayload(ctx, borrowed.wanted); err != nil {
		return nil, progress, err
	}
	if ticket, progress, err = s.admit(ctx, run, number, &borrowed); err != nil || ticket == nil {
		giveBack()
		return nil, progress, err
	}
	ticket.giveBack = giveBack
	return ticket, progress, nil
}

// passage is a large payload: as the gate asks for it, and then as it is brought.
type passage struct {
	wanted  *largePayload
	payload []byte
}

func (s *Store) admit(ctx context.Context, run webhook.Run, number int, large *passage) (ticket *Ticket, progress webhook.Progress, err error) {
	err = s.withRun(ctx, run, func(e *lockedEndpoint, d *deliveryRow) (err error) {
		var hold webhook.Hold
		if ticket, large.wanted = nil, nil; d.Round == run.Round && d.Status == webhook.Pending && number > d.Spent {
			if ticket, hold, err = e.admit(d, large); err != nil || ticket != nil || large.wanted != nil {
				return err
			}
		}
		progress, err = e.progress(d, run.Round, hold)
		return err
	})
	return ticket, progress, err
}

func (e *lockedEndpoint) admit(d *deliveryRow, large *passage) (*Ticket, webhook.Hold, error) {
	switch {
	case d.stage == sending && e.now.Before(d.dueAt):
		return nil, webhook.HeldByRequest, nil
	case d.stage == backoff && e.now.Before(d.dueAt):
		return nil, webhook.HeldByRetry, nil
	case d.stage == sending:
		if err := e.requeue(d); err != nil {
			return nil, "", err
		}
	}
	d.hasWorkflow = true
	if !e.serves(d.Tenant) {
		return nil, "", e.end(d, e.orphaning())
	}
	if budget := e.rules.Budget(e.Endpoint.Endpoint, d.Priority); d.Spent >= budget {
		return nil, "", e.end(d, ending{webhook.Failed, fmt.Sprintf("its budget was lowered to %d, which it had spent", budget), incident.Dropped})
	}
	busy, err := e.load(e.Name)
	if err != nil {
		return nil, "", err
	}
	if hold := e.hold(busy); hold != "" {
		return nil, hold, e.requeue(d)
	}
	var payload []byte
	var size int
	ticket := &Ticket{}
	if err := e.get(`SELECT length(payload), CASE WHEN length(payload) <= $2 THEN payload END, trace_parent, trace_state FROM events WHERE id = $1`,
		d.eventID, smallPayload).scan(&size, &payload, &ticket.TraceParent, &ticket.TraceState); err != nil {
		return nil, "", err
	}
	if size > smallPayload {
		if payload = large.payload; payload == nil {
			large.wanted = &largePayload{*d, size}
			return nil, "", nil
		}
	}
	ticket.Body = webhook.Envelope(d.ID, d.Event, d.AcceptedAt, payload)
	return ticket, "", e.lease(d, ticket)
}

func (e *lockedEndpoint) hold(busy load) webhook.Hold {
	switch state := e.Circuit.State(e.now); {
	case e.PauseReason != "":
		return webhook.HeldByPause
	case state == breaker.Open, state == breaker.HalfOpen && busy.probing > 0:
		return webhook.HeldByCircuit
	case busy.sending >= e.MaxInFlight, e.nextSlot().Sub(e.now) > 2*rateLookahead:
		return webhook.HeldByLimit
	}
	return ""
}

func (e *lockedEndpoint) nextSlot() time.Time { return webhook.Later(e.nextSlotAt, e.now) }

func slotLength(rate float64) time.Duration { return time.Duration(float64(time.Second) / rate) }

func (e *lockedEndpoint) lease(d *deliveryRow, ticket *Ticket) error {
	d.requestAt = e.nextSlot()
	if e.RateLimit > 0 {
		e.nextSlotAt = d.requestAt.Add(slotLength(e.RateLimit))
	}
	d.stage, d.dueAt, d.probing = sending, e.now.Add(LeaseTerm), e.Circuit.State(e.now) == breaker.HalfOpen
	d.requests++
	ticket.Run, ticket.Endpoint, ticket.URLBy, ticket.Timeouts, ticket.Delay = d.run(), e.Endpoint.Endpoint, e.URLBy, e.rules.Timeouts, d.requestAt.Sub(e.now)
	ticket.attempt = webhook.Attempt{Round: d.Round, Number: d.Spent + 1, Probe: d.probing, StartedAt: d.requestAt}
	ticket.request, ticket.generation = d.requests, e.Circuit.Generation
	return e.saveStage(d)
}

// Renew extends a ticket's lease. It returns false once the request should stop,
// because the delivery has ended or another request has taken its place.
func (s *Store) Renew(ctx context.Context, ticket *Ticket) (wanted bool, err error) {
	err = s.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *deliveryRow) error {
		if wanted = ticket.current(d); !wanted {
			return nil
		}
		if d.stage != sending {
			// Take back a lease that lapsed while the store was down, but not one that a failed probe gave up.
			recorded, err := e.exists(`SELECT 1 FROM attempts WHERE delivery_id = $1 AND request = $2 AND kind <> 'interrupted'`, d.ID, ticket.request)
			if wanted = !recorded; err != nil || recorded {
				return err
			}
		}
		e.wakeIfLapsed(d)
		d.stage, d.dueAt, d.probing = sending, e.now.Add(LeaseTerm), ticket.attempt.Probe
		return e.saveStage(d)
	})
	return wanted, err
}

// wakeIfLapsed is for a request that turns up after its lease was taken back.
// The workflow may be asleep by then, and the starter wakes only what is queued.
func (e *lockedEndpoint) wakeIfLapsed(d *deliveryRow) {
	if d.stage != sending {
		e.wake(DeliveryWorkflow, string(d.ID), 0)
	}
}

// current reports whether the delivery still awaits this ticket's result.
func (t *Ticket) current(d *deliveryRow) bool {
	return d.Status == webhook.Pending && d.Round == t.Run.Round && d.requests == t.request && d.Spent < t.attempt.Number
}

// shownAttempts bounds the lines that a workflow's history carries.
const shownAttempts = 10

// progress reports on a round. A pending delivery that is not held has just had,
// or had already, the attempt that was asked for.
func (e *lockedEndpoint) progress(d *deliveryRow, round int, hold webhook.Hold) (webhook.Progress, error) {
	if d.Round != round {
		return webhook.Progress{Status: webhook.Canceled, Reason: fmt.Sprintf("round %d has taken over", d.Round)}, nil
	}
	attempts, err := e.attempts(d.ID, shownAttempts)
	progress := webhook.Progress{
		Status: d.Status, Reason: d.Reason, Hold: hold,
		Spent: d.Spent, Budget: e.rules.Budget(e.Endpoint.Endpoint, d.Priority),
	}
	if d.stage == backoff || d.stage == sending {
		progress.Wait = max(0, d.dueAt.Sub(e.now))
	}
	for _, attempt := range attempts {
		progress.Attempts = append(progress.Attempts, attemptLine(attempt))
		spent := attempt.Round == round && attempt.Number == d.Spent && attempt.Kind != webhook.Interrupted
		// Failed probes share their number with the attempt after them, which comes last.
		if spent && hold == "" && d.Status != webhook.Delivered {
			progress.Failure = attempt.Kind
		}
	}
	return progress, err
}

func attemptLine(attempt webhook.Attempt) string {
	name := fmt.Sprintf("attempt %d", attempt.Number)
	if attempt.Probe {
		name = "probe"
	}
	return fmt.Sprintf("%s, round %d, %s: %s after %s", incident.Stamp(attempt.StartedAt),
		attempt.Round, name, attempt.Summary(), attempt.Duration.Round(time.Millisecond))
}
