package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

func newKey() webhook.Secret { return webhook.Secret(rand.Text() + rand.Text()) }

func readOrMakeKey(path string) (key webhook.Secret, made bool, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, made = []byte(newKey()+"\n"), true
		err = writeDurably(path, text)
	}
	if err != nil {
		return "", false, fmt.Errorf("keep the encryption key (or give one as --encryption-key): %w", err)
	}
	key = webhook.Secret(strings.TrimSpace(string(text)))
	if len(key) < minKeyLength {
		return "", false, fmt.Errorf("%s does not hold a whole key; restore it, or delete it if the store is new", path)
	}
	return key, made, nil
}

// keyKeeper follows the encryption key through rotations.
type keyKeeper struct {
	engine *engine.Engine
	log    *slog.Logger
	// file holds the key, unless that came from --encryption-key. alone says that no other process shares the store.
	file  string
	alone bool

	mutex sync.Mutex
	kept  webhook.Secret
}

// Rotate finishes by itself where nobody else needs the new key.
func (k *keyKeeper) Rotate(ctx context.Context, by webhook.Caller, key webhook.Secret) (finished bool, err error) {
	keepsOwn := k.alone && k.file != ""
	switch {
	case key == "" && keepsOwn:
		key = newKey()
	case len(key) < minKeyLength:
		return false, webhook.Reject(webhook.Invalid, "key", "is missing or too short, and you must keep it to start hookgov; give at least %d random characters, as from: openssl rand -base64 32", minKeyLength)
	}
	if err := webhook.CheckLine("key", key.Reveal(), maxKeyLength); err != nil {
		return false, err
	}
	if err := k.engine.RotateKey(ctx, by, key); err != nil {
		return false, err
	}
	if !keepsOwn {
		return false, k.follow(ctx)
	}
	return true, k.FinishRotation(ctx, by)
}

// FinishRotation has the new key on disk before the old one stops opening the store.
func (k *keyKeeper) FinishRotation(ctx context.Context, by webhook.Caller) error {
	if err := k.follow(ctx); err != nil {
		return err
	}
	return k.engine.FinishKeyRotation(ctx, by)
}

// loop is often enough for any rotation, which the engine does not let finish sooner.
func (k *keyKeeper) loop() periodic.Loop {
	step := func(ctx context.Context) error {
		err := k.follow(ctx)
		if errors.Is(err, engine.ErrWrongKey) || errors.As(err, new(*webhook.Rejection)) {
			return err
		}
		return nil // the sweep tells of a store that fails
	}
	return periodic.Loop{
		Name: "follow the key", Every: time.Second, Step: step, Serious: true,
		Failing: "cannot follow a rotation of the encryption key; start this process again with the new key",
	}
}

func (k *keyKeeper) follow(ctx context.Context) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	key, _, err := k.engine.FollowKey(ctx)
	if err != nil || key == k.kept {
		return err
	}
	if k.file == "" {
		k.log.Warn("the encryption key was rotated; give this process the new one as --encryption-key before it next starts")
	} else if err := replaceDurably(k.file, []byte(key+"\n")); err != nil {
		return webhook.Reject(webhook.NotNow, "", "the new key cannot be written (%v); make %s writable, and run: hookgov key finish-rotation", err, k.file)
	}
	k.kept = key
	return nil
}

// replaceDurably leaves the old content or the new, whenever the power is cut.
func replaceDurably(path string, content []byte) error {
	next := path + ".next"
	_ = os.Remove(next) // which a crash may have left
	if err := writeDurably(next, content); err != nil {
		return err
	}
	return errors.Join(os.Rename(next, path), flush(filepath.Dir(path)))
}
