package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/sqlitefile"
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
	if err := db.scrubTables(ctx, tables); err != nil {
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

func (db *sqliteDB) scrubTables(ctx context.Context, tables []string) error {
	var zeroed bool
	if err := db.readPool.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&zeroed); err != nil {
		return err
	}
	if !zeroed {
		if err := db.rewrite(ctx); err != nil {
			return err
		}
	}
	for _, table := range tables {
		for range 2 { // a second pass finds any page that a write renumbered during the first
			found, err := db.scrubPages(ctx, table)
			if err != nil {
				return err
			}
			if !found {
				break
			}
		}
	}
	return nil
}

func (db *sqliteDB) scrubPages(ctx context.Context, table string) (found bool, err error) {
	var dirty []int64
	var number int64
	var page []byte
	reader := &Tx{session: db.reader(ctx)}
	rows := reader.get(`SELECT pageno, data FROM dbstat CROSS JOIN sqlite_dbpage
		WHERE name = $1 AND pagetype <> 'overflow' AND pgno = pageno`, table)
	err = rows.forEach(func() {
		if sqlitefile.ZeroGap(page) {
			dirty = append(dirty, number)
		}
	}, &number, &page)
	if err != nil {
		return false, err
	}
	for batch := range slices.Chunk(dirty, 256) {
		if err := db.transact(ctx, func(s *session) error { return zeroGaps(&Tx{session: s}, batch) }); err != nil {
			return false, err
		}
	}
	return len(dirty) > 0, nil
}

func zeroGaps(t *Tx, pages []int64) error {
	for _, number := range pages {
		var page []byte
		if err := t.get(`SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number).scan(&page); err != nil {
			return err
		}
		if !sqlitefile.ZeroGap(page) {
			continue
		}
		if err := t.exec(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number); err != nil {
			return err
		}
	}
	return nil
}

// ErrLogInUse says that a long read keeps deleted bytes in SQLite's log.
var ErrLogInUse = errors.New("a long read keeps deleted bytes in SQLite's log")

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
	return ErrLogInUse
}
