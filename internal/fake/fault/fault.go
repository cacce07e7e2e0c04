// Package fault makes a fake service fail on demand.
package fault

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Injector stands in front of a fake's handler. Its zero value injects nothing,
// and it is safe for concurrent use.
type Injector struct {
	mu       sync.Mutex
	down     bool
	planned  []plan
	injected int
}

type plan struct {
	left, status int
	afterEffect  bool
	only         []string
}

// FailNext answers the next n requests with status, and does nothing else with
// them. A 429 carries "Retry-After: 1". If only is given, just the requests count
// that have one of those as their HTTP method or as the end of their path.
func (i *Injector) FailNext(n, status int, only ...string) {
	i.add(plan{left: n, status: status, only: only})
}

// FailAfterEffect is FailNext, but each request is carried out first, as when
// only the answer is lost.
func (i *Injector) FailAfterEffect(n, status int, only ...string) {
	i.add(plan{left: n, status: status, only: only, afterEffect: true})
}

// Down drops every request's connection, unanswered, until Up.
func (i *Injector) Down() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.down = true
}

// Up ends an outage, and drops the failures that are still planned.
func (i *Injector) Up() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.down, i.planned = false, nil
}

// Injected counts the requests that were made to fail.
func (i *Injector) Injected() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.injected
}

// Wrap returns the handler with the faults in front of it.
func (i *Injector) Wrap(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, down := i.take(r)
		switch {
		case down:
			panic(http.ErrAbortHandler) // net/http's way to drop a connection
		case p.status == 0:
			handler.ServeHTTP(w, r)
			return
		case p.afterEffect:
			handler.ServeHTTP(httptest.NewRecorder(), r)
		}
		if p.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "1")
		}
		http.Error(w, http.StatusText(p.status), p.status)
	})
}

func (i *Injector) add(p plan) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.planned = append(i.planned, p)
}

func (i *Injector) take(r *http.Request) (next plan, down bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.down {
		i.injected++
		return plan{}, true
	}
	matches := func(only string) bool { return only == r.Method || strings.HasSuffix(r.URL.Path, only) }
	for n, p := range i.planned {
		if p.left > 0 && (len(p.only) == 0 || slices.ContainsFunc(p.only, matches)) {
			i.planned[n].left--
			i.injected++
			return p, false
		}
	}
	return plan{}, false
}
