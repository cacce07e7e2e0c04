package escalation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file tells the receivers' trouble from ours, by how far it has spread.

const (
	// severalEndpoints failing alike are worth a mention.
	severalEndpoints = 3
	// manyEndpoints failing alike are no coincidence, even beside idle ones that show nothing.
	manyEndpoints = 10
	shownSymptoms = 4
)

// outbreakOf is the endpoints that fail as the subject does or, for a storm, as most do.
func outbreakOf(facts incident.Facts) incident.Outbreak {
	failing := facts.Spread.Failing
	if at := slices.IndexFunc(failing, func(o incident.Outbreak) bool { return facts.IsStorm() || o.Symptom == facts.Subject.Symptom }); at >= 0 {
		return failing[at]
	}
	return incident.Outbreak{}
}

func ofOneTenant(alike incident.Outbreak) bool { return alike.Tenants == 1 && alike.Tenant != "" }

// pointsAtUs holds where the endpoints that fail alike have nothing but us in
// common, and are most of those that we know about.
func pointsAtUs(alike incident.Outbreak, spread incident.Spread) bool {
	switch {
	case alike.Endpoints < severalEndpoints, ofOneTenant(alike), alike.Hosts == 1 && spread.Succeeding > 0:
		return false
	case alike.Symptom.Refusal() && alike.Hosts < severalEndpoints: // our requests arrive, and a host or two dislike them
		return false
	case alike.Endpoints >= manyEndpoints:
		return alike.Endpoints >= spread.Succeeding
	default:
		return spread.Succeeding == 0 && 4*alike.Endpoints >= 3*spread.Endpoints
	}
}

func ourFault(facts incident.Facts) (Finding, bool) {
	alike := outbreakOf(facts)
	finding := Finding{
		Headline: "Many endpoints are failing at once, which points at our own infrastructure",
		Evidence: spreadEvidence(facts, alike),
		NextStep: "Check our egress, DNS and proxy. " + handOver(facts),
	}
	if answer := ownAnswer(facts); answer != "" {
		finding.Evidence = append(finding.Evidence, facts.Subject.Name+" itself got "+answer)
	}
	if facts.Outbreak {
		finding.NextStep = fmt.Sprintf("Check our egress, DNS, proxy and last deploy. If the fault is the customers' own: hookgov incident resolve %d --not-ours. %s", facts.ID, handOver(facts))
	}
	return finding, facts.Outbreak || pointsAtUs(alike, facts.Spread)
}

// clusterEvidence groups a storm's members by cause, and each cause by host.
func clusterEvidence(clusters []incident.Cluster) (evidence []string) {
	const shownHosts = 4
	var causes []incident.Symptom
	members, hosts := map[incident.Symptom]int{}, map[incident.Symptom][]string{}
	for _, cluster := range clusters {
		cause := cmp.Or(cluster.Symptom, "failures")
		if members[cause] == 0 {
			causes = append(causes, cause)
		}
		members[cause] += cluster.Members
		hosts[cause] = append(hosts[cause], fmt.Sprintf("%s (%d)", cmp.Or(cluster.Host, "an unrecorded host"), cluster.Members))
	}
	slices.SortStableFunc(causes, func(a, b incident.Symptom) int { return members[b] - members[a] })
	for _, cause := range causes[:min(len(causes), shownSymptoms)] {
		on := hosts[cause]
		if len(on) > shownHosts {
			on = append(on[:shownHosts], "and "+webhook.Count(len(on)-shownHosts, "more host", "more hosts"))
		}
		evidence = append(evidence, fmt.Sprintf("%s with %s: %s.", webhook.Count(members[cause], "member", "members"), cause, strings.Join(on, ", ")))
	}
	return evidence
}

func othersFailAlike(facts incident.Facts) (Finding, bool) {
	alike := outbreakOf(facts)
	finding := Finding{
		Headline: "Other endpoints fail alike", Evidence: spreadEvidence(facts, alike),
		NextStep: "Look for a provider that they share, and tell their owners. To list them: hookgov incident list",
	}
	switch {
	case ofOneTenant(alike):
		finding.Headline, finding.NextStep = "The endpoints that fail alike are all one tenant's", "Tell the tenant "+alike.Tenant+"."
	case alike.Hosts == 1 && alike.Host != "":
		finding.Headline, finding.NextStep = "The endpoints that fail alike are all on one host", "Tell the owner of "+alike.Host+"."
	}
	return finding, alike.Endpoints >= severalEndpoints && !pointsAtUs(alike, facts.Spread)
}

func spreadEvidence(facts incident.Facts, alike incident.Outbreak) []string {
	owners := webhook.Count(alike.Hosts, "host", "hosts")
	if alike.Tenant != "" {
		owners += ", of " + webhook.Count(alike.Tenants, "tenant", "tenants")
	}
	evidence := []string{
		fmt.Sprintf("%d endpoints of %d got into the same trouble (%s) within %s, on %s.",
			alike.Endpoints, max(alike.Endpoints, facts.Spread.Endpoints), alike.Symptom, webhook.FormatDuration(facts.Rules.StormWindow), owners),
		fmt.Sprintf("Others that have had a success since: %d.", facts.Spread.Succeeding),
	}
	for _, other := range facts.Spread.Failing[:min(len(facts.Spread.Failing), shownSymptoms)] {
		if other != alike {
			evidence = append(evidence, fmt.Sprintf("Others with %s: %d.", other.Symptom, other.Endpoints))
		}
	}
	return evidence
}
