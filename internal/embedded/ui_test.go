package embedded

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/server/common/testing/freeport"
)

func TestUIServesOnlyItsOwnPages(t *testing.T) {
	opts := testOptions(t.TempDir())
	opts.UIPort = freeport.MustGetFreePort()
	f := start(t, opts)
	_, err := f.client.ExecuteWorkflow(t.Context(), startOptions("waiting"), waitingWorkflow)
	require.NoError(t, err)

	const workflow = "/api/v1/namespaces/hookgov/workflows/waiting"
	for _, tc := range []struct {
		name, method, path, host, origin string
		status                           int
		body                             string
	}{
		{"the page", "GET", "/", "", "", 200, "<!doctype html>"},
		{"no news", "GET", "/api/v1/settings", "", "", 200, `"DisableNewsFetch":true`},
		{"no release check", "GET", "/api/v1/settings", "", "", 200, `"NotifyOnNewVersion":false`},
		{"as localhost", "GET", workflow, "localhost:8233", "", 200, "waitingWorkflow"},
		{"a rebound name", "GET", workflow, "localhost.example.com:8233", "", 403, "only as localhost"},
		{"another site's write", "POST", workflow + "/terminate", "", "https://example.com", 403, "cross-origin"},
		{"another port's write", "POST", workflow + "/terminate", "", "http://127.0.0.1:1", 403, "cross-origin"},
		{"nothing was terminated", "GET", workflow, "", "", 200, "STATUS_RUNNING"},
		{"its own write", "POST", workflow + "/terminate", "", f.UIURL(), 200, ""},
		{"it was terminated", "GET", workflow, "", "", 200, "STATUS_TERMINATED"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), tc.method, f.UIURL()+tc.path, strings.NewReader("{}"))
		require.NoError(t, err)
		request.Host = tc.host
		request.Header.Set("Origin", tc.origin)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())

		require.Equal(t, tc.status, response.StatusCode, tc.name)
		require.Contains(t, string(body), tc.body, tc.name)
		require.Empty(t, response.Header.Get("Access-Control-Allow-Origin"), tc.name)
		if tc.status == http.StatusOK {
			require.Contains(t, response.Header.Values("Content-Security-Policy"), contentPolicy, tc.name)
		}
	}
}
