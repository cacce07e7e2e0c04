package embedded

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

func TestTheUIIsUnderItsPathAndCallsNoOtherSite(t *testing.T) {
	f := start(t, testOptions(t.TempDir()))
	routes, err := f.UI("/hooks/temporal")
	require.NoError(t, err)
	_, err = f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)

	const workflow = "/api/v1/namespaces/hookgov/workflows/waiting"
	for _, tc := range []struct{ method, path, body string }{
		{"GET", "/namespaces/hookgov/workflows", `"/hooks/temporal/_app/`},
		{"GET", "/api/v1/settings", `"DisableNewsFetch":true`},
		{"GET", "/api/v1/settings", `"NotifyOnNewVersion":false`},
		{"GET", workflow, "STATUS_RUNNING"},
		{"POST", workflow + "/terminate", ""},
		{"GET", workflow, "STATUS_TERMINATED"},
	} {
		response := httptest.NewRecorder()
		routes.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), tc.method, tc.path, strings.NewReader("{}")))

		require.Equal(t, http.StatusOK, response.Code, tc.path)
		require.Contains(t, response.Body.String(), tc.body, tc.path)
		require.Empty(t, response.Header().Get("Access-Control-Allow-Origin"), tc.path)
		require.Contains(t, response.Header().Values("Content-Security-Policy"), contentPolicy, tc.path)
	}
}

func TestOnlyThisProcessGetsPastThePort(t *testing.T) {
	f := start(t, testOptions(t.TempDir()))
	address, own := f.Private()
	check := func(transport credentials.TransportCredentials) error {
		conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport))
		require.NoError(t, err)
		defer func() { require.NoError(t, conn.Close()) }()
		_, err = workflowservice.NewWorkflowServiceClient(conn).GetSystemInfo(t.Context(), &workflowservice.GetSystemInfoRequest{})
		return err
	}
	anonymous := own.Clone()
	anonymous.Certificates = nil

	require.NoError(t, check(credentials.NewTLS(own)))
	require.Error(t, check(credentials.NewTLS(anonymous)))
	require.Error(t, check(insecure.NewCredentials()))
}
