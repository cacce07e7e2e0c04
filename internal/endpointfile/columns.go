package endpointfile

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"google.golang.org/protobuf/reflect/protoreflect"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	endpointFields = new(v1.Endpoint).ProtoReflect().Descriptor().Fields()
	portableFields = new(v1.PortableEndpoint).ProtoReflect().Descriptor().Fields()
	// columns are the fields that a file may have, in the order in which they are written.
	columns = webhook.SettingKeys(`name tenant url secret previous_secret overlap_ends_at events filter body svix_headers
		paused pause_reason disabled description contacts`)
	fieldsByPlainName = indexColumns()
)

func indexColumns() map[string]protoreflect.FieldDescriptor {
	index := map[string]protoreflect.FieldDescriptor{}
	for _, name := range columns {
		field := portableFields.ByTextName(name)
		if field == nil {
			field = endpointFields.ByTextName(name)
		}
		index[plain(name)] = field
	}
	return index
}

// plain drops a name's letter case, and what parts its words.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// column is nil for a name that is not known.
func column(name string) protoreflect.FieldDescriptor { return fieldsByPlainName[plain(name)] }

// mayBeSecret marks an unknown name that no message quotes, since a value may stand in a name's place.
func mayBeSecret(name string) bool {
	return len(name) > 24 || strings.ContainsAny(name, "0123456789/+=")
}

// otherNames are other senders' words, and the policy file's, for what decides who is sent what. To ignore one would misdirect events.
var otherNames = map[string][]string{
	"tenant":          {"customer", "account", "app", "application"},
	"events":          {"filtertypes", "topics", "subscriptions"},
	"filter":          {"channels"},
	"disabled":        {"enabled", "active", "isactive", "status", "state"},
	"previous_secret": {"oldsecret"},
	"overlap_ends_at": {"overlapuntil"},
	"rate_limit":      {"throttlerate"},
	"headers":         {"authorization"},
	"basic_auth":      {"username", "password"},
	"oauth2":          {"tokenurl", "clientsecret"},
	"tls":             {"clientcert", "clientkey"},
}

// isFormOf allows for a plural, and for an ending such as those of `Customer name` and `Topic IDs`.
func isFormOf(name, other string) bool {
	ending, begins := strings.CutPrefix(name, strings.TrimSuffix(other, "s"))
	return begins && slices.Contains([]string{"", "name", "id"}, strings.Trim(ending, "s"))
}

// nearMiss returns the column that an unknown name may stand for, or "". Beside `tenant`, `Customer name` stands for no other.
func nearMiss(name string, present []protoreflect.FieldDescriptor) string {
	name = plain(name)
	for _, known := range columns {
		if isMisspelt(name, plain(known)) {
			return known
		}
	}
	for _, known := range columns {
		stem := strings.TrimSuffix(plain(known), "s")
		related := strings.HasPrefix(name, stem) || strings.HasSuffix(strings.TrimSuffix(name, "s"), stem)
		renamed := slices.ContainsFunc(otherNames[known], func(other string) bool { return isFormOf(name, other) })
		if (related || renamed) && !slices.Contains(present, column(known)) {
			return known
		}
	}
	return ""
}

// isMisspelt allows a short name one slip, since `note` and `date` are two from `name`. Letters out of order count as one.
func isMisspelt(name, known string) bool {
	slips := 1
	if len(known) > 6 {
		slips = 2
	}
	sorted := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	return levenshtein.ComputeDistance(name, known) <= slips || slices.Equal(sorted(name), sorted(known))
}
