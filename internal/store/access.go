package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Tokens lists them all, revoked ones too.
func (t *Tx) Tokens() ([]webhook.Token, error) {
	rows := t.get(`SELECT name, role, tenant, narrowing, hash, created_at, expires_at, revoked_at, used_at, used_from FROM tokens ORDER BY name`)
	return all(rows, func(t *webhook.Token) []any {
		return []any{&t.Name, &t.Role, &t.Tenant, jsonOf(&t.Narrowing), &t.Hash, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt, &t.UsedAt, &t.UsedFrom}
	})
}

// InsertToken reports whether its name has never been used.
func (t *Tx) InsertToken(token webhook.Token) (bool, error) {
	return t.changes(`INSERT INTO tokens (name, hash, role, tenant, narrowing, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT DO NOTHING`, token.Name, token.Hash, token.Role, token.Tenant, jsonOf(&token.Narrowing), token.CreatedAt, token.ExpiresAt)
}

// RevokeToken marks one as revoked now.
func (t *Tx) RevokeToken(name string) error {
	return t.exec(`UPDATE tokens SET revoked_at = $1 WHERE name = $2`, t.Now, name)
}

// SaveTokenUse writes that one is used now, from an address.
func (t *Tx) SaveTokenUse(hash, from string) error {
	return t.exec(`UPDATE tokens SET used_at = $1, used_from = $2 WHERE hash = $3`, t.Now, from, hash)
}

// Session is a sign-in: a browser's, or that of `hookgov login`. Only the hash of its key is stored.
type Session struct {
	webhook.Caller
	// TokenHash is that of the token which it stands on, and ParentHash that of the session. Where there were no tokens, it has neither.
	TokenHash, ParentHash string
	// Groups is set for single sign-on, whose role is whatever the policy now gives those.
	Groups    []string
	ExpiresAt time.Time
}

// InsertSession adds one. If linkUntil is set, its key is only a link's, until UseLink.
func (t *Tx) InsertSession(hash string, s Session, linkUntil time.Time) error {
	return t.exec(`INSERT INTO sessions (hash, name, role, tenant, narrowing, token_hash, parent_hash, member_of, link_until, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		hash, s.Name, s.Role, s.Tenant, jsonOf(&s.Narrowing), s.TokenHash, s.ParentHash, jsonOf(&s.Groups), linkUntil, s.ExpiresAt)
}

const sessionFields = `name, role, tenant, narrowing, token_hash, parent_hash, member_of, expires_at`

func sessionColumns(s *Session) []any {
	return []any{&s.Name, &s.Role, &s.Tenant, jsonOf(&s.Narrowing), &s.TokenHash, &s.ParentHash, jsonOf(&s.Groups), &s.ExpiresAt}
}

// Link finds the session of one that is unused and in time.
func (t *Tx) Link(hash string) (Session, error) {
	return only(all(t.get(`SELECT `+sessionFields+` FROM sessions WHERE hash = $1 AND link_until > $2`, hash, t.Now), sessionColumns))
}

// UseLink gives a link its session's key, and reports whether it was unused and in time.
func (t *Tx) UseLink(linkHash, sessionHash string) (bool, error) {
	return t.changes(`UPDATE sessions SET hash = $1, link_until = 0 WHERE hash = $2 AND link_until > $3`, sessionHash, linkHash, t.Now)
}

// Session finds one that has not expired.
func (t *Tx) Session(hash string) (Session, error) {
	rows := t.get(`SELECT `+sessionFields+` FROM sessions WHERE hash = $1 AND link_until = 0 AND expires_at > $2`, hash, t.Now)
	return only(all(rows, sessionColumns))
}

// DeleteSession ends one.
func (t *Tx) DeleteSession(hash string) error {
	return t.exec(`DELETE FROM sessions WHERE hash = $1`, hash)
}

// DeleteSessionsOf ends those of a tenant, or of none, and its unused links. If a person is named, it ends only theirs. It returns how many.
func (t *Tx) DeleteSessionsOf(person, tenant string) (int64, error) {
	var where conditions
	where.add(`tenant = ? AND expires_at > ? AND (link_until = 0 OR link_until > ?)`, tenant, t.Now, t.Now)
	if person != "" {
		where.addPerson(`name`, person)
	}
	return t.execCount(`DELETE FROM sessions `+where.String(), where.args...)
}
