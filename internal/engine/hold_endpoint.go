package engine

import (
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// operate is a person's act on an endpoint that exists. did goes in the audit log and in an open incident's timeline.
func (eng *Engine) operate(ctx context.Context, by webhook.Caller, name, did string, work endpointWork) (Endpoint, error) {
	if webhook.CheckEndpointName(name) != nil {
		return Endpoint{}, NoSuchEndpoint(name)
	}
	return writing(ctx, eng, func(t *tx) (Endpoint, error) { return t.operate(by, name, did, work) })
}

func (t *tx) operate(by webhook.Caller, name, did string, work endpointWork) (result Endpoint, err error) {
	err = t.withEndpoint(name, func(e *lockedEndpoint) error {
		if e.Removed || !by.Sees(e.Tenant) {
			return NoSuchEndpoint(name)
		}
		if err := audited(by, did+" "+name, work)(e); err != nil {
			return err
		}
		result = e.Endpoint
		if e.open != nil {
			e.open.Log(e.now, by.Name, "Has %s %s.", did, name)
		}
		e.ring(delivery.ViaWorkflow)
		return nil
	})
	return result, err
}

func (eng *Engine) control(ctx context.Context, by webhook.Caller, name string, control delivery.Control) (Endpoint, error) {
	return eng.operate(ctx, by, name, control.Deed(), func(e *lockedEndpoint) error { return e.control(by, control) })
}

// control keeps the past of its windows, for the report.
func (e *lockedEndpoint) control(by webhook.Caller, control delivery.Control) error {
	ofWindow := control.Verb == delivery.Maintaining || control.Verb == delivery.EndingMaintenance
	if err := e.Obey(by, control, e.now); err != nil || !ofWindow {
		return err
	}
	if err := e.db.EndWindows(e.Name); err != nil || control.Verb == delivery.EndingMaintenance {
		return err
	}
	return e.db.InsertWindow(e.Name, e.Tenant, e.Window)
}

// Pause holds an endpoint's deliveries. reason may be empty. A tenant's leaves an operator's as it is.
func (eng *Engine) Pause(ctx context.Context, by webhook.Caller, name, reason string) (Endpoint, error) {
	return eng.control(ctx, by, name, delivery.Control{Verb: delivery.Pausing, Reason: reason})
}

// Resume ends a pause.
func (eng *Engine) Resume(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return eng.control(ctx, by, name, delivery.Control{Verb: delivery.Resuming})
}

// followPause does what an edit says of the pause, as Pause or Resume would.
func (e *lockedEndpoint) followPause(editor delivery.Editor) error {
	switch {
	case editor.Paused == nil:
		return nil
	case *editor.Paused:
		e.Pause(editor.By, editor.PauseReason)
		return e.audit(editor.By, e.asSubject(), "paused %s", e.Name)
	case e.PauseReason == "":
		return nil
	}
	if err := e.Resume(editor.By, e.now); err != nil {
		return err
	}
	return e.audit(editor.By, e.asSubject(), "resumed %s", e.Name)
}

// ForceOpen holds a circuit open until Release.
func (eng *Engine) ForceOpen(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return eng.operate(ctx, by, name, "forced open the circuit of", func(e *lockedEndpoint) error {
		e.ForceOpen(by)
		return nil
	})
}

// Release lets go of a circuit, whether it was forced or tripped.
func (eng *Engine) Release(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return eng.operate(ctx, by, name, "released the circuit of", func(e *lockedEndpoint) error {
		if err := e.Unforce(by, e.now); err != nil {
			return err
		}
		return e.release()
	})
}

func (e *lockedEndpoint) release() error {
	waiting, err := e.db.AnyWaiting(e.Name, e.Tenant)
	if err != nil {
		return err
	}
	e.moveCircuit(e.Circuit.Release(waiting, e.now))
	return nil
}

// NoteTestPassed counts a test request's success as a delivery's would.
func (eng *Engine) NoteTestPassed(ctx context.Context, by webhook.Caller, tested webhook.Endpoint) error {
	return eng.shareEndpoint(ctx, tested.Name, func(e *lockedEndpoint) error {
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
		e.ring(delivery.ViaWorkflow)
		return e.release()
	})
}

// Enable sends to a disabled endpoint again, and returns how many of its deliveries stand failed.
func (eng *Engine) Enable(ctx context.Context, by webhook.Caller, name string) (Endpoint, int, error) {
	enabled, err := eng.control(ctx, by, name, delivery.Control{Verb: delivery.Enabling})
	if err != nil {
		return Endpoint{}, 0, err
	}
	failed, err := eng.store.Read(ctx).CountFailedAt(&enabled)
	return enabled, failed, err
}

// Maintain gives an endpoint a maintenance window in place of any that it has. A zero from is now.
func (eng *Engine) Maintain(ctx context.Context, by webhook.Caller, name string, from, until time.Time, length time.Duration) (Endpoint, error) {
	return eng.control(ctx, by, name, delivery.Control{Verb: delivery.Maintaining, Window: delivery.Maintenance{From: from, Until: until, Length: length}})
}

// EndMaintenance ends a window now, or calls off one that has not begun.
func (eng *Engine) EndMaintenance(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return eng.control(ctx, by, name, delivery.Control{Verb: delivery.EndingMaintenance})
}
