package apiserver

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestNobodyIsLockedOut(t *testing.T) {
	t.Parallel()
	a := start(t)
	create := func(as, name string, role v1.Role, tenant string) (*v1.CreateTokenResponse, error) {
		return a.admin.CreateToken(a.as(as), &v1.CreateTokenRequest{Name: name, Role: role, Tenant: tenant})
	}
	revoke := func(as, name string) error {
		return errorOf(a.admin.RevokeToken(a.as(as), &v1.RevokeTokenRequest{Name: name}))
	}
	assertRefused(t, errorOf(create("", "shop", v1.Role_ROLE_PRODUCER, "")), grpccodes.FailedPrecondition, "lock you out")
	assertRefused(t, errorOf(create("", "acme", v1.Role_ROLE_OPERATOR, "acme")), grpccodes.FailedPrecondition, "lock you out")
	assertRefused(t, errorOf(create("", operatorTokenName, v1.Role_ROLE_OPERATOR, "")), grpccodes.AlreadyExists, "--operator-token")
	assert.False(t, must(Secured(t.Context(), a.engine, false)))
	assert.True(t, must(Secured(t.Context(), a.engine, true)))

	first := must(create("", "first", v1.Role_ROLE_OPERATOR, "")).GetSecret()
	assert.True(t, must(Secured(t.Context(), a.engine, false)))
	assertRefused(t, revoke("", "first"), grpccodes.Unauthenticated, "needs a token")
	must(create(first, "acme", v1.Role_ROLE_OPERATOR, "acme"))
	assertRefused(t, revoke(first, "first"), grpccodes.FailedPrecondition, "last operator's token")

	second := must(create(first, "second", v1.Role_ROLE_OPERATOR, "")).GetSecret()
	require.NoError(t, revoke(second, "first"))
	assertRefused(t, revoke(first, "acme"), grpccodes.Unauthenticated, "revoked")
	assertRefused(t, revoke(second, "first"), grpccodes.NotFound, "no live token")
	assert.NotContains(t, must(a.admin.ListTokens(a.as(second), &v1.ListTokensRequest{})).String(), second)
}

func TestTheOperatorTokenLiftsTheLockoutRules(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.token("shop", v1.Role_ROLE_PRODUCER, "")
	a.token("only", v1.Role_ROLE_OPERATOR, "")
	must(a.admin.RevokeToken(a.root(), &v1.RevokeTokenRequest{Name: "only"}))
	assert.Equal(t, "operator-token", must(a.admin.ListAuditEntries(a.root(), &v1.ListAuditEntriesRequest{})).GetEntries()[0].GetActor())
}

func TestARevokedTokenLosesItsStream(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.endpoint("crm", "")
	stream := must(a.deliveries.WatchDelivery(a.as(a.token("shop", v1.Role_ROLE_PRODUCER, "")), &v1.WatchDeliveryRequest{Id: a.send("", 0)}))
	must(stream.Recv())
	must(a.admin.RevokeToken(a.root(), &v1.RevokeTokenRequest{Name: "shop"}))
	assertRefused(t, errorOf(stream.Recv()), grpccodes.Unauthenticated, "revoked")
}

// tokenTable is what a cache reads, as other processes change it.
type tokenTable struct {
	tokens []engine.Token
	err    error
	reads  int
}

func (s *tokenTable) cache(operatorToken webhook.Secret) *tokenCache {
	return newTokenCache(func(context.Context) ([]engine.Token, error) {
		s.reads++
		return s.tokens, s.err
	}, operatorToken, slog.New(slog.DiscardHandler))
}

func (s *tokenTable) add(secret webhook.Secret) {
	s.tokens = append(s.tokens, engine.Token{Caller: webhook.Caller{Name: secret.Reveal(), Role: webhook.Viewer}, Hash: webhook.HashToken(secret)})
}

func verdict(t *testing.T, cache *tokenCache, secret webhook.Secret) error {
	_, required, err := cache.holderOf(t.Context(), hashOf(secret))
	assert.True(t, required)
	return err
}

func TestTheCacheFollowsOtherProcessesWithFewReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var table tokenTable
		table.add("old")
		cache := table.cache("")
		for range 1000 {
			require.NoError(t, verdict(t, cache, "old"))
			require.ErrorIs(t, verdict(t, cache, ""), errNoToken)
		}
		assert.Equal(t, 1, table.reads)

		time.Sleep(time.Millisecond)
		table.add("new")
		require.NoError(t, verdict(t, cache, "new"), "it works at its first use")

		time.Sleep(time.Millisecond)
		var strangers sync.WaitGroup
		for range 100 {
			strangers.Go(func() { assert.ErrorIs(t, verdict(t, cache, "unknown"), errBadToken) })
		}
		strangers.Wait()
		assert.Equal(t, 3, table.reads, "they share one read")

		table.tokens[0].RevokedAt, table.tokens[1].RevokedAt = time.Now(), time.Now()
		time.Sleep(tokensMaxAge + time.Millisecond)
		assert.ErrorIs(t, verdict(t, cache, "old"), errBadToken)
		assert.ErrorIs(t, verdict(t, cache, ""), errNoToken, "with all revoked, one is still needed")
	})
}

func TestTheCacheNeverFallsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := errors.New("the store is down")
		table := tokenTable{err: down}
		table.add("known")
		assert.NoError(t, verdict(t, table.cache(rootToken), rootToken), "recovery needs no store")
		cache := table.cache("")
		assert.ErrorIs(t, verdict(t, cache, ""), down, "before the first read")
		assert.ErrorIs(t, verdict(t, cache, "known"), down)

		table.err = nil
		time.Sleep(time.Minute)
		require.NoError(t, verdict(t, cache, "known"))

		table.err = down
		time.Sleep(time.Hour)
		assert.NoError(t, verdict(t, cache, "known"))
		assert.ErrorIs(t, verdict(t, cache, ""), errNoToken)
		assert.ErrorIs(t, verdict(t, cache, "unknown"), errBadToken)
	})
}
