package apiserver

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (s *server) GetReport(ctx context.Context, request *v1.GetReportRequest) (*v1.GetReportResponse, error) {
	period, err := s.readReportPeriod(ctx, request)
	if err != nil {
		return nil, err
	}
	response := &v1.GetReportResponse{Since: stamp(period.Since), Until: stamp(period.Until)}
	if request.GetStep() != nil {
		response.Steps, err = s.reportSteps(ctx, period, request.GetStep())
		if err != nil {
			return nil, err
		}
	}
	if request.GetByEvent() {
		types, err := s.Engine.ReportByType(ctx, period)
		if err != nil {
			return nil, err
		}
		response.Events = convertAll(types, func(row engine.TypeRow) *v1.EventTypeRow {
			return &v1.EventTypeRow{Event: row.Event, Figures: figuresMessage(row.Tally)}
		})
	}
	return response, s.addReportRows(ctx, period, response)
}

func (s *server) readReportPeriod(ctx context.Context, request *v1.GetReportRequest) (period engine.Period, err error) {
	period.Scope = engine.Scope{Endpoint: request.GetEndpoint(), Team: request.GetTeam()}
	period.Tenant, err = callerOf(ctx).Scope(request.GetTenant())
	if err != nil {
		return period, err
	}
	since, until, periodErr := s.readPeriodOrLastDay(request.GetSince(), request.GetUntil())
	endpointErr := webhook.CheckOptionalLine("endpoint", period.Endpoint, webhook.MaxEndpointNameBytes)
	if err := cmp.Or(periodErr, s.checkTeam(ctx, period.Team), endpointErr); err != nil {
		return period, err
	}
	period.Since = since.Truncate(time.Minute)
	period.Until = until.Add(time.Minute - time.Nanosecond).Truncate(time.Minute)
	return period, nil
}

func (s *server) addReportRows(ctx context.Context, period engine.Period, response *v1.GetReportResponse) error {
	rows, err := s.Engine.Report(ctx, period)
	if err != nil {
		return err
	}
	var total engine.Tally
	for _, row := range rows {
		total.Add(row.Tally)
	}
	response.Rows = convertAll(rows, reportRowMessage)
	response.Total = figuresMessage(total)

	maintenance, err := s.Engine.MaintenanceReport(ctx, period)
	if err != nil {
		return err
	}
	response.Maintenance = convertAll(maintenance, func(m engine.Maintenance) *v1.MaintenanceRow {
		return &v1.MaintenanceRow{Endpoint: m.Endpoint, Duration: durationpb.New(m.Length)}
	})

	standing := webhook.Filter{Endpoint: period.Endpoint, Team: period.Team, Tenant: period.Tenant, Status: webhook.Failed}
	failed, err := s.Engine.CountDeliveries(ctx, standing)
	response.FailedTotal = int64(failed)
	return err
}

// reportSteps sums the priorities of each.
func (s *server) reportSteps(ctx context.Context, period engine.Period, given *durationpb.Duration) (steps []*v1.ReportStep, err error) {
	step, err := readStep(given, period.Since, period.Until)
	if err != nil {
		return nil, err
	}
	points, err := s.Engine.Series(ctx, period, step)
	var sum engine.Tally
	for n, point := range points {
		sum.Add(point.Tally)
		if n+1 < len(points) && points[n+1].At.Equal(point.At) {
			continue
		}
		if sum.Delivered+sum.Failed+sum.Canceled > 0 {
			steps = append(steps, &v1.ReportStep{Start: stamp(point.At), Figures: figuresMessage(sum)})
		}
		sum = engine.Tally{}
	}
	return steps, err
}

func reportRowMessage(row engine.ReportRow) *v1.ReportRow {
	return &v1.ReportRow{
		Endpoint: row.Endpoint, Priority: priorities[row.Priority], Met: row.Met, Breached: row.Breached,
		Delivered: row.Delivered, Failed: row.Failed, Canceled: row.Canceled,
		Attainment: shareOf(row.Met, webhook.Judged(row.Met, row.Breached, row.Failed)),
	}
}

func figuresMessage(t engine.Tally) *v1.Figures {
	figures := &v1.Figures{
		Delivered: t.Delivered, Failed: t.Failed, Canceled: t.Canceled, Timed: t.Timed, SuccessRate: shareOf(t.Delivered, t.Delivered+t.Failed),
	}
	if t.Timed > 0 {
		figures.MeanLatency = durationpb.New(time.Duration(t.LatencySumMillis/t.Timed) * time.Millisecond)
		figures.MaxLatency = durationpb.New(time.Duration(t.LatencyMaxMillis) * time.Millisecond)
	}
	return figures
}

// shareOf is nil for a share of nothing.
func shareOf(part, whole int64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
