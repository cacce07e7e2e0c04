package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/webhook"
)

// notGenerated has the calls that only an operator may make and that no operation does, each with the reason.
var notGenerated = map[string]string{
	"CreateToken":      "people call as who they are, past the same table of rules; a token only says who that is",
	"RevokeToken":      "as for CreateToken",
	"CreatePortalLink": "as for CreateToken",
	"EndSessions":      "as for CreateToken",
	"ListTokens":       "it changes nothing",
	"ListAuditEntries": "it changes nothing",
	"DiffConfig":       "it changes nothing",
	"DrillMail":        "it changes nothing but the audit log",
	"ExportEndpoints":  "it changes nothing but the audit log",
}

func TestFixedSeeds(t *testing.T) {
	if testing.Short() {
		runScenarios(t, fixedScenarios()[:6])
		return
	}
	sum, made := runScenarios(t, fixedScenarios())

	t.Run("reach all but the rarest corners", func(t *testing.T) {
		missed := maps.Clone(sum.Reached)
		maps.DeleteFunc(missed, func(_ string, times int) bool { return times > 0 })
		assert.LessOrEqual(t, len(missed), len(sum.Reached)/10, missed)
	})
	t.Run("make every call that changes something", func(t *testing.T) {
		for _, procedure := range changingProcedures() {
			assert.NotEqual(t, made[procedure] > 0, notGenerated[procedure] != "",
				"%s must either be made by an operation, or be in notGenerated with a reason", procedure)
		}
	})
}

// fixed is a scenario, as `make simulate` is asked for it.
type fixed struct{ seed, days uint64 }

// fixedScenarios end with a long one, which has every operation.
func fixedScenarios() (all []fixed) {
	for seed := range uint64(50) {
		all = append(all, fixed{seed: seed})
	}
	return append(all, fixed{seed: 1, days: 60})
}

func runScenarios(t *testing.T, scenarios []fixed) (sum *summary, made map[string]int) {
	sum, made = newSummary(), map[string]int{}
	for _, s := range scenarios {
		t.Run(fmt.Sprintf("SEED=%d DAYS=%d", s.seed, s.days), func(t *testing.T) {
			result := simulate(t, newScenario(s.seed, time.Duration(s.days)*day))
			sum.add(summarize(s.seed, result))
			for procedure, times := range result.procedures {
				made[procedure] += times
			}
			require.Empty(t, result.violations, "for its timeline: make simulate SEED=%d SEEDS=1 DAYS=%d", s.seed, s.days)
		})
	}
	return sum, made
}

// changingProcedures are all that a viewer, who can change nothing, may not call.
func changingProcedures() (names []string) {
	protoregistry.GlobalFiles.RangeFilesByPackage("hookgov.v1", func(file protoreflect.FileDescriptor) bool {
		for s := range file.Services().Len() {
			service := file.Services().Get(s)
			for m := range service.Methods().Len() {
				name := string(service.Methods().Get(m).Name())
				if !apiserver.May(webhook.Caller{Role: webhook.Viewer}, fmt.Sprintf("/%s/%s", service.FullName(), name)) {
					names = append(names, name)
				}
			}
		}
		return true
	})
	return names
}

func TestTheSameSeedGivesTheSameTrace(t *testing.T) {
	traceOf := func(seed uint64) []note {
		s := newScenario(seed, 3*day)
		s.rivals = true
		return simulate(t, s).trace()
	}
	var traces [][]note
	for seed := range uint64(4) {
		traces = append(traces, traceOf(seed))
	}
	for seed, first := range slices.Backward(traces) { // in another order, so that no run depends on the one before
		require.Equal(t, first, traceOf(uint64(seed)), "seed %d", seed)
	}
	assert.NotEqual(t, traces[0], traces[1])
}

func TestAFailureIsShrunkToTheStepsThatCauseIt(t *testing.T) {
	// A row that goes behind hookgov's back stands for a fault in it.
	losing := at(time.Hour, func(d *doing) {
		_, err := d.disk.exec(`DELETE FROM deliveries WHERE status = 'delivered'`)
		require.NoError(t, err)
	})
	s := newScenario(1, 3*day)
	s.steps = append(s.steps, losing)
	slices.SortStableFunc(s.steps, func(a, b step) int { return int(a.at - b.at) })
	require.Greater(t, len(s.steps), 10)

	told := explanation(t, s)
	assert.Contains(t, told, fmt.Sprintf("shrunk from %d steps to 2:", len(s.steps)))
	lines := strings.Split(strings.TrimSpace(told), "\n")
	assert.Regexp(t, `^Jan  1 01:\S+  VIOLATION: accounted for: lost: delivery d\d to \S+ left the log before its time$`, lines[len(lines)-1])
}
