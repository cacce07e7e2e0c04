// Package engine is hookgov's use cases, a file each. One locks what it needs, loads it from package store, asks a
// pure rule, and applies what that says, all in one transaction. It has no SQL, and knows nothing of Temporal.
//
// The lock on an endpoint guards all that belongs to it. Whatever a change obliges us to tell a workflow or a person
// is written in the same transaction, and package relay sends it afterwards.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/budget"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The store's types that callers meet, so that they need not import it.
//
//nolint:revive // each is described there
type (
	Afflicted     = store.Afflicted
	Backlog       = store.Backlog
	Claim         = store.Claim
	IncidentQuery = store.IncidentQuery
	Maintenance   = store.Maintenance
	Period        = store.Period
	Point         = store.Point
	Pulse         = store.Pulse
	ReportRow     = store.ReportRow
	Scope         = store.Scope
	Session       = store.Session
	Tally         = store.Tally
	TypeRow       = store.TypeRow
	Wakeup        = store.Wakeup
	Workflow      = store.Workflow
)

// The store's errors that callers branch on.
var (
	ErrWrongKey = store.ErrWrongKey
	ErrDiskFull = store.ErrDiskFull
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
	// Process names this one in the log of attempts, so that a diagnosis can tell it from the others.
	Process string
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

// Engine is safe for concurrent use.
type Engine struct {
	store *store.Store
	*shared
}

// shared is what every transaction has the use of.
type shared struct {
	observer     Observer
	cachedPolicy atomic.Pointer[policy.Policy]
	backlog      backlogGauge
	sweeps       sweepTimes
	mailHold     mailHold
	queues       queueWatch

	process string
	upSince time.Time
	// heardAt has when this process last noted each expected event type.
	heardAt sync.Map

	// judging has room for the payloads that filters and schemas are reading, and fanningOut for the deliveries being written.
	judging, fanningOut         *budget.Budget
	atEndpoints                 sharing[endpointWork]
	accepting, acceptingInOrder sharing[*sending]
	// lastDirect has where each topic's last event went without a workflow.
	lastDirect *lru.Cache[store.Topic, []string]
	// oneWriter says that no transaction can be waiting for another's locks.
	oneWriter bool

	courier    courierPost
	fed        fedEndpoints
	ready      [delivery.ViaPromotion + 1]periodic.Bell
	wakeupsDue periodic.Bell
}

// Open opens the store, and migrates it to this release's schema.
func Open(ctx context.Context, options Options) (*Engine, error) {
	opened, err := store.Open(ctx, store.Options{DatabaseURL: options.DatabaseURL, Path: options.Path, Key: options.Key, Now: options.Now})
	if err != nil {
		return nil, err
	}
	eng := &Engine{store: opened, shared: &shared{
		observer:   options.Observer,
		process:    options.Process,
		upSince:    opened.Now(),
		judging:    budget.New(webhook.MaxPayloadBytes),
		fanningOut: budget.New(webhook.MaxBatchDeliveries / 2),
		wakeupsDue: periodic.NewBell(),
	}}
	eng.lastDirect, _ = lru.New[store.Topic, []string](rememberedTopics) // which fails only for a size of zero
	eng.oneWriter = !opened.HasOtherUsers()
	if !eng.oneWriter {
		eng.accepting.overlapping = make(chan struct{}, overlappingAccepts)
	}
	for route := range eng.ready {
		eng.ready[route] = periodic.NewBell()
	}
	if err := eng.migrateOldRows(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the store: %w", err), opened.Close())
	}
	return eng, nil
}

// Express returns the same engine for the little work that alerts people, which
// must not wait behind deliveries for a connection or for the writer.
func (eng *Engine) Express() *Engine { return &Engine{store: eng.store.Express(), shared: eng.shared} }

// Close waits for the writes under way.
func (eng *Engine) Close() error { return eng.store.Close() }

// Installation tells this store from any other that pages the same people.
func (eng *Engine) Installation() string { return eng.store.Installation() }

// CheckWritable reports whether the store takes a write.
func (eng *Engine) CheckWritable(ctx context.Context) error { return eng.store.CheckWritable(ctx) }

// Declares reports whether the policy, as this process last read it, declares an event type.
func (eng *Engine) Declares(event string) bool {
	live := eng.cachedPolicy.Load()
	if live == nil {
		return false
	}
	_, declared := live.EventTypes[event]
	return declared
}

// SetClock sets this process's by PostgreSQL's.
func (eng *Engine) SetClock(ctx context.Context) error { return eng.store.SetClock(ctx) }

// ClockOffset is how far PostgreSQL's clock is ahead of this process's, or zero if they agree.
func (eng *Engine) ClockOffset() time.Duration { return eng.store.ClockOffset() }
