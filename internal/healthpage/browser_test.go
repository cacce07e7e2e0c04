//go:build integration

package healthpage

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/links"
)

// visit is what Chromium made of a page.
type visit struct {
	page element
	// requests has each address that the page's server was asked for.
	requests []string
	// console has a line for each thing that the security policy blocked.
	console []string
}

func browse(t *testing.T, handler http.Handler, address string) (seen visit) {
	chromium, err := exec.LookPath("chromium")
	require.NoError(t, err, "install Chromium to run this test")
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		seen.requests = append(seen.requests, r.RequestURI)
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()

	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it does not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var log bytes.Buffer
	command := exec.CommandContext(ctx, chromium, append(flags, server.URL+address)...)
	command.Stderr = &log
	dom, err := command.Output()
	require.NoError(t, err, log.String())

	seen.page = parse(t, string(dom))
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, ":CONSOLE") {
			seen.console = append(seen.console, line)
		}
	}
	return seen
}

func TestInChromiumHostileTextStaysTextAndNothingElseLoads(t *testing.T) {
	s := newSite(t, "billing", "crm")
	for query, times := range plantHostileText(s) {
		if query == "" {
			query = "refresh=off" // so that a slow machine does not see the page load twice
		}
		address := links.DashboardPath + "?" + query
		seen := browse(t, s.page, address)
		assertStaysText(t, seen.page, times)
		assert.Equal(t, []string{address}, seen.requests)
		assert.Empty(t, seen.console, "the page asks for nothing that its policy forbids, and its style sheet is allowed")
	}
}

// This is the second line of defense, and shows that the test above can see a failure.
func TestInChromiumThePolicyStopsMarkupThatSlipsThrough(t *testing.T) {
	s := newSite(t)
	leaky := func(withPolicy bool) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if withPolicy {
				w.Header().Set("Content-Security-Policy", s.page.csp)
			}
			_, _ = w.Write([]byte(`<html><link rel=icon href="data:,"><title>before</title><script>document.title = "ran"</script><img src=/planted>`))
		}
	}
	unguarded := browse(t, leaky(false), "/")
	assert.Equal(t, "ran", unguarded.page.text("title"))
	assert.Contains(t, unguarded.requests, "/planted")

	guarded := browse(t, leaky(true), "/")
	assert.Equal(t, "before", guarded.page.text("title"))
	assert.Equal(t, []string{"/"}, guarded.requests)
	assert.NotEmpty(t, guarded.console)
}
