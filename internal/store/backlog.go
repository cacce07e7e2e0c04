package store

import (
	"context"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pending spells out what lets the planners use deliveries_undelivered.
const pending = `status = 'pending' AND status <> 'delivered'`

// backlogGauge estimates the pending deliveries as the last count plus what this
// process has accepted since. Counting takes too long to do for every event.
type backlogGauge struct {
	mutex     sync.Mutex
	estimate  int
	countedAt time.Time
}

func (g *backlogGauge) add(deliveries int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.estimate += deliveries
}

// checkBacklog sheds a priority whose ceiling the new deliveries would pass.
func (t *tx) checkBacklog(rules policy.Policy, priority webhook.Priority, adding int) error {
	gauge, ceiling := &t.backlog, rules.Ceiling(priority)
	gauge.mutex.Lock()
	defer gauge.mutex.Unlock()
	// Other processes' events show only in a count, so count more often near the ceiling.
	staleAfter := 10 * time.Second
	if gauge.estimate+adding > ceiling/2 {
		staleAfter = time.Second
	}
	if t.now.Sub(gauge.countedAt) >= staleAfter {
		count, err := t.countPending()
		if err != nil {
			return err
		}
		gauge.estimate, gauge.countedAt = count, t.now
	}
	if gauge.estimate+adding > ceiling {
		return webhook.Reject(webhook.Overloaded, "",
			"the backlog is at the ceiling of %d pending deliveries for %s priority, so this was not accepted; send it again later, or raise max_backlog", ceiling, priority)
	}
	return nil
}

func (t *tx) countPending() (count int, err error) {
	err = t.get(`SELECT count(*) FROM deliveries WHERE ` + pending).scan(&count)
	return count, err
}

// Backlog is the pending deliveries of one priority.
type Backlog struct {
	Priority webhook.Priority
	Pending  int
	// OldestSince is when the longest wait began; zero if there is none.
	OldestSince time.Time
}

// Backlog returns an entry for each priority, for one endpoint or, given none, for all.
func (s *Store) Backlog(ctx context.Context, endpoint string) ([]Backlog, error) {
	backlog := make([]Backlog, len(webhook.Priorities))
	for i, priority := range webhook.Priorities {
		backlog[i].Priority = priority
	}
	query := `SELECT priority, count(*), min(round_started_at) FROM deliveries
		WHERE ` + pending + ` AND ($1 = '' OR endpoint = $1) GROUP BY priority`
	return backlog, s.read(ctx).get(query, endpoint).each(func(scan func(...any) error) error {
		var entry Backlog
		if err := scan(&entry.Priority, &entry.Pending, &entry.OldestSince); err != nil {
			return err
		}
		backlog[entry.Priority-webhook.Critical] = entry
		return nil
	})
}
