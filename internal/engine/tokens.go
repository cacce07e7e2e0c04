package engine

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Token is a bearer token without its secret.
type Token struct {
	webhook.Caller
	// Hash is HashToken of the secret.
	Hash string
	// ExpiresAt is zero for one that lasts until it is revoked.
	CreatedAt, ExpiresAt, RevokedAt time.Time
}

// Live reports whether it is neither revoked nor expired.
func (t Token) Live(now time.Time) bool {
	return t.RevokedAt.IsZero() && (t.ExpiresAt.IsZero() || now.Before(t.ExpiresAt))
}

// HashToken is a plain hash, since a token is too random to guess.
func HashToken(secret webhook.Secret) string {
	sum := sha256.Sum256([]byte(secret.Reveal()))
	return hex.EncodeToString(sum[:])
}

// Tokens lists them all, revoked ones too.
func (s *Engine) Tokens(ctx context.Context) ([]Token, error) { return s.read(ctx).tokens() }

func (t *tx) tokens() ([]Token, error) {
	return all(t.get(`SELECT name, role, tenant, hash, created_at, expires_at, revoked_at FROM tokens ORDER BY name`),
		func(t *Token) []any {
			return []any{&t.Name, &t.Role, &t.Tenant, &t.Hash, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt}
		})
}

// CreateToken returns a new token and its secret. A zero ttl is for ever. A revoked token's
// name is not given out again, so that the audit log stays unambiguous.
func (s *Engine) CreateToken(ctx context.Context, by, holder webhook.Caller, ttl time.Duration) (Token, webhook.Secret, error) {
	secret := webhook.Secret("hgt_" + rand.Text())
	token, err := writing(ctx, s, func(t *tx) (Token, error) {
		token := Token{Caller: holder, Hash: HashToken(secret), CreatedAt: t.now}
		if ttl != 0 {
			token.ExpiresAt = t.now.Add(ttl).Truncate(time.Microsecond)
		}
		created, err := t.execCount(`INSERT INTO tokens (name, hash, role, tenant, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			token.Name, token.Hash, token.Role, token.Tenant, t.now, token.ExpiresAt)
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

// RevokeToken ends a token for good, and returns it. Unless the operators have a spare
// way in, it leaves them a token that lasts at least as long.
func (s *Engine) RevokeToken(ctx context.Context, by webhook.Caller, name string, spare bool) (Token, error) {
	return writing(ctx, s, func(t *tx) (Token, error) {
		// This lock orders revocations, also those of other processes.
		if err := t.get(`SELECT one FROM installation` + t.dialect.forUpdate).scan(new(int)); err != nil {
			return Token{}, err
		}
		tokens, err := t.tokens()
		if err != nil {
			return Token{}, err
		}
		if slices.ContainsFunc(tokens, func(own Token) bool { return own.Name == by.Name && !own.Live(t.now) }) {
			return Token{}, webhook.Reject(webhook.NotPermitted, "", "your own token has just been revoked, so this one stands; ask an operator for a new one")
		}
		at := slices.IndexFunc(tokens, func(token Token) bool { return token.Name == name && token.RevokedAt.IsZero() })
		if at < 0 {
			return Token{}, webhook.Reject(webhook.NotFound, "name", "there is no live token named %q; see: hookgov token list", name)
		}
		revoked := tokens[at]
		if revoked.ManagesTokens() && revoked.Live(t.now) && !spare && !slices.ContainsFunc(tokens, revoked.replacedBy) {
			return Token{}, webhook.Reject(webhook.NotNow, "name",
				"%q is the last operator's token that is bound to no tenant, or the last to expire, and revoking it would lock everyone out; create another first, which lasts as long", name)
		}
		revoked.RevokedAt = t.now
		if err := t.exec(`UPDATE tokens SET revoked_at = $1 WHERE name = $2`, t.now, name); err != nil {
			return Token{}, err
		}
		return revoked, t.audit(by.Name, "revoked the token %s", name)
	})
}

func (t Token) replacedBy(other Token) bool {
	outlasts := other.ExpiresAt.IsZero() || !t.ExpiresAt.IsZero() && !other.ExpiresAt.Before(t.ExpiresAt)
	return other.Name != t.Name && other.ManagesTokens() && other.RevokedAt.IsZero() && outlasts
}
