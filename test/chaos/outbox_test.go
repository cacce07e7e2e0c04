//go:build integration

package chaos

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// outbox is a producer's table. Its PostgreSQL is its own, so that rows go on being committed while hookgov's is down.
type outbox struct {
	t    *testing.T
	url  string
	db   *sql.DB
	rows []row
}

// startOutbox makes the table as a hookgov binary says to.
func startOutbox(t *testing.T, program string) *outbox {
	url := pgtest.Start(t).URL(t)
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })

	schema := rig.Run(t, t.TempDir(), nil, "", program, "outbox", "schema")
	require.Zero(t, schema.Code, schema.Stderr)
	_, err = db.ExecContext(t.Context(), schema.Stdout)
	require.NoError(t, err)
	return &outbox{t: t, url: url, db: db}
}

// rowKeys are the ordering keys of rows. They are none of the calls' keys, since the two have no order between them.
var rowKeys = []string{"", "", "", "row-a", "row-b", "row-c"}

// produce commits rows one after another, at the stream's rate, until it is told to stop.
func (o *outbox) produce(stop context.Context, s *stream) {
	for due := time.Now(); stop.Err() == nil; time.Sleep(time.Until(due)) {
		due = due.Add(time.Second / time.Duration(s.perSecond))
		e := s.next(s.endpoints...)
		e.key = pick(s.random, rowKeys)
		if err := o.commit(e, strconv.Itoa(s.number)); err != nil {
			assert.NoError(o.t, err, "no fault touches the producer's database")
			return
		}
	}
}

// commit gives the row no idempotency key, so that only the relay can keep it from becoming two events.
func (o *outbox) commit(e event, ref string) error {
	const insert = `INSERT INTO hookgov_outbox (event, payload, priority, tenant, ordering_key, refs) VALUES ($1, $2, $3, $4, nullif($5, ''), $6)`
	priority := strings.ToLower(strings.TrimPrefix(e.priority.String(), "PRIORITY_"))
	refs := fmt.Sprintf(`{%q: %q}`, rowRef, ref)
	began := time.Now()
	_, err := o.db.ExecContext(context.Background(), insert, eventNameOf(e.endpoint), e.payload, priority, tenantOf(e.endpoint), e.key, refs)
	if err != nil {
		return err
	}
	o.rows = append(o.rows, row{span: span{began, time.Now()}, event: e, ref: ref})
	return nil
}

// emptied reports whether no row waits. One that was set aside never will be relayed, and the checker finds it lost.
func (o *outbox) emptied() bool {
	var waiting int
	require.NoError(o.t, o.db.QueryRowContext(o.t.Context(), `SELECT count(*) FROM hookgov_outbox WHERE error IS NULL`).Scan(&waiting))
	return waiting == 0
}
