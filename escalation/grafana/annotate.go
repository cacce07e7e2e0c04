package grafana

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"

	"github.com/hookgov/hookgov/internal/notify"
)

const annotationsPath = "/api/annotations"

// annotation is Grafana's form of one. Its times are milliseconds since the epoch.
type annotation struct {
	ID           int64    `json:"id,omitempty"`
	DashboardUID string   `json:"dashboardUID,omitempty"`
	Time         int64    `json:"time"`
	TimeEnd      int64    `json:"timeEnd"`
	Tags         []string `json:"tags"`
	Text         string   `json:"text"`
}

// Annotate creates the incident's one annotation, or brings it up to date. Grafana
// has no idempotency key, so calls for one incident must not overlap.
func (c *Client) Annotate(ctx context.Context, incident notify.Message) error {
	wanted := annotation{
		Time: incident.Start.UnixMilli(),
		// Grafana takes an end of zero for "unchanged"; a mark with no span ends where it starts.
		TimeEnd: incident.Start.UnixMilli(),
		Tags:    []string{"hookgov", fmt.Sprintf("incident:%d", incident.Incident)},
		// The tooltip shows the text as HTML.
		Text: html.EscapeString(cmp.Or(incident.Title, fmt.Sprintf("Incident %d", incident.Incident))),
	}
	if incident.End.After(incident.Start) {
		wanted.TimeEnd = incident.End.UnixMilli()
	}
	if incident.Endpoint != "" {
		wanted.Tags = append(wanted.Tags, "service:"+incident.Endpoint)
	}

	var existing []annotation
	query := url.Values{"tags": wanted.Tags, "type": {"annotation"}, "limit": {"1"}}
	if err := c.do(ctx, http.MethodGet, annotationsPath+"?"+query.Encode(), nil, &existing); err != nil {
		return err
	}
	if len(existing) > 0 {
		return c.do(ctx, http.MethodPatch, fmt.Sprintf("%s/%d", annotationsPath, existing[0].ID), &wanted, &struct{}{})
	}
	wanted.DashboardUID = dashboardUID
	err := c.do(ctx, http.MethodPost, annotationsPath, &wanted, &struct{}{})
	if statusOf(err) != 0 {
		// The status does not tell a missing dashboard from other faults; this does.
		if missing := c.findDashboard(ctx); statusOf(missing) == http.StatusNotFound {
			return missing
		}
	}
	return err
}
