package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Limits on an endpoint.
const (
	maxURLBytes         = 2048
	maxEventFilters     = 1000
	maxContacts         = 5
	maxAddressBytes     = 254
	maxSecretBytes      = 1024
	maxHeaders          = 32
	maxHeaderNameBytes  = 128
	maxHeaderValueBytes = 8192
)

var (
	// httpHeaders frame the exchange, carry its trace, or are meant for one hop.
	httpHeaders = strings.Fields(`
		traceparent tracestate host content-type content-length content-encoding accept-encoding expect
		connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding upgrade`)
	// reservedHeaders are those, and the default schemes'. Any other scheme's takes the place of an endpoint's own.
	reservedHeaders = append(strings.Fields(`
		x-mutx-signature x-mutx-delivery-id x-webhook-signature x-webhook-delivery-id x-webhook-event
		webhook-id webhook-timestamp webhook-signature`), httpHeaders...)
)

// NormalizeEndpoint checks an endpoint and returns it as it is stored: with its
// defaults, sorted events and canonical header names. Its error is a
// *webhook.Rejection that names the field.
func NormalizeEndpoint(endpoint webhook.Endpoint) (webhook.Endpoint, error) {
	if err := (endpointChecker{}).normalize(&endpoint).first(); err != nil {
		return webhook.Endpoint{}, err
	}
	return endpoint, nil
}

// endpointChecker remembers its verdicts on TLS material, which is slow to parse
// and often shared by every endpoint of a file.
type endpointChecker map[tlsMaterial]findings

func (c endpointChecker) normalize(e *webhook.Endpoint) (found findings) {
	e.Description, e.Filter = strings.TrimSpace(e.Description), strings.TrimSpace(e.Filter) // YAML's folded text ends in a newline
	found.settings(c.endpointSettings(e))
	found.priorities("attempts", slices.Sorted(maps.Keys(e.Attempts)))
	e.Attempts = maps.Clone(e.Attempts)
	if len(e.Attempts) == 0 {
		e.Attempts = nil
	}
	return found
}

func (c endpointChecker) checkTLS(e *webhook.Endpoint) findings {
	material := tlsMaterial{cert: e.ClientCert, key: e.ClientKey, ca: e.CA}
	if _, judged := c[material]; !judged {
		c[material] = material.check()
	}
	return c[material]
}

func (f *findings) url(e *webhook.Endpoint) {
	if f.passes(webhook.CheckLine("url", e.URL, maxURLBytes)) {
		problem := moveLogin(e)
		if problem == "" {
			problem = checkURL(e.URL)
		}
		f.add("url", problem)
	}
}

func (f *findings) previousSecret(e *webhook.Endpoint) {
	e.OverlapUntil = e.OverlapUntil.UTC()
	if e.PreviousSecret == "" {
		e.OverlapUntil = time.Time{}
	} else {
		f.signingSecret("previous_secret", e.PreviousSecret)
	}
}

// moveLogin reads a user name and password in the URL as Basic authentication.
func moveLogin(e *webhook.Endpoint) string {
	rest, username, password := weburl.CutLogin(e.URL)
	switch {
	case username == "" && password == "", placeholder.MatchString(e.URL):
		return ""
	case username == "":
		return "has a password but no user name; write it as https://user:password@host/path"
	case e.Username != "" || e.Password != "":
		return "holds a user name, and the endpoint has Basic authentication too; keep one of the two"
	case password == webhook.Masked:
		return "has a masked password; give the password itself"
	}
	e.URL, e.Username, e.Password = rest, username, password
	return ""
}

// checkURL never quotes the URL, which may hold a token.
func checkURL(raw string) string {
	parsed, err := url.Parse(raw)
	switch {
	case placeholder.MatchString(raw):
		return "variables are not expanded here; write the URL out"
	case strings.Contains(raw, " "):
		return "holds a space; write it as %20"
	case err != nil:
		return "is not a valid URL; write it as https://host[:port]/path, with any % of its own as %25"
	case parsed.Scheme != "http" && parsed.Scheme != "https":
		return "is not an HTTP URL; begin it with https:// or http://"
	case parsed.Hostname() == "":
		return "has no host; write it as https://host/path"
	case strings.Contains(raw, "#"):
		return "has a #fragment, which is never sent; remove it, or write # as %23"
	case parsed.User != nil:
		return "has an @ before its host, but no user name that can be read; write it as https://user:password@host/path"
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16); err != nil || port == 0 {
		return "its port is out of range; use 1 to 65535"
	}
	return ""
}

func (f *findings) events(filters []string) []string {
	if len(filters) == 0 {
		return []string{"*"}
	}
	if len(filters) > maxEventFilters {
		f.add("events", fmt.Sprintf("has %d filters; the limit is %d, so use prefix.* for a family", len(filters), maxEventFilters))
		return nil
	}
	for _, filter := range filters {
		f.passes(cmp.Or(webhook.CheckLine("events", filter, webhook.MaxEventNameBytes), webhook.CheckEventFilter("events", filter)))
	}
	return slices.Compact(slices.Sorted(slices.Values(filters)))
}

func (f *findings) contacts(given []string) (addresses []string) {
	if len(given) > maxContacts {
		f.add("contacts", fmt.Sprintf("has %d addresses; the limit is %d, so use a mailing list", len(given), maxContacts))
		return nil
	}
	for _, address := range given {
		if complaint := badAddress(address); complaint != "" {
			f.add("contacts", complaint)
		} else if !slices.ContainsFunc(addresses, func(other string) bool { return strings.EqualFold(other, address) }) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func badAddress(address string) string {
	// A display name would be a stranger's words in a header, and a bare host a mailbox of the relay's own.
	if parsed, err := mail.ParseAddress(address); err != nil || parsed.Address != address || len(address) > maxAddressBytes || !publicAddress.MatchString(address) {
		return fmt.Sprintf("%q is not an e-mail address; write each alone and in ASCII, as ops@example.com", webhook.Shorten(address, 80))
	}
	return ""
}

// publicAddress leaves out % and !, by which a relay may be asked to route mail on.
var publicAddress = regexp.MustCompile(`^[\w.+'=&#-]+@([A-Za-z0-9-]+\.)+[A-Za-z][A-Za-z0-9-]+$`)

// signingSecret leaves its form to the endpoint's schemes.
func (f *findings) signingSecret(field string, secret webhook.Secret) {
	f.passes(webhook.CheckLine(field, secret.Reveal(), maxSecretBytes))
}

func (f *findings) headers(given map[string]webhook.Secret) map[string]webhook.Secret {
	if len(given) > maxHeaders {
		f.add("headers", fmt.Sprintf("has %d headers; the limit is %d, so remove some", len(given), maxHeaders))
		return nil
	}
	if len(given) == 0 {
		return nil
	}
	headers := make(map[string]webhook.Secret, len(given))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		canonical := http.CanonicalHeaderKey(name)
		field := "headers." + canonical
		switch _, repeated := headers[canonical]; {
		case !isHeaderName(name):
			// Not quoted: it may be a whole "Authorization: Bearer ..." line.
			f.add("headers", fmt.Sprintf("has a name that is not valid; use up to %d letters, digits and '-'", maxHeaderNameBytes))
		case slices.Contains(reservedHeaders, strings.ToLower(name)):
			f.add(field, "is reserved for the sender or for HTTP itself; remove it")
		case repeated:
			f.add(field, "is given twice, in different letter case; keep one")
		default:
			f.passes(webhook.CheckLine(field, given[name].Reveal(), maxHeaderValueBytes))
		}
		headers[canonical] = given[name]
	}
	return headers
}

func isHeaderName(name string) bool {
	return len(name) <= maxHeaderNameBytes && httpguts.ValidHeaderFieldName(name)
}

func (f *findings) basicAuth(e webhook.Endpoint) {
	if e.Username == "" && e.Password == "" {
		return
	}
	if f.passes(webhook.CheckLine("username", e.Username, maxSecretBytes)) && strings.Contains(e.Username, ":") {
		f.add("username", "holds a colon, which Basic authentication cannot carry; give the password apart")
	}
	if e.Password != "" {
		f.passes(webhook.CheckLine("password", e.Password.Reveal(), maxSecretBytes))
	}
	if _, set := e.Headers["Authorization"]; set {
		f.add("headers.Authorization", "clashes with Basic authentication, which sets the same header; keep one of the two")
	}
}

func (f *findings) oauth2(e webhook.Endpoint) {
	if e.OAuth2 == (webhook.OAuth2{}) {
		return
	}
	if _, username, password := weburl.CutLogin(e.OAuth2.TokenURL); username != "" || password != "" {
		f.add("oauth2.token_url", "holds a user name or a password; give them as client_id and client_secret")
	} else if f.passes(webhook.CheckLine("oauth2.token_url", e.OAuth2.TokenURL, maxURLBytes)) {
		f.add("oauth2.token_url", checkURL(e.OAuth2.TokenURL))
	}
	f.passes(webhook.CheckLine("oauth2.client_id", e.OAuth2.ClientID, maxSecretBytes))
	f.passes(webhook.CheckLine("oauth2.client_secret", e.OAuth2.ClientSecret.Reveal(), maxSecretBytes))
	if _, set := e.Headers["Authorization"]; set || e.Username != "" {
		f.add("oauth2", "sets the Authorization header, and so do the endpoint's headers or its Basic authentication; keep one of them")
	}
}
