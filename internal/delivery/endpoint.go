package delivery

import (
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Endpoint is an endpoint with its state and its rules. A removed one keeps only what says who hears of its deliveries.
type Endpoint struct {
	webhook.Endpoint
	EndpointState
	Rules   policy.Rules
	Owner   webhook.Owner
	Removed bool
	// URLBy last set its URL, and TokenURLBy that of its OAuth 2 tokens.
	URLBy, TokenURLBy tenancy.Author
	Ceilings          tenancy.Ceilings
}

// EndpointState is what deliveries and operators change.
type EndpointState struct {
	Circuit breaker.Circuit
	// PauseReason is empty unless it is paused.
	PauseReason string
	// PausedBy and ForcedBy count only while it is paused, or its circuit is forced.
	PausedBy, ForcedBy          tenancy.Author
	LastSuccessAt, FailingSince time.Time
	// Incident is the open one, or zero.
	Incident webhook.IncidentID
	// NextSlotAt is when its rate limit allows the next request.
	NextSlotAt time.Time
	// ExcusedUntil is when its own tenant last held its deliveries back.
	ExcusedUntil time.Time
	FailureHistory
	Window  Window
	Holding Holding
	// WarnedAt is when its owner was last warned of deliveries that near the retention's end.
	WarnedAt time.Time
	// UndeliveredAt is when its owner was last told of those, or of failed ones.
	UndeliveredAt time.Time
	// Rotated says that its secret was changed here, so that a file to import may have an older one.
	Rotated bool
	// ReviewAt is when time alone next changes it, or zero.
	ReviewAt time.Time
	// LastShape is that of its latest request.
	LastShape webhook.ShapeID
	// NamedAt is when it took the name of a deleted one, or zero.
	NamedAt time.Time

	Watch
	// SuspectSince is that of its Types, by which a survey finds it.
	SuspectSince time.Time
}

// Window is a time of maintenance. The zero value is none.
type Window struct {
	From, Until time.Time
	By          tenancy.Author
}

// Covers reports whether a time is within it.
func (w Window) Covers(at time.Time) bool { return !at.Before(w.From) && at.Before(w.Until) }

// HeldUntil is how far it has got by a time, or zero if it has not begun.
func (w Window) HeldUntil(now time.Time) time.Time {
	if now.Before(w.From) || w.Until.IsZero() {
		return time.Time{}
	}
	return webhook.Earliest(now, w.Until)
}

// Binds reports whether it has yet to end, and the caller may not change it.
func (w Window) Binds(caller webhook.Caller, now time.Time) bool {
	return now.Before(w.Until) && w.By.Binds(caller)
}

// PauseBinds reports whether it has a pause that the caller may neither end nor read.
func (s EndpointState) PauseBinds(caller webhook.Caller) bool {
	return s.PauseReason != "" && s.PausedBy.Binds(caller)
}

// ForceBinds reports whether it has a forced circuit that the caller may not release.
func (s EndpointState) ForceBinds(caller webhook.Caller) bool {
	return s.Circuit.Forced && s.ForcedBy.Binds(caller)
}

// Retired reports whether an operator has called it dead for good.
func (s EndpointState) Retired() bool { return s.PauseReason != "" && s.PausedBy == tenancy.Retirement }

// DropHolds gives it a fresh start, but for the holds that bind its new holder.
func (s *EndpointState) DropHolds(holder webhook.Caller, now time.Time) {
	s.FailingSince, s.FailureHistory = time.Time{}, FailureHistory{ClearedAt: now}
	s.Watch = Watch{}
	if !s.Window.Binds(holder, now) {
		s.Window = Window{}
	}
	if !s.PauseBinds(holder) {
		s.PauseReason = ""
	}
	if !s.ForceBinds(holder) {
		s.Circuit = breaker.Circuit{Generation: s.Circuit.Generation + 1}
	}
}

// Flowing reports whether no pause, window or circuit holds its deliveries.
func (s EndpointState) Flowing(now time.Time) bool {
	return s.PauseReason == "" && !s.Window.Covers(now) && s.Circuit.State(now) == breaker.Closed
}

// StoppedByTenant reports whether its own tenant has paused it or forced its circuit, or it is retired.
func (s EndpointState) StoppedByTenant() bool {
	return s.Retired() || s.PauseReason != "" && s.PausedBy == tenancy.Tenant || s.Circuit.Forced && s.ForcedBy == tenancy.Tenant
}

// SlowedByTenant says whether its deliveries wait for a rate limit that is its tenant's
// own choice, and whether they would if they filled its concurrency cap.
func (e *Endpoint) SlowedByTenant(now time.Time) (byRate, ifFull bool) {
	if e.Tenant == "" || e.Owner != webhook.OwnedByAPI || e.Removed || !e.Flowing(now) {
		return false, false
	}
	return e.Ceilings.TenantLimitsRate(e.Endpoint) && e.NextSlotAt.After(now), e.Ceilings.TenantLimitsInFlight(e.Endpoint)
}

// HidesURL reports whether its tenant is kept from its URL, which is an address of ours that an operator has set.
func (e *Endpoint) HidesURL() bool { return hiddenFromTenant(e.URL, e.URLBy) }

// HidesTokenURL is the same for that of its OAuth 2 tokens.
func (e *Endpoint) HidesTokenURL() bool { return hiddenFromTenant(e.OAuth2.TokenURL, e.TokenURLBy) }

// Hides reports whether a setting, by its key, is one of those two.
func (e *Endpoint) Hides(setting string) bool {
	return setting == "url" && e.HidesURL() || setting == "oauth2.token_url" && e.HidesTokenURL()
}

// HoldFields are what people change of it beside its settings, as one of them may know it.
func (e *Endpoint) HoldFields(by webhook.Caller) []audit.Field {
	reason := e.PauseReason
	if e.PauseBinds(by) {
		reason = webhook.Masked
	}
	return []audit.Field{
		audit.Switch("paused", e.PauseReason != ""), {Name: "pause_reason", Value: reason}, audit.Switch("circuit_forced", e.Circuit.Forced),
		audit.Time("disabled_at", e.DisabledAt), audit.Time("maintenance_from", e.Window.From), audit.Time("maintenance_until", e.Window.Until),
	}
}

// ShowsDetail reports whether its tenant may read why a request failed. The network's own errors name our resolvers, proxies and addresses.
func (e *Endpoint) ShowsDetail(result webhook.Result) bool {
	switch result.Kind {
	case webhook.ConnectionFailed:
		return result.Detail == webhook.NotTLS
	case webhook.NoToken:
		return strings.HasPrefix(result.Detail, webhook.TokenRefusal) && e.OAuth2.TokenURL != "" && !e.HidesTokenURL()
	case webhook.Redirect, webhook.BadCertificate: // which name the receiver's own hosts
		return e.URL != "" && !e.HidesURL()
	case webhook.FirstByteTimeout, webhook.ReadTimeout, webhook.OverallTimeout, webhook.BadSignature, webhook.ClientError:
		return true
	}
	return false
}

func hiddenFromTenant(url string, by tenancy.Author) bool {
	return by != tenancy.Tenant && weburl.LooksInternal(url)
}

// Serves reports whether it takes a tenant's deliveries. Each belongs to its tenant
// for good, whoever has the endpoint's name later.
func (e *Endpoint) Serves(tenant string) bool {
	return !e.Removed && !e.Disabled() && e.Tenant == tenant
}

// CameAfter reports whether a delivery was to a deleted endpoint that had its name before.
func (s EndpointState) CameAfter(d *State) bool {
	return d.Stage == Ended && d.FinishedAt.Before(s.NamedAt)
}

// IsGoneFor reports whether the endpoint that a delivery was for is no more.
func (e *Endpoint) IsGoneFor(d *State) bool {
	return e.Removed || e.Tenant != d.Tenant || e.CameAfter(d)
}

// Orphaned is the verdict on the deliveries that it no longer serves. An edit of the policy
// file fails them, which raises an incident and lets them be redelivered after a rollback.
func (e *Endpoint) Orphaned() Verdict {
	switch {
	case e.Disabled() && !e.Removed:
		return fail(incident.Dropped, Missed)
	case e.Owner == webhook.OwnedByAPI:
		return Cancel(deleted)
	case e.Removed:
		return fail(incident.Dropped, removed)
	default:
		return fail(incident.Dropped, "the policy file gave its endpoint to another tenant")
	}
}
