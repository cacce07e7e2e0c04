package policy

import (
	"net/http"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// KindOfStatus classifies a response that arrived whole and in time.
func KindOfStatus(code int) webhook.Kind {
	switch {
	case code >= 200 && code < 300:
		return webhook.Success
	case code >= 300 && code < 400:
		return webhook.Redirect
	case code == http.StatusTooManyRequests:
		return webhook.Throttled
	case code == http.StatusBadRequest, code == http.StatusConflict,
		code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return webhook.PayloadRefused
	case code >= 400 && code < 500:
		return webhook.ClientError
	default:
		return webhook.ServerError
	}
}

// KindOfAnswer is KindOfStatus for an endpoint that may name further statuses for a success.
func KindOfAnswer(code int, from webhook.Endpoint) webhook.Kind {
	if slices.Contains(from.SuccessStatuses, int32(code)) {
		return webhook.Success
	}
	return KindOfStatus(code)
}

// MayMeanSuccess reports whether an endpoint may name a status so. The rest are errors, or already have a meaning that hookgov acts on.
func MayMeanSuccess(code int) bool {
	taken := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusGone, http.StatusTooManyRequests}
	return code >= 300 && code < 500 && !slices.Contains(taken, code)
}

// FinalKinds lists the failures that are not retried by default.
func FinalKinds() []webhook.Kind {
	return []webhook.Kind{
		webhook.PayloadRefused, webhook.ClientError, webhook.Redirect,
		webhook.BadCertificate, webhook.BadSignature, webhook.EgressRefused,
	}
}

// IsFinal reports whether a failure ends the delivery, whatever budget is left.
func (r Retry) IsFinal(result webhook.Result) bool {
	return result.StatusCode == http.StatusGone || !r.AllFailures && slices.Contains(FinalKinds(), result.Kind)
}

// CountsTowardCircuit reports whether a result speaks ill of the endpoint, and
// not of one payload or of us.
func CountsTowardCircuit(kind webhook.Kind) bool {
	return kind.IsFailure() && kind != webhook.PayloadRefused
}

// Wait returns the pause after the given failed attempt, counted from 1. random
// is uniform in [0, 1). The receiver's retryAfter is a floor on the jittered wait.
func (r Retry) Wait(failedAttempt int, retryAfter time.Duration, random float64) time.Duration {
	step := r.Schedule[min(failedAttempt, len(r.Schedule))-1]
	jittered := time.Duration(float64(step) * (1 + r.Jitter*(2*random-1)))
	return max(jittered, r.Capped(retryAfter))
}

// Capped is a receiver's Retry-After, up to the schedule's longest step, so that none can park its deliveries for days.
func (r Retry) Capped(retryAfter time.Duration) time.Duration {
	return min(retryAfter, slices.Max(r.Schedule))
}

// ProbeWait is how long a circuit stays open after some failures in a row.
func (c Circuit) ProbeWait(failures int) time.Duration {
	wait := c.RecoveryTimeout
	for n := c.FailureThreshold; n < failures && wait < c.MaxRecoveryTimeout; n++ {
		wait = min(2*wait, c.MaxRecoveryTimeout)
	}
	return wait
}
