package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

// CancelRun ends a round whose workflow was canceled or terminated in Temporal,
// and returns how the round stands.
func (s *Engine) CancelRun(ctx context.Context, run webhook.Run, reason string) (progress webhook.Progress, err error) {
	err = s.withRun(ctx, run, func(e *lockedEndpoint, d *delivery.State) (err error) {
		if d.Round == run.Round && d.Status == webhook.Pending {
			d.HasWorkflow = false // there is none left to tell
			if err := e.impose(d, delivery.Cancel(reason)); err != nil {
				return err
			}
			stop, err := e.whoStopped(names.DeliveryID(d.ID))
			if err != nil {
				return err
			}
			if err := e.audit(incident.Actor(stop), "canceled delivery %s", d.ID); err != nil {
				return err
			}
		}
		progress, err = e.progress(d, run.Round, "")
		return err
	})
	return progress, err
}

// Cancel ends a pending delivery at a person's request.
func (s *Engine) Cancel(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) error {
	found, err := s.read(ctx).visibleDelivery(by, id)
	if err != nil {
		return err
	}
	return s.withRun(ctx, found.Run(), func(e *lockedEndpoint, d *delivery.State) error {
		if d.Status != webhook.Pending {
			return webhook.Reject(webhook.NotNow, "id", "delivery %s is %s; only a pending one can be canceled", id, d.Status)
		}
		if err := e.impose(d, delivery.Cancel("canceled by "+by.Name)); err != nil {
			return err
		}
		return e.audit(by.Name, "canceled delivery %s", id)
	})
}

// cancelsPerCall keeps one call short, whatever the backlog.
const cancelsPerCall = 5000

// CancelMatching ends some of the pending deliveries that match, the oldest first,
// and returns how many it ended and how many are left. A dry run ends none.
func (s *Engine) CancelMatching(ctx context.Context, by webhook.Caller, filter webhook.Filter, dryRun bool) (canceled, left int, err error) {
	if filter.Tenant, err = by.Scope(filter.Tenant); err != nil {
		return 0, 0, err
	}
	if filter.Status = cmp.Or(filter.Status, webhook.Pending); filter.Status != webhook.Pending {
		return 0, 0, webhook.Reject(webhook.Invalid, "filter.status", "is %s; only pending deliveries can be canceled, so leave it out", filter.Status)
	}
	where := filterConditions(filter)
	matching := s.dialect.indexFor(filter) + where.String()
	for more := !dryRun; more && canceled < cancelsPerCall; {
		var batch atomic.Int64
		more, err = s.sweepOnce(ctx, oneByOne(func(e *lockedEndpoint, d *delivery.State) error {
			if d.Status != webhook.Pending {
				return nil
			}
			e.then(func() { batch.Add(1) })
			return e.impose(d, delivery.Cancel("canceled by "+by.Name))
		}), matching+` ORDER BY id`, slices.Clone(where.args)...)
		if canceled += int(batch.Load()); err != nil {
			break
		}
	}
	if canceled > 0 { // also if the caller has gone, or the rest failed
		text, marshalErr := json.Marshal(s.withDigests(filter))
		deed := fmt.Sprintf("canceled %s by the filter %s", webhook.Count(canceled, "delivery", "deliveries"), text)
		err = errors.Join(err, marshalErr, s.Audit(context.WithoutCancel(ctx), by.Name, deed))
	}
	if err != nil {
		return canceled, 0, err
	}
	left, err = s.CountDeliveries(ctx, filter)
	return canceled, left, err
}

// LiveRun returns a delivery's round, if it is pending and its workflow has been
// at the gate.
func (s *Engine) LiveRun(ctx context.Context, id webhook.DeliveryID) (run webhook.Run, live bool, err error) {
	found, err := s.read(ctx).deliveries(`WHERE id = $1 AND has_workflow AND stage <> 'ended'`, id)
	if err != nil || len(found) == 0 {
		return run, false, err
	}
	return found[0].Run(), true, nil
}
