package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// keepShape makes sure that the store has that of a request made now.
func (e *lockedEndpoint) keepShape() error {
	id := e.ShapeID()
	if id == e.LastShape {
		return nil
	}
	if err := e.retireShape(); err != nil {
		return err
	}
	e.LastShape = id
	return e.db.SaveShape(id, e.Shape())
}

func (e *lockedEndpoint) retireShape() error {
	last := e.LastShape
	if last == 0 {
		return nil
	}
	e.LastShape = 0
	return e.db.RetireShape(last)
}

// ShapeOf returns that of an attempt which has one.
func (eng *Engine) ShapeOf(ctx context.Context, attempt webhook.Attempt) (delivery.Shape, error) {
	return eng.store.Read(ctx).Shape(attempt.Shape)
}

// ReshapingOf returns a shape's transform as it was then.
func (eng *Engine) ReshapingOf(ctx context.Context, shape delivery.Shape) (policy.Reshaping, error) {
	if shape.Transform == "" {
		return policy.Reshaping{}, nil
	}
	t := eng.read(ctx)
	live, err := t.db.Live()
	if err != nil {
		return policy.Reshaping{}, err
	}
	then, err := t.policyOf(shape.Revision, live)
	return then.Reshaping(shape.Transform), err
}
