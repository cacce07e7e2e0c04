// Package oidcfake is an OpenID Connect provider that can be made to lie, as no real one can.
package oidcfake

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// Its one client.
const (
	ClientID     = "hookgov"
	ClientSecret = "the-clients-secret"
)

// Provider signs in whoever comes, with no question.
type Provider struct {
	*httptest.Server

	mutex  sync.Mutex
	claims map[string]any
	key    *ecdsa.PrivateKey
	// asked has the request that each unused code was given for.
	asked map[string]url.Values
}

// New starts one.
func New(tb testing.TB) *Provider {
	p := &Provider{key: newKey(tb), asked: map[string]url.Values{}}
	keys := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "1", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256},
	}
	mux := http.NewServeMux()
	mux.Handle("/", keys)
	mux.HandleFunc("/auth", p.authorize)
	mux.HandleFunc("/token", p.giveToken)
	p.Server = httptest.NewServer(mux)
	tb.Cleanup(p.Close)
	keys.SetIssuer(p.URL)
	return p
}

func newKey(tb testing.TB) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(tb, err)
	return key
}

// Claim lays some claims over the true ones of each later ID token.
func (p *Provider) Claim(claims map[string]any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.claims = claims
}

// Forge has it sign with a key that it has not published.
func (p *Provider) Forge(tb testing.TB) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.key = newKey(tb)
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	code, asked := rand.Text(), r.URL.Query()
	p.asked[code] = asked
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound)
}

func (p *Provider) giveToken(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	asked := p.asked[r.FormValue("code")]
	delete(p.asked, r.FormValue("code"))
	w.Header().Set("Content-Type", "application/json")
	answer := func(status int, fields map[string]string) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(fields) // it fails only if the client has gone
	}
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
		answer(http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": secret + " is wrong"})
		return
	}
	if asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		answer(http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	claims := map[string]any{"iss": p.URL, "aud": ClientID, "sub": "1", "nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Minute).Unix()}
	maps.Copy(claims, p.claims)
	text, _ := json.Marshal(claims) // which a test has made of plain values
	answer(http.StatusOK, map[string]string{"access_token": "a", "token_type": "Bearer", "id_token": oidctest.SignIDToken(p.key, "1", oidc.ES256, string(text))})
}
