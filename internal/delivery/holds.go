package delivery

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is how long a delivery may wait. Failures may hold it behind the circuit for max_hold. Any other
// wait is somebody's choice, and ends only at the log's retention, after a warning.

// Holding is the latest stretch in which failures, and nothing else, held an endpoint's deliveries.
type Holding struct {
	// Since is zero once that has ended, at Until.
	Since, Until time.Time
}

// TimeHolding follows each change of its circuit, its pause and its window. Any other hold starts the count again.
func (s *EndpointState) TimeHolding(now time.Time) {
	byFailures := !s.Circuit.ProbeAt.IsZero() && s.PauseReason == "" && !s.Window.Covers(now)
	switch {
	case byFailures && s.Holding.Since.IsZero():
		s.Holding.Since = now
	case byFailures:
		s.Holding.Since = webhook.Later(s.Holding.Since, s.Window.HeldUntil(now))
	case !s.Holding.Since.IsZero():
		s.Holding = Holding{Until: now}
	}
}

// RecentFailure is how long a failure shows that the receiver is still down. Without one,
// as after our own downtime, nothing expires until a probe has had its turn.
const RecentFailure = time.Minute

func (e *Endpoint) heldByFailures(d *State) bool {
	return d.Stage == Queued && !e.Holding.Since.IsZero()
}

// Expire is the verdict on a delivery that may have waited too long.
func (e *Endpoint) Expire(d *State, retention time.Duration, now time.Time) Verdict {
	if e.heldByFailures(d) {
		maxHold := e.Rules.Circuit.MaxHold
		since := slices.MaxFunc([]time.Time{e.Holding.Since, e.Window.HeldUntil(now), d.RoundStartedAt, d.ReadyAt}, time.Time.Compare)
		stillDown := now.Before(e.Circuit.ProbeAt) || now.Sub(e.LastFailureAt) < RecentFailure
		if stillDown && now.Sub(since) >= maxHold {
			return fail(incident.Lateness, "expired after being held for %s", webhook.FormatDuration(maxHold))
		}
		return Verdict{}
	}
	warned := !d.RoundStartedAt.After(e.WarnedAt)
	if d.waits() && warned && !now.Before(e.FailsAt(d, retention)) {
		return fail(incident.Lateness, "expired after waiting for %s, which is as long as events are kept", webhook.FormatDuration(retention))
	}
	return Verdict{}
}

func (d *State) waits() bool { return d.Stage == Queued || d.Stage == Behind }

// Notice is how long before the retention's end an owner is warned: six days, of thirty.
func Notice(retention time.Duration) time.Duration { return retention / 5 }

// NeedsWarning reports whether a delivery is near the retention's end. One warning covers all that wait at the time.
func (e *Endpoint) NeedsWarning(d *State, retention time.Duration, now time.Time) bool {
	near := now.Sub(d.RoundStartedAt) >= retention-Notice(retention)
	return near && d.waits() && !e.heldByFailures(d) && d.RoundStartedAt.After(e.WarnedAt)
}

// FailsAt is when a delivery that has been warned of stops waiting. A warning that came late still runs its length.
func (e *Endpoint) FailsAt(d *State, retention time.Duration) time.Time {
	return webhook.Later(d.RoundStartedAt.Add(retention), e.WarnedAt.Add(Notice(retention)))
}

// WhyWaiting is what holds a delivery that failures do not.
func (e *Endpoint) WhyWaiting(d *State, now time.Time) webhook.Hold {
	switch {
	case e.PauseReason != "", e.Circuit.Forced:
		return webhook.HeldByPause
	case e.Window.Covers(now):
		return webhook.HeldByWindow
	case d.Stage == Behind:
		return webhook.HeldByOrder
	}
	return webhook.HeldByLimit
}

// WarnsTheTeam reports whether the warning is the company's business too: the endpoint is its own, or the hold is.
func (e *Endpoint) WarnsTheTeam() bool {
	anyTenant := webhook.Caller{Tenant: e.Tenant}
	return !e.Rules.Escalation.DigestOnly || e.Tenant == "" || e.PauseBinds(anyTenant) || e.ForceBinds(anyTenant)
}
