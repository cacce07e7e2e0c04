// Package workers registers hookgov's workflows and activities, and runs them.
package workers

import (
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/workflows"
)

// slots is high because a slot is only a goroutine, and a request to a hanging
// receiver keeps one until it times out. The caps per endpoint are the real
// limit; a shared one that ran out would let dead receivers delay the healthy.
const slots = 50_000

// cachedWorkflows bounds memory. One that is evicted replays its short history.
const cachedWorkflows = 2_000

var sizeCache = sync.OnceFunc(func() { worker.SetStickyWorkflowCacheSize(cachedWorkflows) })

// Activities is all that a worker runs.
type Activities struct {
	Deliveries  *activities.Deliveries
	Escalations *activities.Escalations
	Events      *activities.Events
	// PublicURL, if set, is that of the web app, to which a delivery's workflow then links.
	PublicURL string
}

type workflowRegistry interface{ RegisterWorkflow(any) }

type registry interface {
	workflowRegistry
	RegisterActivity(any)
}

// Register adds every workflow and activity to a worker, or to a test's environment.
func Register(registry registry, all Activities) {
	RegisterWorkflows(registry)
	registry.RegisterActivity(all.Deliveries)
	registry.RegisterActivity(all.Escalations)
	registry.RegisterActivity(all.Events)
}

// RegisterWorkflows adds only the workflows, as a replayer needs.
func RegisterWorkflows(registry workflowRegistry) {
	registry.RegisterWorkflow(workflows.Delivery)
	registry.RegisterWorkflow(workflows.Escalation)
	registry.RegisterWorkflow(workflows.Redelivery)
	registry.RegisterWorkflow(workflows.PostMortem)
	registry.RegisterWorkflow(workflows.Send)
	registry.RegisterWorkflow(workflows.AwaitOutcome)
	registry.RegisterWorkflow(workflows.Prune)
}

// Start runs a worker for each task queue. Its Stop waits up to drain for the work
// under way, and onFatal hears if one stops by itself. Workflows start eagerly only
// through the same client.
func Start(temporal client.Client, all Activities, drain time.Duration, onFatal func(error)) (worker.Worker, error) {
	sizeCache()
	sending, err := nexusService(all.Events.Engine)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // it only labels the worker
	start := func(queue string) (worker.Worker, error) {
		w := worker.New(temporal, queue, worker.Options{
			// starter.Backpressure knows an escalation's tasks by this.
			Identity:                                fmt.Sprintf("%d@%s@%s", os.Getpid(), host, queue),
			MaxConcurrentWorkflowTaskExecutionSize:  slots,
			MaxConcurrentActivityExecutionSize:      slots,
			MaxConcurrentLocalActivityExecutionSize: slots,
			MaxConcurrentWorkflowTaskPollers:        8,
			MaxConcurrentActivityTaskPollers:        4,
			// A starved or briefly frozen process is not a deadlocked workflow.
			DeadlockDetectionTimeout: 10 * time.Second,
			WorkerStopTimeout:        drain,
			OnFatalError:             onFatal,
			Interceptors:             []interceptor.WorkerInterceptor{labels.LinkTo(all.PublicURL)},
		})
		Register(w, all) // escalations that began on the other queue finish there
		if queue == names.TaskQueue {
			w.RegisterNexusService(sending)
		}
		return w, w.Start()
	}
	escalating, err := start(names.EscalationQueue)
	if err != nil {
		return nil, err
	}
	delivering, err := start(names.TaskQueue)
	if err != nil {
		escalating.Stop()
		return nil, err
	}
	return pair{delivering, escalating}, nil
}

// pair is the two workers, which drain side by side.
type pair struct {
	worker.Worker
	escalating worker.Worker
}

func (p pair) Stop() {
	var stopping sync.WaitGroup
	stopping.Go(p.escalating.Stop)
	p.Worker.Stop()
	stopping.Wait()
}
