package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/store"
)

// The files in the data folder, besides Temporal's.
const (
	storeFile = "hookgov.db"
	keyFile   = "encryption.key"
	lockFile  = "lock"
	// movedFile says that the store has gone on in PostgreSQL, so that storeFile is stale.
	movedFile = "moved-to-postgresql"
)

func (p *process) openStore(ctx context.Context) error {
	if p.DatabaseURL == "" || p.TemporalAddress == "" {
		unlock, err := lockDataDir(p.DataDir, "is in use by another hookgov; stop that one, or give this one its own --data-dir")
		if err != nil {
			return err
		}
		p.closers = append(p.closers, unlock)
	}
	if p.DatabaseURL == "" && hasMoved(p.DataDir) {
		return fmt.Errorf("the store in %s has moved to PostgreSQL, and its copy here would send old events again; "+
			"give --database-url, or to go back to that copy, delete %s", p.DataDir, filepath.Join(p.DataDir, movedFile))
	}
	key, source := p.EncryptionKey, "--encryption-key"
	made, file := false, ""
	if key == "" {
		file = filepath.Join(p.DataDir, keyFile)
		source = file
		var err error
		key, made, err = readOrMakeKey(source)
		if err != nil {
			return err
		}
	}
	host, _ := os.Hostname() // the number alone still tells processes apart
	var err error
	p.engine, err = engine.Open(ctx, engine.Options{
		DatabaseURL: p.DatabaseURL, Path: filepath.Join(p.DataDir, storeFile), Key: key, Observer: p.metrics,
		Process: fmt.Sprintf("%s:%d", host, os.Getpid()),
	})
	switch {
	case errors.Is(err, engine.ErrWrongKey) && made:
		return errors.Join(fmt.Errorf("this store's secrets are sealed under a key that is not here; give it as --encryption-key, or restore %s", source), os.Remove(source))
	case errors.Is(err, engine.ErrWrongKey):
		return fmt.Errorf("%w (it came from %s); give the key that the store was first started with, or last rotated to", err, source)
	case err != nil:
		return err
	case made:
		p.note("Made the key that seals the secrets in the store: %s. Keep a copy, and give it to every other process.", source)
	}
	p.keys = &keyKeeper{engine: p.engine, log: p.log, file: file, alone: p.DatabaseURL == "", kept: key}
	p.closers = append(p.closers, func() {
		if err := p.engine.Close(); err != nil {
			p.log.Error("could not close the store", "error", err)
		}
	})
	if p.DatabaseURL == "" || hasMoved(p.DataDir) {
		return nil
	}
	// An earlier release's migrate-store left no mark.
	if left, err := store.InstallationIn(ctx, filepath.Join(p.DataDir, storeFile)); err == nil && left == p.engine.Installation() {
		if err := markMoved(p.DataDir); err != nil {
			p.log.Warn("could not mark the data folder's store as stale", "error", err)
		}
	}
	return nil
}

func hasMoved(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, movedFile))
	return err == nil
}

func markMoved(dir string) error {
	if hasMoved(dir) {
		return nil
	}
	return writeDurably(filepath.Join(dir, movedFile), []byte(storeFile+" is as it was when hookgov migrate-store copied it. The store is now in PostgreSQL.\n"))
}

// lockDataDir takes a lock that the kernel releases however the process ends.
func lockDataDir(dir, ifHeld string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder (choose another with --data-dir): %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if held, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder (choose another with --data-dir): %w", err)
	} else if !held {
		return nil, fmt.Errorf("the data folder %s %s", dir, ifHeld)
	}
	return func() { _ = lock.Unlock() }, nil
}

// writeDurably creates a private file, and returns once it would survive a power cut.
func writeDurably(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close(), flush(path), flush(filepath.Dir(path)))
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
