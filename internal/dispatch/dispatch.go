// Package dispatch is the one scheduler. It says when to take deliveries and how many, within the process's slots and
// memory, and keeps whose turn it is. The taking is the engine's Exchange, by the rule in tenancy.Turns.
// Its last step makes the request, or asks for the workflow that will.
package dispatch

import (
	"context"
	"log/slog"
	"sync"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Sender makes a request.
type Sender interface {
	Send(ctx context.Context, request sender.Request) webhook.Result
}

// Starter starts or wakes a claimed delivery's workflow.
type Starter interface {
	StartDelivery(ctx context.Context, claim engine.Claim) error
}

// Dispatcher is safe for concurrent use.
type Dispatcher struct {
	engine   *engine.Engine
	sender   Sender
	log      *slog.Logger
	payloads *payloads

	// aborted ends when the process can wait no longer for the requests under way, each of which read-locks requesting.
	aborted    context.Context
	abort      context.CancelFunc
	requesting sync.RWMutex
	// These count the loops that start workflows and that make direct requests, until they have drained.
	starting, carrying sync.WaitGroup
}

// New returns one that makes the attempts which workflows ask for. Its loops do the rest.
func New(eng *engine.Engine, send Sender, log *slog.Logger) *Dispatcher {
	d := &Dispatcher{engine: eng, sender: send, log: log, payloads: newPayloads(eng)}
	d.aborted, d.abort = context.WithCancel(context.Background())
	return d
}

// Temporal is what the dispatcher needs of it.
type Temporal struct {
	Starter
	// Working is closed once this process's worker runs. Up says whether workflows can run now.
	Working <-chan struct{}
	Up      func() bool
}

// Loops runs the scheduler once for each route, so that none waits for another's slots. They must all be run.
func (d *Dispatcher) Loops(temporal Temporal) []periodic.Loop {
	direct := d.newScheduler(delivery.ViaRequest, new(requestPace), temporal)
	d.engine.SetCourier(direct)
	d.carrying.Add(1)
	loops := []periodic.Loop{direct.loop("requests")}
	for name, route := range map[string]delivery.Route{"workflows": delivery.ViaWorkflow, "promotions": delivery.ViaPromotion} {
		d.starting.Add(1)
		loop := d.newScheduler(route, new(startPace), temporal).loop(name)
		loop.After = temporal.Working
		loops = append(loops, loop)
	}
	return loops
}

// AwaitStarts returns once its loops have stopped starting workflows.
func (d *Dispatcher) AwaitStarts() { d.starting.Wait() }

// AwaitRequests returns once its direct requests have been recorded.
func (d *Dispatcher) AwaitRequests() { d.carrying.Wait() }

// Abort cuts off the requests still under way, and waits until that is logged.
func (d *Dispatcher) Abort() {
	d.abort()
	d.requesting.Lock()
	defer d.requesting.Unlock()
}
