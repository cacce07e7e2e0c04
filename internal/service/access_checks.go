package service

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the part of `hookgov doctor` that docs/security.md lists.

// idleToken is how long one may lie unused before it looks forgotten.
const idleToken = 90 * webhook.Day

func (p *process) signOnCheck() notify.Check {
	if p.provider == nil {
		return notify.Check{Name: "sign-on", Detail: "the staff sign in with tokens", Mend: "set HOOKGOV_OIDC_ISSUER, with a client's ID and secret"}
	}
	return notify.Check{
		Name: "sign-on", Mend: "check --oidc-issuer, and that this host can reach it; tokens work meanwhile",
		Run: func(ctx context.Context) (string, error) {
			detail := fmt.Sprintf("%s answers, and must allow %s; a sign-in lasts %s", p.SignOn.Issuer, p.provider.Callback, webhook.FormatDuration(p.SignOn.Session))
			return detail, p.provider.Ping(ctx)
		},
	}
}

// accessWarnings has one for each risk that this installation runs.
func (p *process) accessWarnings(ctx context.Context) []*hookgovv1.Check {
	tokens, tokensErr := p.engine.Tokens(ctx)
	live, policyErr := p.engine.Policy(ctx)
	if tokensErr != nil || policyErr != nil { // a store that fails has its own check
		return nil
	}
	return p.risks(live, tokens, time.Now())
}

func (s *Serve) risks(live policy.Policy, tokens []engine.Token, now time.Time) (warnings []*hookgovv1.Check) {
	warn := func(atRisk bool, name, detail, mend string) {
		if atRisk {
			warnings = append(warnings, &hookgovv1.Check{Name: name, Status: hookgovv1.CheckStatus_CHECK_STATUS_WARNING, Detail: detail, Mend: mend})
		}
	}
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(token engine.Token) bool { return !token.Live(now) })
	signOn := s.SignOn.Issuer != ""
	warn(signOn && len(live.Access.Groups) == 0, "groups",
		"the policy lets no group in, so no one can sign on", "add them under access.groups")
	warn(signOn && s.OperatorToken == "" && !slices.ContainsFunc(tokens, engine.Token.ManagesTokens), "spare token",
		"no operator could get in while the provider is down", "keep one in a safe place: hookgov token create spare --role operator")
	idle := idleAmong(tokens, now)
	warn(len(idle) > 0, "tokens",
		webhook.Count(len(idle), "token has", "tokens have")+" not been used for 90 days", "see which with hookgov token list, and revoke any that no one needs")
	warn(isPlain(s.PublicURL), "public URL",
		"it is not https, so tokens and sessions cross the network in the clear", "serve it with TLS, and give that address in --public-url")
	warn(isPlain(s.PortalURL), "portal URL",
		"it is not https, so customers' secrets cross the network in the clear", "serve it with TLS, and give that address in --portal-url")
	warn(isPublic(s.PortalURL) && s.PortalListen == "", "portal",
		"customers are sent to the port that has the API and the staff's pages", "give them one of their own, with --portal-listen")
	return warnings
}

// idleAmong counts from their making for those that have never been used.
func idleAmong(tokens []engine.Token, now time.Time) []engine.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(token engine.Token) bool {
		return now.Sub(webhook.Later(token.CreatedAt, token.UsedAt)) < idleToken
	})
}

func isPlain(address string) bool { return isPublic(address) && !strings.HasPrefix(address, "https:") }
