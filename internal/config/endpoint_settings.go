package config

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/filter"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// endpointKeys are in the order of a diff's lines, and of the checks.
var endpointKeys = webhook.SettingKeys(`name tenant team profile contacts description url events filter transform body svix_headers
	secret headers basic_auth oauth2 tls verify_response auto_redeliver workflow`)

// endpointSettings binds every key to an endpoint. Reading a file, checking what a file or the API gave, and the diff all go by it.
func (c endpointChecker) endpointSettings(e *webhook.Endpoint) (all []setting) {
	for _, key := range endpointKeys {
		if parts := c.partsOf(key, e); parts != nil {
			all = append(all, parts...)
		} else {
			all = append(all, singleSetting(key, e))
		}
	}
	return all
}

// singleSetting has the checks that a declaration cannot say. The rest need no case.
func singleSetting(key string, e *webhook.Endpoint) setting {
	switch key {
	case "name":
		return one(key, &e.Name, texts(webhook.CheckEndpointName))
	case "tenant":
		return one(key, &e.Tenant, texts(webhook.CheckTenant))
	case "team":
		return optional(key, &e.Team, "", labels(key))
	case "profile":
		return optional(key, &e.Profile, "", labels(key))
	case "contacts":
		return several(key, &e.Contacts, 0, quoted).checkedBy(func(f *findings) { e.Contacts = f.contacts(e.Contacts) })
	case "url":
		return one(key, &e.URL, anyText).shownAs(weburl.Origin).checkedBy(func(f *findings) { f.url(e) })
	case "events":
		return several(key, &e.Events, 0, quoted).checkedBy(func(f *findings) { e.Events = f.events(e.Events) })
	case "success_statuses":
		listed := several(key, &e.SuccessStatuses, 0, successStatuses)
		return listed.checkedBy(func(f *findings) {
			e.SuccessStatuses = slices.Compact(slices.Sorted(slices.Values(e.SuccessStatuses)))
			listed.check(f)
		})
	case "filter":
		return optional(key, &e.Filter, "", filters)
	}
	declaration, _ := webhook.SettingNamed(key)
	return declared(declaration, declaration.Of(e))
}

// partsOf returns nil for a setting that is one value.
func (c endpointChecker) partsOf(key string, e *webhook.Endpoint) (parts []setting) {
	switch key {
	case "secret":
		return []setting{
			secret("secret", &e.Secret).checkedBy(func(f *findings) { f.signingSecret("secret", e.Secret) }),
			secret("previous_secret", &e.PreviousSecret).checkedBy(func(f *findings) { f.previousSecret(e) }),
			optional("overlap_until", &e.OverlapUntil, time.Time{}, times),
		}
	case "headers":
		return []setting{{
			path: key, secrets: e.Headers,
			read:  func(f field) { e.Headers = readHeaders(f) },
			check: func(f *findings) { e.Headers = f.headers(e.Headers) },
		}}
	case "basic_auth":
		return []setting{
			one("basic_auth.username", &e.Username, anyText).shownAs(masked), // some services take an API key as the user name
			secret("basic_auth.password", &e.Password).checkedBy(func(f *findings) { f.basicAuth(*e) }),
		}
	case "oauth2":
		return []setting{
			one("oauth2.token_url", &e.OAuth2.TokenURL, anyText).shownAs(weburl.Origin),
			one("oauth2.client_id", &e.OAuth2.ClientID, anyText),
			secret("oauth2.client_secret", &e.OAuth2.ClientSecret).checkedBy(func(f *findings) { f.oauth2(*e) }),
			optional("oauth2.scope", &e.OAuth2.Scope, "", lines(maxSecretBytes)),
			optional("oauth2.audience", &e.OAuth2.Audience, "", lines(maxSecretBytes)),
			optional("oauth2.resource", &e.OAuth2.Resource, "", lines(maxSecretBytes)),
		}
	case "tls":
		return []setting{
			inFile("tls.cert_file", &e.ClientCert).shownAs(fingerprint),
			inFile("tls.key_file", &e.ClientKey).shownAs(masked),
			inFile("tls.ca_file", &e.CA).shownAs(fingerprint).checkedBy(func(f *findings) { *f = append(*f, c.checkTLS(e)...) }),
		}
	case "attempts":
		for _, priority := range webhook.Priorities {
			parts = append(parts, budget(&e.Attempts, priority, counts(1, policy.MaxAttempts)))
		}
	}
	return parts
}

var filters = domain[string]{parseText, strconv.Quote, func(expression string) string { return textOf(filter.Check(expression)) }}

var successStatuses = domain[int32]{
	parse: func(text string) (int32, error) {
		code, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return 0, fmt.Errorf("%q is not a status; write its number, such as 302", webhook.Shorten(text, 40))
		}
		return int32(code), nil
	},
	format: func(code int32) string { return strconv.Itoa(int(code)) },
	check: func(code int32) string {
		if policy.MayMeanSuccess(int(code)) {
			return ""
		}
		return fmt.Sprintf("%d cannot be added; every 2xx counts already, so name one from 300 to 499, but for 401, 403, 410 and 429", code)
	},
}

func budget(budgets *map[webhook.Priority]int, priority webhook.Priority, d domain[int]) setting {
	attempts, given := (*budgets)[priority]
	s := optional("attempts."+priority.String(), &attempts, 0, d)
	if given { // where zero is too few, and not left out
		s = one(s.path, &attempts, d)
	}
	s.read = func(f field) {
		scalar(&attempts, d.parse)(f)
		if *budgets == nil {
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
