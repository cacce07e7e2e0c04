package apiserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) CreateToken(ctx context.Context, request *v1.CreateTokenRequest) (*v1.CreateTokenResponse, error) {
	holder, err := readHolder(request)
	if err != nil {
		return nil, err
	}
	s.tokens.changing.Lock()
	defer s.tokens.changing.Unlock()
	secured, err := Secured(ctx, s.Store, s.OperatorToken)
	if err != nil {
		return nil, err
	}
	if !secured && !managesTokens(holder) {
		return nil, webhook.Reject(webhook.NotNow, "", "from the first token on every call needs one, so this one would lock you out; first create an operator's that is bound to no tenant")
	}
	token, secret, err := s.Store.CreateToken(ctx, callerOf(ctx), holder)
	if err != nil {
		return nil, err
	}
	s.tokens.note(token)
	return &v1.CreateTokenResponse{Token: tokenMessage(token), Secret: secret.Reveal()}, nil
}

func readHolder(request *v1.CreateTokenRequest) (webhook.Caller, error) {
	role, roleErr := roles.read("role", request.GetRole())
	holder := webhook.Caller{Name: request.GetName(), Role: role, Tenant: request.GetTenant()}
	switch err := cmp.Or(webhook.CheckLine("name", holder.Name, maxNameBytes), roleErr, webhook.CheckTenant(holder.Tenant)); {
	case err != nil:
		return holder, err
	case role == "":
		return holder, webhook.Reject(webhook.Invalid, "role", "is missing; use ROLE_PRODUCER, ROLE_VIEWER or ROLE_OPERATOR")
	case holder.Name == operatorTokenName:
		return holder, webhook.Reject(webhook.Conflict, "name", "%q is what the audit log calls --operator-token; choose another name", holder.Name)
	}
	return holder, nil
}

func managesTokens(holder webhook.Caller) bool {
	return holder.Role == webhook.Operator && holder.Tenant == ""
}

func (s *server) ListTokens(ctx context.Context, _ *v1.ListTokensRequest) (*v1.ListTokensResponse, error) {
	tokens, err := s.Store.Tokens(ctx)
	return &v1.ListTokensResponse{Tokens: convertAll(tokens, tokenMessage)}, err
}

func (s *server) RevokeToken(ctx context.Context, request *v1.RevokeTokenRequest) (*v1.RevokeTokenResponse, error) {
	name := request.GetName()
	if err := webhook.CheckLine("name", name, maxNameBytes); err != nil {
		return nil, err
	}
	s.tokens.changing.Lock()
	defer s.tokens.changing.Unlock()
	tokens, err := s.Store.Tokens(ctx)
	if err != nil {
		return nil, err
	}
	var revoked store.Token
	if i := slices.IndexFunc(tokens, func(t store.Token) bool { return t.Name == name && t.RevokedAt.IsZero() }); i >= 0 {
		revoked = tokens[i]
	}
	replaceable := s.OperatorToken != "" || slices.ContainsFunc(tokens, func(t store.Token) bool {
		return t.Name != name && t.RevokedAt.IsZero() && managesTokens(t.Caller)
	})
	if managesTokens(revoked.Caller) && !replaceable {
		return nil, webhook.Reject(webhook.NotNow, "name", "%q is the last operator's token that is bound to no tenant, and revoking it would lock everyone out; create another first", name)
	}
	if err := s.Store.RevokeToken(ctx, callerOf(ctx), name); err != nil {
		return nil, err
	}
	revoked.RevokedAt = time.Now()
	s.tokens.note(revoked)
	return &v1.RevokeTokenResponse{}, nil
}

func tokenMessage(t store.Token) *v1.Token {
	return &v1.Token{Name: t.Name, Role: roles[t.Role], Tenant: t.Tenant, CreatedAt: stamp(t.CreatedAt), RevokedAt: stamp(t.RevokedAt)}
}
