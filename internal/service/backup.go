package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hookgov/hookgov/internal/store"
)

// Backup is the command that copies the embedded store.
type Backup struct {
	Destination string `arg:"" predictor:"dir" help:"The folder to make. It must not exist."`
	DataDir     string `env:"HOOKGOV_DATA_DIR" default:"hookgov-data" placeholder:"DIR" predictor:"dir" help:"The service's data folder (default: hookgov-data)."`
}

// Help is the command's detailed help.
func (*Backup) Help() string {
	return `The copy is a data folder of its own, as of one moment. To restore it, serve from it: pending deliveries and open
incidents carry on in new workflows. It holds the encryption key if the data folder does, so guard it like a secret.

Examples:

    hookgov backup /backups/hookgov-monday
    hookgov serve --data-dir /backups/hookgov-monday`
}

// Run copies the store and its key. Temporal's files are left out: they could not
// be copied as of the same moment, and the store alone says what is still to do.
func (b *Backup) Run(ctx context.Context) (err error) {
	source := filepath.Join(b.DataDir, storeFile)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("find the embedded store (name its folder with --data-dir; for PostgreSQL use pg_dump): %w", err)
	}
	if hasMoved(b.DataDir) {
		return fmt.Errorf("the store in %s has moved to PostgreSQL, so its copy here is stale; "+
			"back up the database with pg_dump, and keep the encryption key", b.DataDir)
	}
	if os.Getenv("HOOKGOV_DATABASE_URL") != "" {
		return errors.New("HOOKGOV_DATABASE_URL says that the store is in PostgreSQL; back that up with pg_dump, or unset it to copy an embedded store")
	}
	if err := os.Mkdir(b.Destination, 0o700); err != nil {
		return fmt.Errorf("make the backup's folder (name a new one, inside one that exists): %w", err)
	}
	defer func() {
		if err != nil { // half a backup must not pass for a whole one
			err = errors.Join(err, os.RemoveAll(b.Destination))
		}
	}()
	keyBefore, _ := os.ReadFile(filepath.Join(b.DataDir, keyFile)) // any error comes again below
	copied := filepath.Join(b.Destination, storeFile)
	if err := store.BackUp(ctx, source, copied); err != nil {
		return fmt.Errorf("copy the store: %w", err)
	}
	if err := errors.Join(flush(copied), flush(b.Destination)); err != nil {
		return err
	}
	key, err := os.ReadFile(filepath.Join(b.DataDir, keyFile))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Printf("Backed up to %s. To serve from it, you need the same --encryption-key.\n", b.Destination)
		return nil
	}
	if err == nil && !bytes.Equal(key, keyBefore) {
		return errors.New("the encryption key was rotated during the copy; run this again")
	}
	if err == nil {
		err = writeDurably(filepath.Join(b.Destination, keyFile), key)
	}
	if err != nil {
		return fmt.Errorf("copy the encryption key: %w", err)
	}
	fmt.Printf("Backed up to %s, with the encryption key.\n", b.Destination)
	return nil
}
