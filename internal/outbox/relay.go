// Package outbox relays events from a table in a producer's own PostgreSQL. A row is accepted under
// an idempotency key and only then deleted, so whatever fails between the two, it becomes one event.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// pollInterval finds what no notification told of. It is also how long rows wait that found no room.
	pollInterval = time.Second
	rowsAtOnce   = 200
	maxHalvings  = 7
	// idleTimeout frees the table from a process that has frozen.
	idleTimeout  = 10 * time.Second
	batchTimeout = 30 * time.Second
)

// Relay moves one table's rows into the store. Any number of processes may run one.
type Relay struct {
	Table *Table
	Log   *slog.Logger
	// AlertAfter is how long it may fail, or its first row stay, before people are told.
	AlertAfter time.Duration

	engine *engine.Engine
	// halvings shrink the batches after failures, so that rows which fail together get through apart.
	halvings   int
	held       *holds
	releasedAt time.Time
	// caughtUp says that it has since got to the table's end.
	caughtUp bool
	// unknown are the tenants that it has warned of.
	unknown map[string]bool

	health health
	// troubleSince and toldOf are of the trouble that watch last saw, if that lasts.
	troubleSince time.Time
	toldOf       string
}

// Loops relay the table's rows to an engine, listen for more, and tell of trouble that lasts.
func (r *Relay) Loops(into *engine.Engine) []periodic.Loop {
	r.engine = into
	r.held = newHolds()
	r.unknown = map[string]bool{}
	inserted := periodic.NewBell()
	listen := func(ctx context.Context) error {
		r.Table.listen(ctx, inserted.Ring)
		return nil // relaying meets any failure too
	}
	name := "outbox " + r.Table.Name
	return []periodic.Loop{
		{Name: "relay " + name, Every: pollInterval, Bell: inserted, Step: r.relayAll},
		{Name: "listen to " + name, Every: pollInterval, Step: listen},
		{
			Name: "watch " + name, Every: max(pollInterval, r.AlertAfter/4), Step: r.watch, Serious: true,
			Failing: "cannot relay all of the outbox, and will keep trying; its rows are safe", Recovered: "the outbox is being relayed again",
		},
	}
}

func (r *Relay) relayAll(ctx context.Context) error {
	for {
		found, err := r.relayBatch(ctx)
		if errors.Is(err, errNotOurTurn) {
			return nil
		}
		r.health.noteBatch(explain(err))
		if err != nil || !found {
			return err
		}
	}
}

// refusal is why a row is set aside.
type refusal struct {
	row
	reason string
}

// batch is what has come of some rows.
type batch struct {
	accepted []row
	refused  []refusal
	// unknownTenants have no endpoint, and may be mistyped.
	unknownTenants []string
}

func (r *Relay) relayBatch(ctx context.Context) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	tx, err := r.Table.begin(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	r.releaseIfDue()
	if r.held.full() {
		r.caughtUp = true
		return false, nil
	}
	limit := rowsAtOnce >> r.halvings
	rows, err := waitingRows(ctx, tx, r.held, limit)
	if isUnreadable(err) {
		_ = tx.Rollback(ctx)
		return true, r.setAsideUnreadable(ctx, limit)
	}
	if err != nil {
		return false, err
	}
	r.caughtUp = r.caughtUp || len(rows) < limit
	if len(rows) == 0 {
		return false, nil
	}
	if err := r.relayRows(ctx, tx, rows); err != nil {
		r.halvings = maxHalvings
		return true, err
	}
	r.halvings = max(0, r.halvings-1)
	return true, nil
}

// releaseIfDue waits for the rows behind those that it last released, so that no number of held rows can starve them.
func (r *Relay) releaseIfDue() {
	if since := time.Since(r.releasedAt); r.caughtUp && since >= pollInterval*9/10 || since >= batchTimeout {
		r.held.releaseSome()
		r.releasedAt, r.caughtUp = time.Now(), false
	}
}

func (r *Relay) relayRows(ctx context.Context, tx pgx.Tx, rows []row) error {
	rows, stuck := aheadOfStuck(rows)
	var b batch
	stopPinging := periodic.Start(idleTimeout/3, func() { _, _ = tx.Exec(ctx, `SELECT 1`) }) // settle meets any error again
	err := r.offer(ctx, rows, &b)
	stopPinging()
	for l := range stuck {
		r.held.holdLine(l)
	}
	if err != nil {
		return err
	}
	// The alerts come first: a crash may repeat one, but cannot lose it.
	if err := errors.Join(r.alertOf(ctx, b.refused), r.warnOf(ctx, b.unknownTenants)); err != nil {
		return err
	}
	return r.settleAll(ctx, tx, b)
}

// settleAll goes row by row if it must, so that one which cannot be deleted stops no other.
func (r *Relay) settleAll(ctx context.Context, tx pgx.Tx, b batch) error {
	together := settle(ctx, tx, b.accepted, b.refused)
	if together == nil {
		return tx.Commit(ctx)
	}
	for _, accepted := range b.accepted {
		if settle(ctx, tx, []row{accepted}, nil) != nil {
			r.held.holdLine(accepted.line)
		}
	}
	for _, refused := range b.refused {
		if settle(ctx, tx, nil, []refusal{refused}) != nil {
			r.held.holdLine(refused.line)
		}
	}
	return cmp.Or(tx.Commit(ctx), together)
}

// aheadOfStuck returns the rows that are taken and have none that is not before them in their line, and the lines that have such a one.
func aheadOfStuck(rows []row) (ready []row, stuck map[line]bool) {
	stuck = map[line]bool{}
	for _, r := range rows {
		if !r.taken {
			stuck[r.line] = true
		}
		if !stuck[r.line] {
			ready = append(ready, r)
		}
	}
	return ready, stuck
}

// offer tries rows together and, if the store refuses them, each half by itself, until it has the row at fault.
func (r *Relay) offer(ctx context.Context, rows []row, b *batch) error {
	rows = slices.DeleteFunc(slices.Clone(rows), r.held.has)
	if len(rows) == 0 {
		return nil
	}
	events, err := decode(rows)
	var receipts []engine.Receipt
	if err == nil {
		receipts, err = r.engine.Accept(ctx, events)
	}
	switch rejection, rejected := errors.AsType[*webhook.Rejection](err); {
	case err == nil:
		for n, accepted := range rows {
			b.accepted = append(b.accepted, accepted)
			if receipts[n].UnknownTenant {
				b.unknownTenants = append(b.unknownTenants, accepted.tenant)
			}
		}
	case !rejected:
		return fmt.Errorf("the store did not take its rows: %w", err)
	case len(rows) > 1:
		if err := r.offer(ctx, rows[:len(rows)/2], b); err != nil {
			return err
		}
		return r.offer(ctx, rows[len(rows)/2:], b)
	case rejection.Reason == webhook.Overloaded:
		r.held.holdClass(rows[0].class)
	default:
		if rows[0].ordered {
			r.held.holdLine(rows[0].line)
		}
		b.refused = append(b.refused, refusal{rows[0], webhook.Printable(webhook.Shorten(rejection.Error(), 500))})
	}
	return nil
}

func decode(rows []row) ([]webhook.Event, error) {
	events := make([]webhook.Event, len(rows))
	for n, r := range rows {
		if r.text == nil {
			return nil, webhook.Reject(webhook.Invalid, "payload", "is over the limit of 1 MiB (%d bytes); send a reference to the data instead", webhook.MaxPayloadBytes)
		}
		event, err := webhook.DecodeEvent(r.text)
		if err != nil {
			return nil, err
		}
		event.IdempotencyKey = cmp.Or(event.IdempotencyKey, "outbox/"+r.key)
		events[n] = event
	}
	return events, nil
}
