package incident

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Facts is what the store knows about an incident, for the diagnosis and the wording.
type Facts struct {
	*Incident
	Now time.Time
	// Grouped are a storm's members: all of them, or in a brief only a few that are open.
	Grouped []*Incident

	// Clusters count a storm's members by cause and host, the largest first.
	Clusters []Cluster
	// Subject is the endpoint that the rest describes: the incident's own, or
	// that of a storm's most pressing member.
	Subject Subject
	// Failures are its latest failed attempts in the incident, the newest first.
	Failures []webhook.Attempt
	// Changes are the latest to it or to the whole policy, the newest first.
	Changes []Change
	// Requests are a sample of the latest to it, and AllRequests of those to any endpoint, each the oldest first.
	Requests, AllRequests []Request
	// Type is set where one type of event is what fails.
	Type TypeFacts
	// Lately counts its endpoint's, or its type's, incidents within that time of this one's opening, this one among them.
	Lately int
	// LiveRevision is the policy file's.
	LiveRevision int64
	// Spread is how the other endpoints have fared.
	Spread Spread
	// Backlog counts the pending deliveries to all endpoints, where no request has failed.
	Backlog int
}

// Lately is how far back an alert counts incidents.
const Lately = 7 * webhook.Day

// Request is an attempt, as far as a diagnosis compares it with others.
type Request struct {
	Endpoint, Event, Process string
	StartedAt                time.Time
	webhook.Result
}

// TypeFacts are what is known of an event type that fails.
type TypeFacts struct {
	Event string
	Since time.Time
	// Storm is the type's own, or zero.
	Storm webhook.IncidentID
	// Tenants is how many of that storm's fail it, of the Takers that are sent it.
	Tenants, Takers int
	// Answers are the last that some of its receivers gave.
	Answers []webhook.Attempt
	// Compared says that there were payloads from both before and after, which differ in Fields.
	Compared bool
	Fields   []FieldChange
}

// FieldChange is in a payload's shape. Was is empty for a field that is new, and Is for one that is gone.
type FieldChange struct{ Path, Was, Is string }

// Cluster is those of a storm's members that fail alike on one host.
type Cluster struct {
	Symptom Symptom
	Host    string
	Members int
}

// Spread tells one receiver's trouble from many's, and theirs from ours.
type Spread struct {
	// Failing are those whose trouble began about the same time and lasts, the
	// subject among them, the commonest symptom first.
	Failing []Outbreak
	// OnHost and OfTenant count those that fail as the subject does and share that with it. Customers' count here.
	OnHost, OfTenant int
	// Succeeding have had a success and no trouble since it began.
	Succeeding int
	// Endpoints counts all that there are.
	Endpoints int
}

// Outbreak is the endpoints that have one symptom.
type Outbreak struct {
	Symptom Symptom
	// Tenants counts those without a tenant as one.
	Endpoints, Tenants, Hosts int
	// Tenant and Host are each one of theirs.
	Tenant, Host string
}

// SampledFailures is how many failed attempts a diagnosis looks at.
const SampledFailures = 200

// Subject is an endpoint in trouble.
type Subject struct {
	Name, Tenant, Host string
	// Circumstances are those of now or, once the incident has resolved, of its trouble.
	Circumstances
	Circuit breaker.State
	Queued  int
	// Silent says that no request has been made since its last failure, and none is coming.
	Silent        bool
	Symptom       Symptom
	TroubleSince  time.Time
	LastSuccessAt time.Time
	// WorkedAt is its last success before the trouble.
	WorkedAt time.Time
	Waits    Waits
	// FailingEvents are the types that it is known to fail while it takes others.
	FailingEvents []string
}

// Circumstances are what a diagnosis needs of an endpoint that no log keeps. Their JSON is a stored format.
type Circumstances struct {
	// URL is masked.
	URL string `json:"url,omitempty"`
	Holds
	AtLimit  bool `json:"at_limit,omitempty"`
	Disabled bool `json:"disabled,omitempty"`
}

// Holds are what keeps all requests from an endpoint.
type Holds struct {
	Forced      bool   `json:"forced,omitempty"`
	PauseReason string `json:"pause_reason,omitempty"`
	Removed     bool   `json:"removed,omitempty"`
	InWindow    bool   `json:"in_window,omitempty"`
}

// Remember takes in those of further trouble. The first hold stays, since what it held is still late once it ends.
func (c *Circumstances) Remember(more Circumstances) {
	*c = Circumstances{cmp.Or(c.URL, more.URL), cmp.Or(c.Holds, more.Holds), c.AtLimit || more.AtLimit, c.Disabled || more.Disabled}
}

// Change is an edit of the configuration.
type Change struct {
	At     time.Time
	Author string
	// Revision is zero for an edit made through the API, and Restores for all but a rollback.
	Revision, Restores int64
	// Diff has its secrets masked.
	Diff string
	// Shared says that it is to the whole policy. Alters is what it did to the subject's requests.
	Shared bool
	Alters Aspects
}

// View is what an escalation workflow knows of its endpoint at one moment. It
// goes into workflow histories.
type View struct {
	// Incident is the endpoint's latest; zero if it has had none.
	Incident webhook.IncidentID `json:"incident"`
	// Open is false for a storm's member or a customer's, which needs no workflow of its own.
	Open bool         `json:"open"`
	Tier webhook.Tier `json:"tier"`
	// Failed has the incidents whose deliveries still stand failed, the newest few first.
	Failed []StillFailed `json:"failed,omitempty"`
	// Superseded says that this run has shown an earlier incident, whose links lead to it.
	Superseded bool `json:"superseded,omitempty"`
	// At most one of ResolvesAt and NextTierAt is set. The second is also when a
	// storm pages for a later member, at the tier that it has.
	ResolvesAt time.Time `json:"resolves_at,omitzero"`
	NextTierAt time.Time `json:"next_tier_at,omitzero"`
	// Owed has the first unsent notice of each lane.
	Owed []OwedNotice `json:"owed,omitempty"`
	// Redeliveries and PostMortems are the children that have yet to start.
	Redeliveries []webhook.RedeliveryID `json:"redeliveries,omitempty"`
	PostMortems  []webhook.IncidentID   `json:"postmortems,omitempty"`
	// Details is Markdown for the Temporal UI.
	Details string `json:"details,omitempty"`
	// LatestRun is the address of whichever run is the newest, or empty.
	LatestRun string `json:"latest_run,omitempty"`
}

// ViewOf begins the view of a run that shows one incident, while another may be the latest.
func ViewOf(latest, shown *Incident) View {
	view := View{Incident: latest.ID, Tier: shown.Tier}
	if latest.Speaks() { // a member supersedes nothing, since no news of it would reach this workflow
		view.Superseded, view.Open, view.ResolvesAt, view.NextTierAt = shown != latest, latest.Open(), latest.ResolvesAt(), latest.NextStepAt()
	}
	return view
}

// StillFailed counts an incident's deliveries that stand failed.
type StillFailed struct {
	Incident   webhook.IncidentID `json:"incident"`
	Deliveries int                `json:"deliveries"`
}

// OwedNotice is a notice as a workflow sees it.
type OwedNotice struct {
	ID    NoticeID `json:"id"`
	Lane  string   `json:"lane"`
	Label string   `json:"label"`
}
