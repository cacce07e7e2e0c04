package engine

import (
	"fmt"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file applies a verdict to a delivery, and is the only place where one ends.

// carryOut writes a verdict, with all that follows an end: the SLA, the counts, the incident, and the next in its line.
func (e *lockedEndpoint) carryOut(d *delivery.State, verdict delivery.Verdict) error {
	undecided := d.SLA == delivery.SLAOpen
	trouble := d.Follow(verdict, e.now)
	if !d.PromoteAt.IsZero() {
		e.ring(delivery.ViaPromotion)
	}
	if !d.Direct { // an exchange rings only where a workflow waits for the slot
		e.ring(delivery.ViaWorkflow)
	}
	if d.Stage != delivery.Ended {
		return e.db.SaveStage(d)
	}
	var err error
	switch {
	case verdict.Spoilt:
		err = e.chargeSpoilt(d)
	case trouble != nil:
		err = e.hit(d, *trouble)
	case undecided && d.SLA == delivery.SLAMet:
		e.tallies.Of(d, e.now).Met++
	}
	if err != nil {
		return err
	}
	if err := e.tallyEnd(d); err != nil {
		return err
	}
	if !verdict.Withdraws {
		e.countEnd(d)
	} else if err := e.countWithdrawal(d); err != nil {
		return err
	}
	alerted := trouble != nil && d.Incident != 0 && !e.open.Silent()
	if err := e.end(d, e.WhoIsTold(d, alerted, e.now)); err != nil {
		return err
	}
	return e.leaveLine(d)
}

// tallyEnd times only a first arrival. How late a repeat or a backfill is, is the choice of whoever asked for it.
func (e *lockedEndpoint) tallyEnd(d *delivery.State) error {
	e.tallies.Count(d)
	if d.Status != webhook.Delivered || d.Public().Backfilled {
		return nil
	}
	if d.Round > 1 {
		if repeat, err := e.db.ArrivedBefore(d); err != nil || repeat {
			return err
		}
	}
	e.tallies.Time(d)
	return nil
}

// impose is carryOut behind the workflow's back. It logs any request under way as cut off, and wakes the workflow for an end.
func (e *lockedEndpoint) impose(d *delivery.State, verdict delivery.Verdict) error {
	if d.Stage == delivery.Sending {
		cutOff := d.UnderWay()
		cutOff.Kind = webhook.Interrupted
		cutOff.Detail = "no result was recorded; the receiver may have got the request"
		if _, err := e.logOnce(d, cutOff); err != nil {
			return err
		}
	}
	if d.HasWorkflow && verdict.Next == delivery.Ended {
		e.wakeDelivery(d.ID)
	}
	return e.carryOut(d, verdict)
}

// end writes a delivery's end together with who is told of it. It fails the transaction rather than let a failure go untold.
func (t *tx) end(d *delivery.State, told delivery.Told) error {
	if !told.Accounts(d.Status) {
		return fmt.Errorf("delivery %s would end as %s with nobody told", d.ID, d.Status)
	}
	return t.db.SaveEnd(d, told.At)
}

func (t *tx) countEnd(d *delivery.State) {
	t.observe(func(o Observer) { o.Ended(d.Public()) })
	switch {
	case d.Redelivery == 0:
	case d.Status == webhook.Delivered:
		t.roundsOf(d.Redelivery).Delivered++
	default:
		t.roundsOf(d.Redelivery).Undelivered++
	}
}

func (t *tx) roundsOf(id webhook.RedeliveryID) *store.EndedRounds {
	if t.redelivered == nil {
		t.redelivered = map[webhook.RedeliveryID]*store.EndedRounds{}
	}
	if t.redelivered[id] == nil {
		t.redelivered[id] = &store.EndedRounds{}
	}
	return t.redelivered[id]
}
