package outbox

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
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

// nextURL matches only where another begins, since one URL may have commas between its hosts.
var nextURL = regexp.MustCompile(`[\s,]+(postgres(?:ql)?://)`)

// SplitURLs takes apart the values that hold several, as a variable must.
func SplitURLs(values []webhook.Secret) (urls []webhook.Secret) {
	for _, value := range values {
		marked := nextURL.ReplaceAllString(strings.Trim(value.Reveal(), ", \t\r\n"), "\x00$1")
		for url := range strings.SplitSeq(marked, "\x00") {
			urls = append(urls, webhook.Secret(url))
		}
	}
	return urls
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
	// Text would otherwise come in the database's own encoding. SQL_ASCII asks for just that, where a producer has stored UTF-8 regardless.
	if !strings.EqualFold(conn.RuntimeParams["client_encoding"], "SQL_ASCII") {
		conn.RuntimeParams["client_encoding"] = "UTF8"
	}
	// No statement is kept prepared, which a pooler would lose.
	config.MaxConns, conn.DefaultQueryExecMode = 2, pgx.QueryExecModeExec
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Table{Name: fmt.Sprintf("%s:%d/%s", conn.Host, conn.Port, conn.Database), pool: pool}, err
}

// Close waits for the statements under way.
func (t *Table) Close() { t.pool.Close() }

type row struct {
	id int64
	class
	line    line
	ordered bool
	// taken is false for a row that is set aside, or locked by another. It then has no class, key or text.
	taken bool
	key   string
	// text is the event's JSON, or nil if that is too long.
	text []byte
}

var errNotOurTurn = errors.New("another process is relaying")

// begin makes this process the table's only relay until the transaction ends, so that rows keep their order.
func (t *Table) begin(ctx context.Context) (tx pgx.Tx, err error) {
	tx, err = t.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return nil, err
	}
	var mine bool
	err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('hookgov'), 'hookgov_outbox'::regclass::oid::int),
		set_config('idle_in_transaction_session_timeout', $1, TRUE)`, idleTimeout.String()).Scan(&mine, new(string))
	if err != nil || !mine {
		_ = tx.Rollback(ctx)
		return nil, cmp.Or(err, errNotOurTurn)
	}
	return tx, nil
}

// waitingRows has no cursor, and so cannot skip a row that commits late. It also returns the rows that
// it cannot take, since the later ones in their lines must wait for them.
func waitingRows(ctx context.Context, tx pgx.Tx, held *holds, limit int) ([]row, error) {
	tenants, priorities := held.classes()
	// NOT IN has PostgreSQL hash what is held, where a join would compare each row with all of it.
	rows, _ := tx.Query(ctx, `WITH next AS MATERIALIZED (
			SELECT id, tenant, priority, ordered, line FROM (
				SELECT id, error, coalesce(tenant, '') AS tenant, coalesce(priority, '') AS priority, coalesce(ordering_key, '') <> '' AS ordered,
					hashtextextended(CASE WHEN ordering_key <> '' THEN concat(tenant, '/', ordering_key) ELSE id::text END, 0) AS line
				FROM hookgov_outbox) heads
			WHERE (error IS NULL OR ordered)
				AND (tenant, priority) NOT IN (SELECT * FROM unnest($1::text[], $2::text[]))
				AND (NOT ordered OR tenant NOT IN (SELECT unnest($1::text[])))
				AND line NOT IN (SELECT unnest($3::bigint[]))
			ORDER BY id LIMIT $4::int),
		taken AS MATERIALIZED (
			SELECT id, row_key::text, json_build_object('event', event, 'payload', payload, 'priority', priority, 'tenant', tenant, 'endpoint', endpoint,
				'idempotency_key', idempotency_key, 'ordering_key', ordering_key, 'refs', refs)::text AS text
			FROM hookgov_outbox WHERE id = ANY (ARRAY(SELECT id FROM next)) AND error IS NULL FOR UPDATE SKIP LOCKED)
		SELECT id, CASE WHEN text IS NULL THEN '' ELSE left(tenant, 1000) END, CASE WHEN text IS NULL THEN '' ELSE left(priority, 1000) END,
			line, ordered, text IS NOT NULL, coalesce(row_key, ''),
			CASE WHEN octet_length(text) <= $5::int THEN text END
		FROM (SELECT *, sum(least(coalesce(octet_length(text), 0), $5::int)) OVER (ORDER BY id) AS bytes FROM next LEFT JOIN taken USING (id)) sized
		WHERE bytes <= $6::int ORDER BY id`, tenants, priorities, held.lineHashes(), limit, webhook.MaxEventBytes, maxBatchBytes)
	return pgx.CollectRows(rows, func(from pgx.CollectableRow) (r row, err error) { // which has Query's error too
		err = from.Scan(&r.id, &r.tenant, &r.priority, &r.line, &r.ordered, &r.taken, &r.key, &r.text)
		return r, err
	})
}

const settleRows = `WITH relayed AS (DELETE FROM hookgov_outbox WHERE id = ANY ($1::bigint[]) RETURNING id),
	set_aside AS (UPDATE hookgov_outbox o SET error = refused.reason FROM unnest($2::bigint[], $3::text[]) refused (id, reason)
		WHERE o.id = refused.id RETURNING o.id)
	SELECT (SELECT count(*) FROM relayed) + (SELECT count(*) FROM set_aside)`

// settle deletes the rows that are events now, and sets aside those that never will be. It does all that, or nothing.
func settle(ctx context.Context, tx pgx.Tx, accepted []row, refused []refusal) error {
	relayed, setAside, reasons := []int64{}, []int64{}, []string{}
	for _, r := range accepted {
		relayed = append(relayed, r.id)
	}
	for _, r := range refused {
		setAside, reasons = append(setAside, r.id), append(reasons, storable(tx, r.reason))
	}
	return pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
		var settled int
		if err := savepoint.QueryRow(ctx, settleRows, relayed, setAside, reasons).Scan(&settled); err != nil {
			return err
		}
		if settled != len(accepted)+len(refused) {
			return errors.New("PostgreSQL left rows as they were that hookgov deleted or set aside; remove the trigger or policy that keeps them")
		}
		return nil
	})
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
