package sim

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

func rollsBackAndRedelivers(d *doing) {
	restored, err := d.as(onCall).RollBackConfig(background, &v1.RollBackConfigRequest{})
	require.NoError(d.t, err)
	_, err = d.as(onCall).RedeliverRevision(background, &v1.RedeliverRevisionRequest{Revision: restored.GetRevision().GetNumber() - 1})
	require.NoError(d.t, err)
}

func TestTheCheckerCatchesARedeliveryThatLeavesBehindWhatARevisionBroke(t *testing.T) {
	resumes := func(d *doing) {
		_, _ = d.as(operator).ResumeEndpoint(background, &v1.ResumeEndpointRequest{Name: d.endpoint})
	}
	// The first event waits, and so fails with its endpoint's removal. The second comes while that is missing.
	s := script(endpoint("own-1", nil),
		at(0, pauses, sends(low), removes),
		at(time.Minute, sends(low)),
		at(2*time.Minute, rollsBackAndRedelivers, resumes),
	)
	record := live(t, s).record
	require.Empty(t, promises.Check(record))
	assert.Equal(t, []int32{2, 2}, []int32{record.Redeliveries[0].GetDelivered(), record.Redeliveries[0].GetTotal()})

	forget := func(unseen func(promises.DeliverySighting, string) bool) func(*promises.Record) {
		return func(r *promises.Record) {
			first := r.Deliveries[0].ID
			r.Deliveries = slices.DeleteFunc(r.Deliveries, func(seen promises.DeliverySighting) bool { return unseen(seen, first) })
		}
	}
	for name, unseen := range map[string]func(promises.DeliverySighting, string) bool{
		"a failed delivery": func(seen promises.DeliverySighting, _ string) bool { return seen.Delivery.GetRound() == 2 },
		"a missed event":    func(seen promises.DeliverySighting, first string) bool { return seen.ID != first },
	} {
		t.Run(name, func(t *testing.T) { tampering{forget(unseen), promises.LeftBroken}.run(t, s) })
	}
}

func TestTheCheckerCatchesAFalseCountOfTheRecovered(t *testing.T) {
	names := []string{"own-1", "own-2", "own-3"}
	allFail := func(d *doing) {
		for _, name := range names {
			d.moods[name] = mood{answer: always(http.StatusNotFound), until: time.Now().Add(time.Hour)}
		}
	}
	resolvesTheStorm := func(d *doing) {
		open := d.openIncidents()
		storm := open[slices.IndexFunc(open, (*v1.Incident).GetStorm)]
		_, err := d.as(onCall).ResolveIncident(background, &v1.ResolveIncidentRequest{Id: storm.GetId()})
		require.NoError(d.t, err)
	}
	s := script(endpoint(names[0], nil), at(0, allFail, sends(low)), at(2*time.Minute, resolvesTheStorm))
	s.policy.stormThreshold = 2
	s.policy.endpoints = append(s.policy.endpoints, endpoint(names[1], nil), endpoint(names[2], nil))
	require.Empty(t, promises.Check(live(t, s).record))

	allRecovered := func(r *promises.Record) {
		for _, seen := range r.Incidents {
			seen.Recovered += seen.GetUnrecovered()
		}
	}
	tampering{allRecovered, promises.FalseRecovery}.run(t, s)
}
