// Package slack posts hookgov's alerts to Slack, and turns the presses of their
// buttons into actions.
package slack

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const requestTimeout = 10 * time.Second

// method is a method of Slack's Web API.
type method string

const (
	authTest       method = "auth.test"
	postMessage    method = "chat.postMessage"
	updateMessage  method = "chat.update"
	createChannel  method = "conversations.create"
	listChannels   method = "conversations.list"
	readHistory    method = "conversations.history"
	readReplies    method = "conversations.replies"
	joinChannel    method = "conversations.join"
	invitePeople   method = "conversations.invite"
	lookUpByEmail  method = "users.lookupByEmail"
	openConnection method = "apps.connections.open"
)

// Client is a notify.Notifier. It is safe for concurrent use, and a process should
// have only one, since it keeps the pace.
type Client struct {
	api   *slackapi.Client
	token webhook.Secret
	pacer *pacer

	// What a try learns is kept for the next. Otherwise a job of more calls than
	// the rate limits allow to one try would start afresh for ever.
	channelIDs memo[string]   // by name, without the "#"
	cursors    memo[string]   // where an interrupted search goes on, by the channel sought
	unusable   memo[struct{}] // names held by an archived or a private channel
	userIDs    memo[string]   // by e-mail address
}

// New returns a client for a bot token. An empty apiURL means Slack's own.
func New(token webhook.Secret, apiURL string) *Client {
	return &Client{api: newAPI(token, apiURL), token: token, pacer: newPacer(slackPace)}
}

func newAPI(token webhook.Secret, apiURL string, options ...slackapi.Option) *slackapi.Client {
	return slackapi.New(token.Reveal(), append(options,
		slackapi.OptionAPIURL(strings.TrimRight(cmp.Or(apiURL, slackapi.APIURL), "/")+"/"),
		slackapi.OptionHTTPClient(&http.Client{
			Timeout: requestTimeout,
			// The token travels in the body, which a redirect would hand to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}))...)
}

// call makes one request when its turn comes. The channel, if there is one, is
// what the request is about.
func (c *Client) call(ctx context.Context, m method, channel string, request func() error) error {
	if err := c.pacer.wait(ctx, m, channel); err != nil {
		return err
	}
	err := request()
	if err == nil {
		return nil
	}
	err = classify(m, channel, err, c.token)
	if throttle, ok := errors.AsType[*notify.Throttle](err); ok {
		c.pacer.hold(m, channel, throttle.RetryAfter)
	}
	return err
}

// callAsMember is call for the methods that need the bot in the channel.
func (c *Client) callAsMember(ctx context.Context, m method, channelID string, request func() error) error {
	err := c.call(ctx, m, channelID, request)
	if codeOf(err) != "not_in_channel" {
		return err
	}
	if err := c.join(ctx, channelID); err != nil {
		return err
	}
	return c.call(ctx, m, channelID, request)
}

// memo is a map for concurrent use, whose zero value is ready.
type memo[V any] struct{ entries sync.Map }

func (m *memo[V]) get(key string) (V, bool) {
	entry, _ := m.entries.Load(key)
	value, found := entry.(V)
	return value, found
}

func (m *memo[V]) set(key string, value V) { m.entries.Store(key, value) }

func (m *memo[V]) forget(key string) { m.entries.Delete(key) }
