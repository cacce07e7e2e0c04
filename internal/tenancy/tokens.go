package tenancy

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Revoke returns the named one of all the tokens, as revoked. Unless the operators have a spare
// way in, it leaves them a token that lasts at least as long.
func Revoke(tokens []webhook.Token, name string, by webhook.Caller, spare bool, now time.Time) (webhook.Token, error) {
	if slices.ContainsFunc(tokens, func(own webhook.Token) bool { return own.Name == by.Name && !own.Live(now) }) {
		return webhook.Token{}, webhook.Reject(webhook.NotPermitted, "",
			"your own token has just been revoked, so this one stands; ask an operator for a new one")
	}
	at := slices.IndexFunc(tokens, func(token webhook.Token) bool { return token.Name == name && token.RevokedAt.IsZero() })
	if at < 0 {
		return webhook.Token{}, webhook.Reject(webhook.NotFound, "name", "there is no live token named %q; see: hookgov token list", name)
	}
	revoked := tokens[at]
	replaced := spare || slices.ContainsFunc(tokens, func(other webhook.Token) bool { return replaces(other, revoked) })
	if revoked.ManagesTokens() && revoked.Live(now) && !replaced {
		return webhook.Token{}, webhook.Reject(webhook.NotNow, "name", "%q is the last operator's token that is bound to no tenant, "+
			"or the last to expire, and revoking it would lock everyone out; create another first, which lasts as long", name)
	}
	revoked.RevokedAt = now
	return revoked, nil
}

func replaces(other, token webhook.Token) bool {
	outlasts := other.ExpiresAt.IsZero() || !token.ExpiresAt.IsZero() && !other.ExpiresAt.Before(token.ExpiresAt)
	return other.Name != token.Name && other.ManagesTokens() && other.RevokedAt.IsZero() && outlasts
}

// CheckNarrowing refuses what a holder's role cannot be bound to, or do without.
func CheckNarrowing(holder webhook.Caller) error {
	switch {
	case holder.Role == webhook.Responder && holder.Tenant != "":
		return webhook.Reject(webhook.Invalid, "tenant", "cannot bind a responder, who is one of the staff; leave it out, and name teams")
	case len(holder.Teams) > 0 && holder.Role != webhook.Responder:
		return webhook.Reject(webhook.Invalid, "teams", "limit only a responder; leave them out, or choose that role")
	case holder.NoPayloads && holder.Role != webhook.Viewer && holder.Role != webhook.Responder:
		return webhook.Reject(webhook.Invalid, "payloads", "can be withheld only from a viewer or a responder; choose one of those roles")
	case holder.NoSending && (holder.Role != webhook.Operator || holder.Tenant == ""):
		return webhook.Reject(webhook.Invalid, "no_send", "is for an operator that is bound to a tenant; name the tenant, or leave it out")
	}
	return nil
}
