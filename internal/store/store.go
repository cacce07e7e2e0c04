// Package store keeps the facts, in SQLite or PostgreSQL: rows in, and rows out. It refuses nothing, and a
// query that repeats a rule only narrows a search. Package engine says what is written, and when.
//
// Every change is one transaction, and is exact across processes. The lock on an endpoint's row guards all that
// belongs to it. Locks are taken in one order: the installation, tenants, endpoints by name, idempotency keys, the counters,
// storms, a redelivery, the counts of outcomes, and wakeups by subject. The few rare changes that cannot keep to it are run
// again if they deadlock.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Options says which store to open.
type Options struct {
	// DatabaseURL names a PostgreSQL database. Without it, Path is a SQLite file.
	DatabaseURL webhook.Secret
	Path        string
	// Key seals the secrets.
	Key webhook.Secret
	// Now is the clock; nil means time.Now, as set by PostgreSQL's.
	Now func() time.Time
}

// ErrNotFound is the error of a read of one row that is not there.
var ErrNotFound = errors.New("the store has no such row")

// ErrInDoubt marks a commit that has failed, and may yet have taken effect. Only the caller can tell whether to write it again.
var ErrInDoubt = errors.New("a commit has failed")

// database is what differs between SQLite and PostgreSQL.
type database interface {
	reader(ctx context.Context) *session
	// transact commits fn's work or none of it, and may run fn more than once.
	transact(ctx context.Context, fn func(*session) error) error
	// transactEach is transact for each of several, width at a time, and returns how each has ended.
	transactEach(ctx context.Context, width int, fns []func(*session) error) []error
}

// backing is a database that is open.
type backing interface {
	database
	// express is the same database, by a way that the other's load does not hold up.
	express() database
	migrate(ctx context.Context) error
	// shrink gives free space back to the disk, and calls progress now and then.
	shrink(ctx context.Context, progress func()) error
	// scrub clears from its files the bytes that were deleted from some tables, as far as it can.
	scrub(ctx context.Context, tables ...string) error
	close() error
}

// Store is safe for concurrent use.
type Store struct {
	db           database
	backing      backing
	installation string
	*shared
}

// shared is what every transaction has the use of.
type shared struct {
	dialect   dialect
	keys      keyring
	digestKey []byte
	clock     clock
	opened    *openedSettings
}

// Open opens the store, and migrates it to this release's schema.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{shared: &shared{clock: clock{own: options.Now}, opened: newOpenedSettings()}}
	if options.Now == nil {
		s.clock.own = time.Now
	}
	s.keys.learn(options.Key)
	var err error
	if options.DatabaseURL != "" {
		s.dialect = postgresDialect
		s.backing, err = openPostgres(ctx, options.DatabaseURL)
	} else {
		s.dialect = sqliteDialect
		s.backing, err = openSQLite(ctx, options.Path)
	}
	if err != nil {
		return nil, err
	}
	s.db = s.backing
	if err := s.prepare(ctx, options); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, options Options) error {
	if err := s.backing.migrate(ctx); err != nil {
		return err
	}
	if err := s.Write(ctx, func(t *Tx) error { return s.identify(t, options.Key) }); err != nil {
		return err
	}
	if options.Now != nil {
		return nil
	}
	return s.SetClock(ctx)
}

func (s *Store) identify(t *Tx, key webhook.Secret) error {
	id := NewID(t.Now)
	if err := t.exec(`INSERT INTO installation (one, id) VALUES (1, $1) ON CONFLICT DO NOTHING`, id[len(id)-8:]); err != nil {
		return err
	}
	if err := t.exec(`INSERT INTO sealing (one, key_check) VALUES (1, $1) ON CONFLICT DO NOTHING`, newSealer(key).seal(nil)); err != nil {
		return err
	}
	if err := t.get(`SELECT id FROM installation`).scan(&s.installation); err != nil {
		return err
	}
	return t.loadDigestKey()
}

// Express returns the same store, by a way that does not wait behind other work for a connection or for the writer.
func (s *Store) Express() *Store {
	express := *s
	express.db = s.backing.express()
	return &express
}

// Close waits for the writes under way.
func (s *Store) Close() error { return s.backing.close() }

// Installation tells this store from any other.
func (s *Store) Installation() string { return s.installation }

// HasOtherUsers reports whether other processes may be using it.
func (s *Store) HasOtherUsers() bool { return s.dialect.clock != "" }

// Shrink gives free space back to the disk, and calls progress now and then.
func (s *Store) Shrink(ctx context.Context, progress func()) error {
	return s.backing.shrink(ctx, progress)
}

// CheckWritable reports whether the store takes a write, as on a full disk or a
// standby it does not. It writes a row of its own, so it waits for no lock.
func (s *Store) CheckWritable(ctx context.Context) error {
	return s.Write(ctx, func(t *Tx) error {
		id := NewID(t.Now)
		if err := t.exec(`INSERT INTO audit (id, at, actor, action) VALUES ($1, 0, '', '')`, id); err != nil {
			return err
		}
		return t.exec(`DELETE FROM audit WHERE id = $1`, id)
	})
}

// PreparedStatements lists those that a SQLite store has run, so that their plans can be checked.
func (s *Store) PreparedStatements() (queries []string) {
	db, isSQLite := s.backing.(*sqliteDB)
	if !isSQLite {
		return nil
	}
	for _, cache := range []*statementCache{db.writer, db.readers} {
		for query := range cache.statements.Range {
			queries = append(queries, query.(string))
		}
	}
	return queries
}
