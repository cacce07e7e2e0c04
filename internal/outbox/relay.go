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
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/store"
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
	Store *store.Store
	Log   *slog.Logger
	// AlertAfter is how long it may fail before people are told.
	AlertAfter time.Duration

	// halvings shrink the batches after failures, so that rows which are too slow together get through apart.
	halvings int
	held     map[lane]bool
	heldAt   time.Time
	// failingSince is zero while all is well.
	failingSince time.Time
	alerted      bool
}

// Run relays until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	inserted := make(chan struct{}, 1)
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() {
		periodic.Run(ctx, pollInterval, func() {
			r.Table.listen(ctx, func() {
				select {
				case inserted <- struct{}{}:
				default:
				}
			})
		})
	})
	for polls := time.Tick(pollInterval); ctx.Err() == nil; {
		found, err := r.relayBatch(ctx)
		if r.noteHealth(ctx, explain(err)); found && err == nil {
			continue
		}
		wake := inserted
		if err != nil { // a busy producer must not make it spin
			wake = nil
		}
		select {
		case <-ctx.Done():
		case <-polls:
		case <-wake:
		}
	}
}

// refusal is why a row is set aside.
type refusal struct {
	id     int64
	reason string
}

// batch is what has come of some rows.
type batch struct {
	accepted []int64
	refused  []refusal
}

func (r *Relay) relayBatch(ctx context.Context) (found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	tx, err := r.Table.begin(ctx)
	if tx == nil {
		return false, err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	if time.Since(r.heldAt) >= pollInterval {
		r.held, r.heldAt = map[lane]bool{}, time.Now()
	}
	rows, err := waitingRows(ctx, tx, r.held, rowsAtOnce>>r.halvings)
	if err != nil || len(rows) == 0 {
		return false, err
	}
	var b batch
	stopPinging := periodic.Start(idleTimeout/3, func() { _, _ = tx.Exec(ctx, `SELECT 1`) }) // settle meets any error again
	err = r.offer(ctx, rows, &b)
	if stopPinging(); err != nil {
		r.halvings = maxHalvings
		return true, err
	}
	r.halvings = max(0, r.halvings-1)
	// The alert comes first: a crash may repeat it, but cannot lose it.
	if err := r.alertOf(ctx, b.refused); err != nil {
		return true, err
	}
	return true, settle(ctx, tx, b.accepted, b.refused)
}

// offer tries rows together and, if the store refuses them, each half by itself, until it has the row at fault.
func (r *Relay) offer(ctx context.Context, rows []row, b *batch) error {
	if rows = slices.DeleteFunc(slices.Clone(rows), r.isHeld); len(rows) == 0 {
		return nil
	}
	events, err := decode(rows)
	if err == nil {
		_, err = r.Store.Accept(ctx, events)
	}
	switch rejection, rejected := errors.AsType[*webhook.Rejection](err); {
	case err == nil:
		for _, accepted := range rows {
			b.accepted = append(b.accepted, accepted.id)
		}
	case !rejected:
		return fmt.Errorf("the store did not take its rows: %w", err)
	case len(rows) > 1:
		if err := r.offer(ctx, rows[:len(rows)/2], b); err != nil {
			return err
		}
		return r.offer(ctx, rows[len(rows)/2:], b)
	case rejection.Reason == webhook.Overloaded:
		r.held[rows[0].lane] = true
	default:
		b.refused = append(b.refused, refusal{rows[0].id, webhook.Printable(webhook.Shorten(rejection.Error(), 500))})
	}
	return nil
}

// isHeld is the rule by which waitingRows leaves rows out.
func (r *Relay) isHeld(waiting row) bool {
	for held := range r.held {
		if held == waiting.lane || held.tenant == waiting.tenant && waiting.ordered {
			return true
		}
	}
	return false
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

func (r *Relay) alertOf(ctx context.Context, refused []refusal) error {
	if len(refused) == 0 {
		return nil
	}
	for _, row := range refused {
		r.Log.Error("set aside a row of the outbox", "outbox", r.Table.Name, "row", row.id, "reason", row.reason)
	}
	before, err := r.Table.Standing(ctx)
	if err != nil {
		return err
	}
	latest := refused[len(refused)-1]
	return r.Store.Alert(ctx, "set aside in "+r.Table.Name, incident.Alert{
		Title: fmt.Sprintf("The outbox in %s has %s set aside, and not sent", r.Table.Name, webhook.Count(before.SetAside+len(refused), "row", "rows")),
		Paragraphs: []string{
			fmt.Sprintf("The latest is row %d: %s", latest.id, latest.reason),
			"The other rows go on. To see these: SELECT id, event, error FROM hookgov_outbox WHERE error IS NOT NULL\nMend a row and set its error to NULL, or delete it.",
		},
	})
}

func (r *Relay) noteHealth(ctx context.Context, err error) {
	switch log := r.Log.With("outbox", r.Table.Name); {
	case ctx.Err() != nil:
	case err == nil && !r.failingSince.IsZero():
		log.Info("the outbox is being relayed again")
		r.failingSince, r.alerted = time.Time{}, false
	case err == nil:
	case r.failingSince.IsZero():
		log.Error("cannot relay the outbox, and will keep trying; its rows are safe", "error", err)
		r.failingSince = time.Now()
	case !r.alerted && time.Since(r.failingSince) >= r.AlertAfter:
		r.alerted = r.Store.Alert(ctx, "cannot relay "+r.Table.Name, incident.Alert{
			Title: "The outbox in " + r.Table.Name + " is not being relayed",
			Paragraphs: []string{
				fmt.Sprintf("Since %s: %s", incident.Stamp(r.failingSince), webhook.Printable(webhook.Shorten(err.Error(), 500))),
				"Its rows are safe, and go out by themselves once this is mended. To check: hookgov doctor",
			},
		}) == nil
	}
}
