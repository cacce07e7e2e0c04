// Package sqlitefile deals with what deleted rows leave in a SQLite file: free space, and stray bytes.
package sqlitefile

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/hookgov/hookgov/internal/periodic"
)

// maxRewrite is the most data that is worth holding up a start for, and that a rewrite may keep in memory.
const maxRewrite = 256 << 20

type usage struct {
	canShrink             bool
	pages, free, pageSize int64
}

func usageOf(ctx context.Context, db *sql.DB) (u usage, err error) {
	err = db.QueryRowContext(ctx, `SELECT auto_vacuum = 2, page_count, freelist_count, page_size
		FROM pragma_auto_vacuum, pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&u.canShrink, &u.pages, &u.free, &u.pageSize)
	return u, err
}

// AllowShrinking is for a file that is not yet in use. It must be rewritten once
// before it can shrink, so one that holds too much is left for a later start.
func AllowShrinking(ctx context.Context, db *sql.DB) error {
	u, err := usageOf(ctx, db)
	if err != nil || u.canShrink || (u.pages-u.free)*u.pageSize > maxRewrite {
		return err
	}
	_, err = db.ExecContext(ctx, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)`)
	if failure, fromSQLite := errors.AsType[*sqlite.Error](err); fromSQLite && failure.Code() == sqlitelib.SQLITE_FULL {
		return nil // it serves as well as it is
	}
	return err
}

// Shrink frees a megabyte at a time through write, which takes its turn with the file's
// other writes. A tenth or less is left alone, since new rows will soon fill that.
func Shrink(ctx context.Context, db *sql.DB, write func(statement string) error) error {
	const pagesAtOnce = 256
	u, err := usageOf(ctx, db)
	if err != nil || !u.canShrink || u.free*10 <= u.pages {
		return err
	}
	for ; u.free > 0; u.free -= pagesAtOnce {
		if err := errors.Join(ctx.Err(), write(`PRAGMA incremental_vacuum(256)`)); err != nil {
			return err
		}
	}
	return cut(ctx, db)
}

// checkpoint is how one has fared.
type checkpoint struct {
	busy           bool
	logged, copied int
}

// cut shortens the file, which only a checkpoint that copies the whole log does. A read or a write can get in its way, so
// it tries until a second finds nothing left. A file that is too busy for that soon has checkpoints of its own.
func cut(ctx context.Context, db *sql.DB) error {
	const tries, pause = 100, 50 * time.Millisecond
	var before checkpoint
	for range tries {
		var latest checkpoint
		if err := db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`).Scan(&latest.busy, &latest.logged, &latest.copied); err != nil {
			return err
		}
		if latest.busy || latest.copied < latest.logged {
			periodic.Sleep(ctx, pause)
		} else if latest == before {
			return nil
		}
		before = latest
	}
	return nil
}
