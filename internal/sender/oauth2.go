package sender

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/hookgov/hookgov/internal/webhook"
)

const keptTokens = 16_384

// tokenKey is all that a token was got with, so that no endpoint borrows one that it could not have got itself.
type tokenKey struct {
	webhook.OAuth2
	cert, ca string
	ownURL   bool
}

// tokenSource keeps one client's token. All who find it lapsed share one request for the next.
type tokenSource struct {
	// config remembers how its server likes to be given the credentials.
	config   clientcredentials.Config
	current  atomic.Pointer[oauth2.Token]
	fetching singleflight.Group
}

// sendWithToken makes the request once more, with a new token, if the receiver answers 401.
func (s *Sender) sendWithToken(ctx context.Context, request Request) (result webhook.Result) {
	started, overall := time.Now(), request.Timeouts.Overall
	ctx, cancel := context.WithTimeoutCause(ctx, overall,
		fail(webhook.OverallTimeout, "the overall time-out of %s ran out, over the token's request and the receiver's", webhook.FormatDuration(overall)))
	defer cancel()
	source := s.sourceFor(request)
	for range 2 {
		var token *oauth2.Token
		token, result = s.token(ctx, source, request)
		if token == nil {
			break
		}
		// As one of the endpoint's headers, it is masked wherever the receiver echoes it.
		authorized := request
		authorized.Endpoint.Headers = map[string]webhook.Secret{"Authorization": webhook.Secret("Bearer " + token.AccessToken)}
		maps.Copy(authorized.Endpoint.Headers, request.Endpoint.Headers)
		result = s.underWatch(ctx, authorized, s.exchange)
		if result.StatusCode != http.StatusUnauthorized {
			break
		}
		source.current.CompareAndSwap(token, nil)
		result.Detail = "it refused a new OAuth 2 token too; check oauth2.scope and oauth2.audience"
	}
	result.Duration = time.Since(started)
	return result
}

func (s *Sender) sourceFor(request Request) *tokenSource {
	client := request.Endpoint.OAuth2
	key := tokenKey{client, request.Endpoint.ClientCert, request.Endpoint.CA, request.OwnTokenURL}
	if source, known := s.tokens.Get(key); known {
		return source
	}
	source := &tokenSource{config: clientcredentials.Config{
		TokenURL: client.TokenURL, ClientID: client.ClientID, ClientSecret: client.ClientSecret.Reveal(), Scopes: strings.Fields(client.Scope),
	}}
	if client.Audience != "" {
		source.config.EndpointParams = url.Values{"audience": {client.Audience}}
	}
	earlier, _, _ := s.tokens.PeekOrAdd(key, source)
	return cmp.Or(earlier, source)
}

// token returns a valid one, or nil and the attempt's result.
func (s *Sender) token(ctx context.Context, source *tokenSource, request Request) (*oauth2.Token, webhook.Result) {
	if token := source.current.Load(); token.Valid() {
		return token, webhook.Result{}
	}
	type fetched struct {
		token  *oauth2.Token
		result webhook.Result
	}
	select {
	case shared := <-source.fetching.DoChan("", func() (any, error) {
		if token := source.current.Load(); token.Valid() { // another fetch has just ended
			return fetched{token: token}, nil
		}
		token, result := s.fetchToken(context.WithoutCancel(ctx), source, request)
		source.current.Store(token)
		return fetched{token, result}, nil
	}):
		return shared.Val.(fetched).token, shared.Val.(fetched).result
	case <-ctx.Done():
		if timeout, timedOut := errors.AsType[*failure](context.Cause(ctx)); timedOut {
			return nil, webhook.Result{Kind: webhook.NoToken, Detail: timeout.detail}
		}
		return nil, webhook.Result{Kind: webhook.Interrupted, Detail: "hookgov stopped the attempt while it waited for a token"}
	}
}

func (s *Sender) fetchToken(ctx context.Context, source *tokenSource, request Request) (token *oauth2.Token, result webhook.Result) {
	request.Endpoint.URL, request.forToken = request.Endpoint.OAuth2.TokenURL, true
	result = s.underWatch(ctx, request, func(ctx context.Context, request Request, watch *watchdog) (_ webhook.Result, err error) {
		guarded := &http.Client{
			Transport:     tokenTransport{s, request, watch},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		token, err = source.config.Token(context.WithValue(ctx, oauth2.HTTPClient, guarded))
		if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused { // whose own text has the whole answer
			err = fail(webhook.NoToken, "%s; check oauth2.client_id, client_secret and scope",
				strings.TrimSpace("it answered "+cmp.Or(http.StatusText(refusal.Response.StatusCode), "oddly")+" "+oneLine(excerpt(refusal.ErrorCode, request.Endpoint))))
		} else if broken, unanswered := errors.AsType[*url.Error](err); unanswered {
			err = broken.Err
		} else if err != nil || !httpguts.ValidHeaderFieldValue(token.AccessToken) {
			err = fail(webhook.NoToken, "its answer holds no usable access_token; check that oauth2.token_url is the token endpoint")
		}
		return webhook.Result{}, err
	})
	switch result.Kind {
	case "":
		return token, result
	case webhook.Interrupted, webhook.EgressRefused:
	default:
		result.Kind = webhook.NoToken
	}
	result.Detail = "no token from oauth2.token_url: " + result.Detail
	return nil, result
}

// tokenTransport takes a token's request the way that a delivery's goes: through the guard, and any proxy.
type tokenTransport struct {
	*Sender
	request Request
	watch   *watchdog
}

func (t tokenTransport) RoundTrip(given *http.Request) (*http.Response, error) {
	post := given.Clone(given.Context())
	form, err := io.ReadAll(given.Body)
	err = cmp.Or(err, given.Body.Close())
	if err == nil {
		post.URL, err = t.target(t.request.Endpoint.URL)
	}
	if err != nil {
		return nil, fail(webhook.NoToken, "it is not a valid URL; correct it")
	}
	post.Host, t.request.Body = "", webhook.Body{form}
	post.Header.Set("User-Agent", t.userAgent)
	t.watch.enter(connecting)
	response, conn, err := t.clientFor(t.request.OwnTokenURL).roundTrip(post, t.request, t.watch)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	var answer []byte
	if response.StatusCode != http.StatusSwitchingProtocols { // whose body no time-out would reach
		answer, err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	}
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(answer))
	return response, err
}
