package apiserver

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The health page's tests, in internal/web, cover what the overview says.
func TestTheOverviewHasDefaultsAndLimits(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	a.attempt(a.send("", v1.Priority_PRIORITY_LOW), webhook.ServerError)

	got := must(v1.NewOverviewServiceClient(a.conn).GetOverview(a.root(), &v1.GetOverviewRequest{}))
	assert.Len(t, got.GetSteps(), 1)
	assert.EqualValues(t, 1, got.GetFailures().GetFailed().GetTotal())
	assert.Equal(t, v1.EndpointState_ENDPOINT_STATE_FAILING, got.GetEndpoints().GetWorst()[0].GetState())

	for query, want := range map[string]string{
		"?step=90s":                   "step: is not whole minutes",
		"?step=60s":                   "over 1000 steps",
		"?step=0s":                    "step: is out of range",
		"?since=2999-01-01T00:00:00Z": "since: is in the future",
		"?team=nobody":                "team: ",
		"/endpoints?team=nobody":      "team: ",
	} {
		refused := a.request(http.MethodGet, "/v1/overview"+query, "")
		assert.Equal(t, http.StatusBadRequest, refused.status, query)
		assert.Contains(t, refused.body, want)
	}
}

func TestAPanicInAReadFailsOnlyTheCall(t *testing.T) {
	err := inParallel(t.Context(), func(context.Context) error { return nil }, func(context.Context) error { panic("no such row") })
	require.ErrorContains(t, err, "panic: no such row")
}
