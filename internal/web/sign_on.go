package web

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is single sign-on, for a browser and for `hookgov login`.

// signOnRoutes are served only to the staff, and only if there is a provider.
var signOnRoutes = []route{
	{path: links.SignOnPath, show: (*visit).beginSignOn},
	{path: links.CallbackPath, show: (*visit).finishSignOn},
	{path: links.LoginPath, needs: v1.IncidentService_ListIncidents_FullMethodName, show: (*visit).showLogin, actions: actions{"": (*visit).giveCode}},
	{path: links.LoginTokenPath, show: (*visit).sayWhereToSignOn, actions: actions{"": (*visit).giveToken}},
	{path: links.LogoutPath, actions: actions{"": (*visit).takeTokenBack}},
}

// SignOnFor is the address that begins it, or is empty if there is none. It is absolute, since the provider comes back only to that host.
func (v *visit) SignOnFor(next string) string {
	if v.provider == nil {
		return ""
	}
	return v.links.Public + links.SignOnPath + "?" + url.Values{links.NextKey: {next}}.Encode()
}

// attemptCookie differs for each, since several of an alert's links may be opened at once.
func attemptCookie(state string) string {
	return "sign_on_" + webhook.HashToken(webhook.Secret(state))[:12]
}

func (v *visit) beginSignOn() error {
	if err := v.api.CountSignIn(v.ctx, v.from()); err != nil {
		return err
	}
	attempt, address, err := v.provider.Begin(v.ctx, v.next(), v.Now)
	if err != nil {
		return v.refuseSignOn(err)
	}
	kept, err := json.Marshal(attempt)
	if err != nil {
		return err
	}
	// It outlasts the attempt, so that one which has expired can be told from one that is forged.
	v.setCookie(attemptCookie(attempt.State), base64.RawURLEncoding.EncodeToString(kept), int(3*signon.AttemptLasts.Seconds()))
	return v.leaveFor(address)
}

func (v *visit) finishSignOn() error {
	if err := v.api.CountSignIn(v.ctx, v.from()); err != nil {
		return err
	}
	cookie := attemptCookie(v.typed.Get("state"))
	var attempt signon.Attempt
	kept, _ := base64.RawURLEncoding.DecodeString(v.cookieValue(cookie))
	_ = json.Unmarshal(kept, &attempt) // a damaged one is none
	v.setCookie(cookie, "", -1)
	answer := v.typed
	v.typed = url.Values{links.NextKey: {attempt.Next}}
	person, err := v.provider.Finish(v.ctx, attempt, answer, v.Now)
	if err != nil {
		return v.refuseSignOn(err)
	}
	key, err := v.api.SignOn(v.ctx, person.Name, person.Groups, v.from())
	if errors.Is(err, apiserver.ErrSignedOut) {
		return v.refuseSignOn(v.inNoGroup(person))
	}
	return v.begin(key, "", err)
}

func (v *visit) inNoGroup(person signon.Person) error {
	given := fmt.Sprintf("the provider's claim %q names none", v.provider.GroupsClaim)
	if len(person.Groups) > 0 {
		given = "the provider names " + webhook.Shorten(webhook.Printable(strings.Join(person.Groups, ", ")), 300)
	}
	return webhook.Reject(webhook.NotPermitted, "", "the account %s is in no group that is let in here, as %s; ask to be added to one of the policy's access.groups",
		person.Name, given)
}

// refuseSignOn shows why, with the ways to try again.
func (v *visit) refuseSignOn(cause error) error {
	v.status = http.StatusForbidden
	message := cause.Error()
	if errors.As(cause, new(signon.Unreachable)) {
		v.status = http.StatusBadGateway
		message = "the sign-on provider cannot be used just now, and a token still works. The cause is in the server's log"
	}
	v.log.WarnContext(v.ctx, "refused a sign-on", "from", v.from(), "cause", cause) // as often as CountSignIn allows
	v.Refusal = &refusal{Message: message}
	return v.render("The sign-in did not work", "sign_in.html", v)
}

// loginPage asks before it gives a terminal a token and then, with Code, hands that over.
type loginPage struct {
	*visit
	Code string
}

func (v *visit) showLogin() error {
	return v.render("Sign in at your terminal", "login.html", loginPage{visit: v})
}

// giveCode sends it only to the reader's own machine or, without a port, shows it to be pasted.
func (v *visit) giveCode() error {
	code, err := v.api.LoginCode(v.ctx, v.sessionKey())
	if errors.Is(err, apiserver.ErrSignedOut) {
		return webhook.Reject(webhook.NotPermitted, "", "this browser has signed in with a token, and not by single sign-on; run hookgov login again")
	}
	if err != nil {
		return err
	}
	if port, err := strconv.ParseUint(v.Typed("port"), 10, 16); err == nil && port != 0 {
		query := url.Values{"state": {v.Typed("state")}, "code": {code.Reveal()}}
		v.w.Header().Set("Refresh", fmt.Sprintf("0; url=http://127.0.0.1:%d/?%s", port, query.Encode())) // a form may redirect only within the site
	}
	return v.render("Sign in at your terminal", "login.html", loginPage{v, code.Reveal()})
}

func (v *visit) sayWhereToSignOn() error {
	return v.answerCommand(http.StatusOK, map[string]string{"url": v.links.Public + links.SignOnPath})
}

func (v *visit) giveToken() error {
	if err := v.api.CountSignIn(v.ctx, v.from()); err != nil {
		return err
	}
	login, err := v.api.Login(v.ctx, webhook.Secret(v.Typed("code")), v.from())
	if errors.Is(err, apiserver.ErrSignedOut) {
		v.w.WriteHeader(http.StatusForbidden)
		return nil
	}
	if err != nil {
		return err
	}
	return v.answerCommand(http.StatusOK, login)
}

func (v *visit) takeTokenBack() error {
	if v.Reader.Role != "" { // or a stranger could keep the store's writer busy
		if err := v.api.SignOut(v.ctx, webhook.Secret(strings.TrimPrefix(v.r.Header.Get("Authorization"), "Bearer "))); err != nil {
			return err
		}
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (v *visit) answerCommand(status int, answer any) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	_ = json.NewEncoder(v.w).Encode(answer) // it fails only if the client has gone
	return nil
}
