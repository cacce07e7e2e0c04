package engine

import (
	"context"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Pause holds an endpoint's deliveries. reason may be empty. A tenant's leaves an operator's as it is.
func (s *Engine) Pause(ctx context.Context, by webhook.Caller, name, reason string) (Endpoint, error) {
	return s.operate(ctx, by, name, "paused", func(e *lockedEndpoint) error {
		e.pause(by, reason)
		return nil
	})
}

func (e *lockedEndpoint) pause(by webhook.Caller, reason string) {
	if e.PauseBinds(by) {
		return
	}
	e.PauseReason, e.PausedBy = "paused by "+by.Name, tenancy.AuthorOf(by)
	if reason != "" {
		e.PauseReason += ": " + reason
	}
}

// Resume ends a pause.
func (s *Engine) Resume(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "resumed", func(e *lockedEndpoint) error { return e.resume(by) })
}

func (e *lockedEndpoint) resume(by webhook.Caller) error {
	if e.PauseBinds(by) {
		return webhook.Reject(webhook.NotPermitted, "", "an operator has paused %q, and a tenant's token cannot resume it; ask the operator", e.Name)
	}
	if e.PauseReason != "" {
		e.PauseReason, e.ClearedAt = "", e.now
	}
	return nil
}

// followPause does what an edit says of the pause, as Pause or Resume would.
func (e *lockedEndpoint) followPause(by webhook.Caller, how Edit) error {
	switch {
	case how.Paused == nil:
		return nil
	case *how.Paused:
		e.pause(by, how.PauseReason)
		return e.audit(by.Name, "paused %s", e.Name)
	case e.PauseReason == "":
		return nil
	}
	if err := e.resume(by); err != nil {
		return err
	}
	return e.audit(by.Name, "resumed %s", e.Name)
}

// ForceOpen holds a circuit open until Release.
func (s *Engine) ForceOpen(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "forced open the circuit of", func(e *lockedEndpoint) error {
		if !e.ForceBinds(by) {
			e.ForcedBy = tenancy.AuthorOf(by)
			e.moveCircuit(e.Circuit.Force())
		}
		return nil
	})
}

// Release lets go of a circuit, whether it was forced or tripped.
func (s *Engine) Release(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "released the circuit of", func(e *lockedEndpoint) error {
		if e.ForceBinds(by) {
			return webhook.Reject(webhook.NotPermitted, "", "an operator has forced the circuit of %q open, and a tenant's token cannot release it; ask the operator", name)
		}
		if e.Circuit.Forced {
			e.ClearedAt = e.now
		}
		return e.release()
	})
}

func (e *lockedEndpoint) release() error {
	waiting, err := e.waiting()
	e.moveCircuit(e.Circuit.Release(waiting, e.now))
	return err
}

// NoteTestPassed counts a test request's success as a delivery's would.
func (s *Engine) NoteTestPassed(ctx context.Context, by webhook.Caller, tested webhook.Endpoint) error {
	return s.shareEndpoint(ctx, tested.Name, func(e *lockedEndpoint) error {
		if !e.Serves(tested.Tenant) || e.URL != tested.URL {
			return nil
		}
		if err := e.succeed(); err != nil {
			return err
		}
		if e.open != nil {
			e.open.Log(e.now, by.Name, "Sent a test event, which passed.")
		}
		if e.Circuit.Forced {
			return nil
		}
		e.Circuit.Failures = 0
		e.then(e.queueChanged.ring)
		return e.release()
	})
}

// excuseIfSelfHeld notes the moment if the endpoint's own tenant is what holds its
// deliveries back, or it is retired or in maintenance. Every change to either passes through here.
func (e *lockedEndpoint) excuseIfSelfHeld() (err error) {
	slowed, ifFull := e.SlowedByTenant(e.now)
	if !slowed && ifFull {
		var busy delivery.Load
		busy, err = e.load(e.Name)
		slowed = err == nil && busy.Sending >= e.MaxInFlight
	}
	if slowed {
		slowed, err = e.exists(`SELECT 1 FROM deliveries WHERE `+queuedFor, e.Name, e.Tenant)
	}
	if e.ExcusedUntil = webhook.Later(e.ExcusedUntil, e.Window.HeldUntil(e.now)); slowed || e.StoppedByTenant() {
		e.ExcusedUntil = webhook.Later(e.ExcusedUntil, e.now)
	}
	return err
}

// excuses reports whether a delivery's lateness is not our breach: its tenant has
// held it back, or it waits behind what was held, and that is draining.
func (e *lockedEndpoint) excuses(d *delivery.State) (bool, error) {
	if !d.RoundStartedAt.After(e.ExcusedUntil) {
		return true, nil
	}
	if e.ExcusedUntil.IsZero() || e.LastSuccessAt.Before(d.RoundStartedAt) || !e.Flowing(e.now) {
		return false, nil
	}
	behind, err := e.exists(`SELECT 1 FROM deliveries WHERE `+queuedFor+` AND priority <= $3 AND turn_at <= $4
		UNION ALL SELECT 1 FROM deliveries WHERE `+busyFor+` AND round_started_at <= $4`, e.Name, e.Tenant, d.Priority, e.ExcusedUntil)
	if behind {
		e.ExcusedUntil = webhook.Later(e.ExcusedUntil, e.now)
	}
	return behind, err
}
