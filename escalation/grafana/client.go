// Package grafana marks incidents on the webhook-health dashboard.
package grafana

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	dashboardUID      = "webhook-health"
	requestTimeout    = 8 * time.Second
	defaultRetryAfter = 10 * time.Second
	maxAnswerBytes    = 4 << 20
)

const (
	mendURL       = "set HOOKGOV_GRAFANA_URL to Grafana's root URL, with no redirect or login page in front of its /api"
	mendToken     = "set HOOKGOV_GRAFANA_TOKEN to the token of a Grafana service account with the Editor role"
	mendDashboard = "provision the dashboard " + dashboardUID + " from hookgov's deployments folder"
)

// Client is a notify.Notifier. It is safe for concurrent use.
type Client struct {
	baseURL string
	token   webhook.Secret
	http    *http.Client
}

// New returns a client for the Grafana at baseURL. The token may be empty.
func New(baseURL string, token webhook.Secret) *Client {
	return &Client{
		baseURL: strings.TrimRight(baseURL, "/"),
		token:   token,
		http: &http.Client{
			Timeout: requestTimeout,
			// A redirect turns a POST into a GET, whose 200 would pass for success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// do sends the annotation, if there is one, and decodes the answer into result.
func (c *Client) do(ctx context.Context, method, path string, body *annotation, result any) error {
	call := method + " " + strings.SplitN(path, "?", 2)[0]
	var encoded []byte
	if body != nil {
		var err error
		encoded, err = json.Marshal(body)
		if err != nil {
			return fmt.Errorf("encoding an annotation: %w", err)
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, bytes.NewReader(encoded))
	if err != nil || request.URL.Host == "" {
		// The error is left out, since it quotes the URL with any password in it.
		return &notify.Refusal{Cause: "Grafana's address is not a URL", Mend: mendURL}
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token.Reveal())
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("calling Grafana: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return classify(call, response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return fmt.Errorf("reading Grafana's answer to %s: %w", call, err)
	}
	if json.Unmarshal(answer, result) != nil {
		return &notify.Refusal{Cause: "the answer to " + call + " is not Grafana's JSON", Mend: mendURL}
	}
	return nil
}

func classify(call string, response *http.Response) error {
	status, mend := response.StatusCode, mendURL
	switch {
	case status == http.StatusTooManyRequests:
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil && seconds > 0 {
			return &notify.Throttle{RetryAfter: time.Duration(seconds) * time.Second}
		}
		return &notify.Throttle{RetryAfter: defaultRetryAfter}
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return fmt.Errorf("calling Grafana: %s answered HTTP %d", call, status)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		mend = mendToken
	}
	return &notify.Refusal{Status: status, Cause: fmt.Sprintf("Grafana answered %s with HTTP %d", call, status), Mend: mend}
}
