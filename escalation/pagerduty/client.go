// Package pagerduty pages people through the Events API v2, and turns what they
// do about a page in PagerDuty into actions.
package pagerduty

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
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
	keys         map[notify.Audience]webhook.Secret
	// teamKey, if set, finds the key of a team's own audience, which may change with the policy.
	teamKey func(context.Context, notify.Audience) (webhook.Secret, error)
	http    *http.Client

	mutex sync.Mutex
	// limiters go by key, since audiences that share one share its limit.
	limiters map[webhook.Secret]*rate.Limiter
}

// New returns a client that reaches each audience by its routing key. An empty
// baseURL means PagerDuty's US region. The installation is a short ID that keeps
// this hookgov's incident 1 apart from another's.
func New(baseURL string, keys map[notify.Audience]webhook.Secret, installation string) *Client {
	return &Client{
		baseURL:      strings.TrimRight(cmp.Or(baseURL, defaultBaseURL), "/"),
		installation: installation,
		keys:         keys,
		limiters:     map[webhook.Secret]*rate.Limiter{},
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
	key, err := c.keyOf(ctx, audience)
	if err != nil {
		return err
	} else if key == "" {
		return &notify.Refusal{Cause: fmt.Sprintf("PagerDuty has no routing key for %s", audience), Mend: mendKey(audience)}
	}
	if err := awaitTurn(ctx, c.limiterOf(key)); err != nil {
		return err
	}
	event.RoutingKey = key.Reveal()
	seen := &exchange{client: c.http}
	api := pdapi.NewClient("", pdapi.WithV2EventsAPIEndpoint(c.baseURL))
	api.HTTPClient = seen
	answer, err := api.ManageEventWithContext(ctx, &event)
	switch {
	case seen.failure != 0:
		return seen.classify(audience, key)
	case err != nil:
		return fmt.Errorf("sending a %s event to PagerDuty: %w", event.Action, cmp.Or(seen.err, err))
	case answer.Status != "success":
		return fmt.Errorf("sending a %s event to PagerDuty: the answer does not say that it was accepted", event.Action)
	}
	return nil
}

func (c *Client) keyOf(ctx context.Context, audience notify.Audience) (webhook.Secret, error) {
	if audience.Team() != "" && c.teamKey != nil {
		return c.teamKey(ctx, audience)
	}
	return c.keys[audience], nil
}

func (c *Client) limiterOf(key webhook.Secret) *rate.Limiter {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.limiters[key] == nil {
		c.limiters[key] = rate.NewLimiter(rate.Every(time.Minute/eventsPerMinute), eventBurst)
	}
	return c.limiters[key]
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
