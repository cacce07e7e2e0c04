// Package sender makes one signed HTTP request to a receiver and names what came
// of it. Whether to try again is its caller's business.
package sender

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Options is what belongs to the process, and not to an endpoint.
type Options struct {
	// AllowNetworks lists the ranges that the egress guard would otherwise refuse.
	AllowNetworks []netip.Prefix
	// OwnNetworks lists more, for only those requests that have OwnURL set.
	OwnNetworks []netip.Prefix
	// Proxy, if set, carries every request. The environment's proxies never do.
	Proxy *url.URL
	// Resolver is the system's if nil.
	Resolver *net.Resolver
	// UserAgent is "hookgov" if empty.
	UserAgent string
}

// Request is one attempt at a delivery.
type Request struct {
	// Endpoint has passed config.NormalizeEndpoint.
	Endpoint   webhook.Endpoint
	DeliveryID webhook.DeliveryID
	Event      string
	// Body is the envelope, sent byte for byte.
	Body     webhook.Body
	Timeouts policy.Timeouts
	// OwnURL says that the URL was not set by a tenant's token.
	OwnURL bool
}

// Sender is safe for concurrent use. It needs no closing: idle connections
// expire by themselves.
type Sender struct {
	userAgent string
	// Each guard has connections of its own, since one that is open passes no guard again.
	own, tenants *client
	// targets has URLs as they go on the wire, which take a fifth as long to work out as a request to make.
	targets *lru.Cache[string, *url.URL]
}

const keptTargets = 4096

// New returns a Sender.
func New(options Options) *Sender {
	targets, _ := lru.New[string, *url.URL](keptTargets) // which fails only for a size of zero
	return &Sender{
		targets:   targets,
		userAgent: cmp.Or(options.UserAgent, "hookgov"),
		own:       newClient(newGuard(slices.Concat(options.AllowNetworks, options.OwnNetworks), ownMend, options.Resolver), options.Proxy),
		tenants:   newClient(newGuard(options.AllowNetworks, tenantMend, options.Resolver), options.Proxy),
	}
}

// Send makes the request, which the receiver sees at most once. If ctx ends
// first, or this process is frozen past a time-out, the result is webhook.Interrupted.
func (s *Sender) Send(ctx context.Context, request Request) webhook.Result {
	started := time.Now()
	watched, watch := startWatchdog(ctx, request.Timeouts)
	defer watch.stop()

	result, err := s.exchange(watched, request, watch)
	switch timeout, timedOut := errors.AsType[*failure](context.Cause(watched)); {
	case err == nil:
	case watch.overslept():
		result.Kind, result.Detail = webhook.Interrupted, "hookgov itself stood still past the time-out; the receiver may have got the request"
	case timedOut:
		result.Kind, result.Detail = timeout.kind, timeout.detail
	case ctx.Err() != nil:
		result.Kind, result.Detail = webhook.Interrupted, "hookgov stopped the attempt before it ended"
	default:
		result.Kind, result.Detail = classify(err, request.Endpoint)
	}
	result.Duration = time.Since(started)
	return result
}

func (s *Sender) target(raw string) (target *url.URL, err error) {
	target, known := s.targets.Get(raw)
	if !known {
		if target, err = weburl.Wire(raw); err != nil {
			return nil, err
		}
		s.targets.Add(raw, target)
	}
	return new(*target), nil
}

// exchange returns as much of the result as it got to, also with an error.
func (s *Sender) exchange(ctx context.Context, request Request, watch *watchdog) (webhook.Result, error) {
	client := s.tenants
	if request.OwnURL {
		client = s.own
	}
	target, err := s.target(request.Endpoint.URL)
	if err != nil {
		return webhook.Result{}, fail(webhook.ConnectionFailed, "the endpoint's URL is not valid; correct it")
	}
	post := (&http.Request{Method: http.MethodPost, URL: target, Header: http.Header{}}).WithContext(ctx)
	secrets := request.Endpoint.SigningSecrets(watch.started)
	s.setHeaders(post, request, secrets, watch.started)

	response, conn, err := client.roundTrip(post, request, watch)
	if err != nil {
		return webhook.Result{}, err
	}
	result, err := judge(response, conn.socket, request, secrets)
	_ = response.Body.Close()
	// A receiver that refuses a request, or leaves a long one unread, often closes next without a word.
	if err == nil && result.Kind == webhook.Success && !result.Truncated && request.Body.Len() <= maxBodyBytes {
		client.pool.put(conn)
	} else {
		_ = conn.Close()
	}
	return result, err
}
