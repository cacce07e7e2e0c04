package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pruning is one under way.
type pruning struct {
	*Engine
	live policy.Policy
	// cutoff is a retention before now.
	now, cutoff time.Time
	progress    func()
	deliveries  int
}

// Prune deletes what is older than the retention, and returns how many deliveries that was. It calls progress after each batch.
func (eng *Engine) Prune(ctx context.Context, progress func()) (deliveries int, err error) {
	t := eng.read(ctx)
	live, err := t.livePolicy()
	if err != nil {
		return 0, err
	}
	p := pruning{Engine: eng, live: live, now: t.now, cutoff: t.now.Add(-live.Retention), progress: progress}
	// Each step keeps what is still needed, so it can go on if one before it has failed.
	steps := []func(context.Context) error{p.oldDeliveries, p.oldEvents, p.oldAudit, p.unsubscribed, p.payloads, p.incidents, p.keyedCalls, p.rest}
	for _, step := range steps {
		err = errors.Join(err, step(ctx))
	}
	err = errors.Join(err, eng.store.Shrink(ctx, progress))
	return p.deliveries, err
}

func (p *pruning) eachOldBatch(ctx context.Context, log store.Log, cutoff time.Time, prune func(t *tx, ids []string) error) error {
	after := ""
	for {
		ids, err := p.store.Read(ctx).IDsBefore(log, after, cutoff)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := p.write(ctx, func(t *tx) error { return prune(t, ids) }); err != nil {
			return err
		}
		after = ids[len(ids)-1]
		p.progress()
	}
}

func (p *pruning) oldDeliveries(ctx context.Context) error {
	return p.eachOldBatch(ctx, store.DeliveryLog, p.cutoff, func(t *tx, old []string) error {
		ids := make([]webhook.DeliveryID, len(old))
		for n, id := range old {
			ids[n] = webhook.DeliveryID(id)
		}
		wanted, err := t.toRedeliver(ids)
		if err != nil {
			return err
		}
		ids = slices.DeleteFunc(ids, func(id webhook.DeliveryID) bool { return wanted[id] })
		gone, err := t.db.DeleteSettledDeliveries(ids, p.cutoff, p.cutoff.Add(-incident.LongestWaitForMail))
		t.then(func() { p.deliveries += gone })
		return err
	})
}

// toRedeliver returns those of some deliveries that a running redelivery has yet to take.
func (t *tx) toRedeliver(ids []webhook.DeliveryID) (map[webhook.DeliveryID]bool, error) {
	running, err := t.db.RunningRedeliveries()
	if err != nil {
		return nil, err
	}
	wanted := map[webhook.DeliveryID]bool{}
	for _, r := range running {
		selected, err := t.db.SelectedAmong(r, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range selected {
			wanted[id] = true
		}
	}
	return wanted, nil
}

func (p *pruning) oldEvents(ctx context.Context) error {
	return p.eachOldBatch(ctx, store.EventLog, p.cutoff, func(t *tx, ids []string) error { return t.db.DeleteSpentEvents(ids) })
}

func (p *pruning) oldAudit(ctx context.Context) error {
	return p.eachOldBatch(ctx, store.AuditLog, p.now.Add(-p.live.AuditRetention), func(t *tx, ids []string) error { return t.db.DeleteAudit(ids) })
}

// sparingMends moves a cutoff back, to keep the events that a running redelivery may yet find that a revision kept from an endpoint.
func (p *pruning) sparingMends(ctx context.Context, cutoff time.Time) (time.Time, error) {
	running, err := p.store.Read(ctx).RunningRedeliveries()
	for _, r := range running {
		if r.Mend != nil && len(r.Mend.Rerouted) > 0 && !r.Mend.Settled {
			cutoff = webhook.Earliest(cutoff, r.Mend.Since)
		}
	}
	return cutoff, err
}

// unsubscribed drops the events that went nowhere.
func (p *pruning) unsubscribed(ctx context.Context) error {
	keptFor := min(time.Duration(p.live.KeepsUnsubscribed()), p.live.Retention)
	cutoff, err := p.sparingMends(ctx, p.now.Add(-keptFor))
	if err != nil {
		return err
	}
	for {
		found, err := writing(ctx, p.Engine, func(t *tx) (bool, error) { return t.db.DeleteUnsubscribed(cutoff) })
		if err != nil || !found {
			return err
		}
		p.progress()
	}
}

// payloads drops those past payload_retention, with their answers, but for any that may yet be sent.
func (p *pruning) payloads(ctx context.Context) error {
	if p.live.PayloadRetention == 0 {
		return nil
	}
	cutoff, err := p.sparingMends(ctx, p.now.Add(-p.live.PayloadRetention))
	if err != nil {
		return err
	}
	// The next run begins after the last event that this one, and all before it, were done with.
	settled, err := p.store.Read(ctx).PayloadsExpiredUntil()
	if err != nil {
		return err
	}
	held := false
	search := store.EventSearch{AnyTenant: true, After: settled, Before: store.FirstID(cutoff)}
	err = p.walkAllEvents(ctx, search, func(events []store.Event) error {
		needed, err := writing(ctx, p.Engine, func(t *tx) (map[string]bool, error) { return t.expireUnneeded(idsOf(events), cutoff) })
		if err != nil {
			return err
		}
		for _, event := range events {
			held = held || needed[event.ID]
			if !held {
				settled = event.ID
			}
		}
		p.progress()
		return nil
	})
	return errors.Join(err, p.write(ctx, func(t *tx) error { return t.db.SavePayloadsExpiredUntil(settled) }))
}

// expireUnneeded keeps a failed delivery's payload for a payload_retention after its owner is told, who must be able to send it again.
func (t *tx) expireUnneeded(events []string, cutoff time.Time) (needed map[string]bool, err error) {
	found, err := t.db.DeliveriesOf(events)
	if err != nil {
		return nil, err
	}
	ids := make([]webhook.DeliveryID, len(found))
	for n, d := range found {
		ids[n] = d.ID
	}
	unsettled, err := t.db.UnsettledAmong(ids, cutoff, cutoff.Add(-incident.LongestWaitForMail))
	if err != nil {
		return nil, err
	}
	wanted, err := t.toRedeliver(ids)
	if err != nil {
		return nil, err
	}
	for _, id := range unsettled {
		wanted[id] = true
	}
	needed = map[string]bool{}
	for _, d := range found {
		needed[d.Event] = needed[d.Event] || wanted[d.ID]
	}
	var answered []webhook.DeliveryID
	for _, d := range found {
		if !needed[d.Event] {
			answered = append(answered, d.ID)
		}
	}
	if err := t.db.DropPayloads(slices.DeleteFunc(events, func(id string) bool { return needed[id] })); err != nil {
		return nil, err
	}
	return needed, t.db.DropAnswers(answered)
}

// incidents lets a storm and its members go together, and a post-mortem's link last a retention too.
func (p *pruning) incidents(ctx context.Context) error {
	ids, err := p.store.Read(ctx).IncidentsSettledBefore(p.cutoff)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := p.write(ctx, func(t *tx) error { return t.deleteIncident(id) }); err != nil {
			return err
		}
		p.progress()
	}
	return nil
}

func (t *tx) deleteIncident(id webhook.IncidentID) error {
	gone, err := t.db.DeleteIncident(id)
	if missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if gone.Failed > 0 && !gone.Silent() { // its escalation has stayed to offer a redelivery
		t.wake(EscalationWorkflow, gone.Speaker(), time.Minute)
	}
	return nil
}

func (p *pruning) rest(ctx context.Context) error {
	lettersCutoff := webhook.Earliest(p.cutoff, p.now.Add(-webhook.Day)) // which the daily limits go by
	if err := p.write(ctx, func(t *tx) error { return t.db.DeleteFinished(p.cutoff, lettersCutoff) }); err != nil {
		return err
	}
	if err := p.write(ctx, func(t *tx) error { return t.db.DeleteSpentShapes(p.cutoff) }); err != nil {
		return err
	}
	names, err := p.store.Read(ctx).NamesWithPast(p.cutoff)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := p.write(ctx, func(t *tx) error { return t.db.DeletePast(name, p.cutoff) }); err != nil {
			return err
		}
		p.progress()
	}
	return nil
}
