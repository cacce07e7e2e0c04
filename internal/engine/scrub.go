package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/sqlitefile"
	"github.com/hookgov/hookgov/internal/webhook"
)

// SQLite's secure_delete zeroes a row that is deleted. It leaves the copies from which the row was moved
// earlier, between a page's cells, and the copies in the write-ahead log. This file clears those.

// markZeroed notes in the file that all its deletions were made with secure_delete.
const markZeroed = `PRAGMA user_version = 1`

func markIfNew(ctx context.Context, db *sql.DB) error {
	var used bool
	if err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sqlite_schema)`).Scan(&used); err != nil || used {
		return err
	}
	_, err := db.ExecContext(ctx, markZeroed)
	return err
}

// scrub leaves in the store's files no byte that was deleted from some tables. Other writes go on meanwhile.
func (db *sqliteDB) scrub(ctx context.Context, tables ...string) error {
	db.movingPages.Lock()
	defer db.movingPages.Unlock()
	var zeroed bool
	err := db.readPool.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&zeroed)
	if err == nil && !zeroed {
		err = db.rewrite(ctx)
	}
	for _, table := range tables {
		// A second pass finds any page that a write renumbered during the first.
		for pass, found := 0, true; err == nil && found && pass < 2; pass++ {
			found, err = db.scrubPages(ctx, table)
		}
	}
	if err != nil {
		return fmt.Errorf("clear deleted bytes from the store's file: %w", err)
	}
	return db.emptyLog(ctx)
}

// rewrite is needed once, by a file of an earlier release, which may have deleted bytes anywhere. All other writes wait.
func (db *sqliteDB) rewrite(ctx context.Context) error {
	return db.alone(ctx, func(ctx context.Context) error {
		_, err := db.conn.ExecContext(ctx, `PRAGMA temp_store = FILE; PRAGMA auto_vacuum = INCREMENTAL; VACUUM; `+markZeroed)
		_, restoreErr := db.conn.ExecContext(ctx, `PRAGMA temp_store = MEMORY`)
		return errors.Join(err, restoreErr)
	})
}

func (db *sqliteDB) scrubPages(ctx context.Context, table string) (found bool, err error) {
	var dirty []int64
	var number int64
	var page []byte
	err = (&tx{session: db.reader(ctx)}).get(`SELECT pageno, data FROM dbstat CROSS JOIN sqlite_dbpage WHERE name = $1 AND pagetype <> 'overflow' AND pgno = pageno`, table).
		forEach(func() {
			if sqlitefile.ZeroGap(page) {
				dirty = append(dirty, number)
			}
		}, &number, &page)
	for batch := range slices.Chunk(dirty, 256) {
		if err != nil {
			break
		}
		err = db.transact(ctx, func(s *session) (err error) {
			for t, n := (&tx{session: s}), 0; err == nil && n < len(batch); n++ {
				if err = t.get(`SELECT data FROM sqlite_dbpage WHERE pgno = $1`, batch[n]).scan(&page); err == nil && sqlitefile.ZeroGap(page) {
					err = t.exec(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, batch[n])
				}
			}
			return err
		})
	}
	return len(dirty) > 0, err
}

// emptyLog waits for the readers a moment at a time, since the writer waits with it.
func (db *sqliteDB) emptyLog(ctx context.Context) error {
	const tries, between = 60, time.Second
	for range tries {
		var busy bool
		if err := db.alone(ctx, func(ctx context.Context) error {
			_, err := db.conn.ExecContext(ctx, `PRAGMA busy_timeout = 200`)
			if err == nil {
				err = db.conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
			}
			_, restoreErr := db.conn.ExecContext(ctx, `PRAGMA `+sqliteBusyTimeout)
			return errors.Join(err, restoreErr)
		}); err != nil || !busy {
			return err
		}
		time.Sleep(between)
	}
	return webhook.Reject(webhook.NotNow, "", "a long read, such as a backup, keeps deleted bytes in SQLite's log; run this again when that has ended")
}
