// Package client sends events to hookgov. It tries again by itself, under an idempotency key, so that an event is accepted once.
//
//	receipt, err := client.New("127.0.0.1:7400", token).Send(ctx, "invoice.paid", invoice)
package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"connectrpc.com/connect"
	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/otel/propagation"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// patience is how long Send tries where its context has no deadline.
	patience = time.Minute
	// tryTimeout gives up on a connection that has died without a word. It outlasts the server's wait for memory.
	tryTimeout = 25 * time.Second
)

// Client is safe for concurrent use, and needs no closing.
type Client struct {
	deliveries hookgovv1connect.DeliveryServiceClient
	token      webhook.Secret
}

// New returns one for the server at an address, which is host:port or, for TLS, an https URL. token
// is empty for a server that has none. It uses http.DefaultClient, unless it is given another.
func New(address, token string, httpClient ...*http.Client) *Client {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	return &Client{hookgovv1connect.NewDeliveryServiceClient(append(httpClient, http.DefaultClient)[0], address), webhook.Secret(strings.TrimSpace(token))}
}

// Priority sets a delivery's deadline and its budget of attempts.
type Priority = hookgovv1.Priority

// The priorities.
const (
	Critical = hookgovv1.Priority_PRIORITY_CRITICAL
	High     = hookgovv1.Priority_PRIORITY_HIGH
	Normal   = hookgovv1.Priority_PRIORITY_NORMAL
	Low      = hookgovv1.Priority_PRIORITY_LOW
)

// Option says more about one event.
type Option func(*hookgovv1.SendRequest)

// WithPriority replaces Normal.
func WithPriority(priority Priority) Option {
	return func(r *hookgovv1.SendRequest) { r.Priority = priority }
}

// WithTenant sends it to that tenant's endpoints.
func WithTenant(tenant string) Option { return func(r *hookgovv1.SendRequest) { r.Tenant = tenant } }

// WithEndpoint sends it to that endpoint alone.
func WithEndpoint(name string) Option { return func(r *hookgovv1.SendRequest) { r.Endpoint = name } }

// WithIdempotencyKey replaces the random one, so that another call of Send with it sends nothing new either.
func WithIdempotencyKey(key string) Option {
	return func(r *hookgovv1.SendRequest) { r.IdempotencyKey = key }
}

// WithOrderingKey keeps it behind the earlier events with that key.
func WithOrderingKey(key string) Option {
	return func(r *hookgovv1.SendRequest) { r.OrderingKey = key }
}

// WithRefs says what it is about, such as {"order": "1234"}.
func WithRefs(refs map[string]string) Option { return func(r *hookgovv1.SendRequest) { r.Refs = refs } }

// Send returns once the event is on the server's disk. value is encoded as JSON, unless it is JSON
// already: a json.RawMessage or a []byte. While the server is away or full, it tries until ctx ends or,
// if that has no deadline, for a minute. After such an error the event may yet have been accepted.
// connect.CodeOf gives any error's code.
func (c *Client) Send(ctx context.Context, event string, value any, options ...Option) (*hookgovv1.SendResponse, error) {
	payload, err := encode(value)
	if err == nil { // a payload that is too large for the server to read would look like a server that is full
		_, err = webhook.Event{Name: event, Payload: payload}.Normalize()
	}
	if err != nil {
		return nil, fmt.Errorf("hookgov: %w", connect.NewError(connect.CodeInvalidArgument, err))
	}
	request := &hookgovv1.SendRequest{Event: event, Payload: string(payload)}
	for _, option := range options {
		option(request)
	}
	if request.GetIdempotencyKey() == "" {
		request.IdempotencyKey = rand.Text()
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	var last error
	waits := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, MaxInterval: 5 * time.Second, Multiplier: 2, RandomizationFactor: 0.5}
	response, err := backoff.Retry(ctx, func() (*hookgovv1.SendResponse, error) {
		response, err := c.try(ctx, request)
		switch {
		case err == nil, ctx.Err() != nil:
		case isPassing(err):
			last = err
		default:
			return nil, backoff.Permanent(err)
		}
		return response, err
	}, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil && last != nil:
		return nil, fmt.Errorf("hookgov: %w; gave up: %w", last, ctx.Err())
	}
	return nil, fmt.Errorf("hookgov: %w", err)
}

func (c *Client) try(ctx context.Context, request *hookgovv1.SendRequest) (*hookgovv1.SendResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	ctx, call := connect.NewClientContext(ctx)
	if c.token != "" {
		call.RequestHeader().Set("Authorization", "Bearer "+c.token.Reveal())
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(call.RequestHeader()))
	return c.deliveries.Send(ctx, request)
}

// isPassing reports whether a later try may fare better. An answer that broke off has no code of the server's.
func isPassing(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeUnavailable, connect.CodeResourceExhausted, connect.CodeDeadlineExceeded, connect.CodeUnknown, connect.CodeInternal:
		return true
	case connect.CodeInvalidArgument:
		return !connect.IsWireError(err)
	}
	return false
}

func encode(value any) ([]byte, error) {
	if text, isText := value.([]byte); isText {
		return text, nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
