package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/hookgov/hookgov/internal/webhook"
)

// CopyToPostgres copies a SQLite store that is not in use into a PostgreSQL database
// that has never been served from, whole or not at all. Secrets stay sealed as they are.
func CopyToPostgres(ctx context.Context, path string, url webhook.Secret) (rows int64, err error) {
	source, err := openSQLite(ctx, path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, source.close()) }()
	target, err := openPostgres(ctx, url)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, target.close()) }()
	if err := source.migrate(ctx); err != nil {
		return 0, err
	}
	if err := target.migrate(ctx); err != nil {
		return 0, err
	}
	err = target.withConn(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(into pgx.Tx) (err error) {
			rows, err = copyTables(ctx, source, into)
			return err
		})
	})
	return rows, err
}

func copyTables(ctx context.Context, from *sqliteDB, into pgx.Tx) (rows int64, err error) {
	// The lock holds back a process that starts meanwhile. The migrations wrote a row of counters, and one of clocks.
	if _, err := into.Exec(ctx, `LOCK TABLE installation; DELETE FROM counters; DELETE FROM clocks`); err != nil {
		return 0, err
	}
	var used bool
	if err := into.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM installation)`).Scan(&used); err != nil {
		return 0, err
	}
	if used {
		return 0, errors.New("that database already holds a store, so nothing was copied; create a new one, and copy before serving from it")
	}
	reader := &Tx{session: from.reader(ctx)}
	tables, err := column[string](reader.get(`SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name <> 'schema_versions' AND name NOT LIKE 'sqlite%'`))
	if err != nil {
		return 0, err
	}
	for _, table := range tables {
		copied, err := copyTable(ctx, from.readPool, into, table)
		if err != nil {
			return 0, fmt.Errorf("copy the table %s: %w", table, err)
		}
		rows += copied
	}
	return rows, nil
}

func copyTable(ctx context.Context, from *sql.DB, into pgx.Tx, table string) (int64, error) {
	rows, err := from.QueryContext(ctx, `SELECT * FROM `+pgx.Identifier{table}.Sanitize())
	if err != nil {
		return 0, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	names, row := make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
		switch column.DatabaseTypeName() {
		case "BOOLEAN": // which SQLite keeps as a number
			row[i] = new(bool)
		case "INTEGER", "BIGINT":
			row[i] = new(int64)
		case "BLOB":
			row[i] = new([]byte)
		default:
			row[i] = new(string)
		}
	}
	return into.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		return row, rows.Scan(row...)
	}))
}

// BackUp copies a SQLite store, as of one moment, while it is in use.
func BackUp(ctx context.Context, path, destination string) error {
	// Opening a file that is not there would make an empty one, and copy that.
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("find the store to back up: %w", err)
	}
	pool, err := openSQLitePool(path, 1)
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "VACUUM INTO $1", destination)
	return errors.Join(err, pool.Close())
}

// InstallationIn returns the ID of a SQLite store, which it leaves as it is.
func InstallationIn(ctx context.Context, path string) (id string, err error) {
	if _, err := os.Stat(path); err != nil { // to open it would make it
		return "", err
	}
	pool, err := openSQLitePool(path, 1, "query_only(1)")
	if err != nil {
		return "", err
	}
	err = pool.QueryRowContext(ctx, `SELECT id FROM installation`).Scan(&id)
	return id, errors.Join(err, pool.Close())
}
