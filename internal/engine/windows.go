package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Limits on a maintenance window.
const (
	LongestWindow  = 7 * webhook.Day
	FurthestWindow = 365 * webhook.Day
)

// Maintain gives an endpoint a maintenance window in place of any that it has. A zero from is now.
func (s *Engine) Maintain(ctx context.Context, by webhook.Caller, name string, from, until time.Time, length time.Duration) (Endpoint, error) {
	return s.operate(ctx, by, name, "set a maintenance window for", func(e *lockedEndpoint) error {
		window := delivery.Window{From: webhook.Later(from, e.now).Truncate(time.Microsecond), By: tenancy.AuthorOf(by)}
		if window.Until = until.Truncate(time.Microsecond); until.IsZero() {
			window.Until = cmp.Or(from, e.now).Add(length).Truncate(time.Microsecond)
		}
		switch {
		case !window.Until.After(window.From):
			return webhook.Reject(webhook.Invalid, "until", "%s is not after both the start and now; give a later end", incident.Stamp(window.Until))
		case window.Until.Sub(window.From) > LongestWindow:
			return webhook.Reject(webhook.Invalid, "until", "makes the window longer than %s; for longer, pause the endpoint", webhook.FormatDuration(LongestWindow))
		case window.From.Sub(e.now) > FurthestWindow:
			return webhook.Reject(webhook.Invalid, "from", "is more than %s away; check the year", webhook.FormatDuration(FurthestWindow))
		case e.Window.Covers(e.now) && window.From.After(e.now):
			return webhook.Reject(webhook.NotNow, "from", "%s is in maintenance now, and has one window at a time; set the next once this has ended", name)
		}
		if err := e.endWindow(by); err != nil {
			return err
		}
		e.Window = window
		return e.exec(`INSERT INTO windows (endpoint, tenant, from_at, until_at) VALUES ($1, $2, $3, $4)`, name, e.Tenant, window.From, window.Until)
	})
}

// EndMaintenance ends a window now, or calls off one that has not begun.
func (s *Engine) EndMaintenance(ctx context.Context, by webhook.Caller, name string) (Endpoint, error) {
	return s.operate(ctx, by, name, "ended the maintenance of", func(e *lockedEndpoint) error { return e.endWindow(by) })
}

func (e *lockedEndpoint) endWindow(by webhook.Caller) error {
	switch e.ClearedAt = webhook.Later(e.ClearedAt, e.Window.HeldUntil(e.now)); {
	case e.Window.Binds(by, e.now):
		return webhook.Reject(webhook.NotPermitted, "", "an operator has set the maintenance window of %q, and a tenant's token cannot change it; ask the operator", e.Name)
	case e.Window.Covers(e.now):
		e.Window.Until = e.now
	case e.now.Before(e.Window.From):
		e.Window = delivery.Window{}
	}
	return cmp.Or(e.exec(`DELETE FROM windows WHERE endpoint = $1 AND from_at >= $2`, e.Name, e.now),
		e.exec(`UPDATE windows SET until_at = $2 WHERE endpoint = $1 AND until_at > $2`, e.Name, e.now))
}

// Maintenance is the time that an endpoint has spent in windows.
type Maintenance struct {
	Endpoint string
	Length   time.Duration
}

// MaintenanceReport is Report for the time in maintenance.
func (s *Engine) MaintenanceReport(ctx context.Context, since, until time.Time, scope Scope, tenant string) (report []Maintenance, err error) {
	t := s.read(ctx)
	until = webhook.Earliest(until, t.now)
	var where conditions
	where.add(`until_at > ? AND from_at < ?`, since, until)
	if scope.narrow(&where); tenant != "" {
		where.add(`tenant = ?`, tenant)
	}
	var endpoint string
	var window delivery.Window
	err = t.get(`SELECT endpoint, from_at, until_at FROM windows `+where.String()+` ORDER BY endpoint`, where.args...).forEach(func() {
		if len(report) == 0 || report[len(report)-1].Endpoint != endpoint {
			report = append(report, Maintenance{Endpoint: endpoint})
		}
		report[len(report)-1].Length += max(0, webhook.Earliest(window.Until, until).Sub(webhook.Later(window.From, since)))
	}, &endpoint, &window.From, &window.Until)
	return report, err
}
