package store

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Sealing is the key in force, and where its last rotation stands.
type Sealing struct {
	Key webhook.Secret
	// Rotating says that the key before it still opens the store.
	Rotating  bool
	RotatedAt time.Time

	sealer sealer
}

// Sealing reads it, and learns the other key of any rotation that is under way.
func (t *Tx) Sealing() (Sealing, error) { return t.sealing("") }

// LockSealing is Sealing for a transaction that changes the key.
func (t *Tx) LockSealing() (Sealing, error) { return t.sealing(t.dialect.forUpdate) }

func (t *Tx) sealing(lock string) (s Sealing, err error) {
	var check, next, previous []byte
	row := t.get(`SELECT key_check, next_key, previous_key, rotated_at FROM sealing` + lock)
	if err := row.scan(&check, &next, &previous, &s.RotatedAt); err != nil {
		return s, err
	}
	for _, sealed := range [][]byte{previous, next} {
		if key, _, err := t.keys.open(sealed); err == nil {
			t.keys.learn(webhook.Secret(key))
		}
	}
	s.Rotating = len(next) > 0
	_, s.sealer, err = t.keys.open(check)
	s.Key = s.sealer.key
	return s, err
}

// seal holds the key in force until the transaction ends, so that no rotation misses what it sealed.
func (t *Tx) seal(plain []byte) ([]byte, error) {
	current, err := t.sealing(t.dialect.forShare)
	if err != nil {
		return nil, err
	}
	return current.sealer.seal(plain), nil
}

func (t *Tx) unseal(sealed []byte) ([]byte, error) {
	plain, _, err := t.keys.open(sealed)
	if err == nil {
		return plain, nil
	}
	if _, err := t.Sealing(); err != nil { // another process may just have begun a rotation
		return nil, err
	}
	plain, _, err = t.keys.open(sealed)
	return plain, err
}

// ChangeKey puts a key in force. It and the current one each open the other, until DropOldKey.
func (t *Tx) ChangeKey(current Sealing, key webhook.Secret) error {
	next := newSealer(key)
	return t.exec(`UPDATE sealing SET key_check = $1, next_key = $2, previous_key = $3, rotated_at = $4, digest_key = $5`,
		next.seal(nil), current.sealer.seal([]byte(key)), next.seal([]byte(current.Key)), t.Now, next.seal(t.digestKey))
}

// DropOldKey ends a rotation, unless another has begun since.
func (t *Tx) DropOldKey(of Sealing) error {
	return t.exec(`UPDATE sealing SET next_key = NULL, previous_key = NULL WHERE rotated_at = $1`, of.RotatedAt)
}

// ScrubSecrets clears from the files what earlier keys had sealed.
func (s *Store) ScrubSecrets(ctx context.Context) error {
	return s.backing.scrub(ctx, "sealing", "endpoints", "shapes", "revisions")
}

// Reseal seals everything under the key in force, a few rows at a time, so that it holds up no delivery.
func (s *Store) Reseal(ctx context.Context) error {
	if err := reseal[string](ctx, s, sealedColumn{"endpoints", "name", "spec", 200}); err != nil {
		return err
	}
	if err := reseal[int64](ctx, s, sealedColumn{"shapes", "id", "shape", 200}); err != nil {
		return err
	}
	return reseal[int64](ctx, s, sealedColumn{"revisions", "number", "document", 1})
}

type sealedColumn struct {
	table, key, value string
	atOnce            int
}

func reseal[Key string | int64](ctx context.Context, s *Store, c sealedColumn) error {
	var after Key
	for {
		var keys []Key
		err := s.Write(ctx, func(t *Tx) (err error) {
			keys, err = resealBatch(t, c, after)
			return err
		})
		if err != nil || len(keys) < c.atOnce {
			return err
		}
		after = keys[len(keys)-1]
	}
}

func resealBatch[Key string | int64](t *Tx, c sealedColumn, after Key) (keys []Key, err error) {
	type row struct {
		key    Key
		sealed []byte
	}
	current, err := t.sealing(t.dialect.forShare)
	if err != nil {
		return nil, err
	}
	query := `SELECT ` + c.key + `, ` + c.value + ` FROM ` + c.table + ` WHERE ` + c.key + ` > $1 ORDER BY ` + c.key
	rows, err := all(t.get(query+limitTo(c.atOnce)+t.dialect.forUpdate, after), func(r *row) []any { return []any{&r.key, &r.sealed} })
	if err != nil {
		return nil, err
	}
	for _, r := range rows {
		keys = append(keys, r.key)
		plain, by, err := t.keys.open(r.sealed)
		if err != nil {
			return nil, err
		}
		if by.key == current.Key {
			continue
		}
		if err := t.exec(`UPDATE `+c.table+` SET `+c.value+` = $1 WHERE `+c.key+` = $2`, current.sealer.seal(plain), r.key); err != nil {
			return nil, err
		}
	}
	return keys, nil
}
