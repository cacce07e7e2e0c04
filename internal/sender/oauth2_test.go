package sender

import (
	"fmt"
	"io"
	"net/http"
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
		assert.Empty(t, r.Header.Get("X-Key"), "the receiver's headers are not the token server's")
		_, _ = fmt.Fprintf(w, `{"access_token":"token-%d","token_type":"bearer","expires_in":%d}`, issued.Add(1), lifetime)
	})
}

func withToken(url, tokenURL string) Request {
	request := requestTo(url)
	request.Endpoint.Headers = map[string]webhook.Secret{"X-Key": "key"}
	request.Endpoint.OAuth2 = webhook.OAuth2{TokenURL: tokenURL, ClientID: "us", ClientSecret: "hush", Scope: "a b", Audience: "crm"}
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

func TestATokenThatIsAboutToExpireIsReplaced(t *testing.T) {
	tokens, hooks, s := issueTokens(t, 5), serve(t, accept), newSender()
	for range 2 {
		assert.Equal(t, webhook.Success, s.Send(t.Context(), withToken(hooks.URL, tokens.URL)).Kind)
	}
	assert.Equal(t, int32(2), tokens.requests.Load())
}

func TestNoTokenMeansNoRequest(t *testing.T) {
	hooks := serve(t, accept)
	answer := func(status int, body string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", hooks.URL)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}).URL
	}
	for tokenURL, want := range map[string]string{
		issueTokens(t, 60).URL:                           "it answered Unauthorized invalid_client; check oauth2.client_id",
		answer(http.StatusGone, `{"error":"wrong-one"}`): "it answered Gone ********",
		answer(http.StatusTemporaryRedirect, ""):         "it answered Temporary Redirect",
		answer(http.StatusOK, "<html>"):                  "no usable access_token",
		answer(http.StatusOK, `{"access_token":"a\nb"}`): "no usable access_token",
		serve(t, hang).URL:                               "the first-byte time-out of 500ms ran out",
	} {
		request := withToken(hooks.URL, tokenURL+"?key=in-query")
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
