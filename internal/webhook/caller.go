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
	Operator Role = "operator"
)

// Caller is who makes a request.
type Caller struct {
	Name string
	Role Role
	// Tenant, if set, is the only one whose things the caller can reach.
	Tenant string
}

// Sees reports whether the caller can reach a tenant's things.
func (c Caller) Sees(tenant string) bool { return c.Tenant == "" || c.Tenant == tenant }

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

// IsLocalHost reports whether a Host header names this machine, as that of a page which rebinds its own name cannot.
func IsLocalHost(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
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
