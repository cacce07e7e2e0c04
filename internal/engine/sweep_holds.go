package engine

import (
	"context"
	"errors"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// sweepHolds ends the deliveries that have waited too long, and first warns of those that near the retention's end.
// A long pause leaves a million old rows to pass over, so it looks for at most a twentieth of the time.
func (s *Engine) sweepHolds(ctx context.Context, live policy.Policy) (err error) {
	const longestRest = time.Minute
	now := s.read(ctx).now
	if rest := time.UnixMicro(s.holdsDueAt.Load()).Sub(now); rest > 0 && rest <= longestRest {
		return nil
	}
	for maxHold, profiles := range byRule(live, func(r policy.Rules) time.Duration { return r.Circuit.MaxHold }) {
		where := s.heldByFailures(profiles, now.Add(-maxHold), now)
		err = errors.Join(err, s.sweep(ctx, (*lockedEndpoint).expire, where.String(), where.args...))
	}
	where := nearRetention(live.Retention, now)
	err = errors.Join(err, s.sweep(ctx, (*lockedEndpoint).expire, where.String(), where.args...))
	s.holdsDueAt.Store(now.Add(min(20*s.now().Sub(now), longestRest)).UnixMicro())
	return err
}

// These two select exactly what Endpoint.Expire and NeedsWarning act on, or the sweep would find the same rows for ever.

func (s *Engine) heldByFailures(profiles *profileSet, since, now time.Time) *conditions {
	var where conditions
	governed, args := s.dialect.ofEndpoints(profiles)
	where.add(pending+` AND id < ? AND round_started_at <= ?`, firstID(since.Add(time.Microsecond)), since)
	where.add(`(SELECT `+governed+` AND holding_since <> 0 AND holding_since <= ? AND (window_until <= ? OR window_from > ?)
		AND (probe_at > ? OR last_failure_at > ?) FROM endpoints WHERE name = deliveries.endpoint)`,
		append(args, since, since, now, now, now.Add(-delivery.RecentFailure))...)
	where.add(`stage = 'queued' AND ready_at <= ?`, since)
	return &where
}

func nearRetention(retention time.Duration, now time.Time) *conditions {
	var where conditions
	notice := delivery.Notice(retention)
	near := now.Add(notice - retention)
	where.add(pending+` AND id < ? AND stage IN ('queued', 'behind') AND round_started_at <= ?`, firstID(near.Add(time.Microsecond)), near)
	where.add(`(SELECT (holding_since = 0 OR stage = 'behind') AND (round_started_at > warned_at OR round_started_at <= ? AND warned_at <= ?)
		FROM endpoints WHERE name = deliveries.endpoint)`, now.Add(-retention), now.Add(-notice))
	return &where
}

func (e *lockedEndpoint) expire(d *delivery.State) error {
	if e.NeedsWarning(d, e.live.Retention, e.now) {
		return e.warnOfExpiry(d)
	}
	if verdict := e.Expire(d, e.live.Retention, e.now); verdict.Next != "" {
		return e.impose(d, verdict)
	}
	return nil
}

func (e *lockedEndpoint) warnOfExpiry(oldest *delivery.State) error {
	e.WarnedAt = e.now
	letter := incident.Letter{News: webhook.ExpiringSoon, Why: string(e.WhyWaiting(oldest, e.now)), FailsAt: e.FailsAt(oldest, e.live.Retention)}
	if err := e.writeOfDeliveries(letter); err != nil || !e.WarnsTheTeam() {
		return err
	}
	return e.oweAlert(e.Rules.Escalation.AlertChannel, "expiring at "+e.Name, AlertInterval, incident.ExpiryAlert(e.Name, letter))
}
