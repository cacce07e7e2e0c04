package sender

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the client credentials grant, RFC 6749 4.4. x/oauth2 is not used: it refuses answers that real servers
// give, and on any error it logs in another way, and reports only the second answer.

// login is a way to give a token server the client's credentials.
type login int

const (
	// inBasic is the way of RFC 6749 2.3.1, with the ID and the secret percent-encoded.
	inBasic login = iota
	inForm
	// inPlainBasic is for the many servers that do not decode them.
	inPlainBasic
)

func (l login) String() string {
	return [...]string{inBasic: "Basic authentication", inForm: "credentials in the form", inPlainBasic: "unencoded Basic authentication"}[l]
}

// loginsFor lists those that differ for a client, from the one that last worked.
func loginsFor(client webhook.OAuth2, first login) []login {
	all := []login{inBasic, inForm}
	if both := client.ClientID + client.ClientSecret.Reveal(); url.QueryEscape(both) != both {
		all = append(all, inPlainBasic)
	}
	return slices.Concat(all[first:], all[:first])
}

// fetchToken goes the way that a delivery does: through the guard, and any proxy.
func (s *Sender) fetchToken(ctx context.Context, request Request, first login) grant {
	request.Endpoint.URL, request.forToken = request.Endpoint.OAuth2.TokenURL, true
	var answers []tokenAnswer
	result := s.underWatch(ctx, request, func(ctx context.Context, request Request, watch *watchdog) (webhook.Result, error) {
		for _, how := range loginsFor(request.Endpoint.OAuth2, first) {
			answer, err := s.askForToken(ctx, request, how, watch)
			if err != nil {
				return webhook.Result{}, err
			}
			if !answer.mayBlameLogin() {
				answers = []tokenAnswer{answer}
				break
			}
			answers = append(answers, answer)
		}
		return webhook.Result{}, nil
	})
	if result.Kind != "" {
		if result.Kind != webhook.Interrupted && result.Kind != webhook.EgressRefused {
			result.Kind = webhook.NoToken
		}
		result.Detail = "no token from oauth2.token_url: " + result.Detail
		return grant{failure: result}
	}
	answer := answers[0]
	if answer.hasToken() {
		return grant{token: newToken(webhook.Secret(answer.AccessToken), parseSeconds(string(answer.ExpiresIn)), s.now()), login: answer.login}
	}
	// It has no status, which would be taken for the receiver's.
	return grant{failure: webhook.Result{Kind: webhook.NoToken, Detail: describeAnswers(answers, request.Endpoint), RetryAfter: answer.retryAfter}}
}

func (s *Sender) askForToken(ctx context.Context, request Request, how login, watch *watchdog) (tokenAnswer, error) {
	target, err := s.target(request.Endpoint.URL)
	if err != nil {
		return tokenAnswer{}, fail(webhook.NoToken, "it is not a valid URL; correct it")
	}
	post := (&http.Request{Method: http.MethodPost, URL: target, Header: http.Header{
		"User-Agent":      {request.Contract.Agent(s.userAgent)},
		"Content-Type":    {"application/x-www-form-urlencoded"},
		"Accept":          {"application/json"},
		"Accept-Encoding": {"identity"},
	}}).WithContext(ctx)
	client := request.Endpoint.OAuth2
	form := formFor(client)
	switch id, secret := client.ClientID, client.ClientSecret.Reveal(); how {
	case inBasic:
		post.SetBasicAuth(url.QueryEscape(id), url.QueryEscape(secret))
	case inPlainBasic:
		post.SetBasicAuth(id, secret)
	case inForm:
		form.Set("client_id", id)
		form.Set("client_secret", secret)
	}
	request.Body = webhook.Body{[]byte(form.Encode())}

	watch.enter(connecting)
	response, conn, err := s.clientFor(request.OwnTokenURL).roundTrip(post, request, watch)
	if err != nil {
		return tokenAnswer{}, err
	}
	defer func() { _ = conn.Close() }()
	defer func() { _ = response.Body.Close() }()
	answer := tokenAnswer{login: how, status: response.StatusCode, retryAfter: retryAfterOf(response)}
	if response.StatusCode == http.StatusSwitchingProtocols { // whose body no time-out would reach
		return answer, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes))
	answer.read(body)
	return answer, err
}

func formFor(client webhook.OAuth2) url.Values {
	form := url.Values{"grant_type": {"client_credentials"}, "resource": strings.Fields(client.Resource)}
	if scopes := strings.Fields(client.Scope); len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	if client.Audience != "" {
		form.Set("audience", client.Audience)
	}
	return form
}
