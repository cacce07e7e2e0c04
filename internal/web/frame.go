package web

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// zoneCookie is set by the script. No cookie that a customer gets names hookgov.
const zoneCookie = "webhooks_zone"

// frame is what surrounds a page.
type frame struct {
	Title string
	Now   time.Time
	// Zone is the reader's.
	Zone *time.Location
	// Root leads from the page to the top of the site. Links are relative, so that they hold behind any proxy.
	Root  string
	Brand policy.Branding
	// Reader is zero for one who is signed out, and HasSession says that they can sign out.
	Reader     webhook.Caller
	HasSession bool
	Tabs       []tab
	// Notice says what came of the last action.
	Notice string
	// Refresh is zero for a page that stays as it is.
	Refresh time.Duration
	// Answer marks the answer to a form, which loading the page again would lose.
	Answer bool
}

// tab is a link in the header.
type tab struct {
	Label, Path string
	Current     bool
}

// newFrame has what a request itself tells.
func newFrame(r *http.Request, now time.Time) frame {
	f := frame{Now: now, Zone: time.UTC, Answer: r.Method == http.MethodPost}
	f.Root = cmp.Or(strings.Repeat("../", max(0, strings.Count(r.URL.EscapedPath(), "/")-1)), "./")
	if cookie, err := r.Cookie(zoneCookie); err == nil {
		if zone, err := time.LoadLocation(cookie.Value); err == nil {
			f.Zone = zone
		}
	}
	return f
}

// To links to a path of the site.
func (f frame) To(path string) string { return f.Root + strings.TrimPrefix(path, "/") }

// Staff reports whether the reader is signed in, and is no customer.
func (f frame) Staff() bool { return f.Reader.Role != "" && f.Reader.Tenant == "" }

// Logo has passed config.CheckPolicy, which allows only an image's data.
func (f frame) Logo() template.URL { return template.URL(f.Brand.Logo) }

// Colors is the brand's, and whichever of black and white reads better on it, by WCAG's measure.
func (f frame) Colors() template.CSS {
	rgb, _ := strconv.ParseUint(strings.TrimPrefix(cmp.Or(f.Brand.Color, "#2456d6"), "#"), 16, 24)
	var luminance float64
	for n, weight := range [...]float64{0.0722, 0.7152, 0.2126} {
		luminance += weight * math.Pow((float64(rgb>>(8*n)&0xff)/255+0.055)/1.055, 2.4)
	}
	ink := "#fff"
	if luminance > 0.179 {
		ink = "#000"
	}
	return template.CSS(fmt.Sprintf(":root{--brand:#%06x;--on-brand:%s}", rgb, ink))
}
