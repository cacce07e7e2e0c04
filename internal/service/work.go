package service

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/starter"
	"github.com/hookgov/hookgov/workers"
)

// work makes deliveries until ctx ends, and then lets those under way drain.
func (p *process) work(ctx context.Context, fail context.CancelCauseFunc) {
	deliveries, abort := activities.NewDeliveries(p.engine, p.sender)
	deliveries.Runner.Log = p.log
	// The SDK would allow its time-out once for workflows and again for activities.
	context.AfterFunc(ctx, func() { time.AfterFunc(p.DrainTimeout, abort) })
	var kinds sync.WaitGroup
	kinds.Go(func() { p.runWorkflows(ctx, deliveries, fail) })
	kinds.Go(func() {
		deliveries.Runner.RunDirect(ctx, func() bool { return p.temporal.working.Load() && p.temporal.health() == nil })
	})
	kinds.Wait()
	abort()
}

// runWorkflows runs the worker and the starter, from when Temporal is fit for them until ctx ends.
func (p *process) runWorkflows(ctx context.Context, deliveries *activities.Deliveries, fail context.CancelCauseFunc) {
	all := workers.Activities{
		Deliveries:  deliveries,
		Escalations: &activities.Escalations{Engine: p.engine.Express(), Announcer: p.announcer, Metrics: p.metrics, Log: p.log},
		Events:      &activities.Events{Engine: p.engine},
		PublicURL:   p.links.Public,
	}
	var running worker.Worker
	var lastComplaint string
	starting, started := context.WithCancel(ctx)
	defer started()
	periodic.Run(starting, time.Second, func() {
		err := p.prepareNamespace(ctx)
		if err == nil {
			running, err = workers.Start(p.temporal.client, all, p.DrainTimeout, func(err error) { fail(fmt.Errorf("the worker stopped: %w", err)) })
		}
		if err == nil {
			started()
		} else if err.Error() != lastComplaint && ctx.Err() == nil {
			lastComplaint = err.Error()
			p.log.Error("cannot deliver yet, and will keep trying", "error", err)
		}
	})
	if running == nil {
		return
	}
	p.temporal.working.Store(true)
	starter.Run(ctx, p.engine, p.temporal.client, p.log)
	running.Stop()
}

func (p *process) prepareNamespace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if err := p.temporal.describeNamespace(ctx); err != nil {
		return err
	}
	if err := p.temporal.registerAttributes(ctx); err != nil {
		return err
	}
	if err := starter.SchedulePruning(ctx, p.temporal.client); err != nil {
		return err
	}
	if version, err := p.temporal.serverVersion(ctx); err == nil && checkVersion(version) != nil {
		p.log.Warn(checkVersion(version).Error() + "; upgrade Temporal")
	}
	return nil
}
