package engine_test

import (
	"maps"
	"slices"
	"testing"
)

// cases are named stories, each told on a database of its own.
type cases map[string]func(*world)

// runSuite runs some groups or, given none, all.
func runSuite(t *testing.T, on backend, groups ...string) {
	all := map[string]cases{
		"open": openCases, "accept": acceptCases, "gate": gateCases, "circuit": circuitCases, "sweep": sweepCases,
		"incident": incidentCases, "storm": stormCases, "redelivery": redeliveryCases, "revision": revisionCases,
		"member": memberCases, "owner": ownerCases, "share": shareCases, "page": pageCases, "size": sizeCases, "standing": standingCases,
		"audit": auditCases, "team": teamCases, "direct": directCases, "customer": customerCases, "outbreak": outbreakCases, "window": windowCases, "operational": operationalCases,
		"order": orderCases, "filter": filterCases, "stored": storedEventCases, "key": keyCases, "import": importCases,
		"session": sessionCases, "schema": schemaCases, "hindsight": hindsightCases, "outlook": outlookCases,
		"hold": holdCases, "resend": resendCases, "kept": keptCases, "leak": leakCases, "limit": limitCases, "truth": truthCases, "once": onceCases,
		"throttle": throttleCases, "type": typeCases, "silence": silenceCases, "warning": warningCases, "figure": figureCases, "many": manyCases,
		"rollback": rollbackCases, "relapse": relapseCases, "closing": closingCases,
	}
	if len(groups) == 0 {
		groups = slices.Sorted(maps.Keys(all))
	}
	for _, group := range groups {
		stories := all[group]
		if len(stories) == 0 {
			t.Fatalf("there is no group %q", group)
		}
		for _, name := range slices.Sorted(maps.Keys(stories)) {
			t.Run(group+"/"+name, func(t *testing.T) {
				t.Parallel()
				stories[name](newWorld(t, on))
			})
		}
	}
}

func TestSQLite(t *testing.T) { runSuite(t, sqliteBackend) }
