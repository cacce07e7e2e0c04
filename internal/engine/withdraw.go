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
		verdict := d.Withdraw(r)
		if verdict.Next == "" {
			return nil
		}
		return e.impose(d, verdict)
	}))
	if err != nil {
		return r, err
	}
	return eng.Redelivery(ctx, webhook.Caller{}, r.ID)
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
