package apiserver

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestAnIncidentFromOpeningToPostMortem(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	ctx := a.as(a.token("on-call", v1.Role_ROLE_OPERATOR, ""))
	a.endpoint("crm", "")
	a.attempt(a.send("", v1.Priority_PRIORITY_CRITICAL), webhook.ClientError)

	open := must(a.incidents.ListIncidents(ctx, &v1.ListIncidentsRequest{Endpoint: "crm"})).GetIncidents()
	require.Len(t, open, 1)
	id := open[0].GetId()
	assert.Equal(t, []int32{1, 1, 1}, []int32{open[0].GetTier(), open[0].GetCritical(), open[0].GetFailed()})

	assert.Equal(t, "on-call", must(a.incidents.AcknowledgeIncident(ctx, &v1.AcknowledgeIncidentRequest{Id: id, Note: "looking"})).GetIncident().GetOwner())
	snoozed := must(a.incidents.SnoozeIncident(ctx, &v1.SnoozeIncidentRequest{Id: id, Duration: durationpb.New(time.Hour)})).GetIncident()
	assert.Equal(t, time.Hour, snoozed.GetNextTierAt().AsTime().Sub(open[0].GetNextTierAt().AsTime()))
	assert.EqualValues(t, 2, must(a.incidents.EscalateIncident(ctx, &v1.EscalateIncidentRequest{Id: id})).GetIncident().GetTier())
	assert.True(t, must(a.incidents.HandOverIncident(ctx, &v1.HandOverIncidentRequest{Id: id})).GetIncident().GetHandedOver())
	assert.NotZero(t, must(a.incidents.RedeliverIncident(ctx, &v1.RedeliverIncidentRequest{Id: id})).GetRedeliveryId())

	shown := must(a.incidents.GetIncident(ctx, &v1.GetIncidentRequest{Id: id}))
	assert.Contains(t, convertAll(shown.GetTimeline(), (*v1.TimelineEntry).GetActor), "on-call (API)")
	assert.NotEmpty(t, shown.GetDiagnosis())
	assert.Contains(t, shown.GetDashboardUrl(), "var-service=crm")
	assert.Contains(t, shown.GetWorkflowUrl(), "escalation%2Fcrm")

	assert.False(t, must(a.incidents.ResolveIncident(ctx, &v1.ResolveIncidentRequest{Id: id})).GetIncident().GetOpen())
	assertRefused(t, errorOf(a.incidents.ResolveIncident(ctx, &v1.ResolveIncidentRequest{Id: id})), grpccodes.FailedPrecondition, "already resolved")

	due := must(a.incidents.ListPostMortems(ctx, &v1.ListPostMortemsRequest{})).GetPostMortems()
	require.Len(t, due, 1)
	assert.False(t, due[0].GetOverdue())
	assert.Contains(t, must(a.incidents.DraftPostMortem(ctx, &v1.DraftPostMortemRequest{IncidentId: id})).GetMarkdown(), "looking")
	submitted := must(a.incidents.SubmitPostMortem(ctx, &v1.SubmitPostMortemRequest{IncidentId: id, Link: "https://wiki.test/1"}))
	assert.Equal(t, "on-call", submitted.GetPostMortem().GetSubmittedBy())
	assert.Empty(t, must(a.incidents.ListPostMortems(ctx, &v1.ListPostMortemsRequest{})).GetPostMortems())
}

func TestDrillsHaveDefaultsAndPage(t *testing.T) {
	t.Parallel()
	a := start(t)
	drill := must(a.incidents.StartDrill(a.root(), &v1.StartDrillRequest{})).GetIncident()
	assert.Equal(t, 30*time.Second, drill.GetNextTierAt().AsTime().Sub(drill.GetOpenedAt().AsTime()))
	assert.Nil(t, must(a.incidents.StartDrill(a.root(), &v1.StartDrillRequest{MaxTier: 1})).GetIncident().GetNextTierAt())

	first := must(a.incidents.ListIncidents(a.root(), &v1.ListIncidentsRequest{PageSize: 1}))
	last := must(a.incidents.ListIncidents(a.root(), &v1.ListIncidentsRequest{PageSize: 1, PageToken: first.GetNextPageToken()}))
	assert.Equal(t, []string{"drill:2", "drill:1"}, convertAll(append(first.GetIncidents(), last.GetIncidents()...), (*v1.Incident).GetEndpoint))
}

func TestRunChecksReportsWhatTheProcessFinds(t *testing.T) {
	t.Parallel()
	a := start(t, func(o *Options) {
		o.Checks = func(context.Context) []*v1.Check { return []*v1.Check{{Name: "store"}} }
	})
	assert.Equal(t, []string{"store"}, convertAll(must(a.admin.RunChecks(a.root(), &v1.RunChecksRequest{})).GetChecks(), (*v1.Check).GetName))
}
