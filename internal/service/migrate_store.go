package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// MigrateStore is the command that copies the embedded store into PostgreSQL.
type MigrateStore struct {
	DatabaseURL webhook.Secret `required:"" env:"HOOKGOV_DATABASE_URL" placeholder:"URL" help:"A PostgreSQL database that hookgov has never served from."`
	DataDir     string         `env:"HOOKGOV_DATA_DIR" default:"hookgov-data" placeholder:"DIR" predictor:"dir" help:"The stopped service's data folder (default: hookgov-data)."`
}

// Help is the command's detailed help.
func (*MigrateStore) Help() string {
	return `Stop the service first. Everything is copied or nothing is. The data folder keeps its copy, marked as stale.

Examples:

    hookgov migrate-store --database-url postgres://db/hookgov`
}

// Run holds the data folder's lock, so that no event is accepted behind the copy.
func (m *MigrateStore) Run(ctx context.Context) error {
	source := filepath.Join(m.DataDir, storeFile)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("find the embedded store (name its folder with --data-dir): %w", err)
	}
	if m.DatabaseURL == "" { // the driver would fall back on a default database
		return errors.New("--database-url is empty; write it as postgres://user:password@host:5432/database")
	}
	unlock, err := lockDataDir(m.DataDir, "is in use; stop hookgov first, or what it accepts from now on would be left behind")
	if err != nil {
		return err
	}
	defer unlock()
	rows, err := store.CopyToPostgres(ctx, source, m.DatabaseURL)
	if err != nil {
		return err
	}
	if err := markMoved(m.DataDir); err != nil {
		return fmt.Errorf("the store is copied, so serve with this --database-url; but its data folder could not be marked as stale: %w", err)
	}
	fmt.Printf("Copied %d rows. From now on, serve with this --database-url and the same encryption key.\n", rows)
	return nil
}
