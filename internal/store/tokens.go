package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Token is a bearer token without its secret.
type Token struct {
	webhook.Caller
	// Hash is HashToken of the secret.
	Hash                 string
	CreatedAt, RevokedAt time.Time
}

// HashToken is a plain hash, since a token is too random to guess.
func HashToken(secret webhook.Secret) string {
	sum := sha256.Sum256([]byte(secret.Reveal()))
	return hex.EncodeToString(sum[:])
}

// Tokens lists them all, revoked ones too.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return all(s.read(ctx).get(`SELECT name, role, tenant, hash, created_at, revoked_at FROM tokens ORDER BY name`),
		func(t *Token) []any { return []any{&t.Name, &t.Role, &t.Tenant, &t.Hash, &t.CreatedAt, &t.RevokedAt} })
}

// CreateToken returns a new token and its secret. A revoked token's name is not
// given out again, so that the audit log stays unambiguous.
func (s *Store) CreateToken(ctx context.Context, by, holder webhook.Caller) (Token, webhook.Secret, error) {
	secret := webhook.Secret("hgt_" + rand.Text())
	token, err := writing(ctx, s, func(t *tx) (Token, error) {
		token := Token{Caller: holder, Hash: HashToken(secret), CreatedAt: t.now}
		created, err := t.execCount(`INSERT INTO tokens (name, hash, role, tenant, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			token.Name, token.Hash, token.Role, token.Tenant, t.now)
		if err != nil {
			return token, err
		}
		if created == 0 {
			return token, webhook.Reject(webhook.Conflict, "name", "there is, or was, a token named %q; choose another name", token.Name)
		}
		return token, t.audit(by.Name, "created the %s token %s", token.Role, token.Name)
	})
	return token, secret, err
}

// RevokeToken ends a token for good.
func (s *Store) RevokeToken(ctx context.Context, by webhook.Caller, name string) error {
	return s.write(ctx, func(t *tx) error {
		revoked, err := t.execCount(`UPDATE tokens SET revoked_at = $1 WHERE name = $2 AND revoked_at = 0`, t.now, name)
		if err != nil {
			return err
		}
		if revoked == 0 {
			return webhook.Reject(webhook.NotFound, "name", "there is no live token named %q; see: hookgov token list", name)
		}
		return t.audit(by.Name, "revoked the token %s", name)
	})
}
