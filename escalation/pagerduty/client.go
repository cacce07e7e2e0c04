// Package pagerduty pages people through the Events API v2, and turns what they
// do about a page in PagerDuty into actions.
package pagerduty

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	pdapi "github.com/PagerDuty/go-pagerduty"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	defaultBaseURL = "https://events.pagerduty.com"
	requestTimeout = 10 * time.Second
)

// PagerDuty takes about 120 events a minute on one key.
const (
	eventsPerMinute = 100
	eventBurst      = 10
	// longestWait is how long an event waits for its turn. A longer wait is left
	// to the caller's durable timer.
	longestWait = 5 * time.Second
)

// Client is a notify.Notifier. It is safe for concurrent use, and a process should
// have only one, since it keeps the pace.
type Client struct {
	baseURL      string
	installation string
	routes       map[notify.Audience]route
	http         *http.Client
}

type route struct {
	key     webhook.Secret
	limiter *rate.Limiter
}

// New returns a client that reaches each audience by its routing key. An empty
// baseURL means PagerDuty's US region. The installation is a short ID that keeps
// this hookgov's incident 1 apart from another's.
func New(baseURL string, keys map[notify.Audience]webhook.Secret, installation string) *Client {
	routes := map[notify.Audience]route{}
	limiters := map[webhook.Secret]*rate.Limiter{} // audiences that share a key share its limit
	for audience, key := range keys {
		if key == "" {
			continue
		}
		if limiters[key] == nil {
			limiters[key] = rate.NewLimiter(rate.Every(time.Minute/eventsPerMinute), eventBurst)
		}
		routes[audience] = route{key: key, limiter: limiters[key]}
	}
	return &Client{
		baseURL:      strings.TrimRight(cmp.Or(baseURL, defaultBaseURL), "/"),
		installation: installation,
		routes:       routes,
		http: &http.Client{
			Timeout: requestTimeout,
			// The key travels in the body, which a redirect would hand to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Trigger pages the audience. While that page is open, a repeat wakes no one again.
func (c *Client) Trigger(ctx context.Context, audience notify.Audience, page notify.Message) error {
	return c.send(ctx, audience, triggerEvent(page, dedupKey(c.installation, page.Incident, audience)))
}

// Acknowledge stops the audience's page from escalating within PagerDuty.
func (c *Client) Acknowledge(ctx context.Context, audience notify.Audience, incident webhook.IncidentID) error {
	return c.send(ctx, audience, pdapi.V2Event{Action: "acknowledge", DedupKey: dedupKey(c.installation, incident, audience)})
}

// Resolve closes the audience's page, if one is open.
func (c *Client) Resolve(ctx context.Context, audience notify.Audience, incident webhook.IncidentID) error {
	return c.send(ctx, audience, pdapi.V2Event{Action: "resolve", DedupKey: dedupKey(c.installation, incident, audience)})
}

func (c *Client) send(ctx context.Context, audience notify.Audience, event pdapi.V2Event) error {
	to, routed := c.routes[audience]
	if !routed {
		return &notify.Refusal{Cause: fmt.Sprintf("PagerDuty has no routing key for %s", audience), Mend: mendKey(audience)}
	}
	if err := awaitTurn(ctx, to.limiter); err != nil {
		return err
	}
	event.RoutingKey = to.key.Reveal()
	seen := &exchange{client: c.http}
	api := pdapi.NewClient("", pdapi.WithV2EventsAPIEndpoint(c.baseURL))
	api.HTTPClient = seen
	answer, err := api.ManageEventWithContext(ctx, &event)
	switch {
	case seen.failure != 0:
		return seen.classify(audience, to.key)
	case err != nil:
		return fmt.Errorf("sending a %s event to PagerDuty: %w", event.Action, cmp.Or(seen.err, err))
	case answer.Status != "success":
		return fmt.Errorf("sending a %s event to PagerDuty: the answer does not say that it was accepted", event.Action)
	}
	return nil
}

func awaitTurn(ctx context.Context, limiter *rate.Limiter) error {
	turn := limiter.Reserve()
	delay := turn.Delay()
	if delay > longestWait {
		turn.Cancel()
		return &notify.Throttle{RetryAfter: delay}
	}
	if !periodic.Sleep(ctx, delay) {
		turn.Cancel()
		return ctx.Err()
	}
	return nil
}
