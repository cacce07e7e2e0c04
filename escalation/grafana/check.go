package grafana

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Check finds out, without writing, whether Grafana answers, takes the token and
// has the dashboard. It describes what it found.
func (c *Client) Check(ctx context.Context) (string, error) {
	var health struct {
		Database string `json:"database"`
		Version  string `json:"version"`
	}
	if err := c.do(ctx, http.MethodGet, "/api/health", nil, &health); err != nil {
		return "", err
	}
	if health.Database == "" {
		return "", &notify.Refusal{Cause: "the answer to GET /api/health is not Grafana's", Mend: mendURL}
	}
	grafana := strings.TrimSpace("Grafana " + webhook.Shorten(webhook.Printable(health.Version), 40))

	err := c.findDashboard(ctx)
	switch status := statusOf(err); {
	case c.token == "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return grafana + " answers; with no HOOKGOV_GRAFANA_TOKEN, its dashboard is not checked and incidents are not annotated", nil
	case err != nil:
		return "", err
	case c.token == "":
		return grafana + " has the dashboard " + dashboardUID + "; with no HOOKGOV_GRAFANA_TOKEN, incidents are not annotated", nil
	}
	if err := c.do(ctx, http.MethodGet, annotationsPath+"?limit=1", nil, &[]annotation{}); err != nil {
		return "", err
	}
	return grafana + " accepts the token and has the dashboard " + dashboardUID, nil
}

func (c *Client) findDashboard(ctx context.Context) error {
	err := c.do(ctx, http.MethodGet, "/api/dashboards/uid/"+dashboardUID, nil, &struct{}{})
	if status := statusOf(err); status == http.StatusNotFound {
		return &notify.Refusal{Status: status, Cause: "Grafana has no dashboard with the uid " + dashboardUID, Mend: mendDashboard}
	}
	return err
}

// statusOf returns the HTTP status behind a refusal, or 0 for any other error.
func statusOf(err error) int {
	refusal, _ := errors.AsType[*notify.Refusal](err)
	return cmp.Or(refusal, &notify.Refusal{}).Status
}
