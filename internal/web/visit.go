package web

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"strconv"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	pageSize     = 50
	noticeCookie = "webhooks_notice"
)

// visit is one request. Each page's data embeds it, so its exported names are the templates' too.
type visit struct {
	door
	frame
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	status int
	// framed says that it is for a frame in the company's app, and site says where that may be.
	framed bool
	site   policy.Portal
	form
	// Refusal is why the form was turned down, or nil.
	Refusal *refusal
}

func (v *visit) endpoints() v1.EndpointServiceClient {
	return v1.NewEndpointServiceClient(v.api.As(v.Reader))
}

func (v *visit) deliveries() v1.DeliveryServiceClient {
	return v1.NewDeliveryServiceClient(v.api.As(v.Reader))
}

func (v *visit) incidents() v1.IncidentServiceClient {
	return v1.NewIncidentServiceClient(v.api.As(v.Reader))
}

func (v *visit) config() v1.ConfigServiceClient { return v1.NewConfigServiceClient(v.api.As(v.Reader)) }

func (v *visit) overviews() v1.OverviewServiceClient {
	return v1.NewOverviewServiceClient(v.api.As(v.Reader))
}

// May reports whether to offer what makes a call, such as "EndpointService/PauseEndpoint".
func (v *visit) May(call string) bool { return apiserver.May(v.Reader, "/hookgov.v1."+call) }

// Company is who sends the webhooks, as a customer would say it.
func (v *visit) Company() string {
	if v.Brand.Name == "" {
		return "the sender"
	}
	return v.Brand.Name
}

// goTo ends an action that has worked, and has the next page show its notice. Otherwise it returns the error.
func (v *visit) goTo(path, notice string, err error) error {
	if err != nil {
		return err
	}
	if notice != "" {
		v.setCookie(noticeCookie, base64.RawURLEncoding.EncodeToString([]byte(webhook.Shorten(notice, 500))), 30)
	}
	v.w.Header().Set("Location", v.To(path)) // http.Redirect would make it absolute
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func (v *visit) takeNotice() string {
	encoded := v.cookieValue(noticeCookie)
	if encoded != "" {
		v.setCookie(noticeCookie, "", -1)
	}
	notice, _ := base64.RawURLEncoding.DecodeString(encoded) // a damaged one is none
	return string(notice)
}

func (v *visit) cookieValue(name string) string {
	if cookie, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

// cookieName differs in a frame, which may be sent those of a tab of its own as well.
func (v *visit) cookieName(name string) string {
	if v.framed {
		return name + "_framed"
	}
	return name
}

// setCookie's are Lax, since a link from Slack or from a company's app comes from another site. A
// frame's are partitioned, which a browser keeps even while it blocks third parties' cookies.
func (v *visit) setCookie(name, value string, maxAge int) {
	cookie := &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: v.secure || v.r.TLS != nil, SameSite: http.SameSiteLaxMode,
	}
	if v.framed {
		cookie.Secure = true
		cookie.SameSite = http.SameSiteNoneMode
		cookie.Partitioned = true
	}
	http.SetCookie(v.w, cookie)
}

// leaveFor redirects to another site.
func (v *visit) leaveFor(address string) error {
	v.w.Header().Set("Location", address)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// from is the reader's address.
func (v *visit) from() string { return webhook.HostOf(v.r.RemoteAddr) }

// MayFor is May, for a thing of one team's.
func (v *visit) MayFor(call, team string) bool { return v.May(call) && v.Reader.Covers(team) }

// here is the page's own path.
func (v *visit) here() string { return v.r.URL.EscapedPath() }

// With links to this page with one parameter changed.
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	if v.r.Method != http.MethodPost { // a search may have been respelled
		maps.Copy(query, v.typed)
	}
	query.Set(name, value)
	if value == "" {
		query.Del(name)
	}
	return "?" + query.Encode()
}

// number reads the ID in the path.
func (v *visit) number() (int64, error) {
	id, err := strconv.ParseInt(v.r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, webhook.Reject(webhook.NotFound, "", "there is no page at this address")
	}
	return id, nil
}
