package slack

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

// longestWait is how long a call waits for its turn. A longer wait is left to
// the caller's durable timer.
const longestWait = 5 * time.Second

// slackPace returns a limiter whose burst and minute's refill together stay
// inside the method's limit.
func slackPace(m method) *rate.Limiter {
	switch m {
	case postMessage: // one a second in each channel, and short bursts
		return rate.NewLimiter(1, 3)
	case createChannel, listChannels: // 20 a minute
		return rate.NewLimiter(rate.Every(time.Minute/14), 5)
	default: // 50 a minute
		return rate.NewLimiter(rate.Every(time.Minute/39), 10)
	}
}

// pacer spaces calls as Slack counts them: by method, and posts by channel.
type pacer struct {
	pace func(method) *rate.Limiter

	mu      sync.Mutex
	buckets map[bucketKey]*bucket
}

type bucketKey struct {
	method  method
	channel string
}

type bucket struct {
	limiter *rate.Limiter
	// heldUntil is the end of the last Retry-After, which binds every caller.
	heldUntil time.Time
}

func newPacer(pace func(method) *rate.Limiter) *pacer {
	return &pacer{pace: pace, buckets: map[bucketKey]*bucket{}}
}

// wait returns when the call may be made, or at once with a *notify.Throttle.
func (p *pacer) wait(ctx context.Context, m method, channel string) error {
	patience := longestWait
	if deadline, ok := ctx.Deadline(); ok {
		// Waiting must leave the request its whole time-out.
		patience = max(0, min(patience, time.Until(deadline)-requestTimeout))
	}
	delay, reserved := p.reserve(m, channel, patience)
	if !reserved {
		return &notify.Throttle{RetryAfter: delay}
	}
	if !periodic.Sleep(ctx, delay) {
		return ctx.Err()
	}
	return nil
}

func (p *pacer) reserve(m method, channel string, patience time.Duration) (delay time.Duration, reserved bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b, now := p.bucket(m, channel), time.Now()
	if now.Before(b.heldUntil) {
		return b.heldUntil.Sub(now), false
	}
	turn := b.limiter.ReserveN(now, 1)
	delay = turn.DelayFrom(now)
	if delay > patience {
		turn.CancelAt(now)
		return delay, false
	}
	return delay, true
}

// hold turns calls away for as long as Slack has asked.
func (p *pacer) hold(m method, channel string, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bucket(m, channel).heldUntil = time.Now().Add(d)
}

// alias makes posts to a channel's name and to its ID share one bucket.
func (p *pacer) alias(name, id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.buckets[bucketKey{postMessage, id}] = p.bucket(postMessage, name)
}

func (p *pacer) bucket(m method, channel string) *bucket {
	key := bucketKey{method: m}
	if m == postMessage {
		key.channel = channel
	}
	if p.buckets[key] == nil {
		p.buckets[key] = &bucket{limiter: p.pace(m)}
	}
	return p.buckets[key]
}
