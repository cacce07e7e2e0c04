// Package signon is single sign-on with OpenID Connect: the code flow, with PKCE. It keeps nothing between
// two sign-ins, so a provider that is down affects only the one under way.
package signon

import (
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Flags are those of `hookgov serve`.
type Flags struct {
	Issuer       string         `name:"oidc-issuer" env:"HOOKGOV_OIDC_ISSUER" placeholder:"URL" help:"Sign the staff in at this OpenID Connect provider. The policy's access.groups say what each gets."`
	ClientID     string         `name:"oidc-client-id" env:"HOOKGOV_OIDC_CLIENT_ID" placeholder:"ID" help:"hookgov's at that provider."`
	ClientSecret webhook.Secret `name:"oidc-client-secret" env:"HOOKGOV_OIDC_CLIENT_SECRET" placeholder:"SECRET" help:"That client's secret."`
	GroupsClaim  string         `name:"oidc-groups-claim" env:"HOOKGOV_OIDC_GROUPS_CLAIM" default:"groups" help:"The claim that lists a person's groups."`
	Scopes       []string       `name:"oidc-scope" env:"HOOKGOV_OIDC_SCOPE" placeholder:"SCOPE" help:"Ask for these beside openid. Without it, email and profile, and groups if the provider offers that."`
	Session      time.Duration  `name:"oidc-session" env:"HOOKGOV_OIDC_SESSION" default:"1h" help:"How long a sign-in lasts, and so how soon a removal at the provider takes effect; up to 24h."`
}

// Check refuses flags that cannot work.
func (f Flags) Check() error {
	issuer := weburl.ParseHTTP(f.Issuer)
	switch {
	case f.Issuer == "" && f.ClientID == "" && f.ClientSecret == "":
		return nil
	case f.Issuer == "" || f.ClientID == "" || f.ClientSecret == "":
		return errors.New("--oidc-issuer, --oidc-client-id and --oidc-client-secret go together; give all three")
	case issuer == nil || issuer.User != nil || issuer.RawQuery != "":
		return errors.New("--oidc-issuer is not a plain URL; give the provider's issuer, such as https://login.example.com")
	case issuer.Scheme != "https" && !webhook.IsLocalHost(issuer.Host):
		return errors.New("--oidc-issuer is not https, so anyone on the way could sign in; give one that is")
	case f.Session < time.Second || f.Session > webhook.Day:
		return errors.New("--oidc-session is out of range; use 1s to 24h")
	}
	return nil
}

// Lasts is how long a session does, or zero if there is no sign-on.
func (f Flags) Lasts() time.Duration {
	if f.Issuer == "" {
		return 0
	}
	return f.Session
}
