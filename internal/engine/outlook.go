package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Outlook is how an endpoint stands, and what comes next.
type Outlook struct {
	incident.Receiver
	// NextAttemptAt is the soonest that a request goes to it by itself, or zero.
	NextAttemptAt time.Time
}

// Outlook tells of a last failure only while the endpoint is failing, since an older one may be a former tenant's.
func (s *Engine) Outlook(ctx context.Context, e Endpoint) (outlook Outlook, err error) {
	t := s.read(ctx)
	var failedErr, nextErr error
	outlook.Receiver, err = t.receiver(e)
	outlook.Failed, failedErr = s.CountDeliveries(ctx, webhook.Filter{Endpoint: e.Name, Tenant: e.Tenant, Status: webhook.Failed})
	outlook.NextAttemptAt, nextErr = t.nextAttempt(e)
	if e.FailingSince.IsZero() {
		outlook.LastResult, outlook.LastStatusCode = "", 0
	}
	return outlook, cmp.Or(err, failedErr, nextErr)
}

func (t *tx) nextAttempt(e Endpoint) (next time.Time, err error) {
	if e.Disabled() || e.PauseReason != "" || e.Circuit.Forced {
		return next, nil
	}
	var ready bool
	if err := t.get(`SELECT coalesce(min(due_at), 0), EXISTS (SELECT 1 FROM deliveries WHERE `+queuedFor+`) OR EXISTS (SELECT 1 FROM deliveries WHERE `+busyFor+`)
		FROM deliveries WHERE `+backingOffFor, e.Name, e.Tenant).scan(&next, &ready); err != nil {
		return next, err
	}
	if ready {
		next = t.now
	} else if next.IsZero() { // with nothing pending, a failed delivery may be sent as a trial
		err = t.get(`SELECT coalesce(max(trial_at), 0) FROM incidents WHERE id = $1`, e.Incident).scan(&next)
	}
	if next.IsZero() {
		return next, err
	}
	if e.Circuit.State(t.now) == breaker.Open {
		next = webhook.Later(next, e.Circuit.ProbeAt)
	}
	if e.Window.Covers(next) {
		next = e.Window.Until
	}
	return webhook.Later(next, t.now), nil
}

// LastChanged is when an endpoint's own settings last did, or zero if that is past the retention.
func (s *Engine) LastChanged(ctx context.Context, endpoint string) (at time.Time, err error) {
	err = s.read(ctx).get(`SELECT coalesce(max(at), 0) FROM changes WHERE endpoint = $1`, endpoint).scan(&at)
	return at, err
}
