package oncall_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/pagerdutyfake"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/test/rig"
)

// It runs alone, since it keeps the processors busy.
func TestAStormOf200EndpointsIsOneStory(t *testing.T) {
	s := newSite(t)
	names := make([]string, 200)
	for i := range names {
		names[i] = fmt.Sprintf("shop-%03d", i)
	}
	s.receiver.Answer(http.StatusServiceUnavailable)
	s.serve(s.endpoints(names...) + quickTiers)
	sendToAll := func(outcome v1.DeliveryStatus) {
		sent, err := s.Deliveries.Send(t.Context(), &v1.SendRequest{Event: "price.changed", Payload: "{}", Priority: rig.Low})
		require.NoError(t, err)
		for _, delivery := range sent.GetDeliveries() {
			s.AwaitStatus(t, delivery.GetId(), outcome)
		}
	}

	sendToAll(rig.Failed)
	for _, name := range names {
		s.awaitMessage(name)
	}
	s.await("the storm's summary", func() bool { return len(s.messages(summaryTitle+" Incident 5: a storm")) > 0 })
	assert.Equal(t, "Many endpoints are failing at once, which points at our own infrastructure", s.story(5).GetDiagnosis()[0].GetHeadline())

	s.receiver.Answer(http.StatusOK)
	sendToAll(rig.Delivered)
	s.await("every incident to resolve", func() bool {
		open, err := s.Incidents.ListIncidents(t.Context(), &v1.ListIncidentsRequest{PageSize: 1})
		require.NoError(t, err)
		return len(open.GetIncidents()) == 0
	})
	s.awaitAllTold()

	topLevel := slices.DeleteFunc(s.slack.Messages(), func(m slackfake.Message) bool { return m.Thread != "" && !m.Broadcast })
	assert.LessOrEqual(t, len(topLevel), 10)
	for _, audience := range []string{onCall, lead} {
		pages := s.pagerDuty.Incidents(audience)
		assert.NotEmpty(t, pages)
		assert.LessOrEqual(t, len(pages), 10)
		for _, page := range pages {
			assert.Equal(t, pagerdutyfake.Resolved, page.Status, page.Summary)
		}
	}
	assert.Zero(t, s.slack.Stats().RateLimited)
	assert.Zero(t, s.pagerDuty.Stats().RateLimited)
}
