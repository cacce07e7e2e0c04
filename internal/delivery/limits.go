package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is a receiver that is well, and asks for its requests more slowly.

// recentSuccess is how long one shows that.
const recentSuccess = time.Minute

// Throttling is what a 429 is taken for.
type Throttling int

// The answers.
const (
	AFailure Throttling = iota
	ALimit
	// ALimitUnlessAlone is for the start of a burst, whose refusals may come back before the successes that caused them.
	ALimitUnlessAlone
)

// Throttling judges the result of a request for a delivery. Only a 429 that says how long to wait can be a limit.
func (e *Endpoint) Throttling(d *State, result webhook.Result, now time.Time) Throttling {
	switch {
	case result.Kind != webhook.Throttled, result.RetryAfter <= 0, !e.Serves(d.Tenant):
		return AFailure
	case now.Sub(e.LastSuccessAt) <= recentSuccess:
		return ALimit
	case e.FailingSince.IsZero():
		return ALimitUnlessAlone
	}
	return AFailure
}

// Yield holds all of its deliveries for as long as its receiver has asked.
func (e *Endpoint) Yield(asked time.Duration, now time.Time) {
	e.NextSlotAt = webhook.Later(e.NextSlotAt, now.Add(e.Rules.Retry.Capped(asked)))
}

// forgetYield is for a new URL, whose receiver has asked for nothing. A rate limit's next slot stays.
func (e *Endpoint) forgetYield(now time.Time) {
	latest := now
	if e.RateLimit > 0 {
		latest = now.Add(2*Lookahead + SlotLength(e.RateLimit))
	}
	if e.NextSlotAt.After(latest) {
		e.NextSlotAt = latest
	}
}
