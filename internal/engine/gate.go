package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Ticket admits one request.
type Ticket struct {
	Run      webhook.Run
	Endpoint delivery.Endpoint
	Body     webhook.Body
	// Delay is the wait for the rate limit's slot.
	Delay                   time.Duration
	TraceParent, TraceState string

	lease    delivery.Lease
	giveBack func()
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
func (s *Engine) Admit(ctx context.Context, run webhook.Run, number int) (*Ticket, webhook.Progress, error) {
	return s.admit(ctx, run, number, false)
}

// AdmitLarge is Admit for a direct delivery that Exchange has claimed.
func (s *Engine) AdmitLarge(ctx context.Context, run webhook.Run) (*Ticket, error) {
	ticket, _, err := s.admit(ctx, run, 1, true)
	return ticket, err
}

func (s *Engine) admit(ctx context.Context, run webhook.Run, number int, direct bool) (ticket *Ticket, progress webhook.Progress, err error) {
	var large largePayload
	admit := func(e *lockedEndpoint, d *delivery.State) (err error) {
		if d.Round == run.Round && !direct && !d.HandOverAt.IsZero() {
			if err := e.finishHandOver(d); err != nil {
				return err
			}
		}
		var hold webhook.Hold
		if ticket, large.size = nil, 0; d.Round == run.Round && d.Status == webhook.Pending && number > d.Spent {
			if !direct {
				d.HasWorkflow, d.Direct = true, false
			}
			if ticket, hold, err = e.admit(d, &large); err != nil || ticket != nil || large.size > 0 {
				return err
			}
		}
		progress, err = e.progress(d, run.Round, hold)
		return err
	}
	if err = s.withRun(ctx, run, admit); err != nil || large.size == 0 {
		return ticket, progress, err
	}
	giveBack, err := s.borrowPayload(ctx, &large)
	if err != nil {
		return nil, progress, err
	}
	if err = s.withRun(ctx, run, admit); err != nil || ticket == nil {
		giveBack()
		return nil, progress, err
	}
	ticket.giveBack = giveBack
	return ticket, progress, nil
}

func (e *lockedEndpoint) admit(d *delivery.State, large *largePayload) (*Ticket, webhook.Hold, error) {
	if hold := d.NotDue(e.now); hold != "" {
		return nil, hold, nil
	}
	if d.Stage == delivery.Sending { // its lease has lapsed
		if err := e.impose(d, delivery.Verdict{Next: delivery.Queued}); err != nil {
			return nil, "", err
		}
	}
	busy, err := e.load(e.Name)
	if err != nil {
		return nil, "", err
	}
	if verdict := e.Admit(d, busy, e.now); verdict.Next != delivery.Sending {
		return nil, verdict.Hold, e.carryOut(d, verdict)
	}
	if resent, err := e.resendEarlier(d); err != nil || resent {
		return nil, webhook.HeldByOrder, err
	}
	var c content
	if err := e.get(`SELECT `+contentFields+` FROM events WHERE id = $1`, d.EventID).scan(c.columns()...); err != nil {
		return nil, "", err
	}
	if c.size == 0 {
		return nil, "", e.carryOut(d, delivery.Cancel(delivery.Erased))
	}
	if c.size > smallPayload {
		if c.payload = large.borrowed; c.payload == nil {
			*large = largePayload{State: *d, size: c.size}
			return nil, "", nil
		}
	}
	ticket := e.ticket(d, c)
	return ticket, "", e.saveStage(d)
}

// content is what a request needs of its event. It has the payload only if that is small.
type content struct {
	size                    int
	payload                 []byte
	traceParent, traceState string
}

var contentFields = `length(payload), CASE WHEN length(payload) <= ` + strconv.Itoa(smallPayload) + ` THEN payload END, trace_parent, trace_state`

func (c *content) columns() []any { return []any{&c.size, &c.payload, &c.traceParent, &c.traceState} }

// ticket leases a delivery that the gate has admitted, which is then to be saved.
func (e *lockedEndpoint) ticket(d *delivery.State, c content) *Ticket {
	ticket := &Ticket{Run: d.Run(), Endpoint: e.Endpoint, TraceParent: c.traceParent, TraceState: c.traceState, lease: e.Lease(d, e.now)}
	ticket.Body, ticket.Delay = e.Rules.Body.Wrap(d.ID, d.Event, d.AcceptedAt, c.payload), d.RequestAt.Sub(e.now)
	return ticket
}

// Renew extends a ticket's lease. It returns false once the request should stop,
// because the delivery has ended or another request has taken its place.
func (s *Engine) Renew(ctx context.Context, ticket *Ticket) (wanted bool, err error) {
	err = s.withRun(ctx, ticket.Run, func(e *lockedEndpoint, d *delivery.State) error {
		if wanted = d.Awaits(ticket.lease); !wanted {
			return nil
		}
		if d.Stage != delivery.Sending {
			// Take back a lease that lapsed while the store was down, but not one that a failed probe gave up.
			recorded, err := e.exists(`SELECT 1 FROM attempts WHERE delivery_id = $1 AND request = $2 AND kind <> 'interrupted'`, d.ID, ticket.lease.Request)
			if wanted = !recorded; err != nil || recorded {
				return err
			}
		}
		e.wakeIfLapsed(d)
		d.Stage, d.DueAt, d.Probing = delivery.Sending, e.now.Add(delivery.LeaseTerm), ticket.lease.Attempt.Probe
		return e.saveStage(d)
	})
	return wanted, err
}

// wakeIfLapsed is for a request that turns up after its lease was taken back.
// The workflow may be asleep by then, and the starter wakes only what is queued.
func (e *lockedEndpoint) wakeIfLapsed(d *delivery.State) {
	if d.Stage != delivery.Sending && d.HasWorkflow {
		e.wake(DeliveryWorkflow, string(d.ID), 0)
	}
}

// shownAttempts bounds the lines that a workflow's history carries.
const shownAttempts = 10

func (e *lockedEndpoint) progress(d *delivery.State, round int, hold webhook.Hold) (webhook.Progress, error) {
	latest, err := e.attempts(d.ID, shownAttempts)
	return e.Progress(d, round, hold, latest, e.now), err
}
