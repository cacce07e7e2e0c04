package config

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// endpointSettings declares each of an endpoint's settings: its key, type, default, limit and
// masking. Reading a file, checking what a file or the API gave, and the diff all go by it.
func (c endpointChecker) endpointSettings(e *webhook.Endpoint) []setting {
	all := []setting{
		one("name", &e.Name, texts(webhook.CheckEndpointName)),
		one("tenant", &e.Tenant, texts(webhook.CheckTenant)),
		optional("team", &e.Team, "", labels("team")),
		optional("profile", &e.Profile, "", labels("profile")),
		several("contacts", &e.Contacts, 0, quoted).checkedBy(func(f *findings) { e.Contacts = f.contacts(e.Contacts) }),
		optional("description", &e.Description, "", lines(1000)).shownAs(strconv.Quote),
		one("url", &e.URL, anyText).shownAs(weburl.Origin).checkedBy(func(f *findings) { f.url(e) }),
		several("events", &e.Events, 0, quoted).checkedBy(func(f *findings) { e.Events = f.events(e.Events) }),
		optional("filter", &e.Filter, "", filters),
		optional("body", &e.Body, "", bodies),
		inherited("svix_headers", &e.SvixHeaders, "", switches),
		secret("secret", &e.Secret).checkedBy(func(f *findings) { f.signingSecret("secret", e.Secret) }),
		secret("previous_secret", &e.PreviousSecret).checkedBy(func(f *findings) { f.previousSecret(e) }),
		optional("overlap_until", &e.OverlapUntil, time.Time{}, times),
		{path: "headers", read: func(f field) { e.Headers = readHeaders(f) }, secrets: e.Headers, check: func(f *findings) { e.Headers = f.headers(e.Headers) }},
		one("basic_auth.username", &e.Username, anyText).shownAs(masked), // some services take an API key as the user name
		secret("basic_auth.password", &e.Password).checkedBy(func(f *findings) { f.basicAuth(*e) }),
		one("oauth2.token_url", &e.OAuth2.TokenURL, anyText).shownAs(weburl.Origin),
		one("oauth2.client_id", &e.OAuth2.ClientID, anyText),
		secret("oauth2.client_secret", &e.OAuth2.ClientSecret).checkedBy(func(f *findings) { f.oauth2(*e) }),
		optional("oauth2.scope", &e.OAuth2.Scope, "", lines(maxSecretBytes)),
		optional("oauth2.audience", &e.OAuth2.Audience, "", lines(maxSecretBytes)),
		inFile("tls.cert_file", &e.ClientCert).shownAs(fingerprint),
		inFile("tls.key_file", &e.ClientKey).shownAs(masked),
		inFile("tls.ca_file", &e.CA).shownAs(fingerprint).checkedBy(func(f *findings) { *f = append(*f, c.checkTLS(e)...) }),
		one("verify_response", &e.VerifyResponse, switches),
		inherited("auto_redeliver", &e.AutoRedeliver, "", switches),
		optional("workflow", &e.Workflow, "", workflows),
		optional("max_in_flight", &e.MaxInFlight, webhook.DefaultMaxInFlight, counts(1, 1000)),
		optional("rate_limit", &e.RateLimit, 0, numbers(0.0001, 100_000)),
	}
	for _, priority := range webhook.Priorities {
		all = append(all, budget(&e.Attempts, priority, counts(1, policy.MaxAttempts)))
	}
	return append(all, optional("max_tier", &e.MaxTier, webhook.TierEngineering, counts(webhook.TierAutomated, webhook.TierEngineering)))
}

var filters = domain[string]{parseText, strconv.Quote, func(expression string) string {
	if err := filter.Check(expression); err != nil {
		return err.Error()
	}
	return ""
}}

func budget(budgets *map[webhook.Priority]int, priority webhook.Priority, d domain[int]) setting {
	attempts, given := (*budgets)[priority]
	s := optional("attempts."+priority.String(), &attempts, 0, d)
	if given { // where zero is too few, and not left out
		s = one(s.path, &attempts, d)
	}
	s.read = func(f field) {
		if scalar(&attempts, d.parse)(f); *budgets == nil {
			*budgets = map[webhook.Priority]int{}
		}
		(*budgets)[priority] = attempts
	}
	return s
}

func masked(string) string { return webhook.Masked }

func fingerprint(pem string) string {
	sum := sha256.Sum256([]byte(pem))
	return fmt.Sprintf("PEM %x", sum[:4])
}
