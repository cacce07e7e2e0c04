package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Batch is a redelivery's progress, and the rounds that it has just opened.
type Batch struct {
	webhook.Redelivery
	Runs []webhook.Run `json:"runs,omitempty"`
	// Queued counts those that wait for their turn instead, since another tenant's deliveries do, or an earlier one with their ordering key.
	Queued int `json:"queued,omitempty"`
}

// TakeBatch opens a new round for as many of a redelivery's deliveries as its window has
// room for. They come claimed: if the caller never starts their workflows, the dispatcher does.
func (eng *Engine) TakeBatch(ctx context.Context, id webhook.RedeliveryID, window int) (Batch, error) {
	t := eng.read(ctx)
	r, err := t.redelivery(webhook.Caller{}, id)
	if err == nil && r.State == webhook.RedeliveryCanceled { // whoever stopped it may have crashed before they were done
		r.Redelivery, err = eng.withdrawRounds(ctx, r.Redelivery)
	}
	if err != nil || r.State != webhook.RedeliveryRunning {
		return Batch{Redelivery: r.Redelivery}, err
	}
	next, full, err := t.nextToRedeliver(r, window)
	switch {
	case err != nil:
		return Batch{}, err
	case len(next) > 0:
		return eng.openRounds(ctx, id, next)
	case r.Mend != nil && !r.Mend.Settled && !full: // after the failed ones, which are older
		return eng.takeMissed(ctx, r, window)
	case r.UnderWay() > 0:
		return Batch{Redelivery: r.Redelivery}, nil
	}
	return writing(ctx, eng, func(t *tx) (Batch, error) {
		// If an overlapping call has filled the window, finding nothing proved nothing.
		if latest, err := t.redelivery(webhook.Caller{}, id); err != nil || latest.Started != r.Started {
			return Batch{Redelivery: latest.Redelivery}, err
		}
		finished, _, err := t.finishRedelivery(r, webhook.RedeliveryDone)
		return Batch{Redelivery: finished}, err
	})
}

// nextToRedeliver passes over an endpoint that is holding what it was given, and
// leaves those out of the window, so that one dead receiver stalls no other.
func (t *tx) nextToRedeliver(r store.Redelivery, window int) (next []delivery.State, full bool, err error) {
	underWay, err := t.db.UnderWay(r.ID)
	if err != nil {
		return nil, false, err
	}
	var holding []string
	for _, at := range underWay {
		if at.State.Flowing(t.now) {
			window -= at.Count
		} else {
			holding = append(holding, at.Endpoint)
		}
	}
	if window <= 0 {
		return nil, true, nil
	}
	next, err = t.db.NextSelected(r, holding, window)
	if err != nil || len(next) > 0 || r.Position == "" {
		return next, false, err
	}
	r.Position = "" // once more from the start, for those passed over while held
	next, err = t.db.NextSelected(r, holding, window)
	return next, false, err
}

func (eng *Engine) openRounds(ctx context.Context, id webhook.RedeliveryID, next []delivery.State) (Batch, error) {
	t := eng.read(ctx)
	var waiting []tenancy.Queue
	for _, route := range []delivery.Route{delivery.ViaWorkflow, delivery.ViaRequest} {
		ready, err := t.readyQueues(route, webhook.Low, 1, new(tenancy.Turns))
		if err != nil {
			return Batch{}, err
		}
		waiting = append(waiting, ready...)
	}
	live, err := t.livePolicy()
	if err != nil {
		return Batch{}, err
	}
	limited := func(d delivery.State) bool { return live.LimitsOf(d.Tenant, false).MaxBacklog != 0 }
	if slices.ContainsFunc(next, limited) { // a worker is otherwise spared the count
		if err := eng.refreshBacklog(ctx); err != nil {
			return Batch{}, err
		}
	}
	return writing(ctx, eng, func(t *tx) (Batch, error) { return t.openRounds(id, next, waiting) })
}

// opening is a batch under way.
type opening struct {
	Batch
	cause delivery.Cause
	// waiting are queues that have been found waiting for their turns.
	waiting []tenancy.Queue
}

func (t *tx) openRounds(id webhook.RedeliveryID, next []delivery.State, waiting []tenancy.Queue) (Batch, error) {
	byEndpoint := map[string][]webhook.DeliveryID{}
	for _, d := range next {
		byEndpoint[d.Endpoint] = append(byEndpoint[d.Endpoint], d.ID)
	}
	endpoints := slices.Sorted(maps.Keys(byEndpoint))
	if err := t.db.HoldEndpoints(endpoints); err != nil {
		return Batch{}, err
	}
	running, err := t.db.AdvanceRedelivery(id, next[len(next)-1].ID)
	if err != nil {
		return Batch{}, err
	}
	r, err := t.redelivery(webhook.Caller{}, id)
	o := opening{Batch: Batch{Redelivery: r.Redelivery}, cause: delivery.Redelivered, waiting: waiting}
	if err != nil || !running {
		return o.Batch, err
	}
	if r.Automatic {
		o.cause = delivery.Recovered
	}
	for _, endpoint := range endpoints {
		if err := t.withBatch(endpoint, byEndpoint[endpoint], oneByOne(o.open)); err != nil {
			return Batch{}, err
		}
	}
	o.Started += len(o.Runs) + o.Queued
	o.Total = max(o.Total, o.Started) // more match, if an endpoint has come back since it was asked for
	return o.Batch, t.db.SaveStarted(id, o.Started, o.Total)
}

// open takes a delivery that still qualifies now that it is locked.
func (o *opening) open(e *lockedEndpoint, d *delivery.State) error {
	if d.Stage != delivery.Ended || d.Redelivery == o.ID || d.RoundStartedAt.After(o.RequestedAt) {
		return nil
	}
	if limit := e.live.LimitsOf(d.Tenant, false).MaxBacklog; limit != 0 {
		hasRoom := e.backlog.readmit(d.Tenant, limit)
		if !hasRoom {
			return nil // a later pass takes it
		}
	}
	othersWait := slices.ContainsFunc(o.waiting, func(q tenancy.Queue) bool { return q.Tenant != d.Tenant })
	opened, err := e.resend(d, delivery.Round{Cause: o.cause, Redelivery: o.ID, Claimed: !othersWait})
	if err != nil || !opened {
		return err
	}
	if !o.cause.Automatic() {
		e.Circuit = e.Circuit.ProbeNow(e.now)
	}
	if d.Stage == delivery.Starting {
		o.Runs = append(o.Runs, d.Run())
	} else {
		o.Queued++
	}
	return nil
}
