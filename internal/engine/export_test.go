package engine

import "context"

// PreparedStatements returns every statement that a SQLite store has run.
func (s *Engine) PreparedStatements() (queries []string) {
	db := s.backing.(*sqliteDB)
	for _, cache := range []*statementCache{db.writer, db.readers} {
		for query := range cache.statements.Range {
			queries = append(queries, query.(string))
		}
	}
	return queries
}

// ReadText runs a query as the store's own reads are run.
func (s *Engine) ReadText(ctx context.Context, query string) (text string, err error) {
	err = s.read(ctx).get(query).scan(&text)
	return text, err
}

// Room is what the gate's own rule says of an endpoint now.
func (s *Engine) Room(ctx context.Context, name string) (room int, err error) {
	err = s.shareEndpoint(ctx, name, func(e *lockedEndpoint) error {
		busy, err := e.load(name)
		room = e.Room(busy, e.now)
		return err
	})
	return room, err
}
