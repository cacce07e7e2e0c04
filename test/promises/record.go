// Package promises judges a run of hookgov by the invariants in docs/guarantees.md.
//
// It knows only the outside: what producers were told, what receivers, people and contacts got, and what the
// API answered. It imports nothing of the product but the API's messages, and so shares no rule with it.
package promises

import (
	"time"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Record is all that a run leaves behind. Each list is in the order of time.
type Record struct {
	Setups       []Setup
	Expectations []Expectation
	Events       []Event
	Calls        []Call
	Faults       []Fault
	Requests     []Request
	Messages     []Message

	// The API's answers. The last of each is from the run's end, when every fault and hold had been lifted.
	Deliveries   []DeliverySighting
	Incidents    []IncidentSighting
	Redeliveries []*v1.Redelivery
	Reports      []*v1.GetReportResponse
	Pages        Pages
	// Audit is nil if the log was not read.
	Audit []*v1.AuditEntry
	End   time.Time

	// Slack is how far apart the records of one moment may be.
	Slack time.Duration
	// Watched says that the API was asked after each change, on a clock that no busy machine
	// can make late. Only then is it judged whether things came on time, and were true when said.
	Watched bool
}

// Span is a stretch of time, with both its ends.
type Span struct{ From, To time.Time }

func (s Span) holds(at time.Time) bool  { return !at.Before(s.From) && !at.After(s.To) }
func (s Span) overlaps(other Span) bool { return !s.From.After(other.To) && !other.From.After(s.To) }

func (s Span) widened(by time.Duration) Span { return Span{s.From.Add(-by), s.To.Add(by)} }

// Setup is how an endpoint is set up and held, until its next.
type Setup struct {
	From                        time.Time
	Endpoint, Tenant, Team, URL string
	// Gone says that it has been deleted, or removed from the policy file. The rest is then as it was.
	Gone bool
	// Events are exact names, "prefix.*" or "*". MinAmount, if set, is the least that its filter passes.
	Events    []string
	MinAmount int
	Contacts  []string
	// Transform is empty if it has none.
	Transform string
	Rules
	Holds
}

// Expectation is how long an event type may go silent, until the next. Every is zero for any time.
type Expectation struct {
	From  time.Time
	Event string
	Every time.Duration
}

// Rules are what the company's policy says of an endpoint.
type Rules struct {
	// Customer says that its trouble is its owner's, and pages no one.
	Customer, AutoRedeliver, RetriesAll bool
	Budgets                             map[v1.Priority]int
	// Limited says that it has a rate limit, or a low cap on requests at once.
	Limited bool
	MaxTier int
	// OnCall and Lead are the audiences that those pages are for.
	OnCall, Lead                string
	Tier2After, Tier3After      time.Duration
	MaxHold, DisableAfter       time.Duration
	Retention, PayloadRetention time.Duration
	Schemes                     []Scheme
	// Unbranded says that nothing which its owner gets may name MUTX or hookgov.
	Unbranded bool
}

// DefaultRules are written out from docs/policy.md, so that the checker does not ask the accused.
func DefaultRules() Rules {
	return Rules{
		Budgets: map[v1.Priority]int{critical: 5, v1.Priority_PRIORITY_HIGH: 3, v1.Priority_PRIORITY_NORMAL: 2, v1.Priority_PRIORITY_LOW: 1},
		MaxTier: 3, OnCall: "oncall", Lead: "lead", Tier2After: 5 * time.Minute, Tier3After: 15 * time.Minute,
		MaxHold: 72 * time.Hour, Retention: 30 * 24 * time.Hour,
		Schemes: []Scheme{{Header: "X-MUTX-Signature"}, {Header: "webhook-signature"}},
	}
}

// Holds keep all requests from an endpoint.
type Holds struct {
	Paused, Forced, Disabled bool
	// Retired and PausedByTenant are kinds of Paused.
	Retired, PausedByTenant bool
	Window                  Span
}

// Event is one that a producer sent. Its Span runs from the first try to the acknowledgement, and has no end if none came.
type Event struct {
	Span
	Name, Tenant, Payload string
	// Endpoint is set if it was sent to that one alone.
	Endpoint, OrderingKey string
	Priority              v1.Priority
	// Ref is what it can be erased by, as name=value. Amount is that in its payload, or zero if it has none.
	Ref    string
	Amount int
	// Batch, if set, is the same for those of one call. They are in its order.
	Batch int
	// Deliveries has the endpoint of each that the producer was told of, by its ID.
	Deliveries map[string]string
}

// Call is what a person asked of the API.
type Call struct {
	Span
	// Tenant is set if the caller is bound to one.
	By, Tenant string
	// Teams is set if the caller may act only for those.
	Teams   []string
	Request proto.Message
	Outcome Outcome
	// Answer says why it was refused.
	Answer string
}

// Outcome is what a caller was told.
type Outcome string

// The outcomes. A call that was not answered may have taken effect.
const (
	Done       Outcome = "done"
	Refused    Outcome = "refused"
	Unanswered Outcome = "not answered"
)

// Fault is one of hookgov's own, or of what it depends on.
type Fault struct {
	Span
	What string
	// Interrupts says that it may cut a request off, or lose its result.
	Interrupts bool
	// Freezes says that a worker may wake from it with a request that it had admitted before.
	Freezes bool
}

// Request is one that reached a receiver. Its Span ends with the answer, or when the sender gave up.
type Request struct {
	Span
	// Endpoint and Tenant say whose receiver it is, and Signed that the secret is one which that was given.
	Endpoint, Tenant, URL string
	Signed                bool
	// DeliveryID is empty for a test event.
	DeliveryID, Body string
	// Header is nil where a run does not record it.
	Header map[string]string
	// Status is zero if it gave none.
	Status int
	// TakenAnyway says that the status is one of its endpoint's success_statuses.
	TakenAnyway bool
	// RetryAfter is that of a 429.
	RetryAfter time.Duration
}

// Message is what a person was told.
type Message struct {
	At     time.Time
	Medium Medium
	// To is a channel, an address, or an audience such as "oncall" or "lead@payments".
	To string
	// Incident is zero if it is about none.
	Incident int64
	// Kind only names it in reports.
	Kind, Text string
}

// Medium is how that was.
type Medium string

// The media.
const (
	Post        Medium = "post"
	Page        Medium = "page"
	PageResolve Medium = "resolve of a page"
	Mail        Medium = "mail"
	// ChangeMail tells of a new URL or secret, and of no delivery.
	ChangeMail Medium = "mail of a change"
	// Warning is a mail or a post of trouble that has yet to come.
	Warning Medium = "warning"
)

// DeliverySighting is one answer of GetDelivery.
type DeliverySighting struct {
	At time.Time
	ID string
	// Delivery is nil if the API knows of none.
	Delivery *v1.Delivery
	// Payload is empty if it is gone, or was not asked for.
	Payload     string
	PayloadGone bool
}

// IncidentSighting is an incident as the API gave it at one time.
type IncidentSighting struct {
	At time.Time
	*v1.Incident
	// ListedFailed counts the failed deliveries that the log listed for it.
	ListedFailed int
}
