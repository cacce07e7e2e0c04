package sender

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/webhook"
)

// issueTokens numbers its tokens from 1, for the right client.
func issueTokens(t *testing.T, lifetime int) *receiver {
	var issued atomic.Int32
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "us" || secret != "hush" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, r.FormValue("client_secret"))
			return
		}
		assert.Equal(t, []string{"client_credentials", "a b", "crm"}, []string{r.FormValue("grant_type"), r.FormValue("scope"), r.FormValue("audience")})
		assert.Equal(t, []string{"https://crm.test/", "urn:erp"}, r.PostForm["resource"])
		assert.Empty(t, r.Header.Get("X-Key"), "the receiver's headers are not the token server's")
		_, _ = fmt.Fprintf(w, `{"access_token":"token-%d","token_type":"bearer","expires_in":%d}`, issued.Add(1), lifetime)
	})
}

func withToken(url, tokenURL string) Request {
	request := requestTo(url)
	request.Endpoint.Headers = map[string]webhook.Secret{"X-Key": "key"}
	request.Endpoint.OAuth2 = webhook.OAuth2{TokenURL: tokenURL, ClientID: "us", ClientSecret: "hush", Scope: "a b", Audience: "crm"}
	request.Endpoint.OAuth2.Resource = "https://crm.test/ urn:erp"
	return request
}

func TestATokenIsSharedUntilItIsRefused(t *testing.T) {
	var wanted atomic.Value
	tokens, s := issueTokens(t, 3600), newSender()
	hooks := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != wanted.Load() {
			http.Error(w, "not "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
	})
	for n := range int32(2) {
		wanted.Store(fmt.Sprint("Bearer token-", n+1))
		var sending sync.WaitGroup
		for range 10 {
			sending.Go(func() { assert.Equal(t, webhook.Success, s.Send(t.Context(), withToken(hooks.URL, tokens.URL)).Kind) })
		}
		sending.Wait()
		assert.Equal(t, n+1, tokens.requests.Load())
	}

	wanted.Store("none")
	before := hooks.requests.Load()
	result := s.Send(t.Context(), withToken(hooks.URL, tokens.URL))
	assert.Equal(t, []string{"client_error (HTTP 401)", "not ********\n"}, []string{result.Summary(), result.Response})
	assert.Equal(t, before+2, hooks.requests.Load())
}

// onClock gives a sender whose tokens age only as the test moves the time.
func onClock() (*Sender, *time.Time) {
	s, now := newSender(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	s.now = func() time.Time { return now }
	return s, &now
}

func answering(t *testing.T, status int, body string) *receiver {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "120")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func TestHowLongATokenIsKept(t *testing.T) {
	hooks := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer t+k", r.Header.Get("Authorization"))
	})
	const unsaid = time.Hour - 10*time.Second
	for body, kept := range map[string]time.Duration{
		`{"access_token":"t+k","expires_in":600}`:   590 * time.Second,
		`{"access_token":"t+k","expires_in":600.0}`: 590 * time.Second,
		`{"access_token":"t+k","expires_in":599.5}`: 589500 * time.Millisecond,
		`{"access_token":"t+k","expires_in":"600"}`: 590 * time.Second,
		`{"access_token":"t+k","expires_in":6e2}`:   590 * time.Second,
		`{"access_token":"t+k","expires_in":6}`:     3 * time.Second,
		`{"access_token":"t+k","expires_in":""}`:    unsaid,
		`{"access_token":"t+k","expires_in":null}`:  unsaid,
		`{"access_token":"t+k","expires_in":-1}`:    unsaid,
		"\uFEFF" + `{"access_token":"t+k"}`:         unsaid,
		"access_token=t%2Bk&expires_in=600\n":       590 * time.Second,

		`{"access_token":"t+k","error":false,"token_type":"BearerToken","scope":["a"],"refresh_token":0}`: unsaid,
	} {
		s, now := onClock()
		tokens := answering(t, http.StatusOK, body)
		fetchedAfter := func(wait time.Duration) int32 {
			*now = now.Add(wait)
			assert.Equal(t, webhook.Success, s.Send(t.Context(), withToken(hooks.URL, tokens.URL)).Kind, body)
			return tokens.requests.Load()
		}
		assert.Equal(t, []int32{1, 1, 2}, []int32{fetchedAfter(0), fetchedAfter(kept - time.Millisecond), fetchedAfter(time.Millisecond)}, body)
	}
}

func TestATokenThatHasDiedIsReplacedAtOnce(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		var wanted atomic.Value
		tokens, s := issueTokens(t, 0), newSender()
		hooks := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != wanted.Load() {
				w.WriteHeader(status)
			}
		})
		for n := range 4 {
			wanted.Store(fmt.Sprint("Bearer token-", n+1))
			assert.Equal(t, webhook.Success, s.Send(t.Context(), withToken(hooks.URL, tokens.URL)).Kind, status)
		}
	}
}

func TestAReceiverThatRefusesEveryTokenCostsAboutOneAnHour(t *testing.T) {
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	tokens, healthy := issueTokens(t, 1e6), serve(t, accept)
	s, now := onClock()
	for range 3 {
		result := s.Send(t.Context(), withToken(refusing.URL, tokens.URL))
		assert.Contains(t, result.Detail, `it refused the OAuth 2 token (Bearer error="invalid_token")`)
	}
	assert.Equal(t, []int32{1, 3}, []int32{tokens.requests.Load(), refusing.requests.Load()}, "one that is a moment old is not replaced")

	for range 5 * 60 {
		*now = now.Add(time.Minute)
		s.Send(t.Context(), withToken(refusing.URL, tokens.URL))
		s.Send(t.Context(), withToken(healthy.URL, tokens.URL))
	}
	assert.Equal(t, int32(12), tokens.requests.Load(), "at minutes 0, 1, 2, 3, 5, 9, 17, 33, 65, 125, 185 and 245")
}

func TestATestEventGetsAFreshTokenWhichDeliveriesThenUse(t *testing.T) {
	var last atomic.Value
	tokens, s := issueTokens(t, 3600), newSender()
	hooks := serve(t, func(_ http.ResponseWriter, r *http.Request) { last.Store(r.Header.Get("Authorization")) })
	var sent []string
	for _, test := range []bool{false, true, true, false} {
		request := withToken(hooks.URL, tokens.URL)
		request.Test = test
		s.Send(t.Context(), request)
		sent = append(sent, last.Load().(string))
	}
	assert.Equal(t, []string{"Bearer token-1", "Bearer token-2", "Bearer token-3", "Bearer token-3"}, sent)
}

func TestEachWayToLogInIsFoundAndRemembered(t *testing.T) {
	const secret = "ab+cd/ef=="
	inHeader := func(r *http.Request) string {
		_, given, _ := r.BasicAuth()
		return given
	}
	hooks := serve(t, accept)
	for earlier, takes := range []func(*http.Request) bool{
		func(r *http.Request) bool { return inHeader(r) == url.QueryEscape(secret) },
		func(r *http.Request) bool { return r.PostFormValue("client_secret") == secret && inHeader(r) == "" },
		func(r *http.Request) bool { return inHeader(r) == secret && r.PostFormValue("client_secret") == "" },
	} {
		tokens := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if !takes(r) {
				http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
				return
			}
			_, _ = io.WriteString(w, `{"access_token":"token"}`)
		})
		s, request := newSender(), withToken(hooks.URL, tokens.URL)
		request.Endpoint.OAuth2.ClientSecret, request.Test = secret, true
		for range 2 {
			assert.Equal(t, webhook.Success, s.Send(t.Context(), request).Kind, earlier)
		}
		assert.Equal(t, int32(earlier+2), tokens.requests.Load())
	}
}

func TestABusyTokenServerIsLeftAloneForItsRetryAfter(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		s, now := onClock()
		tokens := answering(t, status, `{"message":"slow down"}`)
		request := withToken(serve(t, accept).URL, tokens.URL)
		first := s.Send(t.Context(), request)
		assert.Equal(t, fmt.Sprintf(`the token server answered %d %s ({"message":"slow down"})`, status, http.StatusText(status)), first.Detail)
		*now = now.Add(90 * time.Second)
		assert.Equal(t, []time.Duration{2 * time.Minute, 30 * time.Second}, []time.Duration{first.RetryAfter, s.Send(t.Context(), request).RetryAfter})
		assert.Equal(t, int32(1), tokens.requests.Load())
		*now = now.Add(30 * time.Second)
		s.Send(t.Context(), request)
		assert.Equal(t, int32(2), tokens.requests.Load())
	}
}

func TestNoTokenMeansNoRequest(t *testing.T) {
	hooks := serve(t, accept)
	// toBasic is how a server answers that takes no credentials in the form.
	toBasic := func(body string) *receiver {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.PostFormValue("client_id") != "" {
				http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
				return
			}
			http.Error(w, body, http.StatusBadRequest)
		})
	}
	for tokens, want := range map[*receiver]string{
		issueTokens(t, 60): "(invalid_client: ********) to credentials in the form; check the client's ID and secret",
		toBasic(`{"error":"invalid_scope","error_description":"no b"}`): "answered 400 Bad Request (invalid_scope: no b); check the scope",
		toBasic(`{"error":"invalid_target"}`):                           "answered 400 Bad Request (invalid_target); check the resource",
		toBasic(`{"error":"invalid_request","error_description":"x"}`):  "(invalid_request: x) to Basic authentication, and 401 Unauthorized",
		answering(t, http.StatusGone, `{"error":{"bad":"wrong-one"}}`):  `answered 410 Gone ({"bad":"********"})`,
		answering(t, http.StatusOK, `error=invalid_client`):             "answered 200 OK (invalid_client)",
		answering(t, http.StatusTemporaryRedirect, ""):                  "answered 307 Temporary Redirect; check that the token URL",
		answering(t, http.StatusOK, "<html>"):                           "no usable access_token",
		answering(t, http.StatusOK, `{"token":"in-query"}`):             "no usable access_token",
		answering(t, http.StatusOK, `{"access_token":"a\nb"}`):          "no usable access_token",
		serve(t, hang): "the first-byte time-out of 500ms ran out",
	} {
		request := withToken(hooks.URL, tokens.URL+"?key=in-query")
		request.Endpoint.OAuth2.ClientSecret, request.Timeouts.FirstByte = "wrong-one", 500*time.Millisecond
		result := newSender().Send(t.Context(), request)
		assert.Equal(t, string(webhook.NoToken), result.Summary(), "with no status, which would be taken for the receiver's")
		assert.Contains(t, result.Detail, want)
		assert.NotRegexp(t, "wrong-one|in-query", result.Detail)
	}
	assert.Zero(t, hooks.requests.Load())
}

func TestATenantsTokenURLPassesTheTenantsGuard(t *testing.T) {
	tokens, hooks, s := issueTokens(t, 3600), serve(t, accept), New(Options{OwnNetworks: loopback})
	request := withToken(hooks.URL, tokens.URL)
	request.OwnURL, request.OwnTokenURL = true, true
	assert.Equal(t, webhook.Success, s.Send(t.Context(), request).Kind)
	request.OwnTokenURL = false
	assert.Equal(t, webhook.EgressRefused, s.Send(t.Context(), request).Kind)
	assert.Equal(t, int32(1), tokens.requests.Load())
}

func TestA403IsBlamedOnTheTokenOnlyWithAChallenge(t *testing.T) {
	for challenge, want := range map[string]string{
		"":       "",
		"Bearer": "it refused the OAuth 2 token (Bearer); check the scope, the audience and the resource",
	} {
		hooks := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "invalid signature", http.StatusForbidden)
		})
		assert.Equal(t, want, newSender().Send(t.Context(), withToken(hooks.URL, issueTokens(t, 0).URL)).Detail)
	}
}
