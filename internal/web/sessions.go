package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (v *visit) sessionKey() webhook.Secret { return webhook.Secret(v.cookieValue(v.cookie)) }

// identify finds the reader by their session or else, except at the portal, as the API would.
func (v *visit) identify() error {
	reader, err := v.api.Session(v.ctx, v.sessionKey())
	switch {
	case v.portal && err == nil && reader.Tenant == "":
		return apiserver.ErrSignedOut
	case err == nil:
		v.Reader = reader
		v.Reader.From = v.from()
		v.HasSession = true
		return nil
	case v.portal, !errors.Is(err, apiserver.ErrSignedOut):
		return err
	}
	reader, err = v.api.Bearer(v.r)
	if err == nil {
		v.Reader = reader
	}
	return err
}

// askToSignIn sends one whose session has just ended straight to where they would get another. It does so once, in case that fails.
func (v *visit) askToSignIn() error {
	here := v.r.URL.RequestURI()
	renewal := v.SignOnFor(here)
	if v.portal || v.keptReturn() != "" {
		renewal = v.ReturnURL()
	}
	if v.sessionKey() == "" || renewal == "" || v.framed { // a frame would show the company's app within itself
		return v.goTo(signInPath+"?"+url.Values{links.NextKey: {here}}.Encode(), "", nil)
	}
	v.setCookie(v.cookie, "", -1)
	return v.leaveFor(renewal)
}

// keepForm answers one that was sent after its session had ended. It hands the form back, to be sent again with a token or a new session.
func (v *visit) keepForm(to route) error {
	token := webhook.Secret(v.Typed("token"))
	v.typed.Del("token")
	if token != "" {
		err := v.resumeWith(token)
		if err == nil {
			return v.actAfterSignIn(to)
		}
		if !v.refused(err) {
			return err
		}
	}
	v.status = http.StatusForbidden
	return v.render("Your session has ended", "session_ended.html", struct {
		*visit
		Kept     url.Values
		AtPortal bool
	}{v, v.typed, v.portal})
}

func (v *visit) resumeWith(token webhook.Secret) error {
	key, err := v.sessionFor(token)
	if err != nil {
		return err
	}
	v.Reader, err = v.api.Session(v.ctx, key)
	if err != nil {
		return err
	}
	v.Reader.From = v.from()
	v.HasSession = true
	v.setCookie(v.cookie, key.Reveal(), 0)
	return nil
}

func (v *visit) actAfterSignIn(to route) error {
	v.Tabs = v.tabs(to.section)
	if !apiserver.May(v.Reader, to.needs) {
		return v.refuseRole(to)
	}
	return v.act(to)
}

func (v *visit) refuseRole(to route) error {
	return v.refuse(http.StatusForbidden, "This page is not for your role", v.whyNot(to))
}

func (v *visit) whyNot(to route) string {
	switch {
	case v.Reader.Role == webhook.Producer:
		return "You are signed in with a producer's token, which only sends events. Sign out, and use a viewer's or an operator's."
	case v.Reader.Role == webhook.Portal:
		return "You are signed in with a portal's token, which is for the API alone. Sign out, and use another."
	case !to.forCustomers() && v.Reader.Tenant != "":
		return "You are signed in as a customer, and this page is for the staff."
	case v.Reader.NoPayloads && apiserver.May(v.Reader, to.needs):
		return "Payloads and receivers' answers are withheld from you, and this page shows them. Ask an operator."
	case v.Reader.Role == webhook.Responder:
		return "You are signed in as a responder, and this page is for an operator."
	case to.path == auditPath:
		return "You are signed in read-only, and this page is for those with full access."
	default:
		return "You are signed in read-only, and this page makes changes. Ask whoever let you in for full access."
	}
}

func (v *visit) goHome() error {
	home := signInPath
	if len(v.Tabs) > 0 {
		home = v.Tabs[0].Path
	} else if v.Reader.Role != "" {
		home = endpointsPath // which says what is wrong with the role
	}
	v.w.Header().Set("Location", v.To(home))
	v.w.WriteHeader(http.StatusFound)
	return nil
}

// next is where a sign-in leads, which is always within the site.
func (v *visit) next() string {
	next := v.Typed(links.NextKey)
	for _, section := range []string{"/app/", links.DashboardPath, links.TemporalPath + "/"} {
		if strings.HasPrefix(next, section) {
			return next
		}
	}
	return "/"
}

func (v *visit) showSignIn() error {
	switch {
	case v.Reader.Role != "" && v.Refusal == nil:
		return v.goTo(v.next(), "", nil)
	case v.portal:
		return v.render("You are signed out", "signed_out.html", v)
	}
	v.typed.Del("token") // the one thing that a refused form does not keep
	return v.render("Sign in", "sign_in.html", v)
}

func (v *visit) signIn() error {
	key, err := v.sessionFor(webhook.Secret(v.Typed("token")))
	return v.begin(key, "", err)
}

func (v *visit) sessionFor(token webhook.Secret) (key webhook.Secret, err error) {
	if v.portal {
		return "", webhook.Reject(webhook.NotPermitted, "", "these pages are opened by a link, and take no token")
	}
	if err := v.api.CountSignIn(v.ctx, v.from()); err != nil {
		return "", err
	}
	key, err = v.api.SignIn(v.ctx, token, v.from())
	if errors.Is(err, apiserver.ErrSignedOut) {
		return "", webhook.Reject(webhook.Invalid, "token", "is unknown, has expired or has been revoked; ask an operator for a new one")
	}
	return key, err
}

// begin puts a new session in the place of any that the browser has, and goes to the next page. Only a customer's has a way back.
func (v *visit) begin(key webhook.Secret, back string, err error) error {
	if err == nil && v.HasSession {
		err = v.api.SignOut(v.ctx, v.sessionKey())
	}
	if err != nil {
		return err
	}
	v.setCookie(v.cookie, key.Reveal(), 0)
	if back == "" && v.keptReturn() != "" {
		v.setCookie(returnCookie, "", -1)
	}
	v.keepReturn(back)
	return v.goTo(v.next(), "", nil)
}

func (v *visit) signOut() error {
	if v.HasSession {
		if err := v.api.SignOut(v.ctx, v.sessionKey()); err != nil {
			return err
		}
	}
	v.setCookie(v.cookie, "", -1)
	return v.goTo(signInPath, "", nil)
}
