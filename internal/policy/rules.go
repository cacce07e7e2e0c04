package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Rules govern one endpoint: a profile, with its team's and its own settings laid over it. Its JSON is a stored format.
type Rules struct {
	Common
	// Priorities is indexed by priority.
	Priorities    [webhook.Low + 1]Class `json:"priorities"`
	AutoRedeliver bool                   `json:"auto_redeliver,omitempty"`
	// An endpoint that has failed for NotifyAfter is told of, and one that has for DisableAfter is disabled, unless that is zero.
	NotifyAfter  time.Duration `json:"notify_after"`
	DisableAfter time.Duration `json:"disable_after,omitempty"`
	// FormerFirstByte is set where the time-out is the customer profile's default, to what earlier editions made of the same file.
	FormerFirstByte time.Duration `json:"-"`
	// Reshaping is set where Transform is. For fills it in.
	Reshaping Reshaping `json:"-"`
}

// The profiles that need no defining.
const (
	// DefaultProfile is the top level of the policy file.
	DefaultProfile = "default"
	// CustomerProfile is for receivers that are somebody else's to mend.
	CustomerProfile = "customer"
)

// customersFirstByte is the most that Standard Webhooks advises, and that Svix allows, so receivers are built to it.
const customersFirstByte = 30 * time.Second

// ForCustomers lays over some rules what Standard Webhooks advises.
func (r Rules) ForCustomers() Rules {
	r.Retry.AllFailures, r.Retry.Schedule = true, []time.Duration{
		5 * time.Second, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 14 * time.Hour, 20 * time.Hour, 24 * time.Hour,
	}
	for _, priority := range webhook.Priorities {
		r.Priorities[priority].Attempts = len(r.Retry.Schedule) + 1
	}
	r.Circuit.MaxRecoveryTimeout, r.Escalation.DigestOnly = time.Hour, true
	r.AutoRedeliver, r.DisableAfter, r.Workflow = true, 5*webhook.Day, webhook.OnFailure
	r.FormerFirstByte = r.Timeouts.FirstByte
	r.Timeouts.FirstByte = max(r.Timeouts.FirstByte, customersFirstByte)
	return r
}

// ProfileNames lists all that an endpoint may name.
func (p Policy) ProfileNames() []string {
	names := slices.AppendSeq([]string{DefaultProfile, CustomerProfile}, maps.Keys(p.Profiles))
	slices.Sort(names)
	return slices.Compact(names)
}

// ProfileOf names an endpoint's profile. One that a rollback has taken away counts as not named, so that a customer's still pages no one.
func (p Policy) ProfileOf(endpoint webhook.Endpoint) string {
	_, defined := p.Profiles[endpoint.Profile]
	switch {
	case defined, endpoint.Profile == DefaultProfile, endpoint.Profile == CustomerProfile:
		return endpoint.Profile
	case endpoint.Tenant != "":
		return p.TenantsProfile()
	}
	return DefaultProfile
}

// Profile returns one by name, or else the default.
func (p Policy) Profile(name string) Rules {
	if rules, defined := p.Profiles[name]; defined {
		return rules
	}
	rules := Rules{Common: p.Common, NotifyAfter: 15 * time.Minute}
	for _, priority := range webhook.Priorities {
		rules.Priorities[priority] = p.Priorities[priority]
	}
	switch {
	case name != CustomerProfile:
		return rules
	case p.Edition < CurrentEdition:
		return rules.ForCustomers().withFormerFirstByte()
	}
	return rules.ForCustomers()
}

// For returns an endpoint's rules. It is the only reader of the policy's own figures, which the
// linter enforces. The zero endpoint stands for what has none, such as a storm.
func (p Policy) For(endpoint webhook.Endpoint) Rules {
	rules := p.Profile(p.ProfileOf(endpoint))
	for priority, attempts := range endpoint.Attempts {
		if priority.Valid() {
			rules.Priorities[priority].Attempts = attempts
		}
	}
	if endpoint.AutoRedeliver != nil {
		rules.AutoRedeliver = *endpoint.AutoRedeliver
	}
	rules.Inherited = overridden(rules.Inherited, endpoint.Inherited)
	rules.Workflow = cmp.Or(rules.Workflow, webhook.Always)
	if rules.Transform == NoTransform {
		rules.Transform = ""
	}
	if rules.Transform != "" {
		rules.Reshaping = p.Reshaping(rules.Transform)
	}
	rules.Escalation = p.Teams[endpoint.Team].over(rules.Escalation, endpoint.Team)
	if limit := rules.DisableAfter; limit != 0 { // however short that is, its contacts are told and it is probed first
		rules.NotifyAfter = min(rules.NotifyAfter, limit/4)
		rules.Circuit.MaxRecoveryTimeout = min(rules.Circuit.MaxRecoveryTimeout, limit/20)
	}
	return rules
}

// overridden lays what an endpoint has set over its profile's settings.
func overridden(profile webhook.Inherited[bool], own webhook.Inherited[*bool]) webhook.Inherited[bool] {
	if own == (webhook.Inherited[*bool]{}) { // the usual case, which every delivery meets, needs no reflection
		return profile
	}
	merged := profile
	into, from := reflect.ValueOf(&merged).Elem(), reflect.ValueOf(own)
	for n := range from.NumField() {
		if value := from.Field(n); !value.IsZero() {
			into.Field(n).Set(reflect.Indirect(value))
		}
	}
	return merged
}

// Schemes are those that sign its requests. The caller must not change them.
func (r Rules) Schemes() []signing.Scheme { return r.Contract.Schemes(r.SvixHeaders) }

// Budget is how many attempts a delivery gets in each round.
func (r Rules) Budget(priority webhook.Priority) int { return r.Priorities[priority].Attempts }

// Warning is how long before an endpoint is disabled its contacts are warned: a day, of five.
func (r Rules) Warning() time.Duration { return r.DisableAfter / 5 }
