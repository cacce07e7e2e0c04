package sender

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

const keptTokens = 16_384

// tokenKey is all that a token was got with, so that no endpoint borrows one that it could not have got itself.
type tokenKey struct {
	webhook.OAuth2
	cert, ca string
	ownURL   bool
}

// sendWithToken makes the request once more if the receiver refuses a token that another may do better than.
func (s *Sender) sendWithToken(ctx context.Context, request Request) webhook.Result {
	started, overall := time.Now(), request.Timeouts.Overall
	ctx, cancel := context.WithTimeoutCause(ctx, overall,
		fail(webhook.OverallTimeout, "the overall time-out of %s ran out, over the token's request and the receiver's", webhook.FormatDuration(overall)))
	defer cancel()
	source := s.sourceFor(request)
	used, result := s.sendAuthorized(ctx, source, request)
	if refusesToken(result) && !request.Test && source.discard(used, refusalOf(request, result), s.now()) {
		first := refusalOf(request, result)
		used, result = s.sendAuthorized(ctx, source, request)
		if used != nil {
			source.noteReplacement(first, result, s.now())
		}
	}
	challenged := result.Detail != ""
	if refusesToken(result) && (challenged || result.StatusCode == http.StatusUnauthorized) { // a bare 403 may be about anything
		result.Detail = describeRefusal(result.Detail)
	}
	result.Duration = time.Since(started)
	return result
}

// refusesToken takes in 403, which many gateways give for a token that has lapsed, though RFC 6750 says 401.
func refusesToken(result webhook.Result) bool {
	return result.StatusCode == http.StatusUnauthorized || result.StatusCode == http.StatusForbidden
}

func describeRefusal(challenge string) string {
	if challenge != "" {
		challenge = " (" + challenge + ")"
	}
	return "it refused the OAuth 2 token" + challenge + "; check the scope, the audience and the resource"
}

func refusalOf(request Request, result webhook.Result) refusal {
	return refusal{url: request.Endpoint.URL, status: result.StatusCode}
}

// sendAuthorized returns the token that it sent, or nil if it could get none.
func (s *Sender) sendAuthorized(ctx context.Context, source *tokenSource, request Request) (*token, webhook.Result) {
	got := s.grantFor(ctx, source, request)
	if got.token == nil {
		return nil, got.failure
	}
	// As one of the endpoint's headers, it is masked wherever the receiver echoes it.
	authorized := request
	authorized.Endpoint.Headers = map[string]webhook.Secret{"Authorization": "Bearer " + got.token.value}
	maps.Copy(authorized.Endpoint.Headers, request.Endpoint.Headers)
	result := s.underWatch(ctx, authorized, s.exchange)
	if result.StatusCode != 0 && !refusesToken(result) {
		source.noteAccepted(got.token, request.Endpoint.URL)
	}
	return got.token, result
}

func (s *Sender) sourceFor(request Request) *tokenSource {
	key := tokenKey{request.Endpoint.OAuth2, request.Endpoint.ClientCert, request.Endpoint.CA, request.OwnTokenURL}
	if source, known := s.tokens.Get(key); known {
		return source
	}
	source := newTokenSource()
	earlier, _, _ := s.tokens.PeekOrAdd(key, source)
	return cmp.Or(earlier, source)
}

// grantFor asks the token server only if it must. All who find the token lapsed share one request for the next.
func (s *Sender) grantFor(ctx context.Context, source *tokenSource, request Request) grant {
	if request.Test {
		return s.renew(ctx, source, request)
	}
	if kept, stands := source.standing(s.now()); stands {
		return kept
	}
	select {
	case shared := <-source.fetching.DoChan("", func() (any, error) {
		if kept, stands := source.standing(s.now()); stands { // another fetch has just ended
			return kept, nil
		}
		return s.renew(context.WithoutCancel(ctx), source, request), nil
	}):
		return shared.Val.(grant)
	case <-ctx.Done():
		if timeout, timedOut := errors.AsType[*failure](context.Cause(ctx)); timedOut {
			return grant{failure: webhook.Result{Kind: webhook.NoToken, Detail: timeout.detail}}
		}
		return grant{failure: webhook.Result{Kind: webhook.Interrupted, Detail: "hookgov stopped the attempt while it waited for a token"}}
	}
}

func (s *Sender) renew(ctx context.Context, source *tokenSource, request Request) grant {
	got := s.fetchToken(ctx, request, source.lastLogin())
	source.keep(got, s.now())
	return got
}
