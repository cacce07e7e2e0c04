package tenancy

import (
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is what a tenant may choose, where the staff may choose anything.

// MinSecretLength is in characters. One signed request lets anyone try guesses without limit.
const MinSecretLength = 24

// CheckSecret refuses a short one that a tenant has chosen. The empty one is none.
func CheckSecret(by webhook.Caller, secret webhook.Secret) error {
	if by.Tenant == "" || secret == "" || len([]rune(secret.Reveal())) >= MinSecretLength {
		return nil
	}
	return webhook.Reject(webhook.Invalid, "secret", "is under %d characters, and so could be guessed; give a longer one, or none to have one made", MinSecretLength)
}

// CheckURLs refuses a new URL in plain HTTP that a tenant has set. opened says whether one leads only to ranges that a flag has opened to tenants.
func CheckURLs(by webhook.Caller, before, after webhook.Endpoint, opened func(url string) bool) error {
	plain := func(was, is string) bool {
		return is != was && strings.HasPrefix(strings.ToLower(strings.TrimSpace(is)), "http:") && !opened(is)
	}
	const refusal = "is not https, so %s would cross the internet unencrypted; give one that begins with https://"
	switch {
	case by.Tenant == "":
		return nil
	case plain(before.URL, after.URL):
		return webhook.Reject(webhook.Invalid, "url", refusal, "events")
	case plain(before.OAuth2.TokenURL, after.OAuth2.TokenURL):
		return webhook.Reject(webhook.Invalid, "oauth2.token_url", refusal, "the client's secret")
	}
	return nil
}
