package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// Diff returns a line for each setting that differs and for each endpoint added
// or removed, with no final newline, or "" if the two are equal. A secret is
// masked, yet a change in it shows.
func Diff(before, after policy.Document) string {
	var d diff
	d.policy(before.Policy, after.Policy)
	old, current := before.ByName(), after.ByName()
	for _, name := range keysOfEither(old, current) {
		d.endpoint(old[name], current[name])
	}
	return strings.Join(d.lines, "\n")
}

// PolicyChanges is Diff for the audit log, without the endpoints.
func PolicyChanges(before, after policy.Policy) []audit.Change {
	var d diff
	d.policy(before, after)
	return d.changes
}

// EndpointChanges has each setting that differs. The zero value stands for no endpoint.
func EndpointChanges(before, after webhook.Endpoint) []audit.Change {
	var d diff
	d.settings("", endpointChecker{}.endpointSettings(&before), endpointChecker{}.endpointSettings(&after))
	return d.changes
}

// DiffEndpoint is Diff for one endpoint. The zero value stands for none.
func DiffEndpoint(before, after webhook.Endpoint) string {
	var d diff
	d.endpoint(before, after)
	return strings.Join(d.lines, "\n")
}

// namedSilenced keeps a revision's diff readable.
const namedSilenced = 1000

// Silenced is the lines to add to a diff for the endpoints that it stops from paging, each after a newline.
func Silenced(endpoints []string) (lines string) {
	named := endpoints[:min(len(endpoints), namedSilenced)]
	for _, name := range named {
		lines += "\nendpoints." + name + ": " + pagesNoOne + ", since its profile is now a customer's"
	}
	if more := len(endpoints) - len(named); more > 0 {
		lines += "\nand " + webhook.Count(more, "more endpoint", "more endpoints") + " " + pagesNoOne
	}
	return lines
}

const pagesNoOne = "will page no one"

// NewerDefaults is what applying the same file again would change in a policy of an earlier edition.
func NewerDefaults(live policy.Policy) string {
	was := policy.Document{Policy: live}
	return Diff(was, was.InEdition(policy.CurrentEdition))
}

// diff has what differs both in words and field by field.
type diff struct {
	lines   []string
	changes []audit.Change
}

func (d *diff) add(path, change string) {
	d.lines = append(d.lines, webhook.Printable(path+": "+change))
}

func (d *diff) policy(before, after policy.Policy) {
	d.settings("", settings(&before, classesOf(before)), settings(&after, classesOf(after)))
	d.tenantLimits(before, after)
	d.teams(before.Teams, after.Teams)
	d.profiles(before, after)
	d.eventTypes(before.EventTypes, after.EventTypes)
	d.transforms(before.Transforms, after.Transforms)
	d.groups(before.Access.Groups, after.Access.Groups)
}

func (d *diff) settings(prefix string, before, after []setting) {
	for i, was := range before {
		if was.show != nil {
			d.value(prefix+was.path, was.show(), after[i].show(), was.mask)
		}
		for _, name := range keysOfEither(was.secrets, after[i].secrets) {
			d.value(prefix+was.path+"."+name, was.secrets[name].Reveal(), after[i].secrets[name].Reveal(), masked)
		}
	}
}

// value compares the values themselves, and prints what mask makes of them.
func (d *diff) value(path, was, is string, mask func(string) string) {
	if was == is {
		return
	}
	show := func(value string) string {
		if value == "" || mask == nil {
			return value
		}
		return mask(value)
	}
	change := audit.Change{Field: path, Old: show(was), New: show(is)}
	d.changes = append(d.changes, change)
	d.lines = append(d.lines, change.String())
}

func (d *diff) endpoint(was, is webhook.Endpoint) {
	switch {
	case reflect.DeepEqual(was, is): // as nearly all of thousands are
	case was.Name == is.Name:
		d.settings("endpoints."+is.Name+".", endpointChecker{}.endpointSettings(&was), endpointChecker{}.endpointSettings(&is))
	case was.Name == "":
		d.add("endpoints."+is.Name, "added ("+weburl.Origin(is.URL)+")")
	default:
		d.add("endpoints."+was.Name, "removed ("+weburl.Origin(was.URL)+")")
		d.endpoint(webhook.Endpoint{}, is)
	}
}

func keysOfEither[K cmp.Ordered, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
