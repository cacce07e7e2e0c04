package service

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/worker"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/relay"
	"github.com/hookgov/hookgov/starter"
	"github.com/hookgov/hookgov/workers"
)

// working is the parts of a process that makes deliveries.
type working struct {
	*process
	dispatcher *dispatch.Dispatcher
	relay      *relay.Relay
	starter    *starter.Starter
	fail       context.CancelCauseFunc
	// worker is nil until Temporal is fit for it.
	worker worker.Worker
}

func (p *process) newWorker(fail context.CancelCauseFunc) *working {
	return &working{
		process:    p,
		dispatcher: dispatch.New(p.engine, p.sender, p.log),
		relay:      p.relayBy(p.engine.Express()),
		starter:    starter.New(p.engine, p.temporal.client),
		fail:       fail,
	}
}

func (p *process) relayBy(eng *engine.Engine) *relay.Relay {
	return &relay.Relay{Engine: eng, Announcer: p.announcer, Metrics: p.metrics, Log: p.log}
}

// loop keeps trying to start Temporal's worker, and at the end lets what is under way drain.
func (w *working) loop() periodic.Loop {
	return periodic.Loop{
		Name: "run the worker", Every: time.Second, Step: w.start, Stop: w.stop,
		Failing: "cannot deliver yet, and will keep trying", Serious: true,
	}
}

func (w *working) start(ctx context.Context) error {
	if w.worker != nil {
		return nil
	}
	if err := w.prepareNamespace(ctx); err != nil {
		return err
	}
	all := workers.Activities{
		Deliveries:  &activities.Deliveries{Engine: w.engine, Dispatcher: w.dispatcher},
		Escalations: &activities.Escalations{Engine: w.engine.Express(), Relay: w.relay, Links: w.links},
		Events:      &activities.Events{Engine: w.engine},
		PublicURL:   w.links.Public,
	}
	started, err := workers.Start(w.temporal.client, all, w.DrainTimeout, func(err error) { w.fail(fmt.Errorf("the worker stopped: %w", err)) })
	if err != nil {
		return err
	}
	w.worker = started
	close(w.temporal.working)
	return nil
}

func (w *working) stop() {
	time.AfterFunc(w.DrainTimeout, w.dispatcher.Abort) // the SDK would allow its time-out once for workflows and again for activities
	w.dispatcher.AwaitStarts()
	if w.worker != nil {
		w.worker.Stop()
	}
	w.dispatcher.AwaitRequests()
	w.dispatcher.Abort()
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
	if err := p.temporal.offerNexus(ctx); err != nil {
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
