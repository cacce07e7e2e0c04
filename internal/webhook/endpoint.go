package webhook

import (
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Limits on an endpoint's names.
const (
	MaxEndpointNameBytes = 100
	MaxTenantBytes       = 64
)

// MaxImportedEndpoints bounds one call of an import, which is one transaction.
const MaxImportedEndpoints = 10_000

// DefaultMaxInFlight caps the requests under way to one endpoint.
const DefaultMaxInFlight = 20

// Endpoint is a receiver and how to reach it. Its JSON is a stored format.
type Endpoint struct {
	Name        string `json:"name"`
	Tenant      string `json:"tenant,omitempty"`
	Description string `json:"description,omitempty"`
	URL         string `json:"url"`
	// Team and Profile name entries of the policy file. Contacts are e-mail addresses.
	Team     string   `json:"team,omitempty"`
	Profile  string   `json:"profile,omitempty"`
	Contacts []string `json:"contacts,omitempty"`
	// Events holds exact names, "prefix.*" or "*".
	Events []string `json:"events"`
	// Filter, if set, is a CEL expression that those events must also pass.
	Filter string `json:"filter,omitempty"`
	Inherited[*bool]
	// AutoRedeliver, if set, overrides its profile's. The policy's top level has no such key.
	AutoRedeliver *bool `json:"auto_redeliver,omitempty"`

	Secret Secret `json:"secret"`
	// PreviousSecret is the one being rotated out. It signs until OverlapUntil,
	// or for as long as it is set where that is zero.
	PreviousSecret Secret    `json:"previous_secret,omitempty"`
	OverlapUntil   time.Time `json:"overlap_until,omitzero"`

	// Headers has canonical names. Any value may be a credential.
	Headers  map[string]Secret `json:"headers,omitempty"`
	Username string            `json:"username,omitempty"`
	Password Secret            `json:"password,omitempty"`
	OAuth2   OAuth2            `json:"oauth2,omitzero"`
	// ClientCert, ClientKey and CA are PEM.
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  Secret `json:"client_key,omitempty"`
	CA         string `json:"ca,omitempty"`

	// SuccessStatuses count as a 2xx does. They are in order.
	SuccessStatuses []int32 `json:"success_statuses,omitempty"`
	VerifyResponse  bool    `json:"verify_response,omitempty"`
	MaxInFlight     int     `json:"max_in_flight"`
	// RateLimit is in requests a second; zero is no limit.
	RateLimit float64 `json:"rate_limit,omitempty"`
	// Attempts overrides the priorities' budgets.
	Attempts map[Priority]int `json:"attempts,omitempty"`
	MaxTier  Tier             `json:"max_tier"`
}

// Inherited has the settings that the policy's top level, a profile and an endpoint can each set. An endpoint's
// zero leaves one to its profile, so its switches are pointers. Its JSON is a stored format.
type Inherited[Switch bool | *bool] struct {
	Workflow    Workflow   `json:"workflow,omitempty"`
	Body        BodyFormat `json:"body,omitempty"`
	SvixHeaders Switch     `json:"svix_headers,omitempty"`
	// Transform names one of the policy's, or a built-in one.
	Transform string `json:"transform,omitempty"`
}

// Settings declares an endpoint's settings, in the order of `endpoint show`. A new one is a row here and a field above:
// of Inherited if the policy and its profiles can set it too, and else of Endpoint.
var Settings = []Setting{
	{Key: "url", Label: "URL", ShapesRequest: true, Placeholder: "URL", Help: "Where its webhooks go."},
	{Key: "events", Label: "Events", Alias: "event", Placeholder: "FILTER", Help: "Exact names, prefix.* or * (the default)."},
	{
		Key: "filter", Label: "Filter",
		Placeholder: "CEL", Help: "What an event must also pass, such as 'has(payload.amount) && payload.amount > 100'. An empty one is none.",
	},
	{
		Key: "transform", Label: "Transform", ShapesRequest: true, MaxBytes: MaxTenantBytes, Clearable: true,
		Placeholder: "NAME", Help: "One of the policy's, or slack, discord, teams or none. By default, its profile's.",
	},
	{
		Key: "body", Label: "Body", ShapesRequest: true, Choices: choices(EnvelopeBody, PayloadBody, StandardBody, CloudEventsBody),
		Placeholder: "FORMAT", Help: "envelope, payload, standard or cloudevents. By default, its profile's.",
	},
	{
		Key: "svix_headers", Label: "Svix headers", ShapesRequest: true,
		Help: "Also send svix-id, svix-timestamp and svix-signature. By default, as its profile.",
	},
	{Key: "tenant", Label: "Tenant", Placeholder: "NAME", Help: "The tenant that it belongs to."},
	{Key: "team", Label: "Team", Clearable: true, Placeholder: "NAME", Help: "The policy's team that is told of its trouble."},
	{Key: "profile", Label: "Profile", Clearable: true, Placeholder: "NAME", Help: "default, customer, or one of the policy's own."},
	{
		Key: "workflow", Label: "Workflow", Choices: choices(Always, OnFailure),
		Placeholder: "WHEN", Help: "always, or on_failure for one only at a long wait or a failure for good. By default, its profile's.",
	},
	{
		Key: "contacts", Label: "Contacts", Clearable: true,
		Alias: "contact", Placeholder: "ADDRESS", Help: "Who is mailed when it fails; up to 5.",
	},
	{Key: "description", Label: "Description", MaxBytes: 1000, Placeholder: "TEXT", Help: "What it is, for people."},
	{Key: "headers", Compound: true},
	{Key: "basic_auth", Compound: true},
	{Key: "oauth2", Compound: true},
	{Key: "tls", Compound: true},
	{
		Key: "success_statuses", Label: "Also a success", ShapesRequest: true, Clearable: true,
		Placeholder: "STATUS", Help: "Statuses beside 2xx with which it takes an event, such as 302.",
	},
	{Key: "verify_response", Label: "Verify response", ShapesRequest: true, Help: "Count a 2xx only if it is signed."},
	{
		Key: "auto_redeliver", Label: "Auto-redeliver",
		Help: "Redeliver an incident's failed deliveries once, on recovery. By default, as its profile.",
	},
	{
		Key: "max_in_flight", Label: "Max in flight", Least: 1, Most: 1000, Default: DefaultMaxInFlight,
		Placeholder: "N", Help: "The most requests under way at once (20 by default).",
	},
	{
		Key: "rate_limit", Label: "Rate limit", Unit: "a second", Least: 0.0001, Most: 100_000,
		Placeholder: "N", Help: "The most requests a second; 0 is no limit.",
	},
	{Key: "attempts", Compound: true},
	{
		Key: "max_tier", Label: "Max tier", Least: float64(TierAutomated), Most: float64(TierEngineering), Default: float64(TierEngineering),
		Placeholder: "N", Help: "The last tier that its incidents reach, from 1 to 3.",
	},
}

// OAuth2 is how to get a token for a receiver, by the client credentials grant. Its JSON is a stored format.
type OAuth2 struct {
	TokenURL     string `json:"token_url"`
	ClientID     string `json:"client_id"`
	ClientSecret Secret `json:"client_secret"`
	// Scope has spaces between the scopes, as on the wire.
	Scope    string `json:"scope,omitempty"`
	Audience string `json:"audience,omitempty"`
	// Resource has spaces between the resource indicators of RFC 8707.
	Resource string `json:"resource,omitempty"`
}

// TokenRefusal begins the detail of a NoToken where that is the token server's own answer, and no error of the network.
const TokenRefusal = "the token server answered "

// Workflow says which deliveries get one. The names are stored, and the zero value acts as Always.
type Workflow string

// The choices.
const (
	Always Workflow = "always"
	// OnFailure makes attempts directly, and starts a workflow only for a long wait or a failure for good.
	OnFailure Workflow = "on_failure"
)

// Owner says who may change an endpoint.
type Owner string

// The owners.
const (
	OwnedByFile Owner = "file"
	OwnedByAPI  Owner = "api"
)

// Clone returns a copy that shares nothing with it.
func (e Endpoint) Clone() Endpoint {
	e.Events, e.Contacts, e.Headers, e.Attempts = slices.Clone(e.Events), slices.Clone(e.Contacts), maps.Clone(e.Headers), maps.Clone(e.Attempts)
	e.SuccessStatuses = slices.Clone(e.SuccessStatuses)
	return e
}

// Host is the receiver's, with its port if the URL has one.
func (e Endpoint) Host() string {
	parsed, err := url.Parse(e.URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Host)
}

// ReachedLike reports whether two endpoints' requests go to the same URL, with the
// same credentials, and are judged alike.
func (e Endpoint) ReachedLike(other Endpoint) bool {
	for _, setting := range Settings {
		if setting.ShapesRequest && !reflect.DeepEqual(setting.Of(&e).Interface(), setting.Of(&other).Interface()) {
			return false
		}
	}
	return e.Secret == other.Secret && e.PreviousSecret == other.PreviousSecret && maps.Equal(e.Headers, other.Headers) &&
		e.Username == other.Username && e.Password == other.Password && e.OAuth2 == other.OAuth2 &&
		e.ClientCert == other.ClientCert && e.ClientKey == other.ClientKey && e.CA == other.CA
}

// Rotating reports whether the previous secret still signs.
func (e Endpoint) Rotating(now time.Time) bool {
	return e.PreviousSecret != "" && (e.OverlapUntil.IsZero() || now.Before(e.OverlapUntil))
}

// SigningSecrets returns the secrets in force, the oldest first. The
// single-valued headers use the first, so that a receiver that has not switched
// yet keeps working.
func (e Endpoint) SigningSecrets(now time.Time) []Secret {
	if e.Rotating(now) {
		return []Secret{e.PreviousSecret, e.Secret}
	}
	return []Secret{e.Secret}
}

var (
	// No colon: names such as "storm:7" stand for incidents that have no endpoint.
	endpointName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	// No dot: "<tenant>." begins the names that a tenant's own token may take.
	tenantName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
)

// CheckEndpointName refuses a name that could not be a metric's label and part
// of a workflow's ID.
func CheckEndpointName(name string) error {
	if err := CheckLine("name", name, MaxEndpointNameBytes); err != nil {
		return err
	}
	if !endpointName.MatchString(name) {
		return Reject(Invalid, "name", "%q is not a valid name; begin with a letter or digit, then use letters, digits, '.', '_' and '-'", name)
	}
	return nil
}

// CheckTenant refuses a malformed tenant. None at all is fine.
func CheckTenant(tenant string) error { return CheckLabel("tenant", tenant) }

// CheckLabel is CheckTenant for any kind of name that follows its rule: a team's, or a profile's.
func CheckLabel(kind, name string) error {
	if name == "" {
		return nil
	}
	if err := CheckLine(kind, name, MaxTenantBytes); err != nil {
		return err
	}
	if !tenantName.MatchString(name) {
		return Reject(Invalid, kind, "%q is not a valid %s; begin with a letter or digit, then use letters, digits, '_' and '-'", name, kind)
	}
	return nil
}
