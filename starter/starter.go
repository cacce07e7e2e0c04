// Package starter is all that starts or signals a workflow. It relays what the
// store's outboxes owe Temporal, and tells the store what was done to workflows
// behind its back. Any number may run at once.
package starter

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
)

const (
	// pollInterval is how soon work is noticed that this process was not told of:
	// another process's, or what only waited for a time.
	pollInterval = 100 * time.Millisecond
	// callTimeout is within the terms for which the store lends a claim or a wakeup.
	callTimeout = 5 * time.Second
	faultPause  = 500 * time.Millisecond
)

type starter struct {
	engine    *engine.Engine
	temporal  client.Client
	log       *slog.Logger
	complaint *rate.Sometimes
}

// Run works until ctx ends, and then waits for the calls under way.
func Run(ctx context.Context, st *engine.Engine, temporal client.Client, log *slog.Logger) {
	complaint := &rate.Sometimes{Interval: 10 * time.Second}
	s, express := &starter{st, temporal, log, complaint}, &starter{st.Express(), temporal, log, complaint}
	var loops sync.WaitGroup
	loops.Go(func() { s.dispatchQueued(ctx) })
	loops.Go(func() { s.dispatchAll(ctx, st.HandOversChanged(), st.ClaimHandOvers) })
	loops.Go(func() { express.relayWakeups(ctx) })
	loops.Go(func() { s.watchTerminations(ctx) })
	loops.Wait()
}

// complain logs a fault now and then, since an outage repeats it many times a second.
func (s *starter) complain(ctx context.Context, doing string, err error) {
	if ctx.Err() == nil {
		s.complaint.Do(func() { s.log.Warn("could not "+doing+"; nothing is lost, and it will be tried again", "error", err) })
	}
}

// pause waits for the time to pass or the bell to ring, and reports whether to go on.
func pause(ctx context.Context, length time.Duration, bell <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	case <-bell:
	}
	return ctx.Err() == nil
}

// forCall lets a call that has begun finish during shutdown.
func forCall(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
}

func options(w labels.Workflow) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: w.ID, TaskQueue: w.TaskQueue(), StaticSummary: w.Summary, TypedSearchAttributes: w.Attributes, Priority: w.Priority,
	}
}

func notRunning(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}
