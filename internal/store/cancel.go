package store

import (
	"context"

	"github.com/hookgov/hookgov/internal/webhook"
)

// CancelRun ends a round whose workflow was canceled or terminated in Temporal,
// and returns how the round stands.
func (s *Store) CancelRun(ctx context.Context, run webhook.Run, reason string) (progress webhook.Progress, err error) {
	err = s.withRun(ctx, run, func(e *lockedEndpoint, d *deliveryRow) (err error) {
		if d.Round == run.Round && d.Status == webhook.Pending {
			d.hasWorkflow = false // there is none left to tell
			if err := e.endUnasked(d, ending{status: webhook.Canceled, reason: reason}); err != nil {
				return err
			}
		}
		progress, err = e.progress(d, run.Round, "")
		return err
	})
	return progress, err
}

// Cancel ends a pending delivery at a person's request.
func (s *Store) Cancel(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) error {
	found, err := s.read(ctx).visibleDelivery(by, id)
	if err != nil {
		return err
	}
	return s.withRun(ctx, found.run(), func(e *lockedEndpoint, d *deliveryRow) error {
		if d.Status != webhook.Pending {
			return webhook.Reject(webhook.NotNow, "id", "delivery %s is %s; only a pending one can be canceled", id, d.Status)
		}
		if err := e.endUnasked(d, ending{status: webhook.Canceled, reason: "canceled by " + by.Name}); err != nil {
			return err
		}
		return e.audit(by.Name, "canceled delivery %s", id)
	})
}

// LiveRun returns a delivery's round, if it is pending and its workflow has been
// at the gate.
func (s *Store) LiveRun(ctx context.Context, id webhook.DeliveryID) (run webhook.Run, live bool, err error) {
	found, err := s.read(ctx).deliveries(`WHERE id = $1 AND has_workflow AND stage <> 'ended'`, id)
	if err != nil || len(found) == 0 {
		return run, false, err
	}
	return found[0].run(), true, nil
}
