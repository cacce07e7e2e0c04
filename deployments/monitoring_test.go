//go:build integration

package deployments

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookgov/hookgov/internal/links"
)

func TestAlertRules(t *testing.T) {
	mustRun(t, "prometheus", "promtool", "check", "config", "--lint-fatal", "prometheus.yml")
	mustRun(t, "prometheus", "promtool", "test", "rules", "alerts_test.yml")

	tests, manual := string(read(t, "prometheus/alerts_test.yml")), string(read(t, "../docs/reference/monitoring.md"))
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(string(read(t, "prometheus/alerts.yml")), -1)
	require.NotEmpty(t, alerts)
	for _, alert := range alerts {
		assert.True(t, strings.Contains(tests, "- alertname: "+alert[1]+"\n"), "no test makes %s fire", alert[1])
		assert.True(t, strings.Contains(manual, "`"+alert[1]+"`"), "the manual lacks %s", alert[1])
	}
}

type dashboard struct {
	UID         string
	Templating  struct{ List []struct{ Name string } }
	Annotations struct {
		List []struct{ Target struct{ Tags []string } }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr string }
	}
}

func readDashboard(t *testing.T) (board dashboard) {
	require.NoError(t, json.Unmarshal(read(t, "grafana/dashboards/webhook-health.json"), &board))
	return board
}

func TestDashboardIsWhereAlertsLinkAndAnnotate(t *testing.T) {
	board := readDashboard(t)
	assert.Equal(t, links.DashboardPath, "/d/"+board.UID)
	assert.Contains(t, board.Templating.List, struct{ Name string }{"service"})
	assert.Contains(t, board.Templating.List, struct{ Name string }{"team"})
	assert.Equal(t, []string{"hookgov"}, board.Annotations.List[0].Target.Tags)
}

// twoProcesses have each met three normal SLAs of billing's for each that they breached.
// Its critical ones have only ever been breached, and its low ones only met.
var twoProcesses = map[string]string{
	`webhook_circuit_state{service="billing",state="closed"}`:                    "0x10",
	`webhook_circuit_state{service="billing",state="open"}`:                      "1x10",
	`webhook_circuit_state{service="crm",state="closed"}`:                        "0x10",
	`webhook_backlog_deliveries{priority="low"}`:                                 "7x10",
	`webhook_backlog_oldest_age_seconds{priority="low"}`:                         "9x10",
	`webhook_open_incidents{tier="1"}`:                                           "1x10",
	`webhook_notification_oldest_age_seconds{}`:                                  "0x10",
	`webhook_postmortems_overdue{}`:                                              "0x10",
	`webhook_store_up{}`:                                                         "1x10",
	`webhook_temporal_up{}`:                                                      "1x10",
	`webhook_events_accepted_total{priority="low"}`:                              "0+60x10",
	`webhook_events_unsubscribed_total{}`:                                        "0x10",
	`webhook_deliveries_total{service="billing",result="delivered"}`:             "0+60x10",
	`webhook_attempts_total{service="billing",result="server_error"}`:            "0+60x10",
	`webhook_sla_met_total{service="billing",priority="normal"}`:                 "0+180x10",
	`webhook_sla_breaches_total{service="billing",priority="normal"}`:            "0+60x10",
	`webhook_sla_breaches_total{service="billing",priority="critical"}`:          "0+60x10",
	`webhook_sla_met_total{service="billing",priority="low"}`:                    "0+60x10",
	`webhook_sla_breaches_total{service="crm",priority="low"}`:                   "0+60x10",
	`webhook_attempt_duration_seconds_bucket{le="1"}`:                            "0+60x10",
	`webhook_attempt_duration_seconds_bucket{le="+Inf"}`:                         "0+60x10",
	`webhook_delivery_latency_seconds_bucket{priority="low",le="1"}`:             "0+60x10",
	`webhook_delivery_latency_seconds_bucket{priority="low",le="+Inf"}`:          "0+60x10",
	`webhook_notification_failures_total{integration="slack",outcome="retried"}`: "0+1x10",
}

type (
	inputSeries struct{ Series, Values string }
	sample      struct {
		Labels string
		Value  float64
	}
	queryTest struct {
		Expr    string
		At      string   `yaml:"eval_time"`
		Samples []sample `yaml:"exp_samples"`
	}
	testGroup struct {
		Interval string
		Input    []inputSeries `yaml:"input_series"`
		Queries  []queryTest   `yaml:"promql_expr_test"`
	}
)

func TestDashboardQueries(t *testing.T) {
	attainment := []sample{{`{priority="critical"}`, 0}, {`{priority="normal"}`, 0.75}, {`{priority="low"}`, 1}}
	exact := map[string][]sample{
		"SLA attainment":               attainment,
		"SLA attainment in this range": attainment,
		"Circuits not closed":          {{`{}`, 1}},
		"Circuits by state":            {{`{state="open"}`, 1}},
		"Backlog":                      {{`{priority="low"}`, 7}},
		"Outcomes":                     {{`{result="delivered"}`, 2}},
	}
	group := testGroup{Interval: "1m"}
	for series, values := range twoProcesses {
		for _, instance := range []string{"a", "b"} {
			group.Input = append(group.Input, inputSeries{strings.Replace(series, "{", fmt.Sprintf("{instance=%q,", instance), 1), values})
		}
	}
	variables := strings.NewReplacer("$service", "billing", "$team", ".*", "$__rate_interval", "4m", "$__range", "8m")
	for _, panel := range readDashboard(t).Panels {
		for _, target := range panel.Targets {
			query := queryTest{variables.Replace(target.Expr), "10m", exact[panel.Title]}
			if query.Samples == nil { // it returns a number
				query.Expr, query.Samples = "group(("+query.Expr+") >= 0)", []sample{{`{}`, 1}}
			}
			group.Queries = append(group.Queries, query)
		}
		delete(exact, panel.Title)
	}
	require.Empty(t, exact, "these panels are missing")
	tests, err := yaml.Marshal(map[string][]testGroup{"tests": {group}})
	require.NoError(t, err)
	mustRun(t, ".", "promtool", "test", "rules", write(t, t.TempDir(), "dashboard_test.yml", tests))
}
