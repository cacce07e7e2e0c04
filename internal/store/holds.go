package store

import (
	"context"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Pause holds an endpoint's deliveries. reason may be empty. A tenant's leaves an operator's as it is.
func (s *Store) Pause(ctx context.Context, by webhook.Caller, name, reason string) (Endpoint, error) {
	return s.operate(ctx, by, name, "paused", func(e *lockedEndpoint) error {
		if e.PauseBinds(by) {
			return nil
		}
		if e.PauseReason, e.PausedBy = "paused by "+by.Name, tenancy.AuthorOf(by); reason != "" {
			e.PauseReason += ": " + reason
		}
		return nil
	})
}

// Resume ends a pause.
func (s *Store) Resume(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "resumed", func(e *lockedEndpoint) error {
		if e.PauseBinds(by) {
			return webhook.Reject(webhook.NotPermitted, "", "an operator has paused %q, and a tenant's token cannot resume it; ask the operator", name)
		}
		e.PauseReason = ""
		return nil
	})
}

// PauseBinds reports whether it has a pause that the caller may neither end nor read.
func (s EndpointState) PauseBinds(caller webhook.Caller) bool {
	return s.PauseReason != "" && s.PausedBy.Binds(caller)
}

// HoldBinds reports whether it has a pause or a forced circuit that the caller may not end.
func (s EndpointState) HoldBinds(caller webhook.Caller) bool {
	return s.PauseBinds(caller) || s.forceBinds(caller)
}

func (s EndpointState) forceBinds(caller webhook.Caller) bool {
	return s.Circuit.Forced && s.forcedBy.Binds(caller)
}

func (s EndpointState) retired() bool { return s.PauseReason != "" && s.PausedBy == tenancy.Retirement }

// ForceOpen holds a circuit open until Release.
func (s *Store) ForceOpen(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "forced open the circuit of", func(e *lockedEndpoint) error {
		if !e.forceBinds(by) {
			e.forcedBy = tenancy.AuthorOf(by)
			e.moveCircuit(e.Circuit.Force())
		}
		return nil
	})
}

// Release lets go of a circuit, whether it was forced or tripped.
func (s *Store) Release(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "released the circuit of", func(e *lockedEndpoint) error {
		if e.forceBinds(by) {
			return webhook.Reject(webhook.NotPermitted, "", "an operator has forced the circuit of %q open, and a tenant's token cannot release it; ask the operator", name)
		}
		return e.release()
	})
}

func (e *lockedEndpoint) release() error {
	waiting, err := e.waiting()
	e.moveCircuit(e.Circuit.Release(waiting, e.now))
	return err
}

// dropHolds gives an endpoint a fresh start, but for the holds that bind its new holder.
func (e *lockedEndpoint) dropHolds(holder webhook.Caller) {
	if !e.PauseBinds(holder) {
		e.PauseReason = ""
	}
	if !e.forceBinds(holder) {
		e.Circuit = breaker.Circuit{Generation: e.Circuit.Generation + 1}
	}
}

// NoteTestPassed counts a test request's success as a delivery's would.
func (s *Store) NoteTestPassed(ctx context.Context, by webhook.Caller, tested webhook.Endpoint) error {
	return s.inLane(ctx, tested.Name, func(e *lockedEndpoint) error {
		if !e.serves(tested.Tenant) || e.URL != tested.URL {
			return nil
		}
		if e.succeed(); e.open != nil {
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
// deliveries back, or it is retired. Every change to either passes through here.
func (e *lockedEndpoint) excuseIfSelfHeld() (err error) {
	held := e.retired() || e.PauseReason != "" && e.PausedBy == tenancy.Tenant || e.Circuit.Forced && e.forcedBy == tenancy.Tenant
	if !held {
		held, err = e.atTenantsLimit()
	}
	if held {
		e.excusedUntil = webhook.Later(e.excusedUntil, e.now)
	}
	return err
}

func (e *lockedEndpoint) atTenantsLimit() (bool, error) {
	if e.Tenant == "" || e.Owner != webhook.OwnedByAPI || e.Removed || e.PauseReason != "" || e.Circuit.State(e.now) != breaker.Closed {
		return false, nil
	}
	atLimit := e.ceilings.TenantLimitsRate(e.Endpoint.Endpoint) && e.nextSlotAt.After(e.now)
	if !atLimit && e.ceilings.TenantLimitsInFlight(e.Endpoint.Endpoint) {
		busy, err := e.load(e.Name)
		if err != nil {
			return false, err
		}
		atLimit = busy.sending >= e.MaxInFlight
	}
	if !atLimit {
		return false, nil
	}
	return e.exists(`SELECT 1 FROM deliveries WHERE `+queuedFor, e.Name, e.Tenant)
}

// excuses reports whether a delivery's lateness is not our breach: its tenant has
// held it back, or it waits behind what was held, and that is draining.
func (e *lockedEndpoint) excuses(d *deliveryRow) (bool, error) {
	if !d.roundStartedAt.After(e.excusedUntil) {
		return true, nil
	}
	if e.excusedUntil.IsZero() || e.LastSuccessAt.Before(d.roundStartedAt) || e.PauseReason != "" || e.Circuit.State(e.now) != breaker.Closed {
		return false, nil
	}
	behind, err := e.exists(`SELECT 1 FROM deliveries WHERE `+queuedFor+` AND priority <= $3 AND turn_at <= $4
		UNION ALL SELECT 1 FROM deliveries WHERE `+busyFor+` AND round_started_at <= $4`, e.Name, e.Tenant, d.Priority, e.excusedUntil)
	if behind {
		e.excusedUntil = webhook.Later(e.excusedUntil, e.now)
	}
	return behind, err
}
