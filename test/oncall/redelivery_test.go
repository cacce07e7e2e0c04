package oncall_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

func (s *site) redelivery(id int64) *v1.Redelivery {
	s.t.Helper()
	reply, err := s.Deliveries.GetRedelivery(s.t.Context(), &v1.GetRedeliveryRequest{Id: id})
	require.NoError(s.t, err)
	return reply.GetRedelivery()
}

func TestRedeliveryIsAChildOfTheEscalationOrStandsAlone(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, neverOpens+"escalation: {resolve_after: 1h}\n")
	ui := s.webUI()
	failed := s.failMany("billing", 45)
	s.receiver.Answer(http.StatusOK)

	assert.Contains(t, s.CLI("incident", "redeliver", "1"), "Redelivery 1 is done: 45 of 45 delivered")
	assert.Equal(t, "escalation/billing", ui.await("redelivery/1", completed).GetParentExecution().GetWorkflowId())
	ui.awaitDetails("redelivery/1", "45 of 45 delivered")
	for _, id := range failed {
		assert.Equal(t, "redelivery/1", ui.await("delivery/"+id, completed).GetParentExecution().GetWorkflowId())
		assert.Len(t, s.receiver.RequestsFor(id), 2)
	}
	assert.Zero(t, s.incident(1).GetFailed())

	t.Log("with no incident open")
	s.CLI("incident", "resolve", "1")
	ui.await("escalation/billing", completed)
	s.CLI("delivery", "redeliver", failed[0])
	assert.Nil(t, ui.await("redelivery/2", completed).GetParentExecution())
	assert.Len(t, s.receiver.RequestsFor(failed[0]), 3)
}

func TestAutoRedeliverRunsOnceOnRecovery(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve("endpoints:\n" + s.receiver.Endpoint("billing", "auto_redeliver: true") + neverOpens + "escalation: {resolve_after: 2s}\n")
	failed := s.failMany("billing", 3)
	poison := failed[0]
	s.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-MUTX-Delivery-ID") == poison {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})

	s.Send(t, "billing", rig.Low)
	s.awaitAll(failed[1:], rig.Delivered)
	s.webUI().await("redelivery/1", completed)

	t.Log("one has failed again, and the next recovery leaves it alone")
	s.Send(t, "billing", rig.Low)
	s.awaitMessage("1 delivery still stands failed")
	assert.Len(t, s.receiver.RequestsFor(poison), 2)
}
