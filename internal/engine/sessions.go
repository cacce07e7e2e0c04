package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Session is a browser's sign-in. Only the hash of its key is stored.
type Session struct {
	webhook.Caller
	// TokenHash is that of the token which it stands on, or empty where there were no tokens.
	TokenHash string
}

func newSessionKey() webhook.Secret { return webhook.Secret(rand.Text()) }

func (t *tx) insertSession(key webhook.Secret, s Session, linkUntil time.Time, lasts time.Duration) error {
	return t.exec(`INSERT INTO sessions (hash, name, role, tenant, token_hash, link_until, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		HashToken(key), s.Name, s.Role, s.Tenant, s.TokenHash, linkUntil, t.now.Add(lasts))
}

// OpenSession returns its key.
func (s *Engine) OpenSession(ctx context.Context, session Session, lasts time.Duration) (webhook.Secret, error) {
	key := newSessionKey()
	return key, s.write(ctx, func(t *tx) error { return t.insertSession(key, session, time.Time{}, lasts) })
}

// CreateLink returns a key that UseLink takes, and until when. Both lengths run from now.
func (s *Engine) CreateLink(ctx context.Context, by webhook.Caller, session Session, linkLasts, sessionLasts time.Duration) (key webhook.Secret, until time.Time, err error) {
	key = newSessionKey()
	until, err = writing(ctx, s, func(t *tx) (time.Time, error) {
		return t.now.Add(linkLasts), cmp.Or(t.insertSession(key, session, t.now.Add(linkLasts), sessionLasts),
			t.audit(by.Name, "made a portal link for %s, as %s", session.Name, session.Role))
	})
	return key, until, err
}

// UseLink trades a link's key for its session's, once. The key is empty if there is no such link, or no longer.
func (s *Engine) UseLink(ctx context.Context, link webhook.Secret) (webhook.Secret, error) {
	// Anyone can present a key, so a wrong one must not take a turn at the writer.
	if known, err := s.read(ctx).exists(`SELECT 1 FROM sessions WHERE hash = $1`, HashToken(link)); err != nil || !known {
		return "", err
	}
	return writing(ctx, s, func(t *tx) (webhook.Secret, error) {
		key := newSessionKey()
		used, err := t.execCount(`UPDATE sessions SET hash = $1, link_until = 0 WHERE hash = $2 AND link_until > $3`, HashToken(key), HashToken(link), t.now)
		if used == 0 {
			key = ""
		}
		return key, err
	})
}

// Session finds one that has not expired.
func (s *Engine) Session(ctx context.Context, key webhook.Secret) (session Session, found bool, err error) {
	t := s.read(ctx)
	err = t.get(`SELECT name, role, tenant, token_hash FROM sessions WHERE hash = $1 AND link_until = 0 AND expires_at > $2`, HashToken(key), t.now).
		scan(&session.Name, &session.Role, &session.Tenant, &session.TokenHash)
	if missing(err) {
		return session, false, nil
	}
	return session, err == nil, err
}

// EndSession signs it out.
func (s *Engine) EndSession(ctx context.Context, key webhook.Secret) error {
	return s.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM sessions WHERE hash = $1`, HashToken(key)) })
}
