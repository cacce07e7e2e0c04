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
	_, byProcess := facts.ByProcess()
	return finding, (facts.Outbreak || pointsAtUs(alike, facts.Spread)) && facts.Type.Storm == 0 && !byProcess
}

func oneProcess(facts incident.Facts) (Finding, bool) {
	found, holds := facts.ByProcess()
	return Finding{
		Headline: "Requests fail from one of our processes, and succeed from the others",
		Evidence: []string{
			fmt.Sprintf("%d failed from %s, to %s. Meanwhile %d from the others succeeded there.",
				found.Failed, found.Value, webhook.Count(found.Endpoints, "endpoint", "endpoints"), found.OthersSucceeded),
			facts.Subject.Name + " itself got " + ownAnswer(facts),
		},
		NextStep: "Stop " + found.Value + ", or mend its network, DNS or proxy. " + handOver(facts),
	}, holds
}

// kinFail holds where those that fail as the subject does mostly share its tenant, or its host.
func kinFail(facts incident.Facts) (Finding, bool) {
	subject, spread, alike := facts.Subject, facts.Spread, outbreakOf(facts)
	mostly := func(kin int) bool { return kin >= severalEndpoints && 4*kin >= 3*alike.Endpoints }
	var finding Finding
	kin := spread.OfTenant
	switch {
	case len(facts.Failures) == 0, facts.Type.Storm != 0, pointsAtUs(alike, spread):
		return Finding{}, false
	case mostly(spread.OfTenant):
		finding = Finding{Headline: "The endpoints that fail alike are one tenant's", NextStep: "Tell the tenant " + subject.Tenant + "."}
	case mostly(spread.OnHost):
		kin = spread.OnHost
		finding = Finding{Headline: "The endpoints that fail alike are on one host", NextStep: "Tell the owner of " + subject.Host + "."}
	default:
		return Finding{}, false
	}
	finding.Evidence = []string{
		fmt.Sprintf("%d of them got into the same trouble (%s) within %s. Others that have had a success since: %d.",
			kin, subject.Symptom, webhook.FormatDuration(facts.Rules.StormWindow), spread.Succeeding),
		subject.Name + " itself got " + ownAnswer(facts),
	}
	return finding, true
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
	_, byKin := kinFail(facts)
	return finding, alike.Endpoints >= severalEndpoints && !pointsAtUs(alike, facts.Spread) && !byKin && facts.Type.Storm == 0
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
