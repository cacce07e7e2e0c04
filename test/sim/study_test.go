package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

// A study is a short run of a busy company, in which the simulator knows the truth and scores what hookgov says of it.

var trials = flag.Uint64("trials", 0, "how many seeds each study takes, from -seed, in place of its few")

// seedsOfStudy are those asked for, or else the first few.
func seedsOfStudy(few int) (all []uint64) {
	for n := range max(*trials, uint64(few)) {
		all = append(all, *firstSeed+n)
	}
	return all
}

// study is one under way.
type study struct {
	*world
	dice *rand.Rand
	// settings are the policy file's by key, and entries its endpoints'.
	settings map[string]string
	entries  []*entry
	// troubles are asked in turn what becomes of a request. It succeeds if none has an answer.
	troubles []trouble
	// payloadOf makes that of a type.
	payloadOf func(event string) string
}

// entry is an endpoint of the policy file.
type entry struct {
	name, tenant string
	settings     map[string]string
}

type trouble = func(by *process, request sender.Request) (result webhook.Result, applies bool)

// inStudy has two workers, and no watcher.
func inStudy(t *testing.T, seed uint64, live func(*study)) {
	s := scenario{seed: seed, policy: policyFile{retention: 30 * day, stormThreshold: 5, shortHold: time.Hour}, studied: true}
	inWorld(t, s, func(w *world) {
		w.workers = append(w.workers, w.startWorker())
		st := &study{world: w, dice: rand.New(rand.NewPCG(seed, 2)), settings: map[string]string{}, payloadOf: usualPayload}
		w.answering = st.answer
		live(st)
		require.Empty(t, w.violations)
	})
}

func usualPayload(string) string {
	return `{"id":"o_7","amount":250,"customer":{"email":"a@example.com"}}`
}

func (s *study) answer(by *process, request sender.Request) webhook.Result {
	for _, of := range s.troubles {
		if result, applies := of(by, request); applies {
			return result
		}
	}
	return answered(http.StatusOK, between(s.dice, 20*time.Millisecond, 300*time.Millisecond))
}

func answered(status int, after time.Duration) webhook.Result {
	return webhook.Result{Kind: policy.KindOfStatus(status), StatusCode: status, Duration: after}
}

// answers gives a result to the requests that match, from now on.
func (s *study) answers(result webhook.Result, matches func(sender.Request) bool) {
	s.troubles = append(s.troubles, func(_ *process, request sender.Request) (webhook.Result, bool) { return result, matches(request) })
}

func to(endpoints ...string) func(sender.Request) bool {
	return func(request sender.Request) bool { return slices.Contains(endpoints, request.Endpoint.Name) }
}

// add gives an endpoint a host of its own.
func (s *study) add(name, tenant string) *entry {
	e := &entry{name, tenant, map[string]string{"url": "https://" + name + ".example.com/v1", "secret": "the-first-secret-of-" + name}}
	if tenant != "" {
		e.settings["tenant"] = tenant
		e.settings["contacts"] = "[ops@" + tenant + ".example.com]"
	}
	s.entries = append(s.entries, e)
	return e
}

func mapping(settings map[string]string) string {
	var pairs []string
	for key, value := range settings {
		pairs = append(pairs, key+": "+value)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, ", ")
}

// deploy applies the file as it stands, and returns its revision.
func (s *study) deploy() int64 {
	var endpoints []string
	for _, e := range s.entries {
		endpoints = append(endpoints, fmt.Sprintf("{name: %s, %s}", e.name, mapping(e.settings)))
	}
	s.settings["endpoints"] = "[" + strings.Join(endpoints, ", ") + "]"
	path := filepath.Join(s.t.TempDir(), "hookgov.yaml")
	require.NoError(s.t, os.WriteFile(path, []byte("{"+mapping(s.settings)+"}"), 0o600))
	document, err := config.Load(path)
	require.NoError(s.t, err)
	text, err := json.Marshal(document)
	require.NoError(s.t, err)
	applied, err := s.reader().ApplyConfig(background, &v1.ApplyConfigRequest{Document: string(text)})
	require.NoError(s.t, err)
	return applied.GetRevision().GetNumber()
}

// emit sends one event to one endpoint.
func (s *study) emit(e *entry, event string, priority v1.Priority, orderingKey string) {
	request := &v1.SendRequest{Event: event, Tenant: e.tenant, Endpoint: e.name, Payload: s.payloadOf(event), Priority: priority, OrderingKey: orderingKey}
	_, err := s.as(producer).Send(background, request)
	require.NoError(s.t, err)
}

// repeat does something again and again, after a wait that is drawn each time.
func (s *study) repeat(wait func() time.Duration, do func()) {
	s.spawn(wait(), "producer", func() {
		do()
		s.repeat(wait, do)
	})
}

// about draws waits as between events that come by chance.
func (s *study) about(mean time.Duration) func() time.Duration {
	return func() time.Duration { return time.Duration(s.dice.ExpFloat64() * float64(mean)) }
}
