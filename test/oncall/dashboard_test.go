//go:build integration

package oncall_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

type panel struct {
	Title   string
	Targets []struct{ Expr string }
}

func TestEveryDashboardQueryReturnsData(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.serve(s.endpoints("billing", "crm"))
	config := filepath.Join(s.Dir, "prometheus.yml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"scrape_configs: [{job_name: hookgov, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]\n", s.Address), 0o600))
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	rig.Spawn(t, t.TempDir(), nil, "prometheus", "--config.file", config, "--storage.tsdb.path", "data", "--web.listen-address", address)

	text, err := os.ReadFile(filepath.Join(rig.Root(), "deployments", "grafana", "dashboards", "webhook-health.json"))
	require.NoError(t, err)
	var dashboard struct{ Panels []panel }
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.NotEmpty(t, dashboard.Panels)

	s.receiver.Handle(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/billing" {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	s.fail("billing", rig.Low)
	variables := strings.NewReplacer("$service", ".*", "$team", ".*", "$__rate_interval", "1m", "$__range", "5m")
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			s.await(fmt.Sprintf("data for %q: %s", panel.Title, target.Expr), func() bool {
				if hasData(t, address, variables.Replace(target.Expr)) {
					return true
				}
				s.Send(t, "crm", rig.Normal) // a rate needs traffic between two scrapes
				return false
			})
		}
	}
}

// hasData is false for NaN too, which Grafana draws as nothing.
func hasData(t *testing.T, prometheus, query string) bool {
	t.Helper()
	status, body := rig.Get("http://" + prometheus + "/api/v1/query?query=" + url.QueryEscape(query))
	if status == 0 || status == http.StatusServiceUnavailable {
		return false // it is still starting
	}
	require.Equal(t, http.StatusOK, status, body)
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.RawMessage }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(body), &answer))
	for _, series := range answer.Data.Result {
		if string(series.Value[1]) != `"NaN"` {
			return true
		}
	}
	return false
}
