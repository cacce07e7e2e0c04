package store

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
