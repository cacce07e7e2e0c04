package apiserver

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the policy's access.rate_limits. Each process keeps its own count.

const (
	// keptCounts bounds memory. Whoever is forgotten has been quiet for longest, and starts afresh.
	keptCounts = 50_000
	// callsAhead is how many seconds' worth of calls may come at once.
	callsAhead = 10
	// limitsMaxAge keeps the policy from being read for each call.
	limitsMaxAge = time.Second
)

// allowance is one of the limits.
type allowance struct {
	// key is its name in the policy, and unit what it counts.
	key, unit string
	count     int
	per       time.Duration
	burst     int
}

type counted struct {
	allowance
	who string
}

type rates struct {
	counts *lru.Cache[counted, *rate.Limiter]

	mutex  sync.Mutex
	limits policy.RateLimits
	readAt time.Time
}

func newRates() *rates {
	counts, _ := lru.New[counted, *rate.Limiter](keptCounts) // which fails only for a size of zero
	return &rates{counts: counts, limits: policy.Default().Access.RateLimits}
}

// take counts one, or refuses it with how long to wait.
func (r *rates) take(limit allowance, who string, now time.Time) error {
	if limit.count == 0 {
		return nil
	}
	fresh := rate.NewLimiter(rate.Limit(float64(limit.count)/limit.per.Seconds()), limit.burst)
	limiter, known, _ := r.counts.PeekOrAdd(counted{limit, who}, fresh)
	if !known {
		limiter = fresh
	}
	r.counts.Get(counted{limit, who}) // so that the busy are the last to be forgotten
	if limiter.AllowN(now, 1) {
		return nil
	}
	wait := time.Duration(math.Ceil((1-limiter.TokensAt(now))/float64(limiter.Limit()))) * time.Second
	wait = max(wait, time.Second)
	refusal := webhook.Reject(webhook.Overloaded, "", "this is past the limit of %d %s, so nothing was done; try again in %s",
		limit.count, limit.unit, webhook.FormatDuration(wait))
	return webhook.Lasting(wait, webhook.StaffMend(refusal, fmt.Sprint("or have an operator raise access.rate_limits.", limit.key)))
}

// rateLimits are the last that the store gave, so that one which is down holds up no call here.
func (s *server) rateLimits(ctx context.Context) policy.RateLimits {
	r := s.rates
	r.mutex.Lock()
	limits, stale := r.limits, time.Since(r.readAt) > limitsMaxAge
	if stale {
		r.readAt = time.Now()
	}
	r.mutex.Unlock()
	if !stale {
		return limits
	}
	ctx, cancel := context.WithTimeout(ctx, tokensReadTimeout)
	defer cancel()
	live, err := s.Engine.Policy(ctx)
	if err != nil {
		return limits
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.limits = live.Access.RateLimits
	return r.limits
}

// countCall leaves alone the company's own producers, whose calls are as many as its events.
func (s *server) countCall(ctx context.Context, caller webhook.Caller) error {
	if caller.Credential == "" || caller.Role == webhook.Producer && caller.Tenant == "" {
		return nil
	}
	limits := s.rateLimits(ctx)
	key, count := "staff_calls", limits.StaffCalls
	if caller.Tenant != "" {
		key, count = "tenant_calls", limits.TenantCalls
	}
	return s.rates.take(allowance{key, "calls a second", count, time.Second, callsAhead * count}, caller.Credential, s.Now())
}

// countTest counts apart each tenant that a portal's token acts as.
func (s *server) countTest(ctx context.Context) error {
	caller := callerOf(ctx)
	if caller.Credential == "" {
		return nil
	}
	count := s.rateLimits(ctx).TestsAMinute
	return s.rates.take(allowance{"tests", "test events a minute", count, time.Minute, count}, caller.Credential+caller.Tenant, s.Now())
}

// CountCall counts a page as one of its reader's calls, however many it makes.
func (l Local) CountCall(ctx context.Context, reader webhook.Caller) error {
	return l.server.countCall(ctx, reader)
}

// CountSignIn counts one from an address.
func (l Local) CountSignIn(ctx context.Context, from string) error {
	count := l.server.rateLimits(ctx).SignInsAMinute
	return l.server.rates.take(allowance{"sign_ins", "sign-ins a minute", count, time.Minute, count}, from, l.server.Now())
}
