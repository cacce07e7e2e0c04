// Package store holds the facts: events, deliveries, attempts, circuits,
// incidents and configuration, in SQLite or PostgreSQL.
//
// Every change is one transaction, and is exact across processes. The lock on an
// endpoint's row guards all that belongs to it. Locks are taken in one order: the
// installation, tenants, endpoints by name, the counters, storms, a redelivery, the
// counts of outcomes, and wakeups by subject. The few rare changes that cannot keep to it are run again if
// they deadlock. Whatever a change obliges us to tell a workflow or a person is
// written in the same transaction, to the wakeups and notices outboxes.
package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Options says which store to open.
type Options struct {
	// DatabaseURL names a PostgreSQL database. Without it, Path is a SQLite file.
	DatabaseURL webhook.Secret
	Path        string
	// Key seals the secrets.
	Key webhook.Secret
	// Now is the clock; nil means time.Now.
	Now func() time.Time
	// Observer may be nil.
	Observer Observer
}

// Observer hears of each change once it is committed, in the process that made it.
type Observer interface {
	Accepted(event webhook.Event, subscribers int)
	FilterFailed(delivery webhook.Delivery)
	Attempted(delivery webhook.Delivery, attempt webhook.Attempt)
	Ended(delivery webhook.Delivery)
	Breached(delivery webhook.Delivery)
}

// database is what differs between SQLite and PostgreSQL.
type database interface {
	reader(ctx context.Context) *session
	// transact commits fn's work or none of it, and may run fn more than once.
	transact(ctx context.Context, fn func(*session) error) error
}

// engine is a database that is open.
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
type Engine struct {
	db           database
	backing      backing
	installation string
	*shared
}

// Express returns the same store for the little work that alerts people, which
// must not wait behind deliveries for a connection or for the writer.
func (s *Engine) Express() *Engine {
	express := *s
	express.db = s.backing.express()
	return &express
}

// shared is what every transaction has the use of.
type shared struct {
	dialect   dialect
	keys      keyring
	digestKey []byte
	observer  Observer

	cachedPolicy atomic.Pointer[livePolicy]
	backlog      backlogGauge
	rescues      rescues
	// holdsDueAt is when this process next looks for deliveries that have waited too long.
	holdsDueAt atomic.Int64
	// judging has room for the payloads that filters and schemas are reading, and fanningOut for the deliveries being written.
	judging, fanningOut *budget.Budget
	payloads            payloads
	clock               clock
	atEndpoints         sharing[endpointWork]
	accepting           sharing[*sending]
	fed                 fedEndpoints
	courier             courierPost
	// handOversFrom is the name that the tenants' turns at hand-overs go on from.
	handOversFrom atomic.Pointer[string]

	queueChanged, wakeupsChanged, handOversChanged bell
}

// Open opens the store, and migrates it to this release's schema.
func Open(ctx context.Context, options Options) (*Engine, error) {
	s := &Engine{shared: &shared{
		observer: options.Observer, clock: clock{own: options.Now},
		judging: budget.New(webhook.MaxPayloadBytes), fanningOut: budget.New(webhook.MaxBatchDeliveries / 2),
		payloads:     payloads{room: budget.New(payloadStep), loans: map[string]*loan{}, waiters: map[string]int{}},
		queueChanged: make(bell, 1), wakeupsChanged: make(bell, 1), handOversChanged: make(bell, 1), fed: fedEndpoints{bell: make(bell, 1)},
	}}
	if s.keys.learn(options.Key); options.Now == nil {
		s.clock.own = time.Now
	}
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
	if err = s.backing.migrate(ctx); err == nil {
		err = s.identify(ctx, options.Key)
	}
	if err == nil {
		err = s.maskOldRows(ctx)
	}
	if err == nil && options.Now == nil {
		err = s.SetClock(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.backing.close())
	}
	return s, nil
}

func (s *Engine) identify(ctx context.Context, key webhook.Secret) error {
	return s.write(ctx, func(t *tx) error {
		id := newID(t.now)
		if err := cmp.Or(
			t.exec(`INSERT INTO installation (one, id) VALUES (1, $1) ON CONFLICT DO NOTHING`, id[len(id)-8:]),
			t.exec(`INSERT INTO sealing (one, key_check) VALUES (1, $1) ON CONFLICT DO NOTHING`, newSealer(key).seal(nil)),
			t.get(`SELECT id FROM installation`).scan(&s.installation),
		); err != nil {
			return err
		}
		return t.loadDigestKey()
	})
}

// Close waits for the writes under way.
func (s *Engine) Close() error { return s.backing.close() }

// CheckWritable reports whether the store takes a write, as on a full disk or a
// standby it does not. It writes a row of its own, so it waits for no lock.
func (s *Engine) CheckWritable(ctx context.Context) error {
	return s.write(ctx, func(t *tx) error {
		id := newID(t.now)
		if err := t.exec(`INSERT INTO audit (id, at, actor, action) VALUES ($1, 0, '', '')`, id); err != nil {
			return err
		}
		return t.exec(`DELETE FROM audit WHERE id = $1`, id)
	})
}

// Installation tells this store from any other that pages the same people.
func (s *Engine) Installation() string { return s.installation }

// QueueChanged rings when this process may have made a delivery startable.
func (s *Engine) QueueChanged() <-chan struct{} { return s.queueChanged }

// WakeupsChanged rings when this process has written a wakeup that is due.
func (s *Engine) WakeupsChanged() <-chan struct{} { return s.wakeupsChanged }

// bell wakes one listener, however often it is rung meanwhile.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
