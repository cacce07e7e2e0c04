package engine

import (
	"context"
	"crypto/rand"
	"time"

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
		return token, t.audit(by.Name, "created the %s token %s", token.Role, token.Name)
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
		return revoked, t.audit(by.Name, "revoked the token %s", name)
	})
}

func newSessionKey() webhook.Secret { return webhook.Secret(rand.Text()) }

// OpenSession returns its key.
func (eng *Engine) OpenSession(ctx context.Context, session Session, lasts time.Duration) (webhook.Secret, error) {
	return writing(ctx, eng, func(t *tx) (webhook.Secret, error) {
		key := newSessionKey()
		return key, t.db.InsertSession(webhook.HashToken(key), session, time.Time{}, t.now.Add(lasts))
	})
}

// CreateLink returns a key that UseLink takes, and until when. Both lengths run from now.
func (eng *Engine) CreateLink(
	ctx context.Context, by webhook.Caller, session Session, linkLasts, sessionLasts time.Duration,
) (key webhook.Secret, until time.Time, err error) {
	key = newSessionKey()
	until, err = writing(ctx, eng, func(t *tx) (time.Time, error) {
		until := t.now.Add(linkLasts)
		if err := t.db.InsertSession(webhook.HashToken(key), session, until, t.now.Add(sessionLasts)); err != nil {
			return until, err
		}
		return until, t.audit(by.Name, "made a portal link for %s, as %s", session.Name, session.Role)
	})
	return key, until, err
}

// UseLink trades a link's key for its session's, once. The key is empty if there is no such link, or no longer.
func (eng *Engine) UseLink(ctx context.Context, link webhook.Secret) (webhook.Secret, error) {
	// Anyone can present a key, so a wrong one must not take a turn at the writer.
	if known, err := eng.store.Read(ctx).KnowsKey(webhook.HashToken(link)); err != nil || !known {
		return "", err
	}
	return writing(ctx, eng, func(t *tx) (webhook.Secret, error) {
		key := newSessionKey()
		if used, err := t.db.UseLink(webhook.HashToken(link), webhook.HashToken(key)); err != nil || !used {
			return "", err
		}
		return key, nil
	})
}

// Session finds one that has not expired.
func (eng *Engine) Session(ctx context.Context, key webhook.Secret) (session Session, found bool, err error) {
	session, err = eng.store.Read(ctx).Session(webhook.HashToken(key))
	if missing(err) {
		return session, false, nil
	}
	return session, err == nil, err
}

// EndSession signs it out.
func (eng *Engine) EndSession(ctx context.Context, key webhook.Secret) error {
	return eng.write(ctx, func(t *tx) error { return t.db.DeleteSession(webhook.HashToken(key)) })
}
