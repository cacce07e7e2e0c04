package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Token is a bearer token without its secret.
type Token = webhook.Token

// Tokens lists them all, revoked ones too.
func (eng *Engine) Tokens(ctx context.Context) ([]Token, error) { return eng.store.Read(ctx).Tokens() }

// CreateToken returns a new token and its secret. A zero ttl is for ever. A revoked token's
// name is not given out again, so that the audit log stays unambiguous.
func (eng *Engine) CreateToken(ctx context.Context, by, holder webhook.Caller, ttl time.Duration) (Token, webhook.Secret, error) {
	secret := webhook.Secret("hgt_" + rand.Text())
	token, err := writing(ctx, eng, func(t *tx) (Token, error) {
		token := Token{Caller: holder, Hash: webhook.HashToken(secret), CreatedAt: t.now}
		if ttl != 0 {
			token.ExpiresAt = t.now.Add(ttl).Truncate(time.Microsecond)
		}
		created, err := t.db.InsertToken(token)
		if err != nil {
			return token, err
		}
		if !created {
			return token, webhook.Reject(webhook.Conflict, "name", "there is, or was, a token named %q; choose another name", token.Name)
		}
		action := fmt.Sprintf("created the %s token %s", token.Role, token.Name)
		return token, t.addEntry(audit.New(by, subjectOfToken(token), action, audit.Compare(audit.TokenFields(Token{}), audit.TokenFields(token))...))
	})
	return token, secret, err
}

// RevokeToken ends a token for good, and returns it. spare says that the operators have another way in.
func (eng *Engine) RevokeToken(ctx context.Context, by webhook.Caller, name string, spare bool) (Token, error) {
	return writing(ctx, eng, func(t *tx) (Token, error) {
		if _, err := t.db.LockLive(); err != nil { // which orders revocations, also those of other processes
			return Token{}, err
		}
		tokens, err := t.db.Tokens()
		if err != nil {
			return Token{}, err
		}
		revoked, err := tenancy.Revoke(tokens, name, by, spare, t.now)
		if err != nil {
			return Token{}, err
		}
		if err := t.db.RevokeToken(name); err != nil {
			return Token{}, err
		}
		return revoked, t.audit(by, subjectOfToken(revoked), "revoked the token %s", name)
	})
}

func subjectOfToken(token Token) audit.Subject {
	return audit.Subject{Kind: audit.Token, Name: token.Name, Tenant: token.Tenant}
}

// NoteTokenUse records that one is used now, from an address.
func (eng *Engine) NoteTokenUse(ctx context.Context, hash, from string) error {
	return eng.write(ctx, func(t *tx) error { return t.db.SaveTokenUse(hash, from) })
}
