package activities

import (
	"context"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// RedeliveryWindow is how many deliveries a redelivery keeps under way. No workflow reads it, so it may change.
const RedeliveryWindow = webhook.DefaultMaxInFlight

// TakeBatch opens the next rounds of a redelivery.
func (a *Deliveries) TakeBatch(ctx context.Context, id webhook.RedeliveryID) (store.Batch, error) {
	batch, err := a.store.TakeBatch(ctx, id, RedeliveryWindow)
	return batch, final(err)
}

// CancelRedelivery stops one whose workflow was canceled.
func (a *Deliveries) CancelRedelivery(ctx context.Context, id webhook.RedeliveryID) error {
	_, err := a.store.CancelRedelivery(ctx, webhook.TemporalUser, id)
	return final(err)
}
