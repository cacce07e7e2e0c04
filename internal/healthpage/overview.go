package healthpage

import (
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/layout"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// overview is the main view. Incidents, circuits and the backlog are as they
// stand now; the rest is of the range.
type overview struct {
	frame
	Verdict    verdict
	Incidents  incidents
	Circuits   circuits
	Priorities []priorityHealth
	Charts     []chart
	Failures   failures
	// Retention is set if the range begins before what the log keeps.
	Retention time.Duration
	// owedSince is when the oldest unsent notification was due; zero if there is none.
	owedSince time.Time
}

func (*overview) template() string { return "overview.html" }

func (p *Page) overview(ctx context.Context, around frame, live policy.Policy) (*overview, error) {
	o, q := &overview{frame: around}, around.Query
	axis := newTimeAxis(q.From, q.To, around.Zone)
	var backlog []engine.Backlog
	var overdue []webhook.Priority
	var points []engine.Point
	since := q.From.Truncate(time.Minute)
	if err := inParallel( // the slowest first
		func() (err error) { points, err = p.engine.Series(ctx, q.scope(), since, q.To, axis.step); return err },
		func() (err error) { o.Incidents, err = p.incidents(ctx, q); return err },
		func() (err error) { backlog, err = p.engine.Backlog(ctx, q.scope()); return err },
		func() (err error) { o.Circuits, err = p.circuits(ctx, o.Now, shownCircuits, q.scope(), ""); return err },
		func() (err error) { overdue, err = p.engine.OverduePriorities(ctx, q.scope()); return err },
		func() (err error) { o.Failures, err = p.failures(ctx, q); return err },
		func() (err error) { o.owedSince, err = p.engine.OldestOwedNotice(ctx); return err },
	); err != nil {
		return nil, err
	}
	if o.Now.Sub(q.From) > live.Retention {
		o.Retention = live.Retention
	}
	rules := live.For(webhook.Endpoint{})
	if q.Service != "" {
		if chosen, err := p.engine.Endpoint(ctx, reader, q.Service); err == nil { // one that is gone has the default's
			rules = chosen.Rules
		}
	}
	o.Priorities = prioritiesHealth(rules, backlog, overdue, points)
	o.Charts = drawCharts(axis, points, axis.bands(o.Incidents.inRange, o.Now))
	o.Verdict = o.judge()
	o.Title, o.Refresh = o.Verdict.Headline, q.refresh
	return o, nil
}

// priorityHealth is one priority's promise, how it was kept, and what waits.
type priorityHealth struct {
	engine.Backlog
	engine.Tally
	// Deadline is the policy's now. Each delivery is judged by the one that it was accepted with.
	Deadline time.Duration
	Overdue  bool
}

func prioritiesHealth(rules policy.Rules, backlog []engine.Backlog, overdue []webhook.Priority, points []engine.Point) []priorityHealth {
	all := make([]priorityHealth, len(backlog))
	for i, waiting := range backlog {
		health := priorityHealth{Backlog: waiting, Deadline: rules.Priorities[waiting.Priority].Deadline}
		health.Overdue = slices.Contains(overdue, waiting.Priority)
		for _, point := range points {
			if point.Priority == waiting.Priority {
				add(&health.Tally, point.Tally)
			}
		}
		all[i] = health
	}
	return all
}

func add(sum *engine.Tally, more engine.Tally) {
	sum.Met += more.Met
	sum.Breached += more.Breached
	sum.Delivered += more.Delivered
	sum.Failed += more.Failed
	sum.Canceled += more.Canceled
	sum.LatencySumMillis += more.LatencySumMillis
	sum.LatencyMaxMillis = max(sum.LatencyMaxMillis, more.LatencyMaxMillis)
}

// Attained is the share of SLAs that were met, or empty if none was decided.
func (h priorityHealth) Attained() string {
	if h.Met+h.Breached == 0 {
		return ""
	}
	return percent(h.Met, h.Met+h.Breached)
}

// Tone is bad for any critical breach, since each one needs a post-mortem.
func (h priorityHealth) Tone() layout.Tone {
	switch share, decided := h.Attainment(); {
	case !decided:
		return layout.Neutral
	case h.Breached == 0:
		return layout.Good
	case h.Priority == webhook.Critical, share < 0.99:
		return layout.Bad
	default:
		return layout.Warning
	}
}
