package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

const maxGroupBytes = 256

var slackMembers = matching(`^[UW][A-Z0-9]{1,20}$`, "is not a Slack member ID; write one such as U012AB3CD, which no one can take by renaming themselves")

func accessSettings(a *policy.Access) []setting {
	rates, limits := orNoLimit(counts(1, 1_000_000)), &a.RateLimits
	return []setting{
		several("access.slack_users", &a.SlackUsers, 0, slackMembers),
		one("access.rate_limits.tenant_calls", &limits.TenantCalls, rates),
		one("access.rate_limits.staff_calls", &limits.StaffCalls, rates),
		one("access.rate_limits.tests", &limits.TestsAMinute, rates),
		one("access.rate_limits.sign_ins", &limits.SignInsAMinute, rates),
	}
}

func readAccess(section field, a *policy.Access) {
	known := readersUnder("access.", accessSettings(a))
	known["groups"] = func(groups field) {
		a.Groups = map[string]policy.Grant{}
		for _, p := range groups.pairs() {
			var grant policy.Grant
			group := groups.child(p.key.Value, p)
			if p.value.Kind == yaml.ScalarNode { // the role alone
				one("role", &grant.Role, grantedRoles).read(group)
			} else {
				group.mapping(readersUnder("", grantSettings(&grant)))
			}
			a.Groups[p.key.Value] = grant
		}
	}
	section.mapping(known)
}

var grantedRoles = domain[webhook.Role]{
	parse:  parseChoice[webhook.Role],
	format: func(role webhook.Role) string { return string(role) },
	check: func(role webhook.Role) string {
		return strings.TrimSpace(badChoice("", role, policy.GrantedRoles()...))
	},
}

// withheld is a switch that is stored the other way round.
var withheld = domain[bool]{
	parse: func(text string) (bool, error) {
		given, err := parseBool(text)
		return !given, err
	},
	format: func(isWithheld bool) string { return strconv.FormatBool(!isWithheld) },
	check:  unlimited[bool],
}

func grantSettings(g *policy.Grant) []setting {
	teams := several("teams", &g.Teams, 0, labels("team"))
	readTeams := teams.read
	teams.read = func(f field) {
		readTeams(f)
		if len(g.Teams) == 0 {
			f.fail("is empty; list the teams, or leave the key out for all of them")
		}
	}
	return []setting{one("role", &g.Role, grantedRoles), teams, one("payloads", &g.NoPayloads, withheld)}
}

func (f *findings) groups(p policy.Policy) {
	if len(p.Access.Groups) > maxNamed {
		f.add("access.groups", fmt.Sprintf("has %d; the limit is %d, so remove some", len(p.Access.Groups), maxNamed))
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Access.Groups)) {
		grant, path := p.Access.Groups[name], "access.groups."+name
		before := len(*f)
		f.add(path, complaintOf(webhook.CheckLine("", name, maxGroupBytes)))
		f.under(path+".", grantSettings(&grant))
		if len(*f) == before {
			f.add(path, textOf(tenancy.CheckNarrowing(webhook.Caller{Role: grant.Role, Narrowing: grant.Narrowing})))
		}
		for _, team := range grant.Teams {
			f.add(path+".teams", complaintOf(CheckUnder(p, webhook.Endpoint{Team: team})))
		}
	}
}

func (d *diff) groups(before, after map[string]policy.Grant) {
	for _, name := range keysOfEither(before, after) {
		was, existed := before[name]
		is, exists := after[name]
		d.presence("access.groups."+name, existed, exists)
		d.settings("access.groups."+name+".", grantSettings(&was), grantSettings(&is))
	}
}

// plainOrigin also keeps out all that a content security policy would read as more than one site.
var plainOrigin = regexp.MustCompile(`^https?://[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[0-9]{1,5})?$`)

var origins = domain[string]{
	parse: func(text string) (string, error) {
		parsed := weburl.ParseHTTP(text)
		if parsed == nil || parsed.User != nil || strings.Trim(parsed.RequestURI(), "/") != "" {
			return text, nil // for the check to refuse
		}
		return policy.OriginOf(parsed), nil
	},
	format: webhook.Printable,
	check: func(origin string) string {
		if plainOrigin.MatchString(origin) {
			return ""
		}
		return fmt.Sprintf("%q is not an origin; write a scheme and a host, with no path and no *, such as https://app.example.com", webhook.Shorten(origin, 80))
	},
}

func portalSettings(p *policy.Portal) []setting {
	return []setting{
		several("portal.origins", &p.Origins, 0, origins),
		optional("portal.return_url", &p.ReturnURL, "", texts(func(address string) error { return p.CheckReturn(address) })),
	}
}
