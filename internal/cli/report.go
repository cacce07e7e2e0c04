package cli

import (
	"context"
	"fmt"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type reportCmd struct {
	Since    moment `placeholder:"TIME" help:"The period's start: RFC 3339, a date in UTC, or how long ago (90m, 7d). By default 24h before its end."`
	Until    moment `placeholder:"TIME" help:"The period's end. By default now."`
	Endpoint string `placeholder:"NAME" help:"Only this endpoint."`
	Tenant   string `placeholder:"NAME" help:"Only this tenant's endpoints."`
	Team     string `placeholder:"NAME" help:"Only this team's endpoints."`
	remote
}

var reportListing = listing[*v1.ReportRow]{
	columns: "ENDPOINT PRIORITY ATTAINMENT MET BREACHED DELIVERED FAILED CANCELED",
	none:    "No delivery ended or breached in this period.",
	row: func(r *v1.ReportRow) []string {
		return []string{
			r.GetEndpoint(), word(r.GetPriority()), attainment(r.GetMet(), r.GetBreached()),
			itoa(r.GetMet()), itoa(r.GetBreached()), itoa(r.GetDelivered()), itoa(r.GetFailed()), itoa(r.GetCanceled()),
		}
	},
}

var maintenanceListing = listing[*v1.MaintenanceRow]{
	columns: "ENDPOINT TIME",
	row: func(r *v1.MaintenanceRow) []string {
		return []string{r.GetEndpoint(), webhook.FormatDuration(r.GetDuration().AsDuration().Round(time.Second))}
	},
}

// attainment rounds down, so that 100% means no breach at all.
func attainment(met, breached int64) string {
	if met+breached == 0 {
		return ""
	}
	hundredths := met * 10_000 / (met + breached)
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}

func (cmd *reportCmd) Run(ctx context.Context, c *client) error {
	response, err := c.deliveries.GetReport(ctx, &v1.GetReportRequest{Since: cmd.Since.at, Until: cmd.Until.at, Endpoint: cmd.Endpoint, Tenant: cmd.Tenant, Team: cmd.Team})
	return c.answer(response, err, func() {
		c.printf("From %s to %s", stamp(response.GetSince()), stamp(response.GetUntil()))
		reportListing.print(c.console, response.GetRows())
		if windows := response.GetMaintenance(); len(windows) > 0 {
			c.heading("In maintenance. What that made late is neither met nor breached:")
			maintenanceListing.print(c.console, windows)
		}
	})
}
