package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Cancel ends a pending delivery at a person's request.
func (eng *Engine) Cancel(ctx context.Context, by webhook.Caller, id webhook.DeliveryID) error {
	found, err := eng.read(ctx).visibleDelivery(by, id)
	if err != nil {
		return err
	}
	return eng.withRun(ctx, found.Run(), func(e *lockedEndpoint, d *delivery.State) error {
		if d.Status != webhook.Pending {
			return webhook.Reject(webhook.NotNow, "id", "delivery %s is already %s; only a pending one can be canceled",
				id, strings.TrimPrefix(string(d.Status), "delivery_"))
		}
		if err := e.impose(d, delivery.Cancel("canceled by "+by.Name)); err != nil {
			return err
		}
		return e.audit(by, audit.OfDelivery(d.Delivery), "canceled delivery %s", id)
	})
}

// cancelsPerCall keeps one call short, whatever the backlog.
const cancelsPerCall = 5000

// CancelMatching ends some of the pending deliveries that match, the oldest first,
// and returns how many it ended and how many are left. A dry run ends none.
func (eng *Engine) CancelMatching(ctx context.Context, by webhook.Caller, filter webhook.Filter, dryRun bool) (canceled, left int, err error) {
	filter.Tenant, err = by.Scope(filter.Tenant)
	if err != nil {
		return 0, 0, err
	}
	filter.Status = cmp.Or(filter.Status, webhook.Pending)
	if filter.Status != webhook.Pending {
		return 0, 0, webhook.Reject(webhook.Invalid, "filter.status",
			"is %s; only pending deliveries can be canceled, so leave it out", filter.Status)
	}
	matching, err := eng.CountDeliveries(ctx, filter)
	if err != nil || dryRun || matching == 0 {
		return 0, matching, err
	}
	if err := eng.auditCancels(ctx, by, filter, matching); err != nil { // first, since they take many transactions
		return 0, 0, err
	}
	canceled, err = eng.cancelSome(ctx, by, filter)
	if err != nil {
		return canceled, 0, err
	}
	left, err = eng.CountDeliveries(ctx, filter)
	return canceled, left, err
}

func (eng *Engine) cancelSome(ctx context.Context, by webhook.Caller, filter webhook.Filter) (int, error) {
	var canceled atomic.Int64
	matching := func(db *store.Tx) (store.Batch, error) { return db.Matching(filter) }
	cancel := oneByOne(func(e *lockedEndpoint, d *delivery.State) error {
		if d.Status != webhook.Pending {
			return nil
		}
		e.then(func() { canceled.Add(1) })
		return e.impose(d, delivery.Cancel("canceled by "+by.Name))
	})
	for {
		more, err := eng.sweepOnce(ctx, matching, cancel)
		if err != nil || !more || canceled.Load() >= cancelsPerCall {
			return int(canceled.Load()), err
		}
	}
}

func (eng *Engine) auditCancels(ctx context.Context, by webhook.Caller, filter webhook.Filter, count int) error {
	text, err := json.Marshal(eng.store.WithDigests(filter))
	if err != nil {
		return err
	}
	about := audit.Subject{Endpoint: filter.Endpoint, Tenant: filter.Tenant}
	return eng.Audit(ctx, by, about, fmt.Sprintf("began to cancel %s by the filter %s", webhook.Count(count, "delivery", "deliveries"), text))
}

// CancelRun ends a round whose workflow was canceled or terminated in Temporal, and returns how the round stands.
func (eng *Engine) CancelRun(ctx context.Context, run webhook.Run, reason string) (progress webhook.Progress, err error) {
	err = eng.withRun(ctx, run, func(e *lockedEndpoint, d *delivery.State) (err error) {
		if d.Round == run.Round && d.Status == webhook.Pending {
			if err := e.cancelStopped(d, reason); err != nil {
				return err
			}
		}
		progress, err = e.progress(d, run.Round, "")
		return err
	})
	return progress, err
}

func (e *lockedEndpoint) cancelStopped(d *delivery.State, reason string) error {
	d.HasWorkflow = false // there is none left to tell
	if err := e.impose(d, delivery.Cancel(reason)); err != nil {
		return err
	}
	stop, err := e.whoStopped(names.DeliveryID(d.ID))
	if err != nil {
		return err
	}
	return e.audit(auditedAs(stop), audit.OfDelivery(d.Delivery), "canceled delivery %s", d.ID)
}

// LiveRun returns a delivery's round, if it is pending and its workflow has been at the gate.
func (eng *Engine) LiveRun(ctx context.Context, id webhook.DeliveryID) (run webhook.Run, live bool, err error) {
	d, err := eng.store.Read(ctx).Delivery(id)
	if missing(err) {
		return run, false, nil
	}
	if err != nil {
		return run, false, err
	}
	return d.Run(), d.HasWorkflow && d.Stage != delivery.Ended, nil
}
