package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// maxNamed bounds the teams, and the profiles.
const maxNamed = 1000

func teamSettings(t *policy.Team) []setting {
	key := func(path string, key *webhook.Secret) setting {
		return secret(path, key).checkedBy(func(f *findings) {
			if *key != "" {
				f.passes(webhook.CheckLine(path, key.Reveal(), maxSecretBytes))
			}
		})
	}
	return []setting{
		optional("alert_channel", &t.AlertChannel, "", channels),
		several("responders", &t.Responders, 0, responders),
		optional("runbook_url", &t.RunbookURL, "", texts(checkRunbook)),
		key("pagerduty.oncall_key", &t.OnCallKey),
		key("pagerduty.lead_key", &t.LeadKey),
	}
}

const maxRunbookBytes = 2000

// checkRunbook refuses credentials, since the address goes into every alert.
func checkRunbook(address string) error {
	if parsed := weburl.ParseHTTP(address); parsed == nil || parsed.User != nil {
		return webhook.Reject(webhook.Invalid, "", "is not a page's address; write it from https://, with no user name or password")
	}
	return webhook.CheckLine("", address, maxRunbookBytes)
}

func readTeams(section field) map[string]policy.Team {
	teams := map[string]policy.Team{}
	for _, p := range section.pairs() {
		var team policy.Team
		section.child(p.key.Value, p).mapping(readersUnder("", teamSettings(&team)))
		teams[p.key.Value] = team
	}
	return teams
}

func (f *findings) teams(p policy.Policy) {
	for _, name := range namesIn(f, "team", p.Teams) {
		f.under("teams."+name+".", teamSettings(new(p.Teams[name])))
	}
}

// namesIn checks the names of the teams or the profiles, and returns them in order.
func namesIn[V any](f *findings, kind string, named map[string]V) []string {
	if len(named) > maxNamed {
		f.add(kind+"s", fmt.Sprintf("has %d; the limit is %d, so let endpoints share them", len(named), maxNamed))
		return nil
	}
	names := slices.Sorted(maps.Keys(named))
	for _, name := range names {
		f.add(kind+"s."+name, complaintOf(webhook.CheckLabel(kind, name)))
		if name == "" {
			f.add(kind+"s", "has one with no name; name it, or remove it")
		}
	}
	return names
}

// under checks settings that stand under a prefix.
func (f *findings) under(prefix string, table []setting) {
	var inner findings
	inner.settings(table)
	for _, found := range inner {
		f.add(prefix+found.field, found.message)
	}
}

func (d *diff) teams(before, after map[string]policy.Team) {
	for _, name := range keysOfEither(before, after) {
		was, existed := before[name]
		is, exists := after[name]
		d.presence("teams."+name, existed, exists)
		d.settings("teams."+name+".", teamSettings(&was), teamSettings(&is))
	}
}

func (d *diff) presence(path string, existed, exists bool) {
	if existed != exists {
		d.add(path, map[bool]string{true: "added", false: "removed"}[exists])
		defined := map[bool]string{true: "defined"}
		d.changes = append(d.changes, audit.Change{Field: path, Old: defined[existed], New: defined[exists]})
	}
}

// CheckUnder refuses, with a *webhook.Rejection, an endpoint that does not fit a policy: it names a team, a profile or a
// transform that is not there, or has a secret that its schemes cannot read.
func CheckUnder(p policy.Policy, e webhook.Endpoint) error { return checkUnder(p, e).first() }

// CheckChange is CheckUnder for what is wrong only since an endpoint, or its policy, has changed. After a rollback, much else may be.
func CheckChange(before policy.Policy, was webhook.Endpoint, after policy.Policy, is webhook.Endpoint) error {
	found := checkUnder(after, is)
	if len(found) == 0 {
		return nil
	}
	old := checkUnder(before, was)
	if was.Secret != is.Secret {
		old = slices.DeleteFunc(old, func(f finding) bool { return f.field == "secret" })
	}
	return slices.DeleteFunc(found, func(f finding) bool { return slices.Contains(old, f) }).first()
}

func checkUnder(p policy.Policy, e webhook.Endpoint) (found findings) {
	if _, known := p.Teams[e.Team]; e.Team != "" && !known {
		found.add("team", unknown("team", e.Team, p.TeamNames()))
	}
	found.add("profile", unknownProfile(p, e.Profile))
	found.add("transform", unknownTransform(p, e.Transform))
	rules := p.For(e)
	found.secrets(rules, e)
	found.ownHeaders(rules, e)
	return found
}

func unknown(kind, name string, known []string) string {
	mend := fmt.Sprintf("define it under %ss in the policy file", kind)
	if near := cmp.Or(nearest(name, known), nearest(strings.ToLower(name), known)); near != "" {
		mend = fmt.Sprintf("did you mean %q?", near)
	} else if len(known) > 0 {
		mend += ", or use one of " + webhook.Shorten(strings.Join(known, ", "), 200)
	}
	return fmt.Sprintf("there is no %s %q; %s", kind, webhook.Shorten(name, webhook.MaxTenantBytes), mend)
}
