package sim

import (
	"database/sql/driver"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/names"
)

// A process steps its loops several times a second, and nearly always finds nothing. Here a loop is stepped when a time
// in the store has come. If this file lacked such a time, its work would be late, and the checker would say so.

// poll is when one loop is stepped.
type poll struct {
	loop  string
	every time.Duration
	// times selects those at which it may find work, in microseconds. $1 is its last step, $2 says that the store has changed since,
	// and $3 is the policy's expect_every.
	times string

	lastStep time.Time
	// overdue is the latest of the times that were past at that step.
	overdue int64
	// plannedAt is zero if no step is.
	plannedAt time.Time
}

func newPolls() []*poll {
	const second, hour = `1000000`, `3600000000`
	queues := func(direct string) string {
		const anyQueued = ` EXISTS (SELECT 1 FROM deliveries WHERE stage = 'queued' AND direct = `
		return `SELECT $1 + 1 AS t WHERE $2 AND` + anyQueued + direct + `)
			UNION ALL SELECT t FROM (
				SELECT probe_at AS t FROM endpoints UNION ALL SELECT window_until FROM endpoints
				UNION ALL SELECT next_slot_at - 300000 FROM endpoints
			) WHERE t > $1 AND` + anyQueued + direct + `)`
	}
	// One whose transform has failed reaches no receiver, whose answer would have had the loop stepped.
	const unsent = ` UNION ALL SELECT $1 + 1 WHERE $2 AND EXISTS (SELECT 1 FROM deliveries WHERE stage = 'sending' AND direct)`
	const retries = ` UNION ALL SELECT due_at FROM deliveries WHERE stage = 'backoff' AND direct`
	polls := []*poll{
		{loop: "dispatch requests", every: searchInterval, times: queues("TRUE") + unsent + retries},
		{loop: "dispatch workflows", every: searchInterval, times: queues("FALSE")},
		{loop: "dispatch promotions", every: searchInterval, times: `SELECT hand_over_at AS t FROM deliveries WHERE hand_over_at <> 0`},
		{loop: "relay wakeups", every: 200 * time.Millisecond, times: `SELECT due_at AS t FROM wakeups`},
		{loop: "relay letters", every: time.Second, times: `SELECT due_at AS t FROM letters WHERE NOT done`},
		{loop: "sweep", every: 500 * time.Millisecond, times: `
			SELECT deadline_at + 1 AS t FROM deliveries WHERE sla = 'open'
			UNION ALL SELECT due_at FROM deliveries WHERE stage IN ('starting', 'sending')
			UNION ALL SELECT due_at + 20 * ` + second + ` FROM deliveries WHERE stage = 'backoff'
			UNION ALL SELECT $1 + ` + hour + ` FROM endpoints WHERE holding_since <> 0
				AND EXISTS (SELECT 1 FROM deliveries WHERE status = 'pending' AND endpoint = name)
			UNION ALL SELECT step_at + 2 * ` + second + ` FROM incidents WHERE step_at <> 0
			UNION ALL SELECT trial_at FROM incidents WHERE trial_at <> 0
			UNION ALL SELECT repeat_at FROM incidents WHERE repeat_at <> 0
			UNION ALL SELECT quiet_since + 60 * ` + second + ` FROM incidents WHERE resolved_at = 0 AND quiet_since <> 0
			UNION ALL SELECT created_at + 15 * ` + second + ` FROM notices WHERE NOT done
			UNION ALL SELECT requested_at + 15 * ` + second + ` FROM redeliveries WHERE state = 'running'
			UNION ALL SELECT iif(told = 0, breached_at, due_at) + 15 * ` + second + ` FROM postmortems WHERE link = '' AND told < 3`},
		{loop: "oversee", every: time.Second, times: `
			SELECT review_at AS t FROM endpoints WHERE review_at <> 0
			UNION ALL SELECT $1 + 3 * ` + second + ` WHERE $2 AND 3 <= (SELECT count(*) FROM deliveries WHERE stage IN ('queued', 'behind')
				AND endpoint IN (SELECT name FROM endpoints WHERE failures = 0))
			UNION ALL SELECT $1 + 10 * ` + second + ` WHERE 3 <= (SELECT count(*) FROM endpoints WHERE suspect_since > $1 - 60 * ` + second + `)
			UNION ALL SELECT $1 + 1 WHERE $2 AND 3 <= (SELECT count(*) FROM endpoints WHERE suspect_since > $1 - ` + hour + `)
			UNION ALL SELECT $1 + 1 WHERE $2 AND ($3 > 0 OR EXISTS (SELECT 1 FROM expectations))
			UNION ALL SELECT heard_at + $3 + 2 * ` + second + ` FROM expectations WHERE incident_id = 0
			UNION ALL SELECT tell_at FROM deliveries WHERE tell_at <> 0
			UNION ALL SELECT $1 + 10 * ` + second + ` WHERE 3 <= (
				SELECT count(*) FROM endpoints WHERE failing_since > $1 - 300 * ` + second + `
					OR incident_id IN (SELECT id FROM incidents WHERE resolved_at = 0 AND opened_at > $1 - 300 * ` + second + `))
			UNION ALL SELECT $1 + 30 * ` + second + ` FROM incidents WHERE $2 AND customer AND resolved_at = 0 AND storm_id > 0`},
	}
	for _, p := range polls {
		p.lastStep = time.Now().Add(-time.Minute)
		p.times = `SELECT min(t) FILTER (WHERE t > $1), max(t) FILTER (WHERE t <= $1), $2, $3 FROM (` + p.times + `)`
	}
	return polls
}

// noteChange may be called by the product's timers, side by side.
func (w *world) noteChange() {
	w.changing.Lock()
	defer w.changing.Unlock()
	w.changedAt = time.Now()
	w.lookSoon()
}

func (w *world) lookSoon() {
	if !w.looking {
		w.looking = true
		w.after(searchInterval, "look", w.look)
	}
}

// look asks the API what has changed, and plans each loop's next step.
func (w *world) look() {
	w.looking = false
	w.watch()
	rouseAll(&w.temporal.idle)
	for _, p := range w.polls {
		w.plan(p, w.nextStep(p))
	}
}

// nextStep is zero if there is none. A time that a step has not dealt with is come back to ever less often.
func (w *world) nextStep(p *poll) (next time.Time) {
	last := driver.NamedValue{Ordinal: 1, Value: p.lastStep.UnixMicro()}
	changed := driver.NamedValue{Ordinal: 2, Value: !w.changedAt.Before(p.lastStep)}
	expectEvery := driver.NamedValue{Ordinal: 3, Value: w.live.expectEvery.Microseconds()}
	found, err := w.disk.query(p.times, last, changed, expectEvery)
	require.NoError(w.t, err)
	if coming, isOne := found.rows[0][0].(int64); isOne {
		next = time.UnixMicro(coming)
	}
	overdue, _ := found.rows[0][1].(int64)
	if overdue != 0 {
		again := p.lastStep
		if overdue == p.overdue {
			again = p.lastStep.Add(p.lastStep.Sub(time.UnixMicro(overdue)))
		}
		next = earliest(next, again)
	}
	p.overdue = overdue
	return next
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func (w *world) plan(p *poll, at time.Time) {
	if !at.IsZero() {
		rest := p.every
		if w.temporal.down && p.loop != "dispatch requests" { // its loops would only fail, again and again
			rest = max(rest, min(time.Since(w.temporal.downSince)/2, 30*time.Second))
		}
		at = slices.MaxFunc([]time.Time{at, p.lastStep.Add(rest)}, time.Time.Compare)
	}
	// One that is due already stays so, since what made it so may no longer show.
	if at.Equal(p.plannedAt) || !p.plannedAt.IsZero() && p.plannedAt.Sub(p.lastStep) <= p.every {
		return
	}
	p.plannedAt = at
	if !at.IsZero() {
		w.at(at, p.loop, func() {
			if p.plannedAt.Equal(at) {
				w.poll(p)
			}
		})
	}
}

// poll has one of the workers step the loop. With none fit, that waits for the relief of the fault.
func (w *world) poll(p *poll) {
	p.plannedAt = time.Time{}
	fit := w.fitWorkers()
	if len(fit) == 0 {
		return
	}
	worker := pick(w.chance, fit)
	if time.Since(worker.loops[p.loop].lastStep) < searchInterval {
		w.plan(p, time.Now().Add(searchInterval))
		return
	}
	p.lastStep = time.Now()
	w.lookSoon()
	go worker.step(p.loop)
}

// pollAll has every worker step every loop.
func (w *world) pollAll() {
	for _, worker := range w.fitWorkers() {
		for _, p := range w.polls {
			w.spawn(0, "poll all", func() { worker.stepIfFit(p.loop) })
		}
		w.spawn(0, "poll all", func() { worker.stepIfFit("settle terminations") })
	}
	w.changedAt = time.Now()
	w.lookSoon()
}

func (p *process) stepIfFit(loop string) {
	if p.reach() == nil {
		p.step(loop)
	}
}

// keepDays does each day what has no time in the store: the digest, the limits on waiting, and pruning.
func (w *world) keepDays() {
	const digestTime = 9 * time.Hour
	w.at(time.Now().Add(-digestTime).Truncate(day).Add(day+digestTime), "a new day", func() {
		if fit := w.fitWorkers(); len(fit) > 0 {
			w.spawn(0, "a new day", func() { fit[0].stepIfFit("sweep") })
			w.spawn(0, "a new day", func() { fit[0].stepIfFit("oversee") })
		}
		w.seeReport()
		w.seePages()
		w.pruneOnTheHour()
		w.keepDays()
	})
}

// pruneOnTheHour keeps the schedule's next time. The hours in which nothing has happened are passed over.
func (w *world) pruneOnTheHour() {
	const offset = 17 * time.Minute
	next := time.Now().Add(-offset).Truncate(time.Hour).Add(time.Hour + offset)
	if !next.Equal(w.prunesAt) {
		w.prunesAt = next
		w.at(next, "prune", func() { w.temporal.start(names.PruneSchedule, pruning) })
	}
}
