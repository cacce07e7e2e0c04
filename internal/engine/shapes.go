package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/delivery"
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
