package embedded

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"

	"github.com/Masterminds/semver/v3"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema"
	sqliteschema "go.temporal.io/server/schema/sqlite"

	"github.com/hookgov/hookgov/internal/embedded/batched"
	"github.com/hookgov/hookgov/internal/sqlitefile"
)

// database is one of the server's SQLite files. There are two, so that indexing for the UI never holds the write lock
// that workflows wait for.
type database struct {
	file       string
	schemaPath string // within the server's embedded schemas
	version    string
	tuneSchema func(string) string // nil leaves it as it is
	// upgrade brings a file up from its version, which is this one or older.
	upgrade func(context.Context, *sql.Tx, database, *semver.Version) error
}

var (
	mainDatabase = database{
		file:       "temporal.db",
		schemaPath: "sqlite/v3/temporal/schema.sql",
		version:    sqliteschema.Version,
		upgrade:    runScriptsSince,
	}
	visibilityDatabase = database{
		file:       "temporal-visibility.db",
		schemaPath: "sqlite/v3/visibility/schema.sql",
		version:    sqliteschema.VisibilityVersion,
		tuneSchema: batched.SparseVisibility,
		upgrade:    rebuildIfChanged,
	}
)

// prepare creates the file in opts.Dir, or upgrades the one that is there.
func (d database) prepare(ctx context.Context, opts Options) (config.SQL, error) {
	path, err := filepath.Abs(filepath.Join(opts.Dir, d.file))
	if err != nil {
		return config.SQL{}, err
	}
	cfg := config.SQL{
		PluginName: batched.PluginName,
		// The plugin puts the name into a URI as it is.
		DatabaseName: (&url.URL{Path: path}).EscapedPath(),
		// Pragmas go by their plain names: with a leading underscore they are silently ignored.
		ConnectAttributes: map[string]string{
			"journal_mode": "WAL",
			"synchronous":  "FULL",
			"temp_store":   "memory",
			"busy_timeout": "10000",
		},
	}
	if opts.Unbatched || opts.Untuned {
		cfg.PluginName = sqlite.PluginName
	}
	if opts.Untuned {
		d.tuneSchema = nil
	} else {
		cfg.ConnectAttributes["cache_size"] = "-4000"        // KiB for each connection
		cfg.ConnectAttributes["wal_autocheckpoint"] = "4000" // pages: a busy one is copied back less often
	}
	if err := d.ensureSchema(ctx, cfg); err != nil {
		return config.SQL{}, fmt.Errorf("open Temporal's database %s: %w", path, err)
	}
	return cfg, nil
}

// ensureSchema works in one transaction, so a crash leaves the file as it was.
func (d database) ensureSchema(ctx context.Context, cfg config.SQL) error {
	db, err := batched.Open(cfg)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	if err := sqlitefile.AllowShrinking(ctx, db.DB); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	var used bool
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM sqlite_schema)`).Scan(&used); err != nil {
		return err
	}
	if used {
		err = d.bringUpToDate(ctx, tx)
	} else {
		err = d.install(ctx, tx)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func (d database) install(ctx context.Context, tx *sql.Tx) error {
	script, err := fs.ReadFile(schema.Assets(), d.schemaPath)
	if err != nil {
		return err
	}
	if d.tuneSchema != nil {
		script = []byte(d.tuneSchema(string(script)))
	}
	if _, err := tx.ExecContext(ctx, string(script)); err != nil {
		return fmt.Errorf("install the schema: %w", err)
	}
	_, err = tx.ExecContext(ctx, `CREATE TABLE temporal_schema (version TEXT NOT NULL);
		INSERT INTO temporal_schema VALUES (?)`, d.version)
	return err
}

func (d database) bringUpToDate(ctx context.Context, tx *sql.Tx) error {
	var version string
	if err := tx.QueryRowContext(ctx, `SELECT version FROM temporal_schema`).Scan(&version); err != nil {
		return fmt.Errorf("it records no schema version (%w): restore a backup, or choose another --data-dir", err)
	}
	stored, _ := semver.NewVersion(version)
	if stored == nil || stored.GreaterThan(semver.MustParse(d.version)) {
		return fmt.Errorf("its schema is version %q, and this hookgov knows up to %q: run the release that wrote it, "+
			"or move temporal* out of the data folder, which loses only the workflows' histories", version, d.version)
	}
	if err := d.upgrade(ctx, tx, d, stored); err != nil {
		return fmt.Errorf("upgrade its schema from version %s, which has changed nothing: %w", version, err)
	}
	_, err := tx.ExecContext(ctx, `UPDATE temporal_schema SET version = ?1 WHERE version <> ?1`, d.version)
	return err
}
