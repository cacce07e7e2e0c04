package outbox

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Schema makes the table.
//
//go:embed schema.sql
var Schema string

const maxBatchBytes = 8 << 20

// Table is the outbox in one database.
type Table struct {
	// Name is its host and database, and holds no secret.
	Name string
	pool *pgxpool.Pool
}

// Open connects to nothing yet, so that a producer's database being down keeps no delivery from starting.
func Open(url webhook.Secret) (*Table, error) {
	config, err := pgxpool.ParseConfig(url.Reveal())
	if err != nil || url == "" { // the parser's message may quote the password
		return nil, errors.New("--outbox-url cannot be read; write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 5 * time.Second
	}
	// No statement is kept prepared, which a pooler would lose.
	config.MaxConns, conn.DefaultQueryExecMode = 2, pgx.QueryExecModeExec
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Table{Name: fmt.Sprintf("%s:%d/%s", conn.Host, conn.Port, conn.Database), pool: pool}, err
}

// Close waits for the statements under way.
func (t *Table) Close() { t.pool.Close() }

// Standing is what a table holds.
type Standing struct {
	SetAside int
	// OldestWait is that of the first row that is yet to be relayed.
	OldestWait time.Duration
}

// Standing reads it.
func (t *Table) Standing(ctx context.Context) (s Standing, err error) {
	var seconds float64
	err = t.pool.QueryRow(ctx, `SELECT (SELECT count(*) FROM hookgov_outbox WHERE error IS NOT NULL),
		coalesce((SELECT extract(epoch FROM now() - created_at) FROM hookgov_outbox WHERE error IS NULL ORDER BY id LIMIT 1), 0)::float8`).Scan(&s.SetAside, &seconds)
	s.OldestWait = time.Duration(seconds * float64(time.Second))
	return s, explain(err)
}

func explain(err error) error {
	const undefinedTable, undefinedColumn, notPermitted = "42P01", "42703", "42501"
	switch failure, _ := errors.AsType[*pgconn.PgError](err); {
	case failure == nil:
	case failure.Code == undefinedTable, failure.Code == undefinedColumn:
		return fmt.Errorf("%s; make the table with: hookgov outbox schema | psql", failure.Message)
	case failure.Code == notPermitted:
		return fmt.Errorf("%s; grant SELECT, UPDATE and DELETE on it to the role in --outbox-url", failure.Message)
	}
	return err
}

// lane is rows that are refused alike for want of room.
type lane struct{ tenant, priority string }

type row struct {
	id int64
	lane
	key     string
	ordered bool
	// text is the event's JSON, or nil if that is too long.
	text []byte
}

// begin makes this process the table's only relay until the transaction ends, so that rows keep their order. tx is nil if another is.
func (t *Table) begin(ctx context.Context) (tx pgx.Tx, err error) {
	if tx, err = t.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}); err != nil {
		return nil, err
	}
	var mine bool
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('hookgov'), 'hookgov_outbox'::regclass::oid::int),
		set_config('idle_in_transaction_session_timeout', $1, TRUE)`, idleTimeout.String()).Scan(&mine, new(string))
	if err != nil || !mine {
		_ = tx.Rollback(ctx)
		return nil, err
	}
	return tx, nil
}

// waitingRows has no cursor, and so cannot skip a row that commits late. It leaves out the lanes
// that are held, and all of their tenants' rows that have an ordering key, which might pass one of those.
func waitingRows(ctx context.Context, tx pgx.Tx, held map[lane]bool, limit int) ([]row, error) {
	tenants, priorities := []string{}, []string{}
	for l := range held {
		tenants, priorities = append(tenants, l.tenant), append(priorities, l.priority)
	}
	rows, _ := tx.Query(ctx, `WITH next AS (
			SELECT id, coalesce(tenant, '') AS tenant, coalesce(priority, '') AS priority, row_key::text, coalesce(ordering_key, '') <> '' AS ordered,
				json_build_object('event', event, 'payload', payload, 'priority', priority, 'tenant', tenant, 'endpoint', endpoint,
					'idempotency_key', idempotency_key, 'ordering_key', ordering_key, 'refs', refs)::text AS text
			FROM hookgov_outbox o WHERE error IS NULL AND NOT EXISTS (SELECT 1 FROM unnest($1::text[], $2::text[]) held (tenant, priority)
				WHERE held.tenant = coalesce(o.tenant, '') AND (held.priority = coalesce(o.priority, '') OR o.ordering_key <> ''))
			ORDER BY id LIMIT $3::int FOR UPDATE SKIP LOCKED)
		SELECT id, left(tenant, 1000), left(priority, 1000), row_key, ordered, CASE WHEN octet_length(text) <= $4::int THEN text END FROM (
			SELECT *, sum(least(octet_length(text), $4::int)) OVER (ORDER BY id) AS bytes FROM next) sized
		WHERE bytes <= $5::int ORDER BY id`, tenants, priorities, limit, webhook.MaxEventBytes, maxBatchBytes)
	return pgx.CollectRows(rows, func(from pgx.CollectableRow) (r row, err error) { // which has Query's error too
		err = from.Scan(&r.id, &r.tenant, &r.priority, &r.key, &r.ordered, &r.text)
		return r, err
	})
}

// settle deletes the rows that are events now, and sets aside those that never will be.
func settle(ctx context.Context, tx pgx.Tx, accepted []int64, refused []refusal) error {
	ids, reasons := []int64{}, []string{}
	for _, r := range refused {
		ids, reasons = append(ids, r.id), append(reasons, r.reason)
	}
	_, err := tx.Exec(ctx, `WITH relayed AS (DELETE FROM hookgov_outbox WHERE id = ANY ($1::bigint[]))
		UPDATE hookgov_outbox o SET error = refused.reason FROM unnest($2::bigint[], $3::text[]) refused (id, reason) WHERE o.id = refused.id`,
		append([]int64{}, accepted...), ids, reasons)
	if err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// listen calls heard once it listens, and on each insert, until the connection fails.
func (t *Table) listen(ctx context.Context, heard func()) {
	conn, err := pgx.ConnectConfig(ctx, t.pool.Config().ConnConfig)
	if err != nil {
		return // the relay tells of it
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, err = conn.Exec(ctx, `LISTEN hookgov_outbox`); err == nil; _, err = conn.WaitForNotification(ctx) {
		heard()
	}
}
