package cli

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

func printEndpoint(con *console, e *v1.Endpoint) {
	e = cmp.Or(e, &v1.Endpoint{})
	var about facts
	about.add("Endpoint", e.GetName())
	about.add("State", join(": ", word(e.GetState()), e.GetPauseReason()))
	about.add("Disabled", stampAndRelative(e.GetDisabledAt(), time.Now()))
	about.add("Disables", when(e.GetDisablesAt() != nil, stampAndRelative(e.GetDisablesAt(), time.Now())+", unless it has a success"))
	about.add("Maintenance", join(" to ", stamp(e.GetMaintenanceFrom()), stamp(e.GetMaintenanceUntil())))
	for _, setting := range webhook.Settings {
		if setting.Compound {
			about.addParts(setting.Key, e)
		} else {
			about.add(setting.Label, settingText(setting.Of(e), setting.Unit))
		}
		if setting.Key == "description" {
			about.add("Owner", word(e.GetOwner()))
		}
	}
	about.add("Signatures", schemesText(e.GetSignatures()))
	about.add("Rotation", when(e.GetRotating(), join(" until ", "the old secret signs too", stamp(e.GetOverlapEndsAt()))))
	con.table("", about)
}

func printSignsOfTrouble(con *console, health *v1.EndpointHealth) {
	if events := health.GetFailingEvents(); len(events) > 0 {
		con.printf("It fails %s, and takes other events.", strings.Join(events, ", "))
	}
	for _, warning := range health.GetWarnings() {
		con.printf("Warning, since %s: %s", stamp(warning.GetSince()), warning.GetText())
	}
}

// schemesText names each with the header that carries it.
func schemesText(schemes []*v1.SignatureScheme) string {
	var shown []string
	for _, scheme := range schemes {
		for _, header := range scheme.GetHeaders() {
			if strings.Contains(header.GetText(), signing.Signatures) {
				shown = append(shown, scheme.GetName()+" in "+header.GetName())
			}
		}
	}
	return strings.Join(shown, ", ")
}

// settingText is empty for one that is left out.
func settingText(field reflect.Value, unit string) string {
	if field.IsZero() {
		return ""
	}
	switch value := field.Interface().(type) {
	case []string:
		return strings.Join(value, ", ")
	case []int32:
		return strings.Trim(fmt.Sprint(value), "[]")
	case bool:
		return "yes"
	case *bool:
		return cmp.Or(when(*value, "yes"), "no, whatever its profile says")
	default:
		return join(" ", fmt.Sprint(value), unit)
	}
}

func (f *facts) addParts(key string, e *v1.Endpoint) {
	switch key {
	case "headers":
		for _, name := range slices.Sorted(maps.Keys(e.GetHeaders())) {
			f.add("Header", name+": "+e.GetHeaders()[name])
		}
	case "basic_auth":
		f.add("Basic auth", join(":", e.GetBasicAuth().GetUsername(), e.GetBasicAuth().GetPassword()))
	case "oauth2":
		f.add("OAuth 2", join(" at ", e.GetOauth2().GetClientId(), e.GetOauth2().GetTokenUrl()))
		f.add("Scope", e.GetOauth2().GetScope())
		f.add("Audience", e.GetOauth2().GetAudience())
		f.add("Resource", e.GetOauth2().GetResource())
	case "tls":
		f.add("TLS", join(", ", when(e.GetTls().GetClientCert() != "", "client certificate"), when(e.GetTls().GetCa() != "", "private CA")))
	case "attempts":
		var budgets []string
		for _, priority := range choices(priorityUnset) {
			if attempts, set := e.GetAttempts()[priority]; set {
				budgets = append(budgets, priority+"="+itoa(attempts))
			}
		}
		f.add("Attempts", strings.Join(budgets, ", "))
	}
}
