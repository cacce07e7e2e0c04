package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// keyNotice is how long the other processes have to learn a new key. Each calls FollowKey once a second.
const keyNotice = 5 * time.Second

// rotation is where the last change of key stands.
type rotation struct {
	rotating  bool
	rotatedAt time.Time
}

// FollowKey returns the key in force, and whether its rotation is yet to be finished.
func (s *Engine) FollowKey(ctx context.Context) (key webhook.Secret, rotating bool, err error) {
	current, err := s.read(ctx).sealing("")
	return current.key, current.rotating, err
}

// RotateKey seals everything under a new key. Until FinishKeyRotation the old one still opens the
// store, which is how the processes that have it learn the new one. To repeat it does no harm.
func (s *Engine) RotateKey(ctx context.Context, by webhook.Caller, key webhook.Secret) error {
	err := s.write(ctx, func(t *tx) error {
		current, err := t.sealing(t.dialect.forUpdate)
		switch {
		case err != nil, current.rotating && current.key == key:
			return err
		case current.rotating:
			return webhook.Reject(webhook.NotNow, "", "the last rotation of the key is not finished; give every process that key, and run: hookgov key finish-rotation")
		case current.key == key:
			return webhook.Reject(webhook.Invalid, "key", "is the one in force; give a new one")
		}
		next := newSealer(key)
		return cmp.Or(t.exec(`UPDATE sealing SET key_check = $1, next_key = $2, previous_key = $3, rotated_at = $4, digest_key = $5`,
			next.seal(nil), current.seal([]byte(key)), next.seal([]byte(current.key)), t.now, next.seal(t.digestKey)), t.audit(by.Name, "rotated the encryption key"))
	})
	if err != nil {
		return err
	}
	return s.resealAll(ctx)
}

// FinishKeyRotation leaves nothing that the old key opens.
func (s *Engine) FinishKeyRotation(ctx context.Context, by webhook.Caller) error {
	t := s.read(ctx)
	began, err := t.sealing("")
	switch {
	case err != nil:
		return err
	case !began.rotating:
		return webhook.Reject(webhook.NotNow, "", "no rotation of the key is under way; begin one with: hookgov key rotate")
	case s.dialect.clock != "" && t.now.Sub(began.rotatedAt) < keyNotice:
		return webhook.Reject(webhook.NotNow, "", "another process may not have learned the new key yet; try again in %s", webhook.FormatDuration(keyNotice))
	}
	if err := s.resealAll(ctx); err != nil { // in case the rotation was cut short
		return err
	}
	if err := s.write(ctx, func(t *tx) error {
		return cmp.Or(t.exec(`UPDATE sealing SET next_key = NULL, previous_key = NULL WHERE rotated_at = $1`, began.rotatedAt),
			t.audit(by.Name, "finished the rotation of the encryption key"))
	}); err != nil {
		return err
	}
	return s.backing.scrub(ctx, "sealing", "endpoints", "revisions")
}

func (s *Engine) resealAll(ctx context.Context) error {
	if err := reseal[string](ctx, s, "endpoints", "name", "spec", 200); err != nil {
		return err
	}
	return reseal[int64](ctx, s, "revisions", "number", "document", 1)
}

// reseal goes through a table a few rows at a time, so that it holds up no delivery.
func reseal[Key string | int64](ctx context.Context, s *Engine, table, key, value string, atOnce int) (err error) {
	type row struct {
		key    Key
		sealed []byte
	}
	var after Key
	for more := true; more && err == nil; {
		var rows []row
		err = s.write(ctx, func(t *tx) error {
			current, err := t.sealing(t.dialect.forShare)
			if err == nil {
				rows, err = all(t.get(`SELECT `+key+`, `+value+` FROM `+table+` WHERE `+key+` > $1 ORDER BY `+key+limitTo(atOnce)+t.dialect.forUpdate, after),
					func(r *row) []any { return []any{&r.key, &r.sealed} })
			}
			for n := 0; err == nil && n < len(rows); n++ {
				plain, by, openErr := t.keys.open(rows[n].sealed)
				if err = openErr; err == nil && by.key != current.key {
					err = t.exec(`UPDATE `+table+` SET `+value+` = $1 WHERE `+key+` = $2`, current.seal(plain), rows[n].key)
				}
			}
			return err
		})
		if more = len(rows) == atOnce; more {
			after = rows[atOnce-1].key
		}
	}
	return err
}
