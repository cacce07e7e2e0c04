package notify

import (
	"context"
	"log/slog"
	"net/http"
	"slices"

	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Vendor is an outside service's flags of `hookgov serve`.
type Vendor interface {
	// Check refuses flags that cannot work, before anything is opened.
	Check() error
	Connect(host Host) Integration
}

// Host is what the process lends to an integration.
type Host struct {
	Installation, PublicURL string
	Actor                   PageWatcher
	Policy                  func(context.Context) (policy.Policy, error)
	// TeamKey is the routing key of a team's own audience, or empty.
	TeamKey func(context.Context, Audience) (webhook.Secret, error)
	// Alarms lists all that stand now, and Describe words the incident of one.
	Alarms   func(context.Context) ([]Alarm, error)
	Describe func(context.Context, webhook.IncidentID) (Message, error)
	// Failed counts a failure in the background, against the named integration.
	Failed func(integration string, refused bool)
	Log    *slog.Logger
}

// Alarm is an alert or a page that stands for as long as its incident calls for it.
type Alarm struct {
	Incident       webhook.IncidentID
	Endpoint, Team string
	Tier           webhook.Tier
	// Role is empty for Tier 1's alert, which wakes nobody.
	Role  Audience
	Drill bool
}

// Integration is an outside service, whether it is set up or not.
type Integration struct {
	// Name, in lower case, labels its metrics and ends the path of its Callback.
	Name   string
	Medium Medium
	// Notifier is nil if it is not set up, and Lacks are the audiences that it has no key for.
	Notifier Notifier
	Lacks    []Audience
	// ReportsBack says of a pager that it tells when a page is acknowledged or resolved.
	ReportsBack bool
	// Note, if set, is printed at start-up.
	Note   string
	Checks []Check
	// CheckTeam, if set, makes a check of one team's rules.
	CheckTeam func(policy.Escalation) Check
	// Loops run in every process.
	Loops []periodic.Loop
	// Callback and Listen, where set, take what people do there. Callback checks its own signatures.
	Callback http.Handler
	Listen   func(context.Context) error
}

// Reaches reports whether it can send to a destination.
func (i Integration) Reaches(to Destination) bool {
	return i.Medium == to.Medium && i.Notifier != nil && !slices.Contains(i.Lacks, to.Audience)
}

// SetUp reports whether its flags let it reach anyone.
func (i Integration) SetUp() bool { return i.Notifier != nil && len(i.Lacks) < len(Roles) }

// Check is a line of `hookgov doctor`. With no Run, it says Detail, and is off if it has a Mend.
type Check struct {
	Name, Detail, Mend string
	Run                func(context.Context) (detail string, err error)
}
