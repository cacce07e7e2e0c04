package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// withdrawRounds ends those that a stopped redelivery has opened, but for any whose request is at the receiver.
// It returns how the redelivery then stands.
func (eng *Engine) withdrawRounds(ctx context.Context, r webhook.Redelivery) (webhook.Redelivery, error) {
	waiting := func(db *store.Tx) (store.Batch, error) { return db.WaitingIn(r.ID) }
	err := eng.sweep(ctx, waiting, oneByOne(func(e *lockedEndpoint, d *delivery.State) error {
		if d.Redelivery != r.ID || d.Stage == delivery.Ended || d.Stage == delivery.Sending {
			return nil
		}
		return e.impose(d, d.Withdraw(r))
	}))
	if err != nil {
		return r, err
	}
	return eng.Redelivery(ctx, webhook.Caller{}, r.ID)
}

// unlessStopped is a verdict that would have a delivery go on or, if its redelivery has been stopped, its withdrawal.
// The gate asks, and so does each result, so that nothing depends on withdrawRounds having met the delivery.
func (t *tx) unlessStopped(d *delivery.State, verdict delivery.Verdict) (delivery.Verdict, error) {
	if d.Redelivery == 0 || verdict.Next == delivery.Ended {
		return verdict, nil
	}
	r, err := t.db.Redelivery(d.Redelivery)
	if err != nil && !missing(err) {
		return verdict, err
	}
	if r.State != webhook.RedeliveryCanceled {
		return verdict, nil
	}
	withdrawal := d.Withdraw(r.Redelivery)
	withdrawal.Spends = verdict.Spends
	return withdrawal, nil
}

// countWithdrawal undoes the counts of a round's opening.
func (e *lockedEndpoint) countWithdrawal(d *delivery.State) error {
	e.roundsOf(d.Redelivery).Withdrawn++
	if d.Status != webhook.Failed {
		return nil
	}
	if err := e.db.SaveByHandOnly(d.ID); err != nil { // a person has said that it is not to go
		return err
	}
	return e.recountFailures(d.Incident, +1)
}
