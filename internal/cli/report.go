package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type reportCmd struct {
	Since    moment        `placeholder:"TIME" help:"The period's start: RFC 3339, a date in UTC, or how long ago (90m, 7d). By default 24h before its end."`
	Until    moment        `placeholder:"TIME" help:"The period's end. By default now."`
	Endpoint string        `placeholder:"NAME" help:"Only this endpoint."`
	Tenant   string        `placeholder:"NAME" help:"Only this tenant's endpoints."`
	Team     string        `placeholder:"NAME" help:"Only this team's endpoints."`
	ByEvent  bool          `help:"Give each event type's figures too. That reads the period's deliveries, so it is slower."`
	Step     time.Duration `placeholder:"DURATION" help:"The length of each bar of the chart, in whole minutes. By default, one that makes at most 31."`
	remote
}

var reportListing = listing[*v1.ReportRow]{
	columns: "ENDPOINT PRIORITY ATTAINMENT MET BREACHED DELIVERED FAILED CANCELED",
	none:    "No delivery ended or breached in this period.",
	row: func(r *v1.ReportRow) []string {
		return []string{
			r.GetEndpoint(), word(r.GetPriority()), percent(r.GetMet(), webhook.Judged(r.GetMet(), r.GetBreached(), r.GetFailed())),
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

const figureColumns = "SUCCESS DELIVERED FAILED MEAN SLOWEST"

func figureCells(f *v1.Figures) []string {
	return []string{successRate(f), itoa(f.GetDelivered()), itoa(f.GetFailed()), latency(f.GetMeanLatency()), latency(f.GetMaxLatency())}
}

var eventListing = listing[*v1.EventTypeRow]{
	columns: "EVENT " + figureColumns,
	none:    "None that was accepted in this period has ended.",
	row: func(r *v1.EventTypeRow) []string {
		return append([]string{r.GetEvent()}, figureCells(r.GetFigures())...)
	},
}

var stepListing = listing[*v1.ReportStep]{
	columns: "FROM " + figureColumns + " CHART",
	row: func(r *v1.ReportStep) []string {
		return slices.Concat([]string{stamp(r.GetStart())}, figureCells(r.GetFigures()), []string{successBar(r.GetFigures())})
	},
}

// successBar is full only where nothing has failed.
func successBar(f *v1.Figures) string {
	const width = 20
	if f.SuccessRate == nil {
		return ""
	}
	arrived := int(f.GetDelivered() * width / (f.GetDelivered() + f.GetFailed()))
	return strings.Repeat("█", arrived) + strings.Repeat("░", width-arrived)
}

func successRate(f *v1.Figures) string {
	return percent(f.GetDelivered(), f.GetDelivered()+f.GetFailed())
}

func latency(length *durationpb.Duration) string {
	return when(length != nil, length.AsDuration().String())
}

// percent rounds down, so that 100% means that none was missed.
func percent(part, whole int64) string {
	if whole == 0 {
		return ""
	}
	hundredths := part * 10_000 / whole
	return fmt.Sprintf("%d.%02d%%", hundredths/100, hundredths%100)
}

// step is the one given, or a round one.
func (cmd *reportCmd) step() time.Duration {
	const bars = 31
	if cmd.Step != 0 {
		return cmd.Step
	}
	length := webhook.Day
	if cmd.Since.at != nil {
		length = cmp.Or(cmd.Until.at, timestamppb.Now()).AsTime().Sub(cmd.Since.at.AsTime())
	}
	for _, round := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 6 * time.Hour, webhook.Day, 7 * webhook.Day} {
		if length <= bars*round {
			return round
		}
	}
	return 365 * webhook.Day
}

func (cmd *reportCmd) Run(ctx context.Context, c *client) error {
	response, err := c.deliveries.GetReport(ctx, &v1.GetReportRequest{
		Since: cmd.Since.at, Until: cmd.Until.at, Endpoint: cmd.Endpoint, Tenant: cmd.Tenant, Team: cmd.Team,
		Step: durationpb.New(cmd.step()), ByEvent: cmd.ByEvent,
	})
	return c.answer(response, err, func() { cmd.print(c.console, response) })
}

func (cmd *reportCmd) print(con *console, report *v1.GetReportResponse) {
	con.printf("From %s to %s", stamp(report.GetSince()), stamp(report.GetUntil()))
	reportListing.print(con, report.GetRows())
	if windows := report.GetMaintenance(); len(windows) > 0 {
		con.heading("In maintenance. What that made late is neither met nor breached:")
		maintenanceListing.print(con, windows)
	}
	if cmd.ByEvent {
		con.heading("By event type:")
		eventListing.print(con, report.GetEvents())
	}
	total := report.GetTotal()
	if steps := report.GetSteps(); len(steps) > 0 {
		con.heading(join(", with a mean latency of ", "Success rate "+cell(successRate(total)), latency(total.GetMeanLatency())) + ". Over time:")
		stepListing.print(con, steps)
	}
	if outside := report.GetFailedTotal() - total.GetFailed(); outside > 0 {
		con.printf("Still failed, from outside this period: %d.", outside)
	}
}
