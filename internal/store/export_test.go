package store

import "context"

// PreparedStatements returns every statement that a SQLite store has run.
func (s *Store) PreparedStatements() (queries []string) {
	db := s.engine.(*sqliteDB)
	for _, cache := range []*statementCache{db.writer, db.readers} {
		for query := range cache.statements.Range {
			queries = append(queries, query.(string))
		}
	}
	return queries
}

// ReadText runs a query as the store's own reads are run.
func (s *Store) ReadText(ctx context.Context, query string) (text string, err error) {
	err = s.read(ctx).get(query).scan(&text)
	return text, err
}
