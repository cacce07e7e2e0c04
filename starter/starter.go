// Package starter is all that starts or signals a workflow, for the dispatcher and for the relay.
// It also tells the engine what was done to workflows behind its back.
package starter

import (
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/webhook"
)

// callTimeout is within the terms for which the engine lends a claim or a wakeup.
const callTimeout = 5 * time.Second

// Starter is safe for concurrent use, and any number of processes may have one.
type Starter struct {
	engine   *engine.Engine
	temporal client.Client
}

// New returns one. Workflows start eagerly only through the client that the worker has.
func New(eng *engine.Engine, temporal client.Client) *Starter { return &Starter{eng, temporal} }

func options(w labels.Workflow) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: w.ID, TaskQueue: w.TaskQueue(), StaticSummary: w.Summary, TypedSearchAttributes: w.Attributes, Priority: w.Priority,
	}
}

func notRunning(err error) bool {
	_, notFound := errors.AsType[*serviceerror.NotFound](err)
	return notFound
}

// pruned reports whether what a workflow is about has gone from the store.
func pruned(err error) bool { return errors.As(err, new(*webhook.Rejection)) }
