package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Tokens lists them all, revoked ones too.
func (t *Tx) Tokens() ([]webhook.Token, error) {
	rows := t.get(`SELECT name, role, tenant, hash, created_at, expires_at, revoked_at FROM tokens ORDER BY name`)
	return all(rows, func(t *webhook.Token) []any {
		return []any{&t.Name, &t.Role, &t.Tenant, &t.Hash, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt}
	})
}

// InsertToken reports whether its name has never been used.
func (t *Tx) InsertToken(token webhook.Token) (bool, error) {
	return t.changes(`INSERT INTO tokens (name, hash, role, tenant, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT DO NOTHING`, token.Name, token.Hash, token.Role, token.Tenant, token.CreatedAt, token.ExpiresAt)
}

// RevokeToken marks one as revoked now.
func (t *Tx) RevokeToken(name string) error {
	return t.exec(`UPDATE tokens SET revoked_at = $1 WHERE name = $2`, t.Now, name)
}

// Session is a browser's sign-in. Only the hash of its key is stored.
type Session struct {
	webhook.Caller
	// TokenHash is that of the token which it stands on, or empty where there were no tokens.
	TokenHash string
}

// InsertSession adds one. If linkUntil is set, its key is only a link's, until UseLink.
func (t *Tx) InsertSession(hash string, s Session, linkUntil, expiresAt time.Time) error {
	return t.exec(`INSERT INTO sessions (hash, name, role, tenant, token_hash, link_until, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		hash, s.Name, s.Role, s.Tenant, s.TokenHash, linkUntil, expiresAt)
}

// KnowsKey reports whether any session or link has it.
func (t *Tx) KnowsKey(hash string) (bool, error) {
	return t.exists(`SELECT 1 FROM sessions WHERE hash = $1`, hash)
}

// UseLink gives a link its session's key, and reports whether it was unused and in time.
func (t *Tx) UseLink(linkHash, sessionHash string) (bool, error) {
	return t.changes(`UPDATE sessions SET hash = $1, link_until = 0 WHERE hash = $2 AND link_until > $3`, sessionHash, linkHash, t.Now)
}

// Session finds one that has not expired.
func (t *Tx) Session(hash string) (s Session, err error) {
	row := t.get(`SELECT name, role, tenant, token_hash FROM sessions WHERE hash = $1 AND link_until = 0 AND expires_at > $2`, hash, t.Now)
	err = row.scan(&s.Name, &s.Role, &s.Tenant, &s.TokenHash)
	return s, err
}

// DeleteSession ends one.
func (t *Tx) DeleteSession(hash string) error {
	return t.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
}
