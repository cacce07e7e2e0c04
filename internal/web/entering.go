package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is a customer's way in by a link, and their way back to the company's app.

const (
	returnCookie = "webhooks_return"
	// returnKept is in seconds.
	returnKept = 30 * 24 * 60 * 60
)

// openLink uses one up only for a browser that is going to show the page. Anything else that fetches it, such
// as a prefetch or a chat's preview, gets a button.
func (v *visit) openLink() error {
	header := v.r.Header
	ahead := header.Get("Sec-Purpose") != "" || header.Get("Purpose") != "" || header.Get("X-Moz") != ""
	if v.r.Method == http.MethodGet && header.Get("Sec-Fetch-Mode") == "navigate" && !ahead {
		return v.enter()
	}
	return v.render("Open your webhook settings", "enter.html", v)
}

// enter redirects, so that the link's secret is in no address bar, history or Referer.
func (v *visit) enter() error {
	back := v.Typed(links.ReturnKey)
	if back != "" {
		if refusal, refused := errors.AsType[*webhook.Rejection](v.site.CheckReturn(back)); refused {
			why := cmp.Or(refusal.Cause, refusal.Message)
			return v.refuse(http.StatusForbidden, "This link was not opened", "Its return_url "+why+". Open your webhook settings again from "+v.Company()+"'s own app.")
		}
	}
	key, err := v.api.Enter(v.ctx, webhook.Secret(v.Typed(links.EnterKey)), v.from())
	if errors.Is(err, apiserver.ErrSignedOut) {
		if err := v.api.CountSignIn(v.ctx, v.from()); err != nil { // only refusals count, since a good link cannot be guessed
			return err
		}
		v.keepReturn(back)
		return v.goTo(spentLinkPath, "", nil)
	}
	page, _ := links.CustomersPage(v.Typed(links.NextKey)) // any other is none
	v.typed.Set(links.NextKey, cmp.Or(page, endpointsPath))
	return v.begin(key, back, err)
}

func (v *visit) showSpentLink() error {
	v.status = http.StatusForbidden
	return v.render("This link has expired, or has been used", "signed_out.html", v)
}

func (v *visit) keepReturn(address string) {
	if address != "" {
		v.setCookie(returnCookie, base64.RawURLEncoding.EncodeToString([]byte(address)), returnKept)
	}
}

// keptReturn is the one that the reader's last link gave. It is checked again each time, as the policy may have changed.
func (v *visit) keptReturn() string {
	kept, _ := base64.RawURLEncoding.DecodeString(v.cookieValue(returnCookie)) // a damaged one is none
	return string(kept)
}

// ReturnURL is where in the company's app a customer gets a new link, or is empty.
func (v *visit) ReturnURL() string { return v.site.ReturnFor(v.keptReturn()) }
