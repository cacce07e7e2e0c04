package delivery

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the holds that people put on an endpoint. A tenant can neither replace nor end an operator's.

// Pause holds its deliveries. reason may be empty.
func (s *EndpointState) Pause(by webhook.Caller, reason string) {
	if s.PauseBinds(by) {
		return
	}
	s.PausedBy = tenancy.AuthorOf(by)
	s.PauseReason = "paused by " + by.Name
	if reason != "" {
		s.PauseReason += ": " + reason
	}
}

// Retire pauses one that is dead for good, so that its incident can end and no other begins.
func (s *EndpointState) Retire(by string, now time.Time) {
	s.PausedBy = tenancy.Retirement
	s.PauseReason = "retired by " + by + " as dead for good"
	s.ExcusedUntil = now
}

// Resume ends a pause.
func (e *Endpoint) Resume(by webhook.Caller, now time.Time) error {
	if e.PauseBinds(by) {
		return webhook.Reject(webhook.NotPermitted, "",
			"an operator has paused %q, and a tenant's token cannot resume it; ask the operator", e.Name)
	}
	if e.PauseReason != "" {
		e.PauseReason = ""
		e.ClearedAt = now
	}
	return nil
}

// ForceOpen holds its circuit open.
func (s *EndpointState) ForceOpen(by webhook.Caller) {
	if !s.ForceBinds(by) {
		s.ForcedBy = tenancy.AuthorOf(by)
		s.Circuit = s.Circuit.Force()
	}
}

// Unforce comes before a person's release of its circuit.
func (e *Endpoint) Unforce(by webhook.Caller, now time.Time) error {
	if e.ForceBinds(by) {
		return webhook.Reject(webhook.NotPermitted, "",
			"an operator has forced the circuit of %q open, and a tenant's token cannot release it; ask the operator", e.Name)
	}
	if e.Circuit.Forced {
		e.ClearedAt = now
	}
	return nil
}

// Enable gives a disabled one a fresh start.
func (s *EndpointState) Enable(now time.Time) {
	if !s.Disabled() {
		return
	}
	s.DisabledAt = time.Time{}
	s.FailingSince = time.Time{}
	s.ClearedAt = now
	s.Circuit = s.Circuit.Reset()
	s.Types.Drop(func(f FailingType) bool { return !f.Ours })
}

// Stopped reports whether nothing goes to it until a person acts.
func (s EndpointState) Stopped() bool { return s.Disabled() || s.PauseReason != "" || s.Circuit.Forced }

// Limits on a maintenance window.
const (
	LongestWindow  = 7 * webhook.Day
	FurthestWindow = 365 * webhook.Day
)

// Maintenance asks for a window. A zero From is now, and a zero Until is Length after the start.
type Maintenance struct {
	From, Until time.Time
	Length      time.Duration
}

// Maintain gives it a window in place of any that it has.
func (e *Endpoint) Maintain(by webhook.Caller, asked Maintenance, now time.Time) error {
	from := webhook.Later(asked.From, now).Truncate(time.Microsecond)
	until := cmp.Or(asked.Until, cmp.Or(asked.From, now).Add(asked.Length)).Truncate(time.Microsecond)
	switch {
	case !until.After(from):
		return webhook.Reject(webhook.Invalid, "until", "%s is not after both the start and now; give a later end", incident.Stamp(until))
	case until.Sub(from) > LongestWindow:
		return webhook.Reject(webhook.Invalid, "until",
			"makes the window longer than %s; for longer, pause the endpoint", webhook.FormatDuration(LongestWindow))
	case from.Sub(now) > FurthestWindow:
		return webhook.Reject(webhook.Invalid, "from", "is more than %s away; check the year", webhook.FormatDuration(FurthestWindow))
	case e.Window.Covers(now) && from.After(now):
		return webhook.Reject(webhook.NotNow, "from",
			"%s is in maintenance now, and has one window at a time; set the next once this has ended", e.Name)
	}
	if err := e.EndMaintenance(by, now); err != nil {
		return err
	}
	e.Window = Window{From: from, Until: until, By: tenancy.AuthorOf(by)}
	return nil
}

// EndMaintenance ends its window now, or calls off one that has not begun.
func (e *Endpoint) EndMaintenance(by webhook.Caller, now time.Time) error {
	if e.Window.Binds(by, now) {
		return webhook.Reject(webhook.NotPermitted, "",
			"an operator has set the maintenance window of %q, and a tenant's token cannot change it; ask the operator", e.Name)
	}
	e.ClearedAt = webhook.Later(e.ClearedAt, e.Window.HeldUntil(now))
	switch {
	case e.Window.Covers(now):
		e.Window.Until = now
	case now.Before(e.Window.From):
		e.Window = Window{}
	}
	return nil
}

// Control is one of the things that people do to hold an endpoint, or to let it go.
type Control struct {
	Verb ControlVerb
	// Reason is a pause's, and Window a maintenance's.
	Reason string
	Window Maintenance
}

// ControlVerb says which.
type ControlVerb int

// The verbs.
const (
	Pausing ControlVerb = iota + 1
	Resuming
	Maintaining
	EndingMaintenance
	Enabling
)

// Deed is how the audit log words it, before the endpoint's name.
func (c Control) Deed() string {
	return [...]string{
		Pausing: "paused", Resuming: "resumed", Enabling: "enabled endpoint",
		Maintaining: "set a maintenance window for", EndingMaintenance: "ended the maintenance of",
	}[c.Verb]
}

// Obey does it.
func (e *Endpoint) Obey(by webhook.Caller, c Control, now time.Time) error {
	switch c.Verb {
	case Pausing:
		e.Pause(by, c.Reason)
	case Resuming:
		return e.Resume(by, now)
	case Maintaining:
		return e.Maintain(by, c.Window, now)
	case EndingMaintenance:
		return e.EndMaintenance(by, now)
	case Enabling:
		e.Enable(now)
	}
	return nil
}

// WouldChange is for one of many. That leaves alone a pause which it has, and resumes none that its customer, its
// receiver or a retirement has made: whoever resumes a whole team cannot mean those.
func (e Endpoint) WouldChange(by webhook.Caller, c Control, now time.Time) (bool, error) {
	before := e.EndpointState
	paused := e.PauseReason != ""
	switch {
	case !by.Covers(e.Team):
		return false, webhook.Reject(webhook.NotPermitted, "", "it is another team's")
	case paused && c.Verb == Pausing:
		return false, nil
	case paused && c.Verb == Resuming && e.PausedBy != tenancy.AuthorOf(by) && !e.PauseBinds(by):
		return false, webhook.Reject(webhook.NotNow, "", "its pause is not one of yours (%s), so resume it by its name", e.PauseReason)
	}
	err := e.Obey(by, c, now)
	return e.PauseReason != before.PauseReason || e.Window != before.Window || e.Disabled() != before.Disabled(), err
}
