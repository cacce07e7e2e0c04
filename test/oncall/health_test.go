package oncall_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

var markup = regexp.MustCompile(`(?s)<style>.*</script>|<[^>]*>`)

func (s *site) healthPage(query string) (source, words string) {
	s.t.Helper()
	return s.page("/d/webhook-health?" + query)
}

// page returns a page's source, and the words that it shows.
func (s *site) page(path string) (source, words string) {
	s.t.Helper()
	status, source := rig.Get(s.URL + path)
	require.Equal(s.t, http.StatusOK, status)
	return source, html.UnescapeString(strings.Join(strings.Fields(markup.ReplaceAllString(source, " ")), " "))
}

func (s *site) awaitOnHealthPage(text func() string) (words string) {
	s.t.Helper()
	s.await("the health page to say "+text(), func() bool {
		_, words = s.healthPage("")
		return strings.Contains(words, text())
	})
	return words
}

// askedFor counts the deliveries that the receiver has had a request for.
func (s *site) askedFor() int {
	ids := map[string]bool{}
	for _, request := range s.receiver.Requests() {
		ids[request.DeliveryID] = true
	}
	return len(ids)
}

func TestTheHealthPageAgreesWithTheReceiver(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "circuit: {recovery_timeout: 1h}\nretry: {schedule: [1h]}\npriorities: {high: {deadline: 1ms}}\n")
	failed := s.failMany("billing", 2)
	s.receiver.Answer(http.StatusServiceUnavailable)
	sendMany := func(n int, priority v1.Priority) {
		for range n {
			s.Send(t, "billing", priority)
		}
	}
	sendMany(300, rig.Normal)
	s.awaitOnHealthPage(func() string { return fmt.Sprintf("Waiting after a failed request %d now", s.askedFor()-len(failed)) })
	source, _ := s.healthPage("")
	links := regexp.MustCompile(`/app/deliveries/([0-9a-f-]+)`).FindAllStringSubmatch(source, -1)
	require.Greater(t, len(links), len(failed))
	for _, link := range links {
		_, words := s.page(link[0])
		assert.Equal(t, len(s.receiver.RequestsFor(link[1])), strings.Count(words, "· took"))
	}

	t.Log("late deliveries hide none that stands failed")
	s.CLI("delivery", "cancel", "--endpoint", "billing")
	sendMany(20, rig.High)
	s.receiver.Answer(http.StatusOK)
	s.CLI("circuit", "release", "billing")
	s.awaitOnHealthPage(func() string { return "Delivered, with their SLA breached 20 accepted in this range" })
	words := s.awaitOnHealthPage(func() string { return "billing is recovering" }) // one page's parts are read one after another
	assert.Contains(t, words, "Delivered, with their SLA breached 20 accepted in this range")
	assert.Contains(t, words, "Still failed 2 accepted in this range")
	assert.NotContains(t, words, "The receiver is down")

	t.Log("a redelivery's latency runs from its acceptance")
	s.CLI("incident", "redeliver", "1")
	s.awaitAll(failed, rig.Delivered)
	requests := s.receiver.RequestsFor(failed[0])
	_, words = s.healthPage("")
	shown := regexp.MustCompile(`slowest ((\d+m )?[\d.]+m?s)`).FindAllStringSubmatch(words, -1)
	slowest, err := time.ParseDuration(strings.ReplaceAll(shown[len(shown)-1][1], " ", ""))
	require.NoError(t, err)
	assert.GreaterOrEqual(t, slowest, requests[1].At.Sub(requests[0].At).Truncate(time.Second))
}

func TestTheHealthPageRemembersAStorm(t *testing.T) {
	t.Parallel()
	s, names := newSite(t), make([]string, 210)
	for n := range names {
		names[n] = fmt.Sprintf("shop-%d", n)
	}
	s.serve(s.endpoints(names...) + "escalation: {resolve_after: 500ms}\n")
	send := func() {
		_, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "order.paid", Payload: "{}"})
		require.NoError(t, err)
	}
	send()
	send()
	s.awaitOnHealthPage(func() string { return "420 deliveries stand failed" })
	require.Equal(t, 420, s.askedFor())
	s.receiver.Answer(http.StatusOK)
	send()
	words := s.awaitOnHealthPage(func() string { return "Resolved incidents 5 in this range" })
	assert.Contains(t, words, "Storm of 206 endpoints")
	assert.Contains(t, words, "412 still failed: hookgov incident redeliver 5")
	assert.Equal(t, 4, strings.Count(words, " 2 still failed"))
	assert.Contains(t, words, "Still failed 420 accepted in this range · the newest 4")
}
