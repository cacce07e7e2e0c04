package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var lifetimes = durationRange{least: time.Second, most: 3650 * webhook.Day}

func (s *server) CreateToken(ctx context.Context, request *v1.CreateTokenRequest) (*v1.CreateTokenResponse, error) {
	holder, holderErr := readHolder(request)
	ttl, ttlErr := lifetimes.read("ttl", request.GetTtl())
	if err := cmp.Or(holderErr, ttlErr); err != nil {
		return nil, err
	}
	for _, team := range holder.Teams {
		if err := s.checkTeam(ctx, team); err != nil {
			return nil, err
		}
	}
	secured, err := Secured(ctx, s.Engine, s.hasOtherWayIn())
	if err != nil {
		return nil, err
	}
	if !secured && !holder.ManagesTokens() {
		return nil, webhook.Reject(webhook.NotNow, "", "from the first token on every call needs one, so this one would lock you out; first create an operator's that is bound to no tenant")
	}
	token, secret, err := s.Engine.CreateToken(ctx, callerOf(ctx), holder, ttl)
	if err != nil {
		return nil, err
	}
	s.tokens.note(token)
	response := &v1.CreateTokenResponse{Token: tokenMessage(token), Secret: secret.Reveal()}
	if token.Tenant != "" {
		response.Warning = s.warnOfExposure(ctx)
	} else if !secured && ttl != 0 {
		response.Warning = "this is the only operator's token; create another before it expires, or only serve --operator-token will let you in"
	}
	return response, nil
}

func (s *server) hasOtherWayIn() bool { return s.OperatorToken != "" || s.SignOnLasts != 0 }

// warnOfExposure tells no tenant, since the warning names our ranges.
func (s *server) warnOfExposure(ctx context.Context) string {
	if exposed := CheckExposure(s.OpenNetworks); exposed != nil && callerOf(ctx).Tenant == "" {
		return exposed.GetDetail() + "; " + exposed.GetMend()
	}
	return ""
}

// CheckExposure is the warning for where tenants are let in. It is nil if no range is open to them.
func CheckExposure(open []netip.Prefix) *v1.Check {
	if len(open) == 0 {
		return nil
	}
	return &v1.Check{
		Name: "egress", Status: v1.CheckStatus_CHECK_STATUS_WARNING,
		Detail: fmt.Sprintf("--allow-network lets a tenant aim an endpoint at %s, and read the answers", strings.Join(convertAll(open, netip.Prefix.String), ", ")),
		Mend:   "use --allow-own-network instead, which serves only URLs that no tenant has set",
	}
}

func readHolder(request *v1.CreateTokenRequest) (webhook.Caller, error) {
	role, roleErr := roles.read("role", request.GetRole())
	holder := webhook.Caller{Name: request.GetName(), Role: role, Tenant: request.GetTenant()}
	holder.Narrowing = webhook.Narrowing{
		Teams: slices.Compact(slices.Sorted(slices.Values(request.GetTeams()))), NoPayloads: request.GetNoPayloads(), NoSending: request.GetNoSend(),
	}
	switch err := cmp.Or(webhook.CheckLine("name", holder.Name, maxNameBytes), roleErr, webhook.CheckTenant(holder.Tenant)); {
	case err != nil:
		return holder, err
	case role == "":
		return holder, webhook.Reject(webhook.Invalid, "role", "is missing; use ROLE_PRODUCER, ROLE_VIEWER, ROLE_RESPONDER, ROLE_PORTAL or ROLE_OPERATOR")
	case slices.Contains(holder.Teams, ""):
		return holder, webhook.Reject(webhook.Invalid, "teams", "has an empty name; remove it")
	case holder.Name == operatorTokenName:
		return holder, webhook.Reject(webhook.Conflict, "name", "%q is what the audit log calls --operator-token; choose another name", holder.Name)
	}
	return holder, tenancy.CheckNarrowing(holder)
}

func (s *server) ListTokens(ctx context.Context, _ *v1.ListTokensRequest) (*v1.ListTokensResponse, error) {
	tokens, err := s.Engine.Tokens(ctx)
	return &v1.ListTokensResponse{Tokens: convertAll(tokens, tokenMessage)}, err
}

func (s *server) RevokeToken(ctx context.Context, request *v1.RevokeTokenRequest) (*v1.RevokeTokenResponse, error) {
	name := request.GetName()
	if err := webhook.CheckLine("name", name, maxNameBytes); err != nil {
		return nil, err
	}
	revoked, err := s.Engine.RevokeToken(ctx, callerOf(ctx), name, s.hasOtherWayIn())
	if err != nil {
		return nil, err
	}
	s.tokens.note(revoked)
	return &v1.RevokeTokenResponse{}, nil
}

func tokenMessage(t engine.Token) *v1.Token {
	return &v1.Token{
		Name: t.Name, Role: roles[t.Role], Tenant: t.Tenant, CreatedAt: stamp(t.CreatedAt), ExpiresAt: stamp(t.ExpiresAt), RevokedAt: stamp(t.RevokedAt),
		Teams: t.Teams, NoPayloads: t.NoPayloads, NoSend: t.NoSending, LastUsedAt: stamp(t.UsedAt), LastUsedFrom: t.UsedFrom,
	}
}
