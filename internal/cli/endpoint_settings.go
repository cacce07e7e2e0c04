package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// endpointFlags are the settings of create and update. One that is nil was not given.
type endpointFlags struct {
	URL         *string  `placeholder:"URL" help:"Where its webhooks go."`
	OwnURL      bool     `help:"Vouch for the URLs of a tenant's endpoint, so that they may reach --allow-own-network."`
	Events      []string `aliases:"event" placeholder:"FILTER" help:"Exact names, prefix.* or * (the default)."`
	Filter      *string  `placeholder:"CEL" help:"What an event must also pass, such as 'payload.amount > 100'. An empty one is none."`
	Body        *string  `placeholder:"FORMAT" help:"envelope, payload, standard or cloudevents. By default, its profile's."`
	Tenant      *string  `placeholder:"NAME" help:"The tenant that it belongs to."`
	Team        *string  `placeholder:"NAME" help:"The policy's team that is told of its trouble."`
	Profile     *string  `placeholder:"NAME" help:"default, customer, or one of the policy's own."`
	Workflow    *string  `placeholder:"WHEN" help:"always, or on_failure to make attempt 1 without one. By default, its profile's."`
	Contacts    []string `aliases:"contact" placeholder:"ADDRESS" help:"Who is mailed when it fails; up to 5."`
	Description *string  `placeholder:"TEXT" help:"What it is, for people."`

	Header       []string       `sep:"none" placeholder:"'NAME: VALUE'" help:"A header for every request. Repeat it for more."`
	HeaderEnv    []string       `sep:"none" placeholder:"NAME=VARIABLE" help:"A header whose value is in an environment variable."`
	Username     string         `placeholder:"NAME" help:"The user for Basic authentication."`
	Password     webhook.Secret `xor:"password" placeholder:"PASSWORD" help:"That user's password. Other users of this machine can see a flag."`
	PasswordFile string         `xor:"password" placeholder:"FILE" predictor:"file" help:"Read the password from a file."`
	PasswordEnv  string         `xor:"password" placeholder:"NAME" help:"Read the password from this environment variable."`
	ClientCert   string         `and:"client" placeholder:"FILE" predictor:"file" help:"A PEM certificate to present to the receiver."`
	ClientKey    string         `and:"client" placeholder:"FILE" predictor:"file" help:"That certificate's PEM key."`
	ReceiverCA   string         `name:"receiver-ca" placeholder:"FILE" predictor:"file" help:"PEM roots to trust for the receiver, in place of the system's."`

	TokenURL         string `name:"oauth2-token-url" and:"oauth2" placeholder:"URL" help:"Get a bearer token here, by OAuth 2 client credentials."`
	ClientID         string `name:"oauth2-client-id" and:"oauth2" placeholder:"ID" help:"That client's ID."`
	ClientSecretFile string `name:"oauth2-client-secret-file" xor:"client-secret" placeholder:"FILE" predictor:"file" help:"Read its secret from a file."`
	ClientSecretEnv  string `name:"oauth2-client-secret-env" xor:"client-secret" placeholder:"NAME" help:"Read its secret from this environment variable."`
	Scope            string `name:"oauth2-scope" placeholder:"SCOPES" help:"The scopes to ask for, with spaces between."`
	Audience         string `name:"oauth2-audience" placeholder:"NAME" help:"The audience to ask for."`

	SvixHeaders    *bool            `negatable:"" help:"Also send svix-id, svix-timestamp and svix-signature. By default, as its profile."`
	VerifyResponse *bool            `negatable:"" help:"Count a 2xx only if it is signed."`
	AutoRedeliver  *bool            `negatable:"" help:"Redeliver an incident's failed deliveries once, on recovery. By default, as its profile."`
	MaxInFlight    *int32           `placeholder:"N" help:"The most requests under way at once (20 by default)."`
	RateLimit      *float64         `placeholder:"N" help:"The most requests a second; 0 is no limit."`
	Attempts       map[string]int32 `mapsep:"," placeholder:"PRIORITY=N" help:"Budgets in place of the policy's, such as critical=8,low=2."`
	MaxTier        *int32           `placeholder:"N" help:"The last tier that its incidents reach, from 1 to 3."`
}

// edit is an endpoint with the fields that flags gave, and the names of those.
type edit struct {
	*v1.Endpoint
	given []string
}

func set[T any](e *edit, path string, field, flag *T) {
	if flag != nil {
		*field = *flag
		e.given = append(e.given, path)
	}
}

// setSwitch is for one that the profile decides unless it is given.
func setSwitch(e *edit, path string, field **bool, flag *bool) {
	if flag != nil {
		set(e, path, field, &flag)
	}
}

func switchText(setting *bool) string {
	switch {
	case setting == nil:
		return ""
	case *setting:
		return "yes"
	}
	return "no, whatever its profile says"
}

func setList(e *edit, path string, field *[]string, items []string) {
	for _, item := range items {
		*field = append(*field, strings.TrimSpace(item))
	}
	if len(items) > 0 {
		e.given = append(e.given, path)
	}
}

func (f *endpointFlags) edit(name string) (*edit, error) {
	e := &edit{Endpoint: &v1.Endpoint{Name: name}}
	set(e, "url", &e.Url, f.URL)
	set(e, "filter", &e.Filter, f.Filter)
	set(e, "body", &e.Body, f.Body)
	setSwitch(e, "svix_headers", &e.SvixHeaders, f.SvixHeaders)
	set(e, "tenant", &e.Tenant, f.Tenant)
	set(e, "team", &e.Team, f.Team)
	set(e, "profile", &e.Profile, f.Profile)
	set(e, "workflow", &e.Workflow, f.Workflow)
	set(e, "description", &e.Description, f.Description)
	set(e, "verify_response", &e.VerifyResponse, f.VerifyResponse)
	setSwitch(e, "auto_redeliver", &e.AutoRedeliver, f.AutoRedeliver)
	set(e, "max_in_flight", &e.MaxInFlight, f.MaxInFlight)
	set(e, "rate_limit", &e.RateLimit, f.RateLimit)
	set(e, "max_tier", &e.MaxTier, f.MaxTier)
	setList(e, "events", &e.Events, f.Events)
	setList(e, "contacts", &e.Contacts, f.Contacts)
	return e, errors.Join(f.setHeaders(e), f.setBasicAuth(e), f.setOAuth2(e), f.setTLS(e), f.setAttempts(e))
}

func (f *endpointFlags) setHeaders(e *edit) error {
	headers := map[string]string{}
	add := func(name, value string) error {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if _, repeated := headers[name]; repeated {
			return fmt.Errorf("the header %s is given twice; give it one value", name)
		}
		headers[name] = strings.TrimSpace(value)
		return nil
	}
	for _, header := range f.Header {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return errors.New("--header has no colon; write it as 'Name: value'")
		}
		if err := add(name, value); err != nil {
			return err
		}
	}
	for _, header := range f.HeaderEnv {
		name, variable, _ := strings.Cut(header, "=")
		if variable == "" {
			return errors.New("--header-env names no variable; write it as Name=VARIABLE")
		}
		value, err := readSecret("header", "", "", variable)
		if err == nil {
			err = add(name, value.Reveal())
		}
		if err != nil {
			return err
		}
	}
	if len(headers) > 0 {
		set(e, "headers", &e.Headers, &headers)
	}
	return nil
}

func (f *endpointFlags) setBasicAuth(e *edit) error {
	password, err := readSecret("password", f.Password, f.PasswordFile, f.PasswordEnv)
	switch {
	case err != nil:
		return err
	case password != "" && f.Username == "":
		return errors.New("a password needs its --username")
	case f.Username != "":
		set(e, "basic_auth", &e.BasicAuth, new(&v1.BasicAuth{Username: f.Username, Password: password.Reveal()}))
	}
	return nil
}

func (f *endpointFlags) setOAuth2(e *edit) error {
	secret, err := readSecret("oauth2-client-secret", "", f.ClientSecretFile, f.ClientSecretEnv)
	if given := f.TokenURL != "" || secret != "" || f.Scope != "" || f.Audience != ""; err == nil && given && (f.TokenURL == "" || secret == "") {
		return errors.New("the OAuth 2 settings are given whole; add --oauth2-token-url, --oauth2-client-id, and --oauth2-client-secret-file or -env")
	} else if given {
		set(e, "oauth2", &e.Oauth2, new(&v1.OAuth2{TokenUrl: f.TokenURL, ClientId: f.ClientID, ClientSecret: secret.Reveal(), Scope: f.Scope, Audience: f.Audience}))
	}
	return err
}

func (f *endpointFlags) setTLS(e *edit) error {
	if f.ClientCert == "" && f.ClientKey == "" && f.ReceiverCA == "" {
		return nil
	}
	cert, certErr := readPEM("--client-cert", f.ClientCert)
	key, keyErr := readPEM("--client-key", f.ClientKey)
	roots, rootsErr := readPEM("--receiver-ca", f.ReceiverCA)
	set(e, "tls", &e.Tls, new(&v1.Tls{ClientCert: cert, ClientKey: key, Ca: roots}))
	return errors.Join(certErr, keyErr, rootsErr)
}

func readPEM(flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	text, err := readFile(path, maxCredentialBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	if !strings.Contains(text, "-----BEGIN ") {
		return "", fmt.Errorf("%s: %s is not PEM; give a file with a -----BEGIN line", flag, path)
	}
	return text, nil
}

func (f *endpointFlags) setAttempts(e *edit) error {
	budgets := map[string]int32{}
	for name, attempts := range f.Attempts {
		priority, err := webhook.ParsePriority(strings.TrimSpace(name))
		if err != nil {
			return fmt.Errorf("--attempts: %w", err)
		}
		budgets[priority.String()] = attempts
	}
	if len(budgets) > 0 {
		set(e, "attempts", &e.Attempts, &budgets)
	}
	return nil
}

func printEndpoint(con *console, e *v1.Endpoint) {
	e = cmp.Or(e, &v1.Endpoint{}) // its switches have no getter that says "unset"
	var about facts
	about.add("Endpoint", e.GetName())
	about.add("State", join(": ", word(e.GetState()), e.GetPauseReason()))
	about.add("Disabled", stampAndRelative(e.GetDisabledAt(), time.Now()))
	about.add("Disables", when(e.GetDisablesAt() != nil, stampAndRelative(e.GetDisablesAt(), time.Now())+", unless it has a success"))
	about.add("Maintenance", join(" to ", stamp(e.GetMaintenanceFrom()), stamp(e.GetMaintenanceUntil())))
	about.add("URL", e.GetUrl())
	about.add("Events", strings.Join(e.GetEvents(), ", "))
	about.add("Filter", e.GetFilter())
	about.add("Body", e.GetBody())
	about.add("Svix headers", switchText(e.SvixHeaders))
	about.add("Tenant", e.GetTenant())
	about.add("Team", e.GetTeam())
	about.add("Profile", e.GetProfile())
	about.add("Workflow", e.GetWorkflow())
	about.add("Contacts", strings.Join(e.GetContacts(), ", "))
	about.add("Description", e.GetDescription())
	about.add("Owner", word(e.GetOwner()))
	for _, name := range slices.Sorted(maps.Keys(e.GetHeaders())) {
		about.add("Header", name+": "+e.GetHeaders()[name])
	}
	about.add("Basic auth", join(":", e.GetBasicAuth().GetUsername(), e.GetBasicAuth().GetPassword()))
	about.add("OAuth 2", join(" at ", e.GetOauth2().GetClientId(), e.GetOauth2().GetTokenUrl()))
	about.add("Scope", e.GetOauth2().GetScope())
	about.add("Audience", e.GetOauth2().GetAudience())
	about.add("TLS", join(", ", when(e.GetTls().GetClientCert() != "", "client certificate"), when(e.GetTls().GetCa() != "", "private CA")))
	about.add("Verify response", when(e.GetVerifyResponse(), "yes"))
	about.add("Auto-redeliver", switchText(e.AutoRedeliver))
	about.add("Max in flight", itoa(e.GetMaxInFlight()))
	about.add("Rate limit", when(e.GetRateLimit() > 0, fmt.Sprintf("%g a second", e.GetRateLimit())))
	var budgets []string
	for _, priority := range choices(priorityUnset) {
		if attempts, set := e.GetAttempts()[priority]; set {
			budgets = append(budgets, priority+"="+itoa(attempts))
		}
	}
	about.add("Attempts", strings.Join(budgets, ", "))
	about.add("Max tier", itoa(e.GetMaxTier()))
	about.add("Rotation", when(e.GetRotating(), join(" until ", "the old secret signs too", stamp(e.GetOverlapEndsAt()))))
	con.table("", about)
}
