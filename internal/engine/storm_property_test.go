package engine_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

var histories = flag.Int("histories", 12, "how many random histories the storm's rule is tried on")

// Each history is lived twice: with storms, and in a world where each endpoint is told alone.
func TestAStormNeitherHastensNorSwallowsAPage(t *testing.T) {
	for seed := range *histories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, uint64(seed))
			for range 40 {
				for range h.random.IntN(4) {
					h.happen()
				}
				h.pass(time.Duration(1+h.random.IntN(150)) * time.Second)
			}
			clear(h.snoozed) // these hours outlast every snooze
			h.pass(48 * time.Hour)
			require.True(t, slices.ContainsFunc(h.grouped.incidents(), (*incident.Incident).IsStorm))
		})
	}
}

// pagedWorld keeps the pages that are open, and whether each is still unacknowledged.
type pagedWorld struct {
	*world
	ringing map[page]bool
}

type page struct {
	speaker  string
	audience notify.Audience
}

// tell runs every escalation, and returns the new pages.
func (w pagedWorld) tell() (triggered []page) {
	w.sweep()
	for _, i := range w.incidents() {
		if i.Storm != 0 || !i.Open() && w.now().Sub(i.ResolvedAt) > time.Second {
			continue
		}
		for _, notice := range w.escalate(i.Endpoint) {
			switch p := (page{i.Endpoint, notice.Audience}); notice.Kind {
			case notify.TriggerPage:
				w.ringing[p], triggered = true, append(triggered, p)
			case notify.AcknowledgePage:
				w.ringing[p] = false
			case notify.ResolvePage:
				delete(w.ringing, p)
			default:
			}
		}
	}
	return triggered
}

func (w pagedWorld) open() []*incident.Incident {
	return must(w.engine().Incidents(w.Context(), engine.IncidentQuery{Limit: 1000}))
}

type history struct {
	testing.TB
	random         *rand.Rand
	grouped, alone pagedWorld
	endpoints      []webhook.Endpoint
	// fault is the status with which each endpoint fails.
	fault map[string]int
	// seen has the members of each storm when a person last dealt with it.
	seen map[webhook.IncidentID][]*incident.Incident
	// snoozed has the members whose pages a person has knowingly put off.
	snoozed      map[webhook.IncidentID]bool
	stormSnoozed map[webhook.IncidentID]bool
	log          []string
}

func newHistory(tb testing.TB, seed uint64) *history {
	h := &history{
		TB: tb, random: rand.New(rand.NewPCG(seed, 10)), fault: map[string]int{},
		seen: map[webhook.IncidentID][]*incident.Incident{}, snoozed: map[webhook.IncidentID]bool{}, stormSnoozed: map[webhook.IncidentID]bool{},
	}
	for n := range 10 {
		name := fmt.Sprint("e", n)
		h.fault[name] = pick(h.random, 404, 404, 401)
		h.endpoints = append(h.endpoints, endpoint(name, func(e *webhook.Endpoint) {
			e.Tenant, e.MaxTier = pick(h.random, "", "acme", "acme", "rival"), pick[webhook.Tier](h.random, 1, 2, 3, 3)
		}))
	}
	quietTime := pick(h.random, time.Minute, 4*time.Minute)
	for w, threshold := range map[*pagedWorld]int{&h.grouped: 2, &h.alone: 1000} {
		*w = pagedWorld{newWorld(tb, sqliteBackend), map[page]bool{}}
		d := document(h.endpoints...)
		d.Circuit.FailureThreshold, d.Escalation.StormThreshold, d.Escalation.ResolveAfter = 1000, threshold, quietTime
		w.apply(d)
	}
	return h
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (h *history) note(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf("\n%s: ", h.alone.now().Sub(epoch).Round(time.Second))+fmt.Sprintf(format, args...))
}

// happen is a failure, a refused payload, a recovery, a snooze or an acknowledgement.
func (h *history) happen() {
	to := pick(h.random, h.endpoints...)
	if h.random.IntN(7) == 0 {
		h.silence(pick(h.random, notify.Snooze, notify.Acknowledge))
		return
	}
	status, priority := pick(h.random, h.fault[to.Name], h.fault[to.Name], 422, 200, 200), pick(h.random, webhook.Low, webhook.Low, webhook.Low, webhook.Critical)
	if status == 422 {
		priority = webhook.Low
	}
	if status == h.fault[to.Name] && h.random.IntN(6) == 0 {
		status = pick(h.random, 404, 401)
		h.fault[to.Name] = status
	}
	h.note("%s (%q, to Tier %d) answers %d to a %s event", to.Name, to.Tenant, to.MaxTier, status, priority)
	for _, w := range []pagedWorld{h.grouped, h.alone} {
		w.attempt(w.sendAs(to.Tenant, 1, to.Name, priority)[0], status)
	}
	h.pass(time.Millisecond)
}

func (h *history) silence(verb notify.Verb) {
	open := h.grouped.open()
	storms := slices.DeleteFunc(slices.Clone(open), func(i *incident.Incident) bool { return !i.IsStorm() || i.Permits(verb) != nil })
	if len(storms) == 0 {
		return
	}
	storm := pick(h.random, storms...).ID
	h.note("%s storm %d", verb, storm)
	require.NoError(h, h.grouped.act(storm, verb))
	h.seen[storm] = slices.DeleteFunc(open, func(i *incident.Incident) bool { return i.Storm != storm || !i.Serious })
	h.stormSnoozed[storm] = h.stormSnoozed[storm] || verb == notify.Snooze
	h.pass(time.Millisecond)
}

// covered reports whether a person has dealt with a member like this one, and no milder.
func (h *history) covered(member *incident.Incident) bool {
	return slices.ContainsFunc(h.seen[member.Storm], func(seen *incident.Incident) bool {
		return seen.Tenant == member.Tenant && seen.Symptom == member.Symptom &&
			seen.MaxTier >= member.MaxTier && (seen.Critical > 0 || member.Critical == 0)
	})
}

func (h *history) pass(d time.Duration) {
	h.grouped.pass(d)
	h.alone.pass(d)
	h.alone.tell()
	triggered, open := h.grouped.tell(), h.grouped.open()
	for _, p := range triggered {
		h.note("%s pages %s", p.speaker, p.audience)
		require.True(h, slices.ContainsFunc(open, func(i *incident.Incident) bool {
			return i.Speaker() == p.speaker && h.alone.ringing[page{i.Endpoint, p.audience}]
		}), "none of its members would have: %s", h.log)
	}
	for _, i := range open {
		if h.covered(i) && h.stormSnoozed[i.Storm] && d < time.Hour {
			h.snoozed[i.ID] = true
		}
		for _, audience := range []notify.Audience{notify.OnCall, notify.Lead, notify.CTO} {
			if h.alone.ringing[page{i.Endpoint, audience}] && i.QuietSince.IsZero() && !h.snoozed[i.ID] {
				ringing, paged := h.grouped.ringing[page{i.Speaker(), audience}]
				require.True(h, ringing || paged && h.covered(i), "%s, told by incident %d, goes without its page to %s: %s", i.Endpoint, cmp.Or(i.Storm, i.ID), audience, h.log)
			}
		}
	}
}
