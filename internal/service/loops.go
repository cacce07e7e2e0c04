package service

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/starter"
)

const (
	// sweepInterval keeps a breach's notice well within the policy's 2s.
	sweepInterval = 500 * time.Millisecond
	sweepTimeout  = 30 * time.Second
)

// loops is the one list of what the process does in the background. A loop without a complaint of its
// own fails only with the store, of which the sweeps tell.
func (p *process) loops(fail context.CancelCauseFunc) []periodic.Loop {
	loops := []periodic.Loop{
		// In every role, so that breaches are marked even while no worker is up.
		sweeping("sweep", sweepInterval, p.engine.Sweep),
		sweeping("oversee", time.Second, p.engine.Oversee),
		{Name: "set the clock", Every: time.Second, Step: p.engine.SetClock},
		{Name: "forget old metrics", Every: time.Hour, Step: p.followEndpoints},
		p.keys.loop(),
		p.temporal.loop(),
	}
	for _, outbox := range p.outboxes {
		loops = append(loops, outbox.Loops(p.engine)...)
	}
	for _, integration := range p.announcer.Integrations {
		loops = append(loops, integration.Loops...)
		if p.Role != workerRole && integration.Listen != nil {
			loops = append(loops, p.socketLoop(integration))
		}
	}
	if p.Role == apiRole {
		return loops
	}
	w := p.newWorker(fail)
	working := p.temporal.working
	loops = append(loops,
		w.loop(),
		p.relayBy(p.engine).Letters(),
		w.relay.Wakeups(starter.New(p.engine.Express(), p.temporal.client), working),
		w.starter.Terminations(working),
		w.starter.Pauses(p.temporal.namespace, working),
	)
	return append(loops, w.dispatcher.Loops(dispatch.Temporal{Starter: w.starter, Working: working, Up: p.temporal.up})...)
}

func sweeping(name string, every time.Duration, sweep func(context.Context) error) periodic.Loop {
	return periodic.Loop{
		Name: name, Every: every, Step: sweep, Timeout: sweepTimeout, Serious: true,
		Failing: "the store is failing; what was accepted is safe, and work resumes when it is back", Recovered: "the store is back",
	}
}

func (p *process) followEndpoints(ctx context.Context) error {
	return p.metrics.FollowEndpoints(ctx, p.engine)
}
