package webhook

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Role is what a token may do.
type Role string

// The roles.
const (
	Producer Role = "producer"
	Viewer   Role = "viewer"
	// Responder is on-call's: it reads, and mends without reaching any secret.
	Responder Role = "responder"
	// Portal is the company's backend's, which acts for its customers.
	Portal   Role = "portal"
	Operator Role = "operator"
)

// Narrowing is what a role's holder does without. Its JSON is a stored format.
type Narrowing struct {
	// Teams, if set, are the only ones whose things a responder can act on.
	Teams []string `json:"teams,omitempty"`
	// NoPayloads withholds payloads, and receivers' answers.
	NoPayloads bool `json:"no_payloads,omitempty"`
	// NoSending keeps a tenant's operator from having events of its own signed.
	NoSending bool `json:"no_sending,omitempty"`
}

// Covers reports whether the holder may act on a thing that concerns some teams.
func (n Narrowing) Covers(teams ...string) bool {
	return len(n.Teams) == 0 || slices.ContainsFunc(teams, func(team string) bool { return slices.Contains(n.Teams, team) })
}

// Caller is who makes a request.
type Caller struct {
	Name string
	Role Role
	// Tenant, if set, is the only one whose things the caller can reach.
	Tenant string
	// Backend says that the caller is not that tenant, but the company's own app, which acts as it.
	Backend bool
	Narrowing

	// Credential is the hash of the token or the session that it has shown, and From its address. Either may be empty.
	Credential, From string
}

// Sees reports whether the caller can reach a tenant's things.
func (c Caller) Sees(tenant string) bool { return c.Tenant == "" || c.Tenant == tenant }

// IsCustomer reports whether the caller is one of a tenant's own people or programs.
func (c Caller) IsCustomer() bool { return c.Tenant != "" && !c.Backend }

// ManagesTokens reports whether the caller is an operator that is bound to no tenant.
func (c Caller) ManagesTokens() bool { return c.Role == Operator && c.Tenant == "" }

// Scope returns the tenant that a request is about: the one that it names, or
// the caller's own.
func (c Caller) Scope(named string) (string, error) {
	if named == "" {
		return c.Tenant, nil
	}
	if !c.Sees(named) {
		return "", Reject(NotPermitted, "tenant", "this token is bound to the tenant %q; name that one, or none", c.Tenant)
	}
	return named, CheckTenant(named)
}

// ActorHeader carries the name of a caller that has no token.
const ActorHeader = "Hookgov-Actor"

// HostOf drops an address's port.
func HostOf(hostAndPort string) string { return (&url.URL{Host: hostAndPort}).Hostname() }

// IsLocalHost reports whether a Host header names this machine, as that of a page which rebinds its own name cannot.
func IsLocalHost(hostAndPort string) bool {
	host := HostOf(hostAndPort)
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

var forwardingHeaders = []string{"forwarded", "via", "x-real-ip", "x-client-ip", "true-client-ip", "cf-connecting-ip", "x-envoy-external-address"}

// WasForwarded reports whether a request's headers, or a call's metadata, say that it came through a proxy.
func WasForwarded(header map[string][]string) bool {
	for name := range header {
		name = strings.ToLower(name)
		if strings.HasPrefix(name, "x-forwarded-") || slices.Contains(forwardingHeaders, name) {
			return true
		}
	}
	return false
}

// ErrForwarded refuses such a request while there are no tokens, since the proxy may face anyone.
var ErrForwarded = Reject(NotPermitted, "",
	"a server without tokens answers nothing that came through a proxy, or over HTTP/1.0; on its own machine, run: hookgov token create admin --role operator")
