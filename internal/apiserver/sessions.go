package apiserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"connectrpc.com/connect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	linkLasts    = 10 * time.Minute
	sessionLasts = 12 * time.Hour
)

// ErrSignedOut is the answer to a token, a link or a session that does not, or does no longer, let anyone in.
var ErrSignedOut = errors.New("not signed in")

var linkLifetimes = durationRange{least: time.Second, most: webhook.Day}

func (s *server) CreatePortalLink(ctx context.Context, request *v1.CreatePortalLinkRequest) (*v1.CreatePortalLinkResponse, error) {
	tenant, tenantErr := callerOf(ctx).Scope(request.GetTenant())
	ttl, ttlErr := linkLifetimes.read("ttl", request.GetTtl())
	if err := cmp.Or(tenantErr, ttlErr, webhook.CheckOptionalLine("user", request.GetUser(), maxNameBytes)); err != nil {
		return nil, err
	}
	if tenant == "" {
		return nil, webhook.Reject(webhook.Invalid, "tenant", "is missing; name the customer whose pages the link is for")
	}
	// The suffix keeps a user from passing for one of the staff in the audit log.
	name := cmp.Or(request.GetUser(), "someone") + " (portal of " + tenant + ")"
	session := engine.Session{Caller: webhook.Caller{Name: name, Role: webhook.Operator, Tenant: tenant}}
	if request.GetReadOnly() {
		session.Role = webhook.Viewer
	}
	token := bearerToken(requestHeader(ctx))
	if _, required, _ := s.tokens.authenticate(ctx, token); required { // the guard has judged the token itself
		session.TokenHash = hashOf(token)
	}
	key, until, err := s.Engine.CreateLink(ctx, callerOf(ctx), session, cmp.Or(ttl, linkLasts), cmp.Or(ttl, sessionLasts))
	return &v1.CreatePortalLinkResponse{Url: s.Links.Enter(key), ExpiresAt: stamp(until), Warning: s.warnOfExposure(ctx)}, err
}

// Bearer returns whose token a request has. While there are no tokens, it is the local operator.
func (l Local) Bearer(r *http.Request) (webhook.Caller, error) {
	caller, err := l.server.identify(r, bearerToken(r.Header))
	return caller, signedOutIfRefused(err)
}

// Authenticate returns the holder of the token in an Authorization header. While there are no tokens, none is required.
func (l Local) Authenticate(ctx context.Context, authorization string) (holder webhook.Caller, required bool, err error) {
	return l.server.tokens.authenticate(ctx, bearerToken(http.Header{"Authorization": {authorization}}))
}

// SignIn opens a session for a token's holder, and returns its key.
func (l Local) SignIn(ctx context.Context, token webhook.Secret) (webhook.Secret, error) {
	holder, required, err := l.server.tokens.authenticate(ctx, token)
	if err != nil || !required {
		return "", cmp.Or(signedOutIfRefused(err), ErrSignedOut)
	}
	return l.server.Engine.OpenSession(ctx, engine.Session{Caller: holder, TokenHash: hashOf(token)}, sessionLasts)
}

// Enter uses up a portal link, and returns its session's key.
func (l Local) Enter(ctx context.Context, link webhook.Secret) (webhook.Secret, error) {
	key, err := l.server.Engine.UseLink(ctx, link)
	if err == nil {
		_, err = l.Session(ctx, key)
	}
	return key, err
}

// Session returns whose a key is, for as long as its token stands.
func (l Local) Session(ctx context.Context, key webhook.Secret) (webhook.Caller, error) {
	if key == "" {
		return webhook.Caller{}, ErrSignedOut
	}
	session, found, err := l.server.Engine.Session(ctx, key)
	if !found {
		return webhook.Caller{}, cmp.Or(err, ErrSignedOut)
	}
	_, required, err := l.server.tokens.holderOf(ctx, session.TokenHash)
	if err != nil || !required && session.TokenHash != "" { // the second is an --operator-token that has been withdrawn
		return webhook.Caller{}, cmp.Or(signedOutIfRefused(err), ErrSignedOut)
	}
	return session.Caller, nil
}

// SignOut ends a session.
func (l Local) SignOut(ctx context.Context, key webhook.Secret) error {
	return l.server.Engine.EndSession(ctx, key)
}

func signedOutIfRefused(err error) error {
	if connect.CodeOf(err) == connect.CodeUnauthenticated {
		return ErrSignedOut
	}
	return err
}
