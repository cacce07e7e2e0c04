package web

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

var reportPeriods = []option{
	{Value: "24h", Label: "24 hours"},
	{Value: "1h", Label: "1 hour"},
	{Value: "7d", Label: "7 days"},
	{Value: "30d", Label: "30 days"},
}

// reportPage is the success rate and the latency over time. Report is nil if the search was refused.
type reportPage struct {
	*visit
	Report  *v1.GetReportResponse
	Charts  []chart
	Periods []option
}

// FailedOutside counts those that stand failed, and did so outside its period.
func (p reportPage) FailedOutside() int64 {
	return max(0, p.Report.GetFailedTotal()-p.Report.GetTotal().GetFailed())
}

func successRate(f *v1.Figures) string {
	return percent(f.GetDelivered(), f.GetDelivered()+f.GetFailed())
}

func (v *visit) showReport() error {
	page := reportPage{visit: v, Periods: reportPeriods}
	if err := page.read(); err != nil && !v.refused(err) {
		return err
	}
	return v.render("Report", "report.html", page)
}

func (p *reportPage) read() error {
	last := cmp.Or(p.Typed("last"), reportPeriods[0].Value)
	length, err := webhook.ParseDuration(last)
	if err != nil || !slices.ContainsFunc(reportPeriods, func(o option) bool { return o.Value == last }) {
		return webhook.Reject(webhook.Invalid, "last", "is not one of the periods on offer; choose one")
	}
	since := p.Now.Add(-length)
	axis := newTimeAxis(since, p.Now, p.Zone)
	report, err := p.deliveries().GetReport(p.ctx, &v1.GetReportRequest{
		Since: timestamppb.New(since), Until: timestamppb.New(p.Now), Step: durationpb.New(axis.step),
		Endpoint: p.Typed("endpoint"), Tenant: p.Typed("tenant"), ByEvent: p.Typed("by") == "event",
	})
	if err != nil {
		return err
	}
	steps, total := make([]tally, axis.steps), tallyOf(report.GetTotal())
	for _, step := range report.GetSteps() {
		steps[axis.stepOf(step.GetStart().AsTime())] = tallyOf(step.GetFigures())
	}
	p.Report = report
	p.Charts = []chart{plotSuccess(axis, steps, total).finish(nil), plotLatency(axis, steps, total).finish(nil), plotOutcomes(axis, steps, total).finish(nil)}
	return nil
}

func tallyOf(f *v1.Figures) tally {
	millis := func(length *durationpb.Duration) int64 { return int64(length.AsDuration() / time.Millisecond) }
	return tally{
		Delivered: f.GetDelivered(), Failed: f.GetFailed(), Canceled: f.GetCanceled(),
		Timed: f.GetTimed(), LatencySumMillis: f.GetTimed() * millis(f.GetMeanLatency()), LatencyMaxMillis: millis(f.GetMaxLatency()),
	}
}
