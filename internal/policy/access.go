package policy

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Access says who may do what, beside the tokens. Its JSON is a stored format.
type Access struct {
	// Groups are the sign-on provider's.
	Groups map[string]Grant `json:"groups,omitempty"`
	// SlackUsers, if set, are the IDs of the only members who may press Slack's buttons.
	SlackUsers []string   `json:"slack_users,omitempty"`
	RateLimits RateLimits `json:"rate_limits"`
}

// Grant is what a group's members get.
type Grant struct {
	Role webhook.Role `json:"role"`
	webhook.Narrowing
}

// GrantedRoles are those that a person can have, the least first. Each can do all that the one before it can.
func GrantedRoles() []webhook.Role {
	return []webhook.Role{webhook.Viewer, webhook.Responder, webhook.Operator}
}

// GrantFor is all that some groups give, together. Its role is empty if they give nothing.
func (a Access) GrantFor(groups []string) Grant {
	rank := func(role webhook.Role) int { return slices.Index(GrantedRoles(), role) }
	whole := Grant{Narrowing: webhook.Narrowing{NoPayloads: true}}
	for _, group := range groups {
		grant, listed := a.Groups[group]
		switch {
		case !listed:
			continue
		case rank(grant.Role) > rank(whole.Role):
			whole.Role = grant.Role
			whole.Teams = grant.Teams
		case grant.Role == whole.Role:
			whole.Teams = eitherTeams(whole.Teams, grant.Teams)
		}
		whole.NoPayloads = whole.NoPayloads && grant.NoPayloads
	}
	return whole
}

// eitherTeams takes none for all.
func eitherTeams(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// MayPress reports whether a member of Slack may press an alert's buttons.
func (a Access) MayPress(member string) bool {
	return len(a.SlackUsers) == 0 || slices.Contains(a.SlackUsers, member)
}

// RateLimits bind each token and each session. Zero is no limit.
type RateLimits struct {
	// TenantCalls and StaffCalls are in calls, or pages, a second.
	TenantCalls  int `json:"tenant_calls"`
	StaffCalls   int `json:"staff_calls"`
	TestsAMinute int `json:"tests"`
	// SignInsAMinute binds each address.
	SignInsAMinute int `json:"sign_ins"`
}

// Portal says where the company's own app is.
type Portal struct {
	// Origins may frame the customers' pages, and be led back to. Each is in lower case, with no path.
	Origins []string `json:"origins,omitempty"`
	// ReturnURL is for where no link has given one.
	ReturnURL string `json:"return_url,omitempty"`
}

// MaxReturnURLBytes leaves one room in a cookie.
const MaxReturnURLBytes = 1000

// CheckReturn refuses an address that is not in the company's app.
func (p Portal) CheckReturn(address string) error {
	if err := webhook.CheckLine("return_url", address, MaxReturnURLBytes); err != nil {
		return err
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || strings.ContainsAny(address, `\ `) {
		return webhook.Reject(webhook.Invalid, "return_url", "is not a plain URL; write it as https://app.example.com/settings")
	}
	if origin := OriginOf(parsed); !slices.Contains(p.Origins, origin) {
		refusal := webhook.Reject(webhook.Invalid, "return_url", "leads to %s, which is not one of the sender's own sites", webhook.Shorten(origin, 100))
		return webhook.StaffMend(refusal, "add that to portal.origins in the policy file, or give another")
	}
	return nil
}

// OriginOf writes a URL's as a browser does.
func OriginOf(address *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// ReturnFor is where a customer is led: to an address that a link gave, while that is in the company's app, or else to the policy's. It may be empty.
func (p Portal) ReturnFor(given string) string {
	if p.CheckReturn(given) == nil {
		return given
	}
	return p.ReturnURL
}

// GuardedAs returns it with another's rules of access, which only an operator may change.
func (p Policy) GuardedAs(other Policy) Policy {
	p.Access = other.Access
	p.Portal = other.Portal
	p.AuditRetention = other.AuditRetention
	return p
}

// RestoredByResponder returns it with the live policy's rules of access, and with no retention shorter than that has.
func (p Policy) RestoredByResponder(live Policy) Policy {
	p.Retention = max(p.Retention, live.Retention)
	if live.PayloadRetention == 0 || p.PayloadRetention != 0 && p.PayloadRetention < live.PayloadRetention {
		p.PayloadRetention = live.PayloadRetention
	}
	return p.GuardedAs(live)
}

// ShownTo leaves the hidden event types out for a customer, and for whoever acts for one.
func (p Policy) ShownTo(caller webhook.Caller) map[string]EventType {
	if caller.Tenant == "" && caller.Role != webhook.Portal {
		return p.EventTypes
	}
	shown := map[string]EventType{}
	for name, declared := range p.EventTypes {
		if !declared.Hidden {
			shown[name] = declared
		}
	}
	return shown
}
