// Package audit is the log of who did what, as pure rules: what an entry holds, and how much of it a customer is shown.
package audit

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Entry is one act. Its JSON is the payload of webhook.AuditEvent.
type Entry struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	// From is the actor's address, or empty.
	From string `json:"from,omitempty"`
	// ByTenant says that the actor is one of Tenant's own people or programs.
	ByTenant bool   `json:"by_tenant,omitempty"`
	Action   string `json:"action"`
	Subject
	Changes []Change `json:"changes,omitempty"`
}

// New is the entry of a caller's act, which the store gives its ID and time.
func New(by webhook.Caller, about Subject, action string, changes ...Change) Entry {
	about.Tenant = cmp.Or(by.Tenant, about.Tenant)
	return Entry{Actor: by.Name, From: by.From, ByTenant: by.IsCustomer(), Action: action, Subject: about, Changes: changes}
}

// Itself is the actor of what hookgov does unasked.
var Itself = webhook.Caller{Name: "hookgov"}

// Subject is what an act was done to. Any of it may be empty.
type Subject struct {
	Kind     Kind   `json:"subject_kind,omitempty"`
	Name     string `json:"subject,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	Tenant   string `json:"tenant,omitempty"`
}

// Kind is a subject's. The names are stored.
type Kind string

// The kinds.
const (
	Endpoint   Kind = "endpoint"
	Delivery   Kind = "delivery"
	Payload    Kind = "payload"
	Redelivery Kind = "redelivery"
	Incident   Kind = "incident"
	Revision   Kind = "revision"
	Token      Kind = "token"
	Session    Kind = "session"
	Key        Kind = "key"
	Workflow   Kind = "workflow"
)

// OfEndpoint is one as a subject.
func OfEndpoint(e webhook.Endpoint) Subject {
	return Subject{Kind: Endpoint, Name: e.Name, Endpoint: e.Name, Tenant: e.Tenant}
}

// OfDelivery is one as a subject.
func OfDelivery(d webhook.Delivery) Subject {
	return Subject{Kind: Delivery, Name: string(d.ID), Endpoint: d.Endpoint, Tenant: d.Tenant}
}

// OfRedelivery is one as a subject.
func OfRedelivery(r webhook.Redelivery) Subject {
	return Subject{Kind: Redelivery, Name: fmt.Sprint(int64(r.ID)), Endpoint: r.Filter.Endpoint, Tenant: r.Filter.Tenant}
}

// OfRevision is one as a subject.
func OfRevision(number int64) Subject { return Subject{Kind: Revision, Name: fmt.Sprint(number)} }

// Change is one field's, with any secret masked. An empty value was not set. Its JSON is a stored format.
type Change struct {
	Field string `json:"field"`
	Old   string `json:"old,omitempty"`
	New   string `json:"new,omitempty"`
}

func (c Change) String() string {
	line := c.Field + ": " + cmp.Or(c.Old, "(none)") + " → " + cmp.Or(c.New, "(none)")
	if c.Old == c.New {
		line += " (changed)"
	}
	return webhook.Printable(line)
}

// Compare lists the fields whose values differ. The two lists name the same fields, in the same order.
func Compare(before, after []Field) (changes []Change) {
	for n, was := range before {
		if is := after[n]; was.Value != is.Value {
			changes = append(changes, Change{Field: was.Name, Old: was.Value, New: is.Value})
		}
	}
	return changes
}

// Field is one part of a thing's state, as text.
type Field struct{ Name, Value string }

// TokenFields are what a token is for.
func TokenFields(t webhook.Token) []Field {
	return []Field{
		{"role", string(t.Role)}, {"tenant", t.Tenant}, {"teams", strings.Join(t.Teams, ", ")},
		Switch("no_payloads", t.NoPayloads), Switch("no_send", t.NoSending), Time("expires_at", t.ExpiresAt),
	}
}

// Switch is a field that is not set while it is off.
func Switch(name string, on bool) Field {
	if !on {
		return Field{Name: name}
	}
	return Field{name, "true"}
}

// Time is a field that is not set while it is zero.
func Time(name string, at time.Time) Field {
	if at.IsZero() {
		return Field{Name: name}
	}
	return Field{name, at.UTC().Format(time.RFC3339)}
}

// Staff is what a customer is shown in place of any name that is not one of their own people's.
const Staff = "staff"

// ConcernsTenant reports whether its tenant is shown it: their own acts, and all that is done to their endpoints and deliveries.
func (e Entry) ConcernsTenant() bool {
	return e.Tenant != "" && (e.ByTenant || e.Kind == Endpoint || e.Kind == Delivery)
}

// ForTenant leaves out who of the staff acted, from where, and the values that they set, which may name our own teams and hosts.
func (e Entry) ForTenant() Entry {
	if e.ByTenant {
		return e
	}
	named := make([]Change, len(e.Changes))
	for n, change := range e.Changes {
		named[n] = Change{Field: change.Field, Old: masked(change.Old), New: masked(change.New)}
	}
	e.Actor = Staff
	e.From = ""
	e.Changes = named
	return e
}

// masked leaves a value that was not set so.
func masked(value string) string {
	if value == "" {
		return ""
	}
	return webhook.Masked
}

// Query selects entries. A zero field selects all.
type Query struct {
	Endpoint, Tenant, Actor string
	// Until is exclusive.
	Since, Until time.Time
	// AsTenant selects only those that concern Tenant, and finds no one of the staff by name.
	AsTenant bool
}
