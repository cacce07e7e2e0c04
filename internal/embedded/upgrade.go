package embedded

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.temporal.io/server/schema"
)

// runScriptsSince runs the scripts that the server ships for each later version of its schema.
func runScriptsSince(ctx context.Context, tx *sql.Tx, d database, stored *semver.Version) error {
	versioned := path.Join(path.Dir(d.schemaPath), "versioned")
	folders, err := fs.ReadDir(schema.Assets(), versioned)
	if err != nil {
		return err
	}
	versionOf := func(folder fs.DirEntry) *semver.Version { return semver.MustParse(folder.Name()) }
	slices.SortFunc(folders, func(a, b fs.DirEntry) int { return versionOf(a).Compare(versionOf(b)) })
	for _, folder := range folders {
		if versionOf(folder).GreaterThan(stored) {
			if err := runScripts(ctx, tx, path.Join(versioned, folder.Name())); err != nil {
				return fmt.Errorf("%s: %w", folder.Name(), err)
			}
		}
	}
	return nil
}

func runScripts(ctx context.Context, tx *sql.Tx, folder string) error {
	text, err := fs.ReadFile(schema.Assets(), path.Join(folder, "manifest.json"))
	if err != nil {
		return err
	}
	var manifest struct{ SchemaUpdateCqlFiles []string }
	if err := json.Unmarshal(text, &manifest); err != nil {
		return err
	}
	for _, name := range manifest.SchemaUpdateCqlFiles {
		script, err := fs.ReadFile(schema.Assets(), path.Join(folder, name))
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return err
		}
	}
	return nil
}

const describeSchema = `SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema`

// rebuildIfChanged is for the visibility schema, which the server changes with no
// script and no new version. All but its one table can be made again from that table.
func rebuildIfChanged(ctx context.Context, tx *sql.Tx, d database, _ *semver.Version) error {
	var present string
	if err := tx.QueryRowContext(ctx, describeSchema).Scan(&present); err != nil {
		return err
	}
	if wanted, err := d.describeFresh(ctx); err != nil || wanted == present {
		return err
	}
	// These SELECTs write the statements to run. pragma_table_info leaves generated columns out.
	runWritten := func(query string) error {
		var statements string
		if err := tx.QueryRowContext(ctx, query).Scan(&statements); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, statements)
		return err
	}
	if err := runWritten(`SELECT format('CREATE TABLE carried AS SELECT %s FROM executions_visibility;', group_concat(format('"%w"', name)))
		|| (SELECT group_concat(format('DROP TABLE "%w"', name), ';') FROM pragma_table_list
			WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%')
		FROM pragma_table_info('executions_visibility')`); err != nil {
		return err
	}
	if err := d.install(ctx, tx); err != nil {
		return err
	}
	return runWritten(`SELECT format('INSERT INTO executions_visibility (%s) SELECT %s FROM carried; DROP TABLE carried', names, names) FROM (
		SELECT group_concat(format('"%w"', name)) AS names FROM pragma_table_info('carried') JOIN pragma_table_info('executions_visibility') USING (name))`)
}

// describeFresh is describeSchema of a file that is new.
func (d database) describeFresh(ctx context.Context) (description string, err error) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close() }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return "", err
	}
	defer func() { _ = tx.Rollback() }()
	if err := d.install(ctx, tx); err != nil {
		return "", err
	}
	err = tx.QueryRowContext(ctx, describeSchema).Scan(&description)
	return description, err
}
