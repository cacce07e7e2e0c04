// Package policy holds the figures that govern deliveries, and the pure
// decisions that follow from them.
package policy

import (
	"time"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Document is a whole policy file with its secrets resolved. Its JSON is a
// stored format, in which durations are nanoseconds.
type Document struct {
	Policy
	// Endpoints is sorted by name.
	Endpoints []webhook.Endpoint `json:"endpoints"`
}

// ByName returns its endpoints.
func (d Document) ByName() map[string]webhook.Endpoint {
	named := make(map[string]webhook.Endpoint, len(d.Endpoints))
	for _, endpoint := range d.Endpoints {
		named[endpoint.Name] = endpoint
	}
	return named
}

// Policy is all of a policy file but its endpoints.
type Policy struct {
	Edition Edition `json:"edition"`
	// Revision is set in one that has been read as the live policy.
	Revision int64 `json:"-"`

	Common
	// Priorities is stored by name, where a profile's are by number.
	Priorities map[webhook.Priority]Class `json:"priorities"`

	Retention time.Duration `json:"retention"`
	// PayloadRetention, if set, is a shorter one for payloads and receivers' answers.
	PayloadRetention time.Duration `json:"payload_retention,omitempty"`
	// KeepUnsubscribed is nil where the file leaves it out.
	KeepUnsubscribed *Keeping      `json:"keep_unsubscribed,omitempty"`
	AuditRetention   time.Duration `json:"audit_retention"`
	// MaxBacklog is the ceiling on pending deliveries.
	MaxBacklog   int          `json:"max_backlog"`
	TenantLimits TenantLimits `json:"tenant_limits,omitzero"`

	Teams map[string]Team `json:"teams,omitempty"`
	// Profiles are whole: what the file leaves out of one is filled in from the one that it extends.
	Profiles       map[string]Rules `json:"profiles,omitempty"`
	TenantDefaults TenantDefaults   `json:"tenant_defaults,omitzero"`

	EventTypes map[string]EventType `json:"event_types,omitempty"`
	Transforms map[string]Transform `json:"transforms,omitempty"`
	Branding   Branding             `json:"branding,omitzero"`
	Portal     Portal               `json:"portal,omitzero"`
	Access     Access               `json:"access"`
}

// Common is what the top level and a profile both set, and store alike.
type Common struct {
	Retry      Retry      `json:"retry"`
	Timeouts   Timeouts   `json:"timeouts"`
	Circuit    Circuit    `json:"circuit"`
	Escalation Escalation `json:"escalation"`
	webhook.Inherited[bool]
	signing.Contract
}

// Governing returns what of it can bear on a delivery once that is accepted.
func (p Policy) Governing() Policy {
	p.EventTypes = nil
	p.Branding = Branding{}
	return p.GuardedAs(Policy{})
}

// EventType declares an event. Example and Schema are JSON text, and may be empty.
type EventType struct {
	Description string `json:"description,omitempty"`
	Example     string `json:"example,omitempty"`
	Schema      string `json:"schema,omitempty"`
	// Summary, if set, is CEL that gives the text of a chat message.
	Summary string `json:"summary,omitempty"`
	// Hidden leaves it out of what customers are shown.
	Hidden bool `json:"hidden,omitempty"`
	// Team is told when it fails at many customers, or goes silent for longer than ExpectEvery, if that is set.
	Team        string        `json:"team,omitempty"`
	ExpectEvery time.Duration `json:"expect_every,omitempty"`
}

// ExampleAs is its example, as a delivery would have it.
func (t EventType) ExampleAs(name string) webhook.Outgoing {
	return webhook.Outgoing{
		ID: "00000000-0000-7000-8000-000000000000", Name: name, AcceptedAt: time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.UTC),
		Payload: []byte(t.Example),
	}
}

// Branding is whose pages the web app's are.
type Branding struct {
	Name string `json:"name,omitempty"`
	// Logo is an image, as a data: URL.
	Logo string `json:"logo,omitempty"`
	// Color is written #rrggbb.
	Color string `json:"color,omitempty"`
}

// TenantDefaults stand in for what an endpoint with a tenant leaves out.
type TenantDefaults struct {
	Profile string `json:"profile,omitempty"`
}

// Retry is the wait after each failed attempt. The last step repeats.
type Retry struct {
	Schedule []time.Duration `json:"schedule"`
	// Jitter is the fraction by which a wait may be longer or shorter.
	Jitter float64 `json:"jitter"`
	// AllFailures leaves only a 410 final.
	AllFailures bool `json:"all_failures,omitempty"`
}

// Class is what a priority promises.
type Class struct {
	Deadline time.Duration `json:"deadline"`
	Attempts int           `json:"attempts"`
}

// Timeouts bound one request.
type Timeouts struct {
	// Connect covers DNS, TCP and TLS.
	Connect time.Duration `json:"connect"`
	// FirstByte runs from when the request is written.
	FirstByte time.Duration `json:"first_byte"`
	// Read covers the rest of the response.
	Read    time.Duration `json:"read"`
	Overall time.Duration `json:"overall"`
}

// Circuit configures every endpoint's breaker.
type Circuit struct {
	FailureThreshold int           `json:"failure_threshold"`
	RecoveryTimeout  time.Duration `json:"recovery_timeout"`
	HalfOpenRequests int           `json:"half_open_requests"`
	MaxHold          time.Duration `json:"max_hold"`
	// MaxRecoveryTimeout, if it is the longer, is how far RecoveryTimeout doubles as probes fail.
	MaxRecoveryTimeout time.Duration `json:"max_recovery_timeout,omitempty"`
}

// Escalation times the tiers and says where people are.
type Escalation struct {
	Tier2After       time.Duration `json:"tier2_after"`
	Tier3After       time.Duration `json:"tier3_after"`
	ResolveAfter     time.Duration `json:"resolve_after"`
	ReopenWithin     time.Duration `json:"reopen_within"`
	PostMortemWithin time.Duration `json:"postmortem_within"`
	AlertChannel     string        `json:"alert_channel"`
	InfraChannel     string        `json:"infra_channel"`
	// IncidentChannelPrefix gets the UTC date appended.
	IncidentChannelPrefix string `json:"incident_channel_prefix"`
	// Responders are Slack user IDs or e-mail addresses.
	Responders []string `json:"responders,omitempty"`
	// The StormThreshold-th incident within StormWindow, and each after it,
	// is told as part of one storm.
	StormThreshold int           `json:"storm_threshold"`
	StormWindow    time.Duration `json:"storm_window"`
	// DigestOnly makes an endpoint a customer's: its trouble is told only every DigestEvery,
	// unless StormShare of such endpoints begin to fail together.
	DigestOnly  bool          `json:"digest_only,omitempty"`
	DigestEvery time.Duration `json:"digest_every"`
	StormShare  float64       `json:"storm_share"`

	// Team is the endpoint's, and TeamPagers says which of its keys that has. For fills these in.
	Team       string     `json:"-"`
	RunbookURL string     `json:"-"`
	TeamPagers TeamPagers `json:"-"`
}

// Default returns the policy of a file that lists only endpoints.
func Default() Policy {
	return Policy{
		Edition: CurrentEdition,
		Common:  defaultCommon(),
		Priorities: map[webhook.Priority]Class{
			webhook.Critical: {Deadline: 30 * time.Second, Attempts: 5},
			webhook.High:     {Deadline: 5 * time.Minute, Attempts: 3},
			webhook.Normal:   {Deadline: time.Hour, Attempts: 2},
			webhook.Low:      {Deadline: 24 * time.Hour, Attempts: 1},
		},
		Retention:      30 * webhook.Day,
		AuditRetention: 400 * webhook.Day,
		MaxBacklog:     2_000_000,
		Access:         Access{RateLimits: RateLimits{TenantCalls: 50, StaffCalls: 1000, TestsAMinute: 30, SignInsAMinute: 60}},
	}
}

func defaultCommon() Common {
	return Common{
		Retry: Retry{
			Schedule: []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute},
			Jitter:   0.25,
		},
		Timeouts: Timeouts{Connect: 5 * time.Second, FirstByte: 10 * time.Second, Read: 25 * time.Second, Overall: 30 * time.Second},
		Circuit:  Circuit{FailureThreshold: 5, RecoveryTimeout: time.Minute, HalfOpenRequests: 3, MaxHold: 72 * time.Hour},
		Escalation: Escalation{
			Tier2After:            5 * time.Minute,
			Tier3After:            15 * time.Minute,
			ResolveAfter:          time.Minute,
			ReopenWithin:          15 * time.Minute,
			PostMortemWithin:      48 * time.Hour,
			AlertChannel:          "#alerts-webhooks",
			InfraChannel:          "#infrastructure",
			IncidentChannelPrefix: "incidents-webhook-",
			StormThreshold:        5,
			StormWindow:           5 * time.Minute,
			DigestEvery:           webhook.Day,
			StormShare:            0.3,
		},
	}
}

// Bounds on what a policy or an endpoint may ask for.
const (
	MaxAttempts = 100
	// MaxOverallTimeout lets a workflow bound an attempt without reading the policy.
	MaxOverallTimeout = 5 * time.Minute
)
