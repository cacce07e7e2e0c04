package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

var (
	//go:embed assets
	assets embed.FS
	//go:embed assets/style.css
	style string
	//go:embed assets/script.js
	script string

	styleSource  = inlineSource(style)
	scriptSource = inlineSource(script)
)

// inlineSource names an inline style or script in a content security policy.
func inlineSource(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// contentPolicy lets a page load nothing but itself, and be framed only by some origins.
func contentPolicy(f frame, framers []string) string {
	return strings.Join([]string{
		"default-src 'none'",
		"style-src " + styleSource + " " + inlineSource(string(f.Colors())),
		"script-src " + scriptSource,
		"img-src data:",
		"form-action 'self'",
		"base-uri 'none'",
		"frame-ancestors " + cmp.Or(strings.Join(framers, " "), "'none'"),
	}, "; ")
}

// guardHeaders sets those of every answer, be it a page or a redirect.
func guardHeaders(header http.Header) {
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // with none at all, a browser leaves Origin out of a form's POST
	header.Set("Cache-Control", "no-store")
}

// templates draws the pages inside the frame.
type templates struct {
	parsed *template.Template
	bound  *lru.Cache[standpoint, *template.Template]
}

// standpoint is what the formats depend on. Templates take no context, so each has a copy of them.
type standpoint struct{ zone, root string }

// newTemplates panics on a mistake in them.
func newTemplates() *templates {
	bound, _ := lru.New[standpoint, *template.Template](64) // which fails only for a size of zero
	parsed := template.New("").Funcs(formats).Funcs(wordings).Funcs(formatsFor(frame{}))
	return &templates{template.Must(parsed.ParseFS(assets, "assets/*.html")), bound}
}

func (t *templates) bind(f frame) *template.Template {
	from := standpoint{f.Zone.String(), f.Root}
	bound, known := t.bound.Get(from)
	if !known {
		bound = template.Must(t.parsed.Clone()).Funcs(formatsFor(frame{Zone: f.Zone, Root: f.Root}))
		t.bound.Add(from, bound)
	}
	return bound
}

// draw returns a whole page or an error, so that no half of one is sent.
func (t *templates) draw(f frame, name string, data any) (*bytes.Buffer, error) {
	var page bytes.Buffer
	bound := t.bind(f)
	if err := bound.ExecuteTemplate(&page, "top", f); err != nil {
		return nil, err
	}
	if err := bound.ExecuteTemplate(&page, name, data); err != nil {
		return nil, err
	}
	return &page, bound.ExecuteTemplate(&page, "bottom", f)
}
