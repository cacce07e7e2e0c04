package signon

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// AttemptLasts is how long someone may take at the provider.
	AttemptLasts   = 10 * time.Minute
	requestTimeout = 5 * time.Second
	maxNameBytes   = 100
	maxGroups      = 1000
)

// Provider is one, with hookgov as its client.
type Provider struct {
	Flags
	// Callback is the address that it sends people back to.
	Callback string
}

// Attempt is a sign-in that is under way. It waits in its browser's cookie, so that a stranger's costs the store nothing.
type Attempt struct {
	State    string    `json:"state"`
	Nonce    string    `json:"nonce"`
	Verifier string    `json:"verifier"`
	BeganAt  time.Time `json:"began_at"`
	// Next is the page that it leads to.
	Next string `json:"next"`
}

// Person is someone whom the provider has vouched for. Groups is never nil.
type Person struct {
	Name   string
	Groups []string
}

// Unreachable is the error of a provider that does not answer as one should. Its text holds no secret.
type Unreachable struct{ error }

// discovered is what a provider says of itself.
type discovered struct {
	*oidc.Provider
	client oauth2.Config
}

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: requestTimeout})
}

func (p *Provider) discover(ctx context.Context) (discovered, error) {
	found, err := oidc.NewProvider(ctx, p.Issuer)
	if err != nil {
		return discovered{}, Unreachable{errors.New(shown(err.Error()))}
	}
	var offers struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := found.Claims(&offers); err != nil {
		return discovered{}, Unreachable{err}
	}
	client := oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret.Reveal(), Endpoint: found.Endpoint(), RedirectURL: p.Callback, Scopes: p.scopes(offers.Scopes),
	}
	// Left to guess, the library would present a code twice, which a provider takes for theft.
	client.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if len(offers.AuthMethods) > 0 && !slices.Contains(offers.AuthMethods, "client_secret_basic") {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return discovered{found, client}, nil
}

// scopes asks for groups only where that is offered, since some providers refuse a scope that they do not know.
func (p *Provider) scopes(offered []string) []string {
	switch {
	case len(p.Scopes) > 0:
		return append([]string{oidc.ScopeOpenID}, p.Scopes...)
	case slices.Contains(offered, "groups"):
		return []string{oidc.ScopeOpenID, "email", "profile", "groups"}
	}
	return []string{oidc.ScopeOpenID, "email", "profile"}
}

// Ping fails if no one could sign in now for want of the provider.
func (p *Provider) Ping(ctx context.Context) error {
	_, err := p.discover(withClient(ctx))
	return err
}

// Begin returns an attempt, and the address at the provider to send its browser to.
func (p *Provider) Begin(ctx context.Context, next string, now time.Time) (Attempt, string, error) {
	found, err := p.discover(withClient(ctx))
	if err != nil {
		return Attempt{}, "", err
	}
	attempt := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), BeganAt: now, Next: next}
	return attempt, found.client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

// Finish takes the query that a browser has come back with. Its error is Unreachable, or a *webhook.Rejection that says why.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, answer url.Values, now time.Time) (Person, error) {
	switch {
	case attempt.State == "" || answer.Get("state") != attempt.State:
		return Person{}, refuse("this sign-in was not begun in this browser, has been used already, or is over %s old", webhook.FormatDuration(AttemptLasts))
	case now.Sub(attempt.BeganAt) > AttemptLasts:
		return Person{}, refuse("this sign-in has expired, since it was begun over %s ago", webhook.FormatDuration(AttemptLasts))
	case answer.Has("error"):
		return Person{}, refuse("the provider has refused it, as %s", shown(answer.Get("error")+" "+answer.Get("error_description")))
	}
	ctx = withClient(ctx)
	found, err := p.discover(ctx)
	if err != nil {
		return Person{}, err
	}
	tokens, err := found.client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Person{}, explainExchange(err)
	}
	text, _ := tokens.Extra("id_token").(string) // without one, the check fails
	identity, err := found.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, text)
	if err != nil {
		return Person{}, refuse("the provider's ID token is not valid: %s", shown(err.Error()))
	}
	if identity.Nonce != attempt.Nonce {
		return Person{}, refuse("the provider's ID token is that of another sign-in")
	}
	return p.personOf(ctx, found, identity, tokens)
}

// explainExchange quotes only the provider's code for an error, since its words may repeat the request.
func explainExchange(err error) error {
	answered, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !isAnswer:
		return Unreachable{errors.New(shown(err.Error()))}
	case answered.ErrorCode == "invalid_grant":
		return refuse("the provider does not take this sign-in's code, which is forged, has expired or has been used already")
	case answered.ErrorCode == "invalid_client":
		return Unreachable{errors.New("it does not take --oidc-client-id with --oidc-client-secret")}
	}
	return Unreachable{fmt.Errorf("it answered %d %s", answered.Response.StatusCode, shown(answered.ErrorCode))}
}

type claims map[string]json.RawMessage

// personOf asks for the user's info too if the ID token has no groups, as many providers' have not.
func (p *Provider) personOf(ctx context.Context, found discovered, identity *oidc.IDToken, tokens *oauth2.Token) (Person, error) {
	known := claims{}
	if err := identity.Claims(&known); err != nil {
		return Person{}, Unreachable{err}
	}
	if known[p.GroupsClaim] == nil && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return Person{}, Unreachable{errors.New("it did not give the user's info")}
		}
		if info.Subject != identity.Subject {
			return Person{}, refuse("the provider has given another user's info")
		}
		if err := info.Claims(&known); err != nil {
			return Person{}, Unreachable{err}
		}
	}
	return known.person(p.GroupsClaim), nil
}

func (c claims) person(groupsClaim string) Person {
	email := c.text("email")
	if string(c["email_verified"]) == "false" || c.text("email_verified") == "false" { // anyone could have typed it
		email = ""
	}
	// A user may choose their own username, so the provider's ID for them keeps it from passing for another's.
	identified := fmt.Sprintf("%s (ID %s)", webhook.Shorten(cmp.Or(c.text("preferred_username"), "user"), maxNameBytes/2), c.text("sub"))
	name := webhook.Shorten(webhook.Printable(cmp.Or(email, identified)), maxNameBytes)
	var groups []string
	if json.Unmarshal(c[groupsClaim], &groups) != nil { // some give a lone group as text
		groups = []string{c.text(groupsClaim)}
	}
	groups = slices.DeleteFunc(groups, func(group string) bool { return group == "" })
	return Person{Name: name, Groups: append([]string{}, groups[:min(len(groups), maxGroups)]...)}
}

// text is empty for a claim that is missing, or is of another type.
func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text)
	return text
}

func refuse(format string, args ...any) error {
	return webhook.Reject(webhook.NotPermitted, "", format, args...)
}

func shown(text string) string { return webhook.Shorten(webhook.Printable(text), 200) }
