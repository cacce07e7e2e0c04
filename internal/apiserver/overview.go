package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxOverviewSteps  = 1000
	sampledDeliveries = 4
	// readsAtOnce halves the wait, and leaves most of the store's connections to the deliveries.
	readsAtOnce = 2
)

var overviewSteps = durationRange{least: time.Minute, unset: time.Hour, most: 366 * webhook.Day}

// overview answers one GetOverview. Its reads run side by side, so each fills fields of its own.
type overview struct {
	*server
	scope        engine.Scope
	since, until time.Time
	step         time.Duration
	response     *v1.GetOverviewResponse
}

func (s *server) GetOverview(ctx context.Context, request *v1.GetOverviewRequest) (*v1.GetOverviewResponse, error) {
	o, err := s.newOverview(ctx, request)
	if err != nil {
		return nil, err
	}
	// The slowest first.
	err = inParallel(ctx, o.readSteps, o.readIncidents, o.readBacklog, o.readEndpoints, o.readFailures, o.readUnsent)
	return o.response, err
}

func (s *server) newOverview(ctx context.Context, request *v1.GetOverviewRequest) (*overview, error) {
	if err := webhook.CheckOptionalLine("endpoint", request.GetEndpoint(), webhook.MaxEndpointNameBytes); err != nil {
		return nil, err
	}
	if err := s.checkTeam(ctx, request.GetTeam()); err != nil {
		return nil, err
	}
	since, until, err := s.readPeriodOrLastDay(request.GetSince(), request.GetUntil())
	if err != nil {
		return nil, err
	}
	step, err := readStep(request.GetStep(), since, until)
	if err != nil {
		return nil, err
	}
	scope := engine.Scope{Endpoint: request.GetEndpoint(), Team: request.GetTeam()}
	return &overview{server: s, scope: scope, since: since, until: until, step: step, response: &v1.GetOverviewResponse{}}, nil
}

// readPeriodOrLastDay ends now, and begins a day before its end, unless it is told otherwise.
func (s *server) readPeriodOrLastDay(since, until *timestamppb.Timestamp) (from, to time.Time, err error) {
	from, to, err = readPeriod(since, until)
	if err != nil {
		return from, to, err
	}
	to = cmp.Or(to, s.Now())
	from = cmp.Or(from, to.Add(-webhook.Day))
	if from.After(to) {
		return from, to, webhook.Reject(webhook.Invalid, "since", "is in the future; give an earlier time")
	}
	return from, to, nil
}

func readStep(given *durationpb.Duration, since, until time.Time) (time.Duration, error) {
	step, err := overviewSteps.read("step", given)
	switch {
	case err != nil:
		return 0, err
	case step%time.Minute != 0:
		return 0, webhook.Reject(webhook.Invalid, "step", "is not whole minutes; round it")
	case until.Sub(since)/step > maxOverviewSteps:
		return 0, webhook.Reject(webhook.Invalid, "step", "cuts the period into over %d steps; give a longer one", maxOverviewSteps)
	}
	return step, nil
}

// inParallel returns the first error. A panic is one too, since a fault in a read must not stop the deliveries.
func inParallel(ctx context.Context, reads ...func(context.Context) error) error {
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, read := range reads {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			return read(ctx)
		})
	}
	return group.Wait()
}

func (o *overview) readSteps(ctx context.Context) error {
	points, err := o.Engine.Series(ctx, engine.Period{Scope: o.scope, Since: o.since.Truncate(time.Minute), Until: o.until}, o.step)
	o.response.Steps = convertAll(points, func(p engine.Point) *v1.OutcomeStep {
		return &v1.OutcomeStep{
			Start: stamp(p.At), Priority: priorities[p.Priority], Met: p.Met, Breached: p.Breached,
			Delivered: p.Delivered, Failed: p.Failed, Canceled: p.Canceled,
			Timed: p.Timed, LatencySumMillis: p.LatencySumMillis, LatencyMaxMillis: p.LatencyMaxMillis,
		}
	})
	return err
}

func (o *overview) readBacklog(ctx context.Context) error {
	live, err := o.Engine.Policy(ctx)
	if err != nil {
		return err
	}
	rules := live.For(webhook.Endpoint{})
	if o.scope.Endpoint != "" {
		chosen, err := o.Engine.Endpoint(ctx, callerOf(ctx), o.scope.Endpoint)
		if err == nil {
			rules = chosen.Rules
		} else if !webhook.Rejected(err, webhook.NotFound) { // one that is gone has the default's
			return err
		}
	}
	backlog, err := o.Engine.Backlog(ctx, o.scope)
	if err != nil {
		return err
	}
	overdue, err := o.Engine.OverduePriorities(ctx, o.scope)
	if err != nil {
		return err
	}
	o.response.Retention = durationpb.New(live.Retention)
	o.response.Priorities = convertAll(backlog, func(b engine.Backlog) *v1.PriorityBacklog {
		return &v1.PriorityBacklog{
			Priority: priorities[b.Priority], Deadline: durationpb.New(rules.Priorities[b.Priority].Deadline),
			Pending: int32(b.Pending), OldestSince: stamp(b.OldestSince), Overdue: slices.Contains(overdue, b.Priority),
		}
	})
	return nil
}

func (o *overview) readUnsent(ctx context.Context) error {
	since, err := o.Engine.OldestOwedNotice(ctx)
	o.response.UnsentSince = stamp(since)
	return err
}

func (o *overview) readFailures(ctx context.Context) error {
	failed := webhook.Filter{Endpoint: o.scope.Endpoint, Team: o.scope.Team, Status: webhook.Failed}
	total, err := o.Engine.CountDeliveries(ctx, failed)
	if err != nil {
		return err
	}
	found := &v1.FailureOverview{FailedTotal: int32(total)}
	end := o.until.Add(time.Microsecond) // a filter's is exclusive
	found.Failed, err = o.sample(ctx, webhook.Filter{Status: webhook.Failed, Since: o.since, Until: end})
	if err != nil {
		return err
	}
	found.Retrying, err = o.sample(ctx, webhook.Filter{Retrying: true})
	if err != nil {
		return err
	}
	found.PendingBreached, err = o.sample(ctx, webhook.Filter{Status: webhook.Pending, Breached: true})
	if err != nil {
		return err
	}
	found.DeliveredBreached, err = o.sample(ctx, webhook.Filter{Status: webhook.Delivered, Breached: true, Since: o.since, Until: end})
	o.response.Failures = found
	return err
}

func (o *overview) sample(ctx context.Context, filter webhook.Filter) (*v1.DeliverySample, error) {
	filter.Endpoint = o.scope.Endpoint
	filter.Team = o.scope.Team
	total, err := o.Engine.CountDeliveries(ctx, filter)
	sample := &v1.DeliverySample{Total: int32(total)}
	if err != nil || total == 0 {
		return sample, err
	}
	rows, err := o.Engine.Deliveries(ctx, filter, "", sampledDeliveries)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		delivery, err := o.readDelivery(ctx, row.ID)
		if webhook.Rejected(err, webhook.NotFound) { // pruned just now
			continue
		}
		if err != nil {
			return nil, err
		}
		sample.Newest = append(sample.Newest, delivery)
	}
	return sample, nil
}
