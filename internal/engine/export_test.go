package engine

import "context"

// PreparedStatements returns every statement that a SQLite store has run.
func (eng *Engine) PreparedStatements() []string { return eng.store.PreparedStatements() }

// ReadText runs a query as the store's own reads are run.
func (eng *Engine) ReadText(ctx context.Context, query string) (string, error) {
	return eng.store.Read(ctx).ReadText(query)
}

// Room is what the gate's own rule says of an endpoint now.
func (eng *Engine) Room(ctx context.Context, name string) (room int, err error) {
	err = eng.shareEndpoint(ctx, name, func(e *lockedEndpoint) error {
		busy, err := e.db.Load(name)
		room = e.Room(busy, e.now)
		return err
	})
	return room, err
}
