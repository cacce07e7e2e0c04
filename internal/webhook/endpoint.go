package webhook

import (
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Limits on an endpoint's names.
const (
	MaxEndpointNameBytes = 100
	MaxTenantBytes       = 64
)

// DefaultMaxInFlight caps the requests under way to one endpoint.
const DefaultMaxInFlight = 20

// Endpoint is a receiver and how to reach it. Its JSON is a stored format.
type Endpoint struct {
	Name        string `json:"name"`
	Tenant      string `json:"tenant,omitempty"`
	Description string `json:"description,omitempty"`
	URL         string `json:"url"`
	// Events holds exact names, "prefix.*" or "*".
	Events []string `json:"events"`

	Secret Secret `json:"secret"`
	// PreviousSecret is the one being rotated out. It signs until OverlapUntil,
	// or for as long as it is set where that is zero.
	PreviousSecret Secret    `json:"previous_secret,omitempty"`
	OverlapUntil   time.Time `json:"overlap_until,omitzero"`

	// Headers has canonical names. Any value may be a credential.
	Headers  map[string]Secret `json:"headers,omitempty"`
	Username string            `json:"username,omitempty"`
	Password Secret            `json:"password,omitempty"`
	// ClientCert, ClientKey and CA are PEM.
	ClientCert string `json:"client_cert,omitempty"`
	ClientKey  Secret `json:"client_key,omitempty"`
	CA         string `json:"ca,omitempty"`

	VerifyResponse bool `json:"verify_response,omitempty"`
	AutoRedeliver  bool `json:"auto_redeliver,omitempty"`
	MaxInFlight    int  `json:"max_in_flight"`
	// RateLimit is in requests a second; zero is no limit.
	RateLimit float64 `json:"rate_limit,omitempty"`
	// Attempts overrides the priorities' budgets.
	Attempts map[Priority]int `json:"attempts,omitempty"`
	MaxTier  Tier             `json:"max_tier"`
}

// Owner says who may change an endpoint.
type Owner string

// The owners.
const (
	OwnedByFile Owner = "file"
	OwnedByAPI  Owner = "api"
)

// Host is the receiver's, with its port if the URL has one.
func (e Endpoint) Host() string {
	parsed, err := url.Parse(e.URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Host)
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

// MaskURL hides the parts of a URL where credentials live: the user
// information and the query's values.
func MaskURL(raw string) string {
	parsed, err := url.Parse(raw)
	if err != nil {
		return Masked
	}
	parsed.User, parsed.Fragment = nil, ""
	if parsed.RawQuery != "" {
		pairs := strings.Split(parsed.RawQuery, "&")
		for i, pair := range pairs {
			pairs[i] = Masked
			if name, _, named := strings.Cut(pair, "="); named {
				pairs[i] = name + "=" + Masked
			}
		}
		parsed.RawQuery = strings.Join(pairs, "&")
	}
	return parsed.String()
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
func CheckTenant(tenant string) error {
	if tenant == "" {
		return nil
	}
	if err := CheckLine("tenant", tenant, MaxTenantBytes); err != nil {
		return err
	}
	if !tenantName.MatchString(tenant) {
		return Reject(Invalid, "tenant", "%q is not a valid tenant; begin with a letter or digit, then use letters, digits, '_' and '-'", tenant)
	}
	return nil
}
