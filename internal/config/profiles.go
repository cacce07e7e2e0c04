package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/policy"
)

func profileSettings(r *policy.Rules) []setting {
	return slices.Concat(
		commonSettings(&r.Common, &r.Priorities),
		[]setting{one("auto_redeliver", &r.AutoRedeliver, switches)},
		inheritedSettings(&r.Inherited),
		contractSettings(&r.Contract),
		[]setting{
			one("notify_after", &r.NotifyAfter, durations(instant, month)),
			one("disable_after", &r.DisableAfter, durations(0, year)),
		},
	)
}

// profileReader reads each profile over the one that it extends, wherever in the file that stands.
type profileReader struct {
	into   *policy.Policy
	unread map[string]field
	// chain has those being read, each of which extends the next.
	chain []string
}

// readProfiles comes last, since they all begin from the top level.
func readProfiles(section field, into *policy.Policy) {
	r := profileReader{into: into, unread: map[string]field{}}
	into.Profiles = map[string]policy.Rules{}
	for _, p := range section.pairs() {
		r.unread[p.key.Value] = section.child(p.key.Value, p)
	}
	var tooMany findings
	if namesIn(&tooMany, "profile", r.unread) == nil && len(tooMany) > 0 {
		section.fail("%s", tooMany[0].message)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.unread)) {
		r.read(name)
	}
}

func (r *profileReader) read(name string) policy.Rules {
	entry, unread := r.unread[name]
	if _, done := r.into.Profiles[name]; done || !unread {
		return r.into.Profile(name)
	}
	r.chain = append(r.chain, name)
	rules := r.into.Profile(name) // so `customer` adjusts the built-in one
	for _, p := range entry.pairs() {
		if strings.EqualFold(p.key.Value, "extends") {
			rules = r.base(entry.child("extends", p), rules)
		}
	}
	known := profileReaders(&rules)
	known["extends"] = func(field) {}
	entry.mapping(known)
	r.chain, r.into.Profiles[name] = r.chain[:len(r.chain)-1], rules
	return rules
}

// profileReaders notes a time-out that the file spells out, since that means the same in every edition.
func profileReaders(rules *policy.Rules) readers {
	table := profileSettings(rules)
	firstByte := &table[slices.IndexFunc(table, func(s setting) bool { return s.path == firstBytePath })]
	read := firstByte.read
	firstByte.read = func(f field) {
		read(f)
		rules.FormerFirstByte = 0
	}
	return readersUnder("", table)
}

func (r *profileReader) base(extends field, otherwise policy.Rules) policy.Rules {
	name, given := extends.text()
	_, inFile := r.unread[name]
	switch at := slices.Index(r.chain, name); {
	case !given, name == policy.CustomerProfile && at == len(r.chain)-1:
	case at >= 0:
		extends.fail("makes a cycle, %s → %s; let one of them extend default or customer", strings.Join(r.chain[at:], " → "), name)
	case name == policy.DefaultProfile:
		return r.into.Profile(name)
	case inFile, name == policy.CustomerProfile:
		return r.read(name)
	default:
		known := slices.AppendSeq(r.into.ProfileNames(), maps.Keys(r.unread))
		extends.fail("%s", unknown("profile", name, slices.Compact(slices.Sorted(slices.Values(known)))))
	}
	return otherwise
}

func (f *findings) profiles(p policy.Policy) {
	f.add("tenant_defaults.profile", unknownProfile(p, p.TenantDefaults.Profile))
	inherited := len(*f) > 0 // a wrong value at the top level is in every profile too
	for _, name := range namesIn(f, "profile", p.Profiles) {
		switch {
		case strings.EqualFold(name, policy.DefaultProfile):
			f.add("profiles."+name, "is the top level of this file; set its keys there, or give this profile another name")
		case strings.EqualFold(name, policy.CustomerProfile) && name != policy.CustomerProfile:
			f.add("profiles."+name, "differs from the built-in profile only in letter case; write customer to adjust that, or give this one another name")
		case !inherited:
			f.under("profiles."+name+".", profileSettings(new(p.Profiles[name])))
			f.tierOrder("profiles."+name+".", p.Profiles[name].Escalation)
		}
	}
}

func unknownProfile(p policy.Policy, name string) string {
	if _, defined := p.Profiles[name]; defined || cmp.Or(name, policy.DefaultProfile) == policy.DefaultProfile || name == policy.CustomerProfile {
		return ""
	}
	return unknown("profile", name, p.ProfileNames())
}

// profiles compares what is in force under each name that either side defines.
func (d *diff) profiles(before, after policy.Policy) {
	names := keysOfEither(before.Profiles, after.Profiles)
	if !slices.Contains(names, policy.CustomerProfile) { // then it differs from the top level only by its edition
		older := after
		older.Edition = before.Edition
		was, is := older.Profile(policy.CustomerProfile), after.Profile(policy.CustomerProfile)
		d.settings("profiles."+policy.CustomerProfile+".", profileSettings(&was), profileSettings(&is))
	}
	for _, name := range names {
		_, existed := before.Profiles[name]
		_, exists := after.Profiles[name]
		d.presence("profiles."+name, existed, exists)
		if exists || name == policy.CustomerProfile {
			d.settings("profiles."+name+".", profileSettings(new(before.Profile(name))), profileSettings(new(after.Profile(name))))
		}
	}
}
