// Package sender makes one signed HTTP request to a receiver and names what came
// of it. Whether to try again is its caller's business.
package sender

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/transform"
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
	// Its body is sent byte for byte.
	transform.Message
	// Settings are those in force, whether the endpoint's own or its profile's.
	Settings webhook.Inherited[bool]
	Contract signing.Contract
	Timeouts policy.Timeouts
	// OwnURL and OwnTokenURL say that the URL, and that of its OAuth 2 tokens, is an operator's own choice.
	OwnURL, OwnTokenURL bool
	// Test marks a test event, which says so in a header, and gets an OAuth 2 token of its own.
	Test bool

	// forToken marks the request to a token URL.
	forToken bool
}

// RequestTo is one under an endpoint's rules. If its transform fails, it has no body.
func RequestTo(e delivery.Endpoint, event webhook.Outgoing) (Request, error) {
	message, err := transform.Apply(e.Rules, event)
	return Request{
		Endpoint: e.Endpoint, DeliveryID: event.ID, Event: event.Name, Message: message, Settings: e.Rules.Inherited, Contract: e.Rules.Contract,
		Timeouts: e.Rules.Timeouts, OwnURL: e.URLBy == tenancy.Operator, OwnTokenURL: e.TokenURLBy == tenancy.Operator,
	}, err
}

// Sender is safe for concurrent use. It needs no closing: idle connections
// expire by themselves.
type Sender struct {
	userAgent string
	// Each guard has connections of its own, since one that is open passes no guard again.
	own, tenants *client
	// targets has URLs as they go on the wire, which take a fifth as long to work out as a request to make.
	targets *lru.Cache[string, *url.URL]
	tokens  *lru.Cache[tokenKey, *tokenSource]
	// now is the clock by which tokens age.
	now func() time.Time

	faults faultRun
}

const keptTargets = 4096

// New returns a Sender.
func New(options Options) *Sender {
	targets, _ := lru.New[string, *url.URL](keptTargets) // which fails only for a size of zero
	tokens, _ := lru.New[tokenKey, *tokenSource](keptTokens)
	_, _ = x509.SystemCertPool() // now, since Go remembers a failure to read them, as for want of files
	return &Sender{
		targets:   targets,
		tokens:    tokens,
		now:       time.Now,
		userAgent: cmp.Or(options.UserAgent, "hookgov"),
		own:       newClient(newGuard(slices.Concat(options.AllowNetworks, options.OwnNetworks), ownMend, options.Resolver), options.Proxy),
		tenants:   newClient(newGuard(options.AllowNetworks, tenantMend, options.Resolver), options.Proxy),
	}
}

// Send makes the request, which the receiver sees at most once, unless it refuses an OAuth 2 token. If ctx
// ends first, this process is frozen past a time-out, or there is an OwnFault, the result is webhook.Interrupted.
func (s *Sender) Send(ctx context.Context, request Request) webhook.Result {
	if request.Endpoint.OAuth2.TokenURL != "" {
		return s.sendWithToken(ctx, request)
	}
	return s.underWatch(ctx, request, s.exchange)
}

// underWatch runs an exchange within the time-outs, and names any error.
func (s *Sender) underWatch(ctx context.Context, request Request, exchange func(context.Context, Request, *watchdog) (webhook.Result, error)) webhook.Result {
	started := time.Now()
	watched, watch := startWatchdog(ctx, request.Timeouts)
	defer watch.stop()

	result, err := exchange(watched, request, watch)
	result.SignedAt = watch.started
	if err == nil {
		result.Duration = time.Since(started)
		return result
	}
	fault, ours := ownFaultIn(err)
	timeout, timedOut := errors.AsType[*failure](context.Cause(watched))
	switch {
	case watch.overslept():
		result.Kind, result.Detail = webhook.Interrupted, "hookgov itself stood still past the time-out; the receiver may have got the request"
	case ours && ctx.Err() == nil: // before a time-out, which may have been spent on our own proxy
		result.Kind, result.Detail = webhook.Interrupted, "hookgov "+fault.Cause+": "+describe(err, request.Endpoint)
		took := time.Since(started)
		pause := min(s.faults.note(fault, took, time.Now()), request.Timeouts.Overall/2)
		periodic.Sleep(ctx, pause-took)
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

// Refuses reports whether the egress guard is sure to stop an endpoint's requests. It looks up only a name that is no public one.
func (s *Sender) Refuses(ctx context.Context, e delivery.Endpoint) bool {
	target, err := s.target(e.URL)
	if err != nil || !weburl.LooksInternal(target.String()) {
		return false
	}
	return s.clientFor(e.URLBy == tenancy.Operator).guard.checkProxied(ctx, target.Hostname(), time.Second) != nil
}

func (s *Sender) target(raw string) (target *url.URL, err error) {
	target, known := s.targets.Get(raw)
	if !known {
		target, err = weburl.Wire(raw)
		if err != nil {
			return nil, err
		}
		s.targets.Add(raw, target)
	}
	return new(*target), nil
}

func (s *Sender) clientFor(ownURL bool) *client {
	if ownURL {
		return s.own
	}
	return s.tenants
}

// exchange returns as much of the result as it got to, also with an error.
func (s *Sender) exchange(ctx context.Context, request Request, watch *watchdog) (webhook.Result, error) {
	client := s.clientFor(request.OwnURL)
	target, err := s.target(request.Endpoint.URL)
	if err != nil {
		return webhook.Result{}, fail(webhook.ConnectionFailed, "the endpoint's URL is not valid; correct it")
	}
	post := (&http.Request{Method: request.Method, URL: target, Header: http.Header{}}).WithContext(ctx)
	secrets := request.Endpoint.SigningSecrets(watch.started)
	s.setHeaders(post, request, secrets, watch.started)

	response, conn, err := client.roundTrip(post, request, watch)
	if err != nil {
		return webhook.Result{}, err
	}
	result, err := judge(response, conn.socket, request, secrets)
	_ = response.Body.Close()
	if target.Scheme == "https" && response.TLS != nil {
		result.CertificateExpires = lastValid(response.TLS.VerifiedChains)
		result.ClientCertificateExpires = conn.clientCertificateExpires
	}
	// A receiver that refuses a request, or leaves a long one unread, often closes next without a word.
	if err == nil && result.Kind == webhook.Success && !result.Truncated && request.Body.Len() <= maxBodyBytes {
		client.pool.put(conn)
	} else {
		_ = conn.Close()
	}
	return result, err
}
