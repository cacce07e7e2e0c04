// Package slackfake is a Slack workspace on loopback, for tests. It holds a caller
// to Slack's documented tokens, scopes, sizes and rate limits, and shares no code
// with the client that it tests.
package slackfake

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/fake/fault"
)

// The credentials that the workspace knows, and the bot's own user.
const (
	Token         = "xoxb-fake-bot-token"
	AppToken      = "xapp-fake-app-token"
	SigningSecret = "fake-slack-signing-secret"
	BotID         = "UHOOKGOV"
)

// postBurst is how many posts to one channel are tolerated ahead of one a second.
const postBurst = 5

// Server is the workspace. It is safe for concurrent use, and what its methods
// return are copies. The Injector's "only" takes a method, such as "chat.postMessage".
type Server struct {
	fault.Injector
	// URL is the base of the Web API, without a trailing slash.
	URL string

	mu          sync.Mutex
	channels    []*Channel
	messages    []*Message
	users       map[string]string // e-mail addresses by ID
	uninvitable map[string]string // error codes by user ID
	pageSize    int
	revoked     []string
	scopesUsed  map[string]bool
	errorCodes  map[string]string
	unlimited   bool
	windows     map[string]*fault.Window
	postRates   map[string]*rate.Limiter
	stats       Stats
	sockets     sockets
}

// Stats counts the calls that no injected fault kept from the workspace.
type Stats struct {
	// Calls is by method.
	Calls       map[string]int
	RateLimited int
	// Invalid counts the calls that a correct client never makes: those that break
	// a limit of size or form, or leave mentions and unfurls on.
	Invalid int
}

type (
	// reply is an answer's JSON, less its "ok".
	reply map[string]any

	endpoint struct {
		scopes    []string
		perMinute int // 0 for no limit of this kind
		serve     func(*Server, url.Values) reply
	}
)

var endpoints = map[string]endpoint{
	"auth.test":             {nil, 0, (*Server).authTest},
	"apps.connections.open": {nil, 0, (*Server).openConnection},
	"chat.postMessage":      {[]string{"chat:write"}, 0, (*Server).postMessage},
	"chat.update":           {[]string{"chat:write"}, 50, (*Server).updateMessage},
	"conversations.create":  {[]string{"channels:manage"}, 20, (*Server).createChannel},
	"conversations.list":    {[]string{"channels:read"}, 20, (*Server).listChannels},
	"conversations.history": {[]string{"channels:history"}, 50, (*Server).readMessages},
	"conversations.replies": {[]string{"channels:history"}, 50, (*Server).readMessages},
	"conversations.join":    {[]string{"channels:join"}, 50, (*Server).joinChannel},
	"conversations.invite":  {[]string{"channels:manage"}, 50, (*Server).invite},
	"users.lookupByEmail":   {[]string{"users:read", "users:read.email"}, 50, (*Server).lookUpByEmail},
}

var botScopes = []string{
	"channels:history", "channels:join", "channels:manage", "channels:read",
	"chat:write", "chat:write.public", "users:read", "users:read.email",
}

// New starts a workspace that lasts as long as the test. It has the public channels
// #alerts-webhooks and #infrastructure, and the bot is in neither.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{
		users:       map[string]string{},
		uninvitable: map[string]string{},
		pageSize:    math.MaxInt,
		scopesUsed:  map[string]bool{},
		errorCodes:  map[string]string{},
		windows:     map[string]*fault.Window{},
		postRates:   map[string]*rate.Limiter{},
		stats:       Stats{Calls: map[string]int{}},
	}
	s.AddChannel(Channel{Name: "alerts-webhooks"})
	s.AddChannel(Channel{Name: "infrastructure"})

	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("GET /socket", s.sockets.serve)
	server := httptest.NewServer(s.Wrap(mux))
	s.URL = server.URL + "/api"
	s.sockets.url = "ws://" + server.Listener.Addr().String() + "/socket"
	tb.Cleanup(func() {
		server.Close()
		s.DropSockets()
	})
	return s
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.stats
	stats.Calls = maps.Clone(stats.Calls)
	return stats
}

// ScopesUsed lists, in order, the scopes that the calls so far have needed.
func (s *Server) ScopesUsed() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.scopesUsed))
}

// RevokeScope takes a scope from the bot's token.
func (s *Server) RevokeScope(scope string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked = append(s.revoked, scope)
}

// AnswerWith makes a method fail with one of Slack's error codes, until the code is "".
func (s *Server) AnswerWith(method, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.errorCodes[method] = code
}

// LiftRateLimits is for tests that are about something else.
func (s *Server) LiftRateLimits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unlimited = true
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	method := r.PathValue("method")
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.stats.Calls[method]++
	w.Header().Set("Content-Type", "application/json")
	answer := s.authorize(method, token)
	if answer == nil {
		w.Header().Set("X-OAuth-Scopes", strings.Join(slices.DeleteFunc(slices.Clone(botScopes), s.lacks), ","))
		if wait := s.admit(method, r.PostForm); wait > 0 {
			s.stats.RateLimited++
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			w.WriteHeader(http.StatusTooManyRequests)
			answer = failure("ratelimited")
		} else {
			answer = endpoints[method].serve(s, r.PostForm)
		}
	}
	answer["ok"] = answer["error"] == nil
	_ = json.NewEncoder(w).Encode(answer) // the caller may have gone
}

// authorize returns nil if the call may go on.
func (s *Server) authorize(method, token string) reply {
	e, known := endpoints[method]
	switch {
	case !known:
		return s.invalid("unknown_method")
	case token == "":
		return failure("not_authed")
	case token != Token && token != AppToken:
		return failure("invalid_auth")
	case (token == AppToken) != (method == "apps.connections.open"):
		return failure("not_allowed_token_type")
	case s.errorCodes[method] != "":
		return failure(s.errorCodes[method])
	}
	for _, scope := range e.scopes {
		s.scopesUsed[scope] = true
		if s.lacks(scope) {
			return reply{"error": "missing_scope", "needed": scope}
		}
	}
	return nil
}

func (s *Server) lacks(scope string) bool { return slices.Contains(s.revoked, scope) }

// admit returns zero, or how long the caller must wait.
func (s *Server) admit(method string, form url.Values) time.Duration {
	if s.unlimited {
		return 0
	}
	if channel := s.addressed(form.Get("channel")); method == "chat.postMessage" && channel != nil {
		if s.postRates[channel.ID] == nil {
			s.postRates[channel.ID] = rate.NewLimiter(1, postBurst)
		}
		if !s.postRates[channel.ID].Allow() {
			return time.Second
		}
	}
	limit := endpoints[method].perMinute
	if limit == 0 {
		return 0
	}
	if s.windows[method] == nil {
		s.windows[method] = &fault.Window{}
	}
	return s.windows[method].Admit(time.Now(), limit)
}

func (*Server) authTest(url.Values) reply {
	return reply{"team": "Example", "team_id": "TEXAMPLE", "user": "hookgov", "user_id": BotID, "bot_id": "BHOOKGOV"}
}

func failure(code string) reply { return reply{"error": code} }

func (s *Server) invalid(code string) reply {
	s.stats.Invalid++
	return failure(code)
}

// page cuts from items the page that the form asks for, or says that its cursor is bad.
func page[T any](items []T, form url.Values, atMost int) (cut []T, metadata reply, ok bool) {
	start, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(form.Get("cursor"), "0"), "from-"))
	if err != nil || start < 0 || start > len(items) {
		return nil, nil, false
	}
	limit, _ := strconv.Atoi(form.Get("limit"))
	end, next := min(len(items), start+min(cmp.Or(max(limit, 0), 100), atMost)), ""
	if end < len(items) {
		next = "from-" + strconv.Itoa(end)
	}
	return items[start:end], reply{"next_cursor": next}, true
}
