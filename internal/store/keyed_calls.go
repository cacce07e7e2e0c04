package store

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// CallKey finds a keyed call's row, and opens its reply. It is made of what only the caller knows, so the
// store and its encryption key together give away no secret that a reply holds, and no rotation need reseal one.
type CallKey struct {
	id, request string
	sealer      sealer
}

// CallKey makes one of the caller's name for a call, and the call's request.
func (s *shared) CallKey(name webhook.Secret, request []byte) CallKey {
	derive := func(purpose string, more []byte) string {
		mac := hmac.New(sha256.New, s.digestKey)
		mac.Write([]byte(purpose + "\x00" + name.Reveal() + "\x00"))
		mac.Write(more)
		return hex.EncodeToString(mac.Sum(nil))
	}
	return CallKey{id: derive("id", nil), request: derive("request", request), sealer: newSealer(webhook.Secret(derive("reply", nil)))}
}

// KeyedCall is the first call that acted under a key.
type KeyedCall struct {
	SameRequest bool
	BeganAt     time.Time
	Replied     bool
	Reply       []byte
}

// KeyedCall reads one.
func (t *Tx) KeyedCall(key CallKey) (call KeyedCall, err error) {
	var sealed []byte
	row := t.get(`SELECT request = $2, began_at, reply IS NOT NULL, reply FROM keyed_calls WHERE id = $1`, key.id, key.request)
	if err := row.scan(&call.SameRequest, &call.BeganAt, &call.Replied, &sealed); err != nil || !call.Replied {
		return call, err
	}
	call.Reply, err = key.sealer.aead.Open(nil, nil, sealed, nil)
	return call, err
}

// TakeCallKey reports whether it was free, or was this try's already. It waits for a transaction that is taking it.
func (t *Tx) TakeCallKey(key CallKey, try string) (bool, error) {
	return t.changes(`INSERT INTO keyed_calls (id, request, try, began_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE SET try = excluded.try WHERE keyed_calls.try = excluded.try`, key.id, key.request, try, t.Now)
}

// SaveCallReply reports whether the key is this try's.
func (t *Tx) SaveCallReply(key CallKey, try string, reply []byte) (bool, error) {
	return t.changes(`UPDATE keyed_calls SET reply = $3 WHERE id = $1 AND try = $2`, key.id, try, key.sealer.seal(reply))
}

// FreeCallKey reports whether the key was this try's.
func (t *Tx) FreeCallKey(key CallKey, try string) (bool, error) {
	return t.changes(`DELETE FROM keyed_calls WHERE id = $1 AND try = $2`, key.id, try)
}

// DeleteKeyedCalls deletes those that began before a time.
func (t *Tx) DeleteKeyedCalls(cutoff time.Time) error {
	return t.exec(`DELETE FROM keyed_calls WHERE began_at < $1`, cutoff)
}
