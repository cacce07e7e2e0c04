package apiserver

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	operatorTokenName = "operator-token"
	// tokensMaxAge is how long a revocation in another process can go unnoticed.
	tokensMaxAge = time.Second
	// tokensMinAge keeps unknown tokens from costing a query each.
	tokensMinAge      = 100 * time.Millisecond
	tokensReadTimeout = 2 * time.Second
)

// Secured reports whether every call needs a token. otherWayIn says that there is an --operator-token, or single sign-on.
func Secured(ctx context.Context, from *engine.Engine, otherWayIn bool) (bool, error) {
	if otherWayIn {
		return true, nil
	}
	tokens, err := from.Tokens(ctx)
	return len(tokens) > 0, err
}

// tokenCache authenticates without a query for each request.
type tokenCache struct {
	read func(context.Context) ([]engine.Token, error)
	log  *slog.Logger
	// operatorHash is that of Options.OperatorToken, or empty.
	operatorHash string

	current atomic.Pointer[tokenSet]
	// replacing orders the writers of current, so that an older read never wins.
	replacing sync.Mutex
}

// tokenSet never changes once it is current.
type tokenSet struct {
	// live has those not revoked, by hash, so a lookup's timing says nothing of a secret.
	live map[string]engine.Token
	// revoked has the others' names, for the log.
	revoked map[string]string
	// required never turns false again.
	required bool
	// known is false until the store has answered once.
	known bool
	// readAt is when the latest read began or, if it failed, ended.
	readAt time.Time
	err    error
}

func newTokenCache(read func(context.Context) ([]engine.Token, error), operatorToken webhook.Secret, log *slog.Logger) *tokenCache {
	c := &tokenCache{read: read, log: log, operatorHash: hashOf(operatorToken)}
	c.current.Store(&tokenSet{required: operatorToken != "", live: map[string]engine.Token{}, revoked: map[string]string{}})
	return c
}

// require has every call need a token, even while there are none. It comes before any call.
func (c *tokenCache) require() { c.current.Load().required = true }

// hashOf is empty for no token.
func hashOf(secret webhook.Secret) string {
	if secret == "" {
		return ""
	}
	return webhook.HashToken(secret)
}

// holderOf returns that of a token, by its hash. If no token is required, it returns neither a holder nor an error.
func (c *tokenCache) holderOf(ctx context.Context, hash string) (holder webhook.Caller, required bool, err error) {
	if hash != "" && hash == c.operatorHash {
		return webhook.Caller{Name: operatorTokenName, Role: webhook.Operator}, true, nil
	}
	arrived := time.Now()
	set := c.readSince(ctx, arrived.Add(-tokensMaxAge))
	switch token, live := set.live[hash]; {
	case live:
		return token.Caller, true, refuseIfExpired(token)
	case set.known && !set.required:
		return holder, false, nil
	case set.required && hash == "":
		return holder, true, errNoToken
	}

	// Another process may have made the token just now, so only a read that
	// began after the request arrived can refuse it.
	if !periodic.Sleep(ctx, time.Until(set.readAt.Add(tokensMinAge))) {
		return holder, true, ctx.Err()
	}
	set = c.readSince(ctx, arrived)
	switch token, live := set.live[hash]; {
	case live:
		return token.Caller, true, refuseIfExpired(token)
	case !set.known:
		return holder, true, fmt.Errorf("read the tokens: %w", set.err)
	case !set.required:
		return holder, false, nil
	default:
		return webhook.Caller{Name: set.revoked[hash]}, true, errBadToken
	}
}

func refuseIfExpired(token engine.Token) error {
	if token.Live(time.Now()) {
		return nil
	}
	return connect.NewError(connect.CodeUnauthenticated,
		fmt.Errorf("the token expired at %s; ask an operator for a new one", token.ExpiresAt.UTC().Format(time.RFC3339)))
}

// readSince returns a set that was read at or after the time. While the store
// is down, that is the last one that it gave.
func (c *tokenCache) readSince(ctx context.Context, since time.Time) *tokenSet {
	if set := c.current.Load(); !set.readAt.Before(since) {
		return set
	}
	c.replacing.Lock()
	defer c.replacing.Unlock()
	next := *c.current.Load()
	if !next.readAt.Before(since) {
		return &next
	}
	// Other requests are waiting for this read, so its own client may not cancel it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tokensReadTimeout)
	defer cancel()
	next.readAt = time.Now()
	tokens, err := c.read(ctx)
	if err == nil {
		next.known = true
		next.live = make(map[string]engine.Token, len(tokens))
		next.revoked = map[string]string{}
		next.take(tokens...)
	} else {
		if next.err == nil {
			c.log.WarnContext(ctx, "cannot read the tokens; the last known ones stay in force", "error", err)
		}
		next.readAt = time.Now()
	}
	next.err = err
	c.current.Store(&next)
	return &next
}

// note puts a change that this process has stored into force, with no read that could fail.
func (c *tokenCache) note(token engine.Token) {
	c.replacing.Lock()
	defer c.replacing.Unlock()
	next := *c.current.Load()
	next.live = maps.Clone(next.live)
	next.revoked = maps.Clone(next.revoked)
	next.take(token)
	c.current.Store(&next)
}

func (s *tokenSet) take(tokens ...engine.Token) {
	for _, token := range tokens {
		s.required = true
		if token.RevokedAt.IsZero() {
			s.live[token.Hash] = token
		} else {
			delete(s.live, token.Hash)
			s.revoked[token.Hash] = token.Name
		}
	}
}
