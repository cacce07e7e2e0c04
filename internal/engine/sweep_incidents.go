package engine

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// incidentBatch keeps a storm's recovery from making the next sweep's breaches late.
	incidentBatch = 200
	// incidentWidth of them are swept at once, and so share a commit.
	incidentWidth = 8
	// stepGrace is how late a step may be before its workflow is presumed lost.
	stepGrace = 2 * time.Second
	// workGrace is the same for a notice or a child. It is longer, since a notice
	// is also late for as long as its notifier is down.
	workGrace = 15 * time.Second
)

// rescues has when this process last looked for each kind of lost workflow.
type rescues struct{ steps, work atomic.Int64 }

// sweepIncidents resolves storms' members and customers' incidents, which have no workflows, makes
// the trials that are due, and starts the workflows that Temporal has lost.
func (s *Engine) sweepIncidents(ctx context.Context, now time.Time, live policy.Policy) error {
	err := errors.Join(
		s.rescue(ctx, &s.rescues.steps, stepGrace, `SELECT 'escalation' AS workflow, endpoint AS subject FROM incidents WHERE step_at <> 0 AND step_at <= $1`),
		s.rescue(ctx, &s.rescues.work, workGrace, owedWork+`
			UNION SELECT 'postmortem', CAST(incident_id AS TEXT) FROM postmortems WHERE link = '' AND told > 0 AND told < `+overdueTold+` AND due_at <= $1`),
		s.eachIncident(ctx, incidentScope.tryBeforePaging, `trial_at <> 0 AND trial_at <= $1 ORDER BY trial_at`, now),
		s.eachIncident(ctx, incidentScope.repeatPages, `repeat_at <> 0 AND repeat_at <= $1`, now),
	)
	for resolveAfter, profiles := range byRule(live, func(r policy.Rules) time.Duration { return r.Escalation.ResolveAfter }) {
		err = errors.Join(err, s.eachIncident(ctx, func(i incidentScope) error { return i.resolveIfDue(i.now) },
			`storm_id <> 0 AND resolved_at = 0 AND quiet_since <> 0 AND quiet_since <= $1 AND (profile`+s.dialect.in(2)+`) <> CAST($3 AS BOOLEAN) ORDER BY quiet_since`,
			now.Add(-resolveAfter), jsonOf(&profiles.names), profiles.allBut))
	}
	return err
}

var overdueTold = strconv.Itoa(int(incident.Overdue))

// rescue wakes the workflows that are late by the grace, and looks no more often than that.
func (s *Engine) rescue(ctx context.Context, lookedAt *atomic.Int64, grace time.Duration, late string) error {
	t := s.read(ctx)
	if t.now.Sub(time.UnixMicro(lookedAt.Load())).Abs() < grace {
		return nil
	}
	lookedAt.Store(t.now.UnixMicro())
	lost, err := t.workflows(`SELECT workflow, subject FROM (`+late+`) late WHERE NOT EXISTS (
		SELECT 1 FROM wakeups w WHERE w.workflow = late.workflow AND w.subject = late.subject AND w.due_at <= $2)`, t.now.Add(-grace), t.now)
	if err != nil || len(lost) == 0 {
		return err
	}
	return s.Express().write(ctx, func(t *tx) error {
		t.wakeups = append(t.wakeups, lost...)
		return nil
	})
}

func (s *Engine) eachIncident(ctx context.Context, act func(incidentScope) error, where string, args ...any) error {
	ids, err := column[webhook.IncidentID](s.read(ctx).get(`SELECT id FROM incidents WHERE `+where+limitTo(incidentBatch), args...))
	var group errgroup.Group
	group.SetLimit(incidentWidth)
	for _, id := range ids {
		group.Go(func() error { return s.withIncident(ctx, id, act) })
	}
	return errors.Join(err, group.Wait())
}

func (i incidentScope) repeatPages() error {
	i.RepeatPages(i.now)
	return nil
}

// tryBeforePaging sends one failed delivery again, unless others are on their way
// to show how the receiver is.
func (i incidentScope) tryBeforePaging() error {
	e := i.endpoint
	at, tier := i.NextTrial()
	if at.IsZero() || at.After(i.now) {
		return nil
	}
	i.TriedAt = i.now
	waiting, err := e.waiting()
	if err == nil && !waiting && i.Silent() {
		waiting, err = e.exists(`SELECT 1 FROM deliveries WHERE `+backingOffFor, e.Name)
	}
	if err != nil || waiting || e.PauseReason != "" || e.Circuit.Forced || e.Window.Covers(i.now) || e.Disabled() {
		return err
	}
	failed, err := e.fitForTrial()
	if err != nil || failed == nil {
		return err
	}
	if opened, err := e.openRound(failed, delivery.Trial, delivery.Queued, 0); err != nil || !opened {
		return err
	}
	if i.Silent() {
		i.Log(i.now, "", "To see whether it has recovered, auto_redeliver is trying delivery %s again.", failed.ID)
	} else {
		i.Log(i.now, "", "Before Tier %d, auto_redeliver is trying delivery %s again.", tier, failed.ID)
	}
	return nil
}

// fitForTrial returns the newest of the incident's failed deliveries, or the earliest with that one's ordering key. It is nil if there is none.
func (e *lockedEndpoint) fitForTrial() (*delivery.State, error) {
	filter := webhook.Filter{Endpoint: e.Name, Status: webhook.Failed}
	where := filterConditions(filter)
	where.add(`incident_id = ? AND tenant = ? AND NOT by_hand_only AND `+hasPayload, e.open.ID, e.Tenant)
	failed, err := e.deliveries(e.dialect.indexFor(filter)+where.String()+` ORDER BY id DESC LIMIT 1`, where.args...)
	if err == nil && len(failed) > 0 && failed[0].OrderingKey != "" {
		failed, err = e.deliveries(e.dialect.indexedBy("deliveries_unpassed")+`WHERE `+unpassed+`
			AND incident_id = $3 AND tenant = $4 AND `+hasPayload+` ORDER BY id LIMIT 1`,
			e.Name, failed[0].OrderingKey, e.open.ID, e.Tenant)
	}
	if err != nil || len(failed) == 0 {
		return nil, err
	}
	return &failed[0], nil
}
