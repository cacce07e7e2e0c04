package tenancy

import (
	"cmp"
	"maps"
	"net/textproto"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// The names of an endpoint's credentials, but for its headers'.
const (
	BasicAuth = "basic_auth"
	OAuth2    = "oauth2"
	TLS       = "tls"
)

// Header names a header among them.
func Header(name string) string { return "headers." + textproto.CanonicalMIMEHeaderKey(name) }

// credentialsOf has the part of each that replies mask.
func credentialsOf(e webhook.Endpoint) map[string]webhook.Secret {
	all := map[string]webhook.Secret{BasicAuth: cmp.Or(e.Password, webhook.Secret(e.Username)), OAuth2: e.OAuth2.ClientSecret, TLS: e.ClientKey}
	for name, value := range e.Headers {
		all[Header(name)] = value
	}
	maps.DeleteFunc(all, func(_ string, value webhook.Secret) bool { return value == "" })
	return all
}

// Attribute notes whose each credential is after an edit, in which those named by given came unmasked.
// It refuses a tenant's edit that would take an operator's credential to another URL.
func (c Ceilings) Attribute(before, after webhook.Endpoint, by Author, given []string) (Ceilings, error) {
	was, is := credentialsOf(before), credentialsOf(after)
	var own, carried []string
	for _, name := range slices.Sorted(maps.Keys(is)) {
		set := is[name] != was[name] || slices.Contains(given, name)
		moved := after.URL != before.URL || name == TLS && after.OAuth2.TokenURL != before.OAuth2.TokenURL
		switch {
		case set && by == Tenant, !set && slices.Contains(c.TenantsOwn, name):
			own = append(own, name)
		case moved && by == Tenant:
			carried = append(carried, name)
		}
	}
	if len(carried) > 0 {
		return c, webhook.Reject(webhook.Invalid, "url", "cannot change while the endpoint has credentials that were set for the present one (%s); "+
			"remove them in the same change, give their values, or have an operator change it", strings.Join(carried, ", "))
	}
	c.TenantsOwn = own
	return c, nil
}
