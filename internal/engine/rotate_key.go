package engine

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/webhook"
)

// keyNotice is how long the other processes have to learn a new key. Each calls FollowKey once a second.
const keyNotice = 5 * time.Second

// FollowKey returns the key in force, and whether its rotation is yet to be finished.
func (eng *Engine) FollowKey(ctx context.Context) (key webhook.Secret, rotating bool, err error) {
	current, err := eng.store.Read(ctx).Sealing()
	return current.Key, current.Rotating, err
}

// RotateKey seals everything under a new key. Until FinishKeyRotation the old one still opens the
// store, which is how the processes that have it learn the new one. To repeat it does no harm.
func (eng *Engine) RotateKey(ctx context.Context, by webhook.Caller, key webhook.Secret) error {
	err := eng.write(ctx, func(t *tx) error {
		current, err := t.db.LockSealing()
		switch {
		case err != nil, current.Rotating && current.Key == key:
			return err
		case current.Rotating:
			return webhook.Reject(webhook.NotNow, "",
				"the last rotation of the key is not finished; give every process that key, and run: hookgov key finish-rotation")
		case current.Key == key:
			return webhook.Reject(webhook.Invalid, "key", "is the one in force; give a new one")
		}
		if err := t.db.ChangeKey(current, key); err != nil {
			return err
		}
		return t.audit(by, audit.Subject{Kind: audit.Key}, "rotated the encryption key")
	})
	if err != nil {
		return err
	}
	return eng.store.Reseal(ctx)
}

// FinishKeyRotation leaves nothing that the old key opens.
func (eng *Engine) FinishKeyRotation(ctx context.Context, by webhook.Caller) error {
	db := eng.store.Read(ctx)
	began, err := db.Sealing()
	switch {
	case err != nil:
		return err
	case !began.Rotating:
		return webhook.Reject(webhook.NotNow, "", "no rotation of the key is under way; begin one with: hookgov key rotate")
	case eng.store.HasOtherUsers() && db.Now.Sub(began.RotatedAt) < keyNotice:
		return webhook.Reject(webhook.NotNow, "",
			"another process may not have learned the new key yet; try again in %s", webhook.FormatDuration(keyNotice))
	}
	if err := eng.store.Reseal(ctx); err != nil { // in case the rotation was cut short
		return err
	}
	err = eng.write(ctx, func(t *tx) error {
		if err := t.db.DropOldKey(began); err != nil {
			return err
		}
		return t.audit(by, audit.Subject{Kind: audit.Key}, "finished the rotation of the encryption key")
	})
	if err != nil {
		return err
	}
	return explainScrub(eng.store.ScrubSecrets(ctx))
}
