// Package layout is what all of the web app's pages share: their frame, style, script,
// security headers and formats. A page loads nothing but itself.
package layout

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	//go:embed assets/frame.html
	frameHTML string
	//go:embed assets/style.css
	style string
	//go:embed assets/script.js
	script string

	styleSource, scriptSource = source(style), source(script)
)

// source names an inline style or script in a content security policy.
func source(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// Templates draws some pages inside the frame.
type Templates struct {
	parsed *template.Template
	bound  *lru.Cache[standpoint, *template.Template]
	log    *slog.Logger
}

// standpoint is what the formats depend on. Templates take no context, so each has a copy of them.
type standpoint struct{ zone, root string }

// NewTemplates parses assets/*.html, and panics on a mistake in them.
func NewTemplates(assets fs.FS, more template.FuncMap, log *slog.Logger) *Templates {
	bound, _ := lru.New[standpoint, *template.Template](64) // which fails only for a size of zero
	parsed := template.Must(template.New("").Funcs(formats).Funcs(formatsFor(Frame{})).Funcs(more).Parse(frameHTML))
	return &Templates{template.Must(parsed.ParseFS(assets, "assets/*.html")), bound, log}
}

func (t *Templates) bind(frame Frame) *template.Template {
	from := standpoint{frame.Zone.String(), frame.Root}
	bound, known := t.bound.Get(from)
	if !known {
		bound = template.Must(t.parsed.Clone()).Funcs(formatsFor(Frame{Zone: frame.Zone, Root: frame.Root}))
		t.bound.Add(from, bound)
	}
	return bound
}

// Render answers with the named template of some data.
func (t *Templates) Render(w http.ResponseWriter, status int, frame Frame, name string, data any) {
	var body bytes.Buffer
	bound := t.bind(frame)
	if err := errors.Join(bound.ExecuteTemplate(&body, "top", frame), bound.ExecuteTemplate(&body, name, data), bound.ExecuteTemplate(&body, "bottom", frame)); err != nil {
		t.log.Error("a page could not be drawn", "template", name, "error", err)
		http.Error(w, "The page could not be drawn. The cause is in the server's log.", http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src "+styleSource+" "+source(string(frame.Colors()))+"; script-src "+scriptSource+
		"; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	if frame.Refresh != 0 {
		header.Set("Refresh", strconv.Itoa(int(frame.Refresh.Seconds())))
	}
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // fails only if the reader has left
}

// Guard sets the headers of every answer, be it a page or a redirect.
func Guard(header http.Header) {
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // with none at all, a browser leaves Origin out of a form's POST
	header.Set("Cache-Control", "no-store")
}

// Problem is the page of a request that gets no other.
type Problem struct {
	Status         int
	Title, Message string
}

// Refuse answers with a problem.
func (t *Templates) Refuse(w http.ResponseWriter, frame Frame, problem Problem) {
	frame.Title = problem.Title
	t.Render(w, problem.Status, frame, "problem", problem)
}

// retryEvery is how often a page that a fault stopped tries again.
const retryEvery = 30 * time.Second

// Fail answers with a rejection or, for any other error, logs it and says that the fault is ours.
func (t *Templates) Fail(w http.ResponseWriter, r *http.Request, frame Frame, err error) {
	rejection, rejected := errors.AsType[*webhook.Rejection](err)
	switch frame.Refresh = 0; {
	case rejected && rejection.Reason == webhook.NotFound:
		t.Refuse(w, frame, Problem{http.StatusNotFound, "Not found", webhook.Sentence(frame.Advice(rejection))})
	case rejected && rejection.Reason == webhook.NotPermitted:
		t.Refuse(w, frame, Problem{http.StatusForbidden, "That is not allowed", webhook.Sentence(frame.Advice(rejection))})
	case rejected:
		shown := webhook.Rejection{Field: rejection.Field, Message: frame.Advice(rejection)}
		t.Refuse(w, frame, Problem{http.StatusBadRequest, "This address cannot be shown", shown.Error()})
	case r.Context().Err() == nil:
		t.log.ErrorContext(r.Context(), "a page could not use the store", "page", r.Pattern, "error", err)
		problem := Problem{http.StatusServiceUnavailable, "This page is unavailable for now", "The fault is ours. Try again in a minute."}
		if frame.Staff() {
			problem.Title = "hookgov cannot read its store"
			problem.Message = "Events may be refused meanwhile. Check the database, and run: hookgov doctor. The cause is in the server's log."
		}
		if r.Method == http.MethodGet {
			frame.Refresh = retryEvery
		}
		t.Refuse(w, frame, problem)
	}
}
