package apiserver

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// endpointMessage masks every credential, and leaves the signing secrets out.
func endpointMessage(caller webhook.Caller, e engine.Endpoint) *v1.Endpoint {
	message := settingsMessage(masked(caller, e))
	message.Owner, message.Paused, message.PauseReason = owners[e.Owner], e.PauseReason != "", e.PauseReason
	message.DisabledAt, message.DisablesAt = stamp(e.DisabledAt), stamp(e.DisablesAt(time.Now()))
	message.FailingSince, message.LastSuccessAt = stamp(e.FailingSince), stamp(e.LastSuccessAt)
	message.HeldByOperator, message.CircuitForced = e.PauseBinds(caller) || e.ForceBinds(caller), e.Circuit.Forced
	message.State = endpointStates[e.Condition(time.Now())]
	message.Signatures = convertAll(e.Rules.Schemes(), schemeMessage)
	message.IdHeader = e.Rules.IDHeader
	message.TransformInForce = e.Rules.Transform
	message.Gone = message.GetPaused() && e.PausedBy == tenancy.Receiver
	if e.Window.Until.After(time.Now()) {
		message.MaintenanceFrom, message.MaintenanceUntil = stamp(e.Window.From), stamp(e.Window.Until)
	}
	if e.PauseBinds(caller) {
		message.PauseReason = "paused by an operator"
	}
	if e.Rotating(time.Now()) {
		message.Rotating, message.OverlapEndsAt = true, stamp(e.OverlapUntil)
	}
	return message
}

// masked shows a URL's path only to those who may edit the endpoint. It also keeps from
// a tenant an address of our own network that an operator has given its endpoint.
func masked(caller webhook.Caller, stored engine.Endpoint) webhook.Endpoint {
	e := stored.Clone()
	maskURL := weburl.Origin
	if caller.Role == webhook.Operator && (caller.Tenant == "" || stored.Owner == webhook.OwnedByAPI) {
		maskURL = weburl.Mask
	}
	e.URL, e.OAuth2.TokenURL = maskURL(e.URL), maskURL(e.OAuth2.TokenURL)
	if caller.Tenant != "" && stored.HidesURL() {
		e.URL = webhook.Masked
	}
	if caller.Tenant != "" && stored.HidesTokenURL() {
		e.OAuth2.TokenURL = webhook.Masked
	}
	for name, value := range e.Headers {
		e.Headers[name] = value.Mask()
	}
	if e.Username != "" && e.Password == "" { // then the name is the credential, as in https://KEY@host
		e.Username = webhook.Masked
	}
	e.Password, e.ClientKey, e.OAuth2.ClientSecret = e.Password.Mask(), e.ClientKey.Mask(), e.OAuth2.ClientSecret.Mask()
	return e
}

// unmaskedIn names the credentials whose values are given.
func unmaskedIn(given *v1.Endpoint, fields []string) (names []string) {
	note := func(field, name, value string) {
		if slices.Contains(fields, field) && value != "" && value != webhook.Masked {
			names = append(names, name)
		}
	}
	for name, value := range given.GetHeaders() {
		note("headers", tenancy.Header(name), value)
	}
	note("basic_auth", tenancy.BasicAuth, cmp.Or(given.GetBasicAuth().GetPassword(), given.GetBasicAuth().GetUsername()))
	note("oauth2", tenancy.OAuth2, given.GetOauth2().GetClientSecret())
	note("tls", tenancy.TLS, given.GetTls().GetClientKey())
	return names
}

// settingsMessage reveals what it is given, but for the signing secrets.
func settingsMessage(e webhook.Endpoint) *v1.Endpoint {
	message := &v1.Endpoint{Name: e.Name, Headers: map[string]string{}, Attempts: map[string]int32{}}
	for _, setting := range webhook.Settings {
		if !setting.Compound {
			copySetting(setting.Of(message), setting.Of(&e))
		}
	}
	for name, value := range e.Headers {
		message.Headers[name] = value.Reveal()
	}
	for priority, budget := range e.Attempts {
		message.Attempts[priority.String()] = int32(budget)
	}
	if e.Username != "" {
		message.BasicAuth = &v1.BasicAuth{Username: e.Username, Password: e.Password.Reveal()}
	}
	if client := e.OAuth2; client.TokenURL != "" {
		message.Oauth2 = &v1.OAuth2{
			TokenUrl: client.TokenURL, ClientId: client.ClientID, ClientSecret: client.ClientSecret.Reveal(),
			Scope: client.Scope, Audience: client.Audience, Resource: client.Resource,
		}
	}
	if e.ClientCert != "" || e.CA != "" {
		message.Tls = &v1.Tls{ClientCert: e.ClientCert, ClientKey: e.ClientKey.Reveal(), Ca: e.CA}
	}
	return message
}

// copySetting converts, since the message has an int32 or a string where the endpoint has an int or a named type.
func copySetting(to, from reflect.Value) { to.Set(from.Convert(to.Type())) }

// unmask lets a caller send back what it read, and so keep the stored value.
func unmask(field, given string, stored webhook.Secret) (webhook.Secret, error) {
	switch {
	case given != webhook.Masked:
		return webhook.Secret(given), nil
	case stored == "":
		return "", webhook.Reject(webhook.Invalid, field, "is masked, but there is no stored value to keep; give the value itself")
	}
	return stored, nil
}

// settingsIn names the fields that are set.
func settingsIn(given *v1.Endpoint) (names []string) {
	message := given.ProtoReflect()
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		if message.Has(fields.Get(i)) {
			names = append(names, string(fields.Get(i).Name()))
		}
	}
	return names
}

// applySettings replaces the named fields of spec, each of them whole.
func applySettings(spec *webhook.Endpoint, given *v1.Endpoint, fields []string) error {
	for _, field := range fields {
		if err := applySetting(spec, given, field); err != nil {
			return err
		}
	}
	return nil
}

// isOutputOnly goes by the mark on an endpoint's field, as the OpenAPI file's readOnly does.
func isOutputOnly(name string) bool {
	field := (&v1.Endpoint{}).ProtoReflect().Descriptor().Fields().ByName(protoreflect.Name(name))
	if field == nil {
		return false
	}
	marks := proto.GetExtension(field.Options(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
	return slices.Contains(marks, annotations.FieldBehavior_OUTPUT_ONLY)
}

func applySetting(spec *webhook.Endpoint, given *v1.Endpoint, field string) (err error) {
	if isOutputOnly(field) {
		return nil
	}
	switch field {
	case "name", "paused", "pause_reason", "overlap_ends_at":
		// The name says which endpoint, and the rest are its state, which editOf reads.
	case "tenant":
		if given.GetTenant() != spec.Tenant {
			err = webhook.Reject(webhook.Invalid, field, "cannot change, since the endpoint's log belongs to its tenant; create another endpoint")
		}
	case "url":
		spec.URL, err = readURL(field, given.GetUrl(), spec.URL)
		if _, username, _ := weburl.CutLogin(spec.URL); username != "" && given.GetBasicAuth() == nil {
			spec.Username, spec.Password = "", "" // the URL's take their place
		}
	case "headers":
		spec.Headers, err = readHeaders(given.GetHeaders(), spec.Headers)
	case "basic_auth":
		username, nameErr := unmask("basic_auth.username", given.GetBasicAuth().GetUsername(), webhook.Secret(spec.Username))
		spec.Password, err = unmask("basic_auth.password", given.GetBasicAuth().GetPassword(), spec.Password)
		if given.GetBasicAuth().GetUsername() == webhook.Masked && spec.Password != "" { // beside a password, the name would be shown
			nameErr = webhook.Reject(webhook.Invalid, "basic_auth.username", "is masked, and has a password now; give the name itself")
		}
		spec.Username, err = username.Reveal(), cmp.Or(nameErr, err)
	case "oauth2":
		client := given.GetOauth2()
		tokenURL, urlErr := readURL("oauth2.token_url", client.GetTokenUrl(), spec.OAuth2.TokenURL)
		secret, secretErr := unmask("oauth2.client_secret", client.GetClientSecret(), spec.OAuth2.ClientSecret)
		next := webhook.OAuth2{
			TokenURL: tokenURL, ClientID: client.GetClientId(), ClientSecret: secret,
			Scope: client.GetScope(), Audience: client.GetAudience(), Resource: client.GetResource(),
		}
		if client.GetClientSecret() == webhook.Masked && next != spec.OAuth2 { // or whoever may edit it could have the secret sent anywhere
			err = webhook.Reject(webhook.Invalid, "oauth2.client_secret", "is masked, but the rest of oauth2 has changed; give the secret itself")
		}
		spec.OAuth2, err = next, cmp.Or(urlErr, secretErr, err)
	case "tls":
		spec.ClientCert, spec.CA = given.GetTls().GetClientCert(), given.GetTls().GetCa()
		spec.ClientKey, err = unmask("tls.client_key", given.GetTls().GetClientKey(), spec.ClientKey)
	case "attempts":
		spec.Attempts, err = readBudgets(given.GetAttempts())
	default:
		setting, known := webhook.SettingNamed(field)
		if !known {
			return webhook.Reject(webhook.Invalid, "update_mask", "%q is not a top-level field of an endpoint; name one such as url or headers",
				webhook.Shorten(field, maxNameBytes))
		}
		copySetting(setting.Of(spec), setting.Of(cmp.Or(given, &v1.Endpoint{})))
	}
	return err
}

func readURL(field, given, stored string) (string, error) {
	asOrigin := given == weburl.Origin(stored) && strings.HasSuffix(given, webhook.Masked)
	sentBack := asOrigin || given == weburl.Mask(stored) || given == webhook.Masked
	if stored != "" && sentBack {
		return stored, nil
	}
	if _, query, _ := strings.Cut(given, "?"); strings.Contains(query, webhook.Masked) || strings.HasSuffix(given, "/"+webhook.Masked) {
		return "", webhook.Reject(webhook.Invalid, field, "has a masked value, but is not the stored URL; give the whole URL with its real values")
	}
	return given, nil
}

func readHeaders(given map[string]string, stored map[string]webhook.Secret) (map[string]webhook.Secret, error) {
	headers := make(map[string]webhook.Secret, len(given))
	for name, value := range given {
		var err error
		headers[name], err = unmask("headers."+webhook.Printable(webhook.Shorten(name, maxNameBytes)), value, stored[http.CanonicalHeaderKey(name)])
		if err != nil {
			return nil, err
		}
	}
	return headers, nil
}

func readBudgets(given map[string]int32) (map[webhook.Priority]int, error) {
	budgets := map[webhook.Priority]int{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		priority, err := webhook.ParsePriority(name)
		if err != nil {
			return nil, webhook.Reject(webhook.Invalid, "attempts", "%v", err)
		}
		if _, repeated := budgets[priority]; repeated {
			return nil, webhook.Reject(webhook.Invalid, "attempts", "has %s twice, in different letter case; keep one", priority)
		}
		budgets[priority] = int(given[name])
	}
	return budgets, nil
}
