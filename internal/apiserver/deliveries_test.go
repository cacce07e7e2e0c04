package apiserver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestTheLogItsReportAndRedelivery(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	good, bad, waiting := a.send("", 0), a.send("", 0), a.send("", v1.Priority_PRIORITY_LOW)
	a.attempt(good, webhook.Success)
	a.attempt(bad, webhook.ClientError)
	middle := timestamppb.New(a.stored()[1].AcceptedAt)

	for filter, want := range map[*v1.DeliveryFilter][]string{
		nil:                                  {waiting, bad, good},
		{Status: delivered}:                  {good},
		{Breached: true}:                     {bad},
		{IncidentId: 1}:                      {bad},
		{Priority: v1.Priority_PRIORITY_LOW}: {waiting},
		{Since: middle}:                      {waiting, bad},
		{Until: middle}:                      {good},
		{Event: "other"}:                     nil,
		{Endpoint: "other"}:                  nil,
	} {
		var got []string
		for request := (&v1.ListDeliveriesRequest{Filter: filter, PageSize: 1}); ; {
			page := must(a.deliveries.ListDeliveries(a.root(), request))
			got = append(got, convertAll(page.GetDeliveries(), (*v1.Delivery).GetId)...)
			if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
				break
			}
		}
		assert.Equal(t, want, got, "%v", filter)
	}

	report := must(a.deliveries.GetReport(a.root(), &v1.GetReportRequest{}))
	require.Len(t, report.GetRows(), 1)
	assert.InDelta(t, 0.5, report.GetRows()[0].GetAttainment(), 0)
	assert.Equal(t, webhook.Day+time.Minute, report.GetUntil().AsTime().Sub(report.GetSince().AsTime()), "widened at both ends")

	request := &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Filter{Filter: &v1.DeliveryFilter{}}, DryRun: true}
	counted := must(a.deliveries.Redeliver(a.root(), request)).GetRedelivery()
	assert.EqualValues(t, 1, counted.GetTotal())
	assert.Zero(t, counted.GetId())
	request.DryRun = false
	id := must(a.deliveries.Redeliver(a.root(), request)).GetRedelivery().GetId()
	assert.Equal(t, v1.RedeliveryState_REDELIVERY_STATE_RUNNING, must(a.deliveries.GetRedelivery(a.root(), &v1.GetRedeliveryRequest{Id: id})).GetRedelivery().GetState())
	assert.Equal(t, v1.RedeliveryState_REDELIVERY_STATE_CANCELED, must(a.deliveries.CancelRedelivery(a.root(), &v1.CancelRedeliveryRequest{Id: id})).GetRedelivery().GetState())
}

func TestAStarThatIsNoWildcardIsExplainedWhereItMatchesNothing(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, call := range []string{"ListDeliveries", "Redeliver", "CancelDelivery"} {
		assert.Contains(t, a.post("DeliveryService/"+call, `{"filter": {"event": "order*"}}`).body, "use an exact name, prefix.*")
		assert.NotContains(t, a.post("DeliveryService/"+call, `{"filter": {"event": "order.*"}}`).body, "invalid_argument")
	}
}
