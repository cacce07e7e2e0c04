package cli

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/require"
)

// hostile would retitle a terminal, forge a line and reverse the text after it.
const hostile = "\x1b]0;owned\a\nforged\u009b\u202e"

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HOOKGOV_") {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// screen is a stream that a test may read while a command writes to it.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *screen) await(t *testing.T, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return strings.Contains(s.String(), text) }, time.Minute, 5*time.Millisecond, "never printed %q", text)
}

// process is a command that runs inside the test.
type process struct {
	stdout, stderr screen
	interrupt      func()
	exited         chan int
}

type result struct {
	code           int
	stdout, stderr string
}

func start(t *testing.T, con console, args ...string) *process {
	ctx, cancel := context.WithCancel(t.Context())
	p := &process{interrupt: cancel, exited: make(chan int, 1)}
	con.stderr = &p.stderr
	if con.stdout == nil {
		con.stdout = &p.stdout
	}
	if con.stdin == nil {
		con.stdin = strings.NewReader("")
	}
	go func() { p.exited <- run(ctx, newParser(new(Commands), "1.2.3", &con), args, &con) }()
	return p
}

func (p *process) wait() result {
	code := <-p.exited
	return result{code, p.stdout.String(), p.stderr.String()}
}

func hookgov(t *testing.T, args ...string) result { return start(t, console{}, args...).wait() }

// api is a server that has only the calls that a test gives it. Commands go to it.
type api struct {
	*http.ServeMux
	server *httptest.Server
}

func newAPI(t *testing.T) api {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("HOOKGOV_SERVER", server.URL)
	return api{mux, server}
}

// handle answers a call, and returns a function that lists the requests so far.
func handle[Request, Response any](a api, procedure string, answer func(*Request) (*Response, error)) func() []*Request {
	var mu sync.Mutex
	var requests []*Request
	a.Handle(procedure, connect.NewUnaryHandlerSimple(procedure, func(_ context.Context, request *Request) (*Response, error) {
		mu.Lock()
		defer mu.Unlock()
		requests = append(requests, request)
		return answer(request)
	}))
	return func() []*Request {
		mu.Lock()
		defer mu.Unlock()
		return requests
	}
}

// reply answers with each response in turn, and then with the last again.
func reply[Request, Response any](a api, procedure string, responses ...*Response) func() []*Request {
	return handle(a, procedure, func(*Request) (*Response, error) {
		response := responses[0]
		responses = responses[min(1, len(responses)-1):]
		return response, nil
	})
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
