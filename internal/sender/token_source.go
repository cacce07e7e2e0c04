package sender

import (
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is how long a token is kept. Some providers allow only 1,000 a month, which one an hour stays within.
const (
	// assumedLifetime is for a token that comes with none.
	assumedLifetime = time.Hour
	// expiryMargin lets a request arrive before its token lapses.
	expiryMargin = 10 * time.Second
	// A receiver that refuses new tokens too is offered another after a wait that doubles between these.
	shortestTrial, longestTrial = time.Minute, time.Hour
	// longestSilence caps a token server's Retry-After, so that one wild figure cannot stop its clients until a restart.
	longestSilence = 10 * time.Minute
)

type token struct {
	value          webhook.Secret
	gotAt, staleAt time.Time
	// accepted says that a receiver has taken it. Its source's lock guards that.
	accepted bool
}

func newToken(value webhook.Secret, lifetime time.Duration, now time.Time) *token {
	if lifetime == 0 {
		lifetime = assumedLifetime
	}
	return &token{value: value, gotAt: now, staleAt: now.Add(lifetime - min(expiryMargin, lifetime/2))}
}

// grant is a token and the login that got it or, where the token is nil, the attempt's result.
type grant struct {
	token   *token
	login   login
	failure webhook.Result
}

// refusal is one receiver's way of turning a token down.
type refusal struct {
	url    string
	status int
}

// tokenSource keeps one client's token.
type tokenSource struct {
	fetching singleflight.Group

	mu      sync.Mutex
	current *token
	login   login
	// throttled is the answer in which the server asked not to be called before silentUntil.
	throttled   webhook.Result
	silentUntil time.Time
	// futileSince is when a new token first failed to end a refusal.
	futileSince map[refusal]time.Time
}

func newTokenSource() *tokenSource { return &tokenSource{futileSince: map[refusal]time.Time{}} }

// standing returns what the server last said, if that still holds.
func (s *tokenSource) standing(now time.Time) (grant, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.current != nil && now.Before(s.current.staleAt):
		return grant{token: s.current}, true
	case now.Before(s.silentUntil):
		failure := s.throttled
		failure.RetryAfter = s.silentUntil.Sub(now)
		return grant{failure: failure}, true
	}
	return grant{}, false
}

func (s *tokenSource) lastLogin() login {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.login
}

// keep leaves the token that it has after a failure, which may be only a test's.
func (s *tokenSource) keep(got grant, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttled = got.failure
	s.silentUntil = now.Add(min(got.failure.RetryAfter, longestSilence))
	if got.token != nil {
		s.current = got.token
		s.login = got.login
	}
}

func (s *tokenSource) noteAccepted(used *token, url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used.accepted = true
	// Not a 403, which may be meant for some events and not for others.
	delete(s.futileSince, refusal{url, http.StatusUnauthorized})
}

// discard reports whether to try another token in place of a refused one, which it then forgets.
func (s *tokenSource) discard(used *token, why refusal, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != used { // the next is there, or on its way
		return true
	}
	var trial time.Duration
	if since, futile := s.futileSince[why]; futile {
		trial = min(max(used.gotAt.Sub(since), shortestTrial), longestTrial)
	} else if !used.accepted {
		trial = shortestTrial
	}
	if now.Sub(used.gotAt) < trial {
		return false
	}
	s.current = nil
	return true
}

// noteReplacement takes in what the receiver made of the token that followed a refusal.
func (s *tokenSource) noteReplacement(why refusal, result webhook.Result, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.futileSince[why]
	switch {
	case refusesToken(result) && !known:
		s.futileSince[why] = now
	case result.Kind == webhook.Success:
		delete(s.futileSince, why)
	}
}
