package oncall_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/test/rig"
)

// theStorm is its number where four incidents come before it.
const theStorm = 5

// fleet returns the names of n endpoints, and their lines of a policy file.
func (s *site) fleet(prefix string, n int, settings ...string) (names []string, lines string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
		lines += s.receiver.Endpoint(names[i], settings...)
	}
	return names, lines
}

// answerAt has the endpoints whose names begin with the prefix answer with one status, and the rest with another.
func (s *site) answerAt(prefix string, status, otherwise int) {
	s.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasPrefix(request.URL.Path, "/"+prefix) {
			w.WriteHeader(status)
		} else {
			w.WriteHeader(otherwise)
		}
	})
}

// sendTo sends one low event to each of a tenant's endpoints in turn, and waits for the outcome.
func (s *site) sendTo(tenant string, endpoints []string, outcome v1.DeliveryStatus) {
	s.t.Helper()
	for _, endpoint := range endpoints {
		sent, err := s.Deliveries.Send(s.t.Context(), &v1.SendRequest{Event: "price.changed", Payload: "{}", Priority: rig.Low, Tenant: tenant, Endpoint: endpoint})
		require.NoError(s.t, err)
		s.AwaitStatus(s.t, sent.GetDeliveries()[0].GetId(), outcome)
	}
}

// awaitTrigger returns the first page to an audience whose title says the text.
func (s *site) awaitTrigger(key, text string) (page pagerdutyfake.Event) {
	s.t.Helper()
	s.await(fmt.Sprintf("a page for %s that says %q", key, text), func() bool {
		events := s.pagerDuty.Events()
		at := slices.IndexFunc(events, func(e pagerdutyfake.Event) bool {
			return e.RoutingKey == key && strings.Contains(e.Payload.Summary, text)
		})
		if at >= 0 {
			page = events[at]
		}
		return at >= 0
	})
	return page
}

func (s *site) incidentOn(endpoint string) *v1.Incident {
	s.t.Helper()
	open, err := s.Incidents.ListIncidents(s.t.Context(), &v1.ListIncidentsRequest{Endpoint: endpoint})
	require.NoError(s.t, err)
	require.Len(s.t, open.GetIncidents(), 1)
	return open.GetIncidents()[0]
}

func TestASnoozeOrAnAcknowledgementCoversOnlyWhatWasSeen(t *testing.T) {
	t.Parallel()
	for name, look := range map[string]func(*site){
		"snoozed": func(s *site) { s.CLI("incident", "snooze", strconv.Itoa(theStorm), "--for", "2h") },
		"acknowledged at Tier 3": func(s *site) {
			s.awaitTrigger(lead, "a storm")
			s.CLI("incident", "acknowledge", strconv.Itoa(theStorm))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			shops, lines := s.fleet("acme.shop-", 6, "tenant: acme")
			s.serve(s.endpoints("billing") + lines + rig.TenantsPage + "escalation: {tier2_after: 4s, tier3_after: 5s}\n")
			s.sendTo("acme", shops[:5], rig.Failed)
			look(s)

			s.sendTo("acme", shops[5:], rig.Failed)
			assert.EqualValues(t, theStorm, s.incidentOn(shops[5]).GetStormId(), "one more of the same is covered")

			began := time.Now()
			s.fail("billing", rig.Critical)
			s.awaitAlert(s.incidentOn("billing").GetId(), "billing")
			assert.GreaterOrEqual(t, s.awaitTrigger(onCall, "billing").At.Sub(began), 4*time.Second)
			assert.GreaterOrEqual(t, s.awaitTrigger(lead, "billing").At.Sub(began), 5*time.Second)
			s.awaitTrigger(cto, "billing")
		})
	}
}

func TestMembersThatWouldPageNoOneLendAStormNothing(t *testing.T) {
	t.Parallel()
	const tiers = "escalation: {tier2_after: 2s, tier3_after: 3s, resolve_after: 1h}\n"
	for name, c := range map[string]struct {
		settings []string
		status   int
		priority v1.Priority
	}{
		"refused payloads": {nil, http.StatusUnprocessableEntity, rig.Low},
		"max_tier 1":       {[]string{"max_tier: 1"}, http.StatusNotFound, rig.Critical},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			harmless, lines := s.fleet("harmless-", 6, c.settings...)
			s.serve(s.endpoints("billing") + lines + tiers)
			s.answerAt("harmless", c.status, http.StatusNotFound)
			for _, endpoint := range harmless {
				s.fail(endpoint, c.priority)
			}
			time.Sleep(3 * time.Second) // the storm grows older than tier3_after

			began := time.Now()
			s.fail("billing", rig.Low)
			page := s.awaitTrigger(onCall, "a storm")
			assert.GreaterOrEqual(t, page.At.Sub(began), 2*time.Second)
			assert.Equal(t, "error", page.Payload.Severity)
			assert.GreaterOrEqual(t, s.awaitTrigger(lead, "a storm").At.Sub(began), 3*time.Second)
			s.awaitAllTold()
			assert.Empty(t, s.pagerDuty.Incidents(cto))
		})
	}
}

func TestAFewCustomersFailuresAreNotBlamedOnUs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	healthy, policy := s.fleet("healthy-", 4)
	shops, lines := s.fleet("acme.shop-", 5, "tenant: acme")
	customers := []string{"down-a", "down-b", "down-c"}
	for _, customer := range customers {
		lines += s.receiver.Endpoint(customer, "tenant: "+customer)
	}
	s.serve("endpoints:\n" + policy + lines + rig.TenantsPage)

	s.answerAt("acme", http.StatusNotFound, http.StatusOK)
	s.sendTo("acme", shops, rig.Failed)
	for _, id := range []int64{1, theStorm} {
		assert.Equal(t, "The endpoints that fail alike are one tenant's", s.story(id).GetDiagnosis()[0].GetHeadline())
		assert.Contains(t, fmt.Sprint(s.story(id).GetDiagnosis()), "The receiver is refusing us")
		assert.NotContains(t, fmt.Sprint(s.story(id).GetDiagnosis()), "our own infrastructure")
	}

	s.answerAt("down", http.StatusServiceUnavailable, http.StatusOK)
	for _, customer := range customers {
		s.sendTo(customer, []string{customer}, rig.Failed)
	}
	s.sendTo("", healthy, rig.Delivered)
	diagnosis := fmt.Sprint(s.story(s.incidentOn("down-c").GetId()).GetDiagnosis())
	assert.NotContains(t, diagnosis, "our own infrastructure")
	assert.Contains(t, diagnosis, "HTTP 503")
}

// Without its webhook, PagerDuty does not say that someone has silenced the storm's page.
func TestAWorseIncidentGetsAPageOfItsOwnWhenTheStormsMayBeSilenced(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	shops, lines := s.fleet("shop-", 5, "max_tier: 2")
	s.serve(s.endpoints("billing")+lines+"escalation: {tier2_after: 2s, tier3_after: 1h}\n", "HOOKGOV_PAGERDUTY_WEBHOOK_SECRET=")
	s.sendTo("", shops, rig.Failed)
	storm := s.awaitTrigger(onCall, "a storm")

	s.fail("billing", rig.Critical)
	assert.NotEqual(t, storm.DedupKey, s.awaitTrigger(onCall, "billing").DedupKey)
}

func TestACustomersDeadReceiverWakesNoOneByDefault(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve(s.endpoints("billing") + s.receiver.Endpoint("acme.crm", "tenant: acme") + quickTiers + "profiles: {customer: {retry: {schedule: [10ms]}}}\n")
	_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "e", Payload: "{}", Priority: rig.Critical, Tenant: "acme"})
	require.NoError(t, err)
	s.awaitAllTold()

	s.fail("billing", rig.Low) // later, so its page shows that the customer's would have come
	s.awaitTrigger(lead, "billing")
	assert.NotContains(t, fmt.Sprint(s.pagerDuty.Events(), s.slack.Messages()), "acme.crm")
}
