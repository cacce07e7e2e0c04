package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Standing is what a table holds.
type Standing struct {
	SetAside int
	// First is the ID of the first row that is yet to be relayed, or 0. OldestWait is that row's.
	First      int64
	OldestWait time.Duration
}

// Standing reads it, and fails unless the relay could take and delete any row.
func (t *Table) Standing(ctx context.Context) (s Standing, err error) {
	err = pgx.BeginFunc(ctx, t.pool, func(tx pgx.Tx) error {
		if err := checkAccess(ctx, tx); err != nil {
			return err
		}
		var seconds float64
		err := tx.QueryRow(ctx, `SELECT set_aside, coalesce(id, 0), coalesce(extract(epoch FROM now() - created_at), 0)::float8
			FROM (SELECT count(*) AS set_aside FROM hookgov_outbox WHERE error IS NOT NULL) counted
			LEFT JOIN (SELECT id, created_at FROM hookgov_outbox WHERE error IS NULL ORDER BY id LIMIT 1) first ON TRUE`).Scan(&s.SetAside, &s.First, &seconds)
		s.OldestWait = time.Duration(seconds * float64(time.Second))
		return err
	})
	return s, explain(err)
}

// checkAccess runs the relay's own statements, on no rows.
func checkAccess(ctx context.Context, tx pgx.Tx) error {
	if _, err := waitingRows(ctx, tx, newHolds(), 0); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `EXPLAIN `+settleRows, []int64{}, []int64{}, []string{}); err != nil { // which fires no trigger
		return err
	}
	// Rows that a policy hides leave no trace, so only policies that hide none will do.
	var hidden bool
	err := tx.QueryRow(ctx, `WITH mine AS (
			SELECT polcmd, polpermissive, coalesce(pg_get_expr(polqual, polrelid) = 'true', NOT polpermissive) AS hides_none FROM pg_policy
			WHERE polrelid = 'hookgov_outbox'::regclass AND EXISTS (SELECT 1 FROM unnest(polroles) role WHERE role = 0 OR pg_has_role(role, 'USAGE')))
		SELECT row_security_active('hookgov_outbox') AND EXISTS (SELECT 1 FROM unnest('{r,w,d}'::"char"[]) command
			WHERE NOT EXISTS (SELECT 1 FROM mine WHERE polcmd IN (command, '*') AND polpermissive AND hides_none)
				OR EXISTS (SELECT 1 FROM mine WHERE polcmd IN (command, '*') AND NOT polpermissive AND NOT hides_none))`).Scan(&hidden)
	if hidden {
		return errors.New("row-level security may hide rows of hookgov_outbox; give the role in --outbox-url BYPASSRLS, " +
			"or run: CREATE POLICY relay ON hookgov_outbox TO that_role USING (TRUE)")
	}
	return err
}

func explain(err error) error {
	const undefinedTable, undefinedColumn, notPermitted, readOnly = "42P01", "42703", "42501", "25006"
	switch failure, _ := errors.AsType[*pgconn.PgError](err); {
	case failure == nil:
	case failure.Code == undefinedTable, failure.Code == undefinedColumn:
		return fmt.Errorf("%s; make the table with: hookgov outbox schema | psql", failure.Message)
	case failure.Code == notPermitted:
		return fmt.Errorf("%s; grant SELECT, UPDATE and DELETE on it to the role in --outbox-url", failure.Message)
	case failure.Code == readOnly:
		return fmt.Errorf("%s; name the primary in --outbox-url, and a role that may write", failure.Message)
	}
	return err
}
