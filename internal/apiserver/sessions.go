package apiserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"connectrpc.com/connect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	sessionLasts = 12 * time.Hour
	// loginPrefix begins the key of a session that `hookgov login` shows as its token. No browser's key has it, so none works as one.
	loginPrefix = "hgs_"
	// codeLasts is how long that command has to collect its token.
	codeLasts = 2 * time.Minute
)

// ErrSignedOut is the answer to a token, a link or a session that does not, or does no longer, let anyone in.
var ErrSignedOut = errors.New("not signed in")

var errLoginOver = connect.NewError(connect.CodeUnauthenticated, errors.New("the sign-in has ended; run: hookgov login"))

func isLogin(token webhook.Secret) bool { return strings.HasPrefix(token.Reveal(), loginPrefix) }

func (s *server) EndSessions(ctx context.Context, request *v1.EndSessionsRequest) (*v1.EndSessionsResponse, error) {
	tenant, err := callerOf(ctx).Scope(request.GetTenant())
	if err := cmp.Or(err, webhook.CheckOptionalLine("person", request.GetPerson(), maxActorBytes)); err != nil {
		return nil, err
	}
	if tenant == "" && request.GetPerson() == "" {
		return nil, webhook.Reject(webhook.Invalid, "person", "is missing; name one of the staff as the audit log does, or a tenant")
	}
	ended, err := s.Engine.EndSessions(ctx, callerOf(ctx), request.GetPerson(), tenant)
	return &v1.EndSessionsResponse{Ended: int32(ended)}, err
}

// holderOfSession returns whose one is, for as long as what it stands on does.
func (s *server) holderOfSession(ctx context.Context, hash string) (webhook.Caller, error) {
	session, found, err := s.Engine.Session(ctx, hash)
	if !found {
		return webhook.Caller{}, cmp.Or(err, ErrSignedOut)
	}
	holder, err := s.holderNow(ctx, session)
	holder.Credential = hash
	return holder, err
}

func (s *server) holderNow(ctx context.Context, session engine.Session) (webhook.Caller, error) {
	if session.ParentHash != "" {
		maker, err := s.holderOfSession(ctx, session.ParentHash)
		if session.Groups != nil { // a terminal's is its browser's twin
			return maker, err
		}
		if err != nil || !maker.ManagesTokens() {
			return webhook.Caller{}, cmp.Or(err, ErrSignedOut)
		}
		return session.Caller, nil
	}
	if session.Groups != nil {
		return s.granted(ctx, session.Name, session.Groups)
	}
	_, required, err := s.tokens.holderOf(ctx, session.TokenHash)
	if err != nil || !required && session.TokenHash != "" { // the second is an --operator-token that has been withdrawn
		return webhook.Caller{}, cmp.Or(signedOutIfRefused(err), ErrSignedOut)
	}
	return session.Caller, nil
}

// granted is someone who has signed on, with what the live policy gives their groups.
func (s *server) granted(ctx context.Context, name string, groups []string) (webhook.Caller, error) {
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return webhook.Caller{}, err
	}
	grant := live.Access.GrantFor(groups)
	if grant.Role == "" || s.SignOnLasts == 0 {
		return webhook.Caller{}, ErrSignedOut
	}
	return webhook.Caller{Name: name, Role: grant.Role, Narrowing: grant.Narrowing}, nil
}

// Bearer returns whose token a request has. While there are no tokens, it is the local operator.
func (l Local) Bearer(r *http.Request) (webhook.Caller, error) {
	caller, err := l.server.identify(r)
	return caller, signedOutIfRefused(err)
}

// Authenticate returns the holder of the token in an Authorization header. While there are no tokens, none is required.
func (l Local) Authenticate(ctx context.Context, authorization, from string) (holder webhook.Caller, required bool, err error) {
	return l.server.authenticate(ctx, bearerToken(http.Header{"Authorization": {authorization}}), from)
}

// SignIn opens a session for a token's holder, and returns its key.
func (l Local) SignIn(ctx context.Context, token webhook.Secret, from string) (webhook.Secret, error) {
	holder, required, err := l.server.authenticate(ctx, token, from)
	if err != nil || !required || isLogin(token) {
		return "", cmp.Or(signedOutIfRefused(err), ErrSignedOut)
	}
	return l.server.Engine.OpenSession(ctx, engine.Session{Caller: holder, TokenHash: holder.Credential}, sessionLasts, "with a token")
}

// SignOn opens a session for someone whom the provider has vouched for, and returns its key. It is ErrSignedOut if their groups give nothing.
func (l Local) SignOn(ctx context.Context, name string, groups []string, from string) (webhook.Secret, error) {
	person := webhook.Caller{Name: name, From: from}
	holder, err := l.server.granted(ctx, name, groups)
	if errors.Is(err, ErrSignedOut) {
		refused := l.server.Engine.Audit(ctx, person, audit.Subject{Kind: audit.Session, Name: name}, "was refused at sign-on, being in no group of the policy's")
		return "", cmp.Or(refused, err)
	}
	if err != nil {
		return "", err
	}
	return l.server.Engine.OpenSession(ctx, engine.Session{Caller: person, Groups: groups}, l.server.SignOnLasts, "by single sign-on, as "+string(holder.Role))
}

// Enter uses up a portal link, and returns its session's key.
func (l Local) Enter(ctx context.Context, link webhook.Secret, from string) (webhook.Secret, error) {
	session, found, err := l.server.Engine.Link(ctx, link)
	if !found || session.Tenant == "" {
		return "", cmp.Or(err, ErrSignedOut)
	}
	key := webhook.Secret(rand.Text())
	return key, l.useLink(ctx, link, key, session, from, "by a portal link")
}

func (l Local) useLink(ctx context.Context, link, key webhook.Secret, session engine.Session, from, how string) error {
	if _, err := l.server.holderNow(ctx, session); err != nil {
		return err
	}
	session.From = from
	used, err := l.server.Engine.UseLink(ctx, link, key, session, how)
	if !used {
		return cmp.Or(err, ErrSignedOut)
	}
	return nil
}

// LoginCode returns one that Login takes, for a browser that has signed on.
func (l Local) LoginCode(ctx context.Context, key webhook.Secret) (webhook.Secret, error) {
	session, found, err := l.server.Engine.Session(ctx, hashOf(key))
	if !found || session.Groups == nil {
		return "", cmp.Or(err, ErrSignedOut)
	}
	session.ParentHash = hashOf(key)
	return l.server.Engine.CreateTwin(ctx, session, codeLasts)
}

// Login is what `hookgov login` is given.
type Login struct {
	Token     string       `json:"token"`
	Name      string       `json:"name"`
	Role      webhook.Role `json:"role"`
	ExpiresAt time.Time    `json:"expires_at"`
}

// Login uses up such a code.
func (l Local) Login(ctx context.Context, code webhook.Secret, from string) (Login, error) {
	session, found, err := l.server.Engine.Link(ctx, code)
	if !found || session.Groups == nil { // a portal link must not become a token, which could send events
		return Login{}, cmp.Or(err, ErrSignedOut)
	}
	token := webhook.Secret(loginPrefix + rand.Text())
	if err := l.useLink(ctx, code, token, session, from, "at a terminal"); err != nil {
		return Login{}, err
	}
	holder, err := l.server.holderNow(ctx, session)
	return Login{Token: token.Reveal(), Name: holder.Name, Role: holder.Role, ExpiresAt: session.ExpiresAt}, err
}

// Session returns whose a key is.
func (l Local) Session(ctx context.Context, key webhook.Secret) (webhook.Caller, error) {
	if key == "" {
		return webhook.Caller{}, ErrSignedOut
	}
	return l.server.holderOfSession(ctx, hashOf(key))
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
