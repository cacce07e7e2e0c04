package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file warns of trouble before it comes.

const (
	// lookEvery is a tenth of the shortest default deadline.
	lookEvery = 3 * time.Second
	// restPerLook keeps a backlog of millions from costing more than a fiftieth of a core.
	restPerLook = 50
)

// queueWatch is what this process has seen of the queues. Each process forecasts by itself, and the endpoint's row keeps them from all telling.
type queueWatch struct {
	sync.Mutex
	lookedAt, dueAt time.Time
	looks           map[string]delivery.Looks
}

// foresee warns of the queues that will miss a deadline.
func (eng *Engine) foresee(ctx context.Context) error {
	watch := &eng.queues
	if !watch.TryLock() {
		return nil
	}
	defer watch.Unlock()
	t := eng.read(ctx)
	if t.now.Before(watch.dueAt) && t.now.After(watch.lookedAt) {
		return nil
	}
	if err := watch.look(t); err != nil {
		return err
	}
	misses, err := t.forecast(watch.looks)
	watch.dueAt = t.now.Add(max(lookEvery, restPerLook*eng.store.Now().Sub(t.now)))
	if err != nil {
		return err
	}
	return writeEach(ctx, eng, slices.Sorted(maps.Keys(misses)), incidentWidth, func(t *tx, name string) error {
		return t.withEndpoint(name, func(e *lockedEndpoint) error { return e.warnOfQueue(misses[name]) })
	})
}

func (w *queueWatch) look(t *tx) error {
	lines, err := t.db.Lines(w.lookedAt)
	if err != nil {
		return err
	}
	queues := map[string]delivery.Queue{}
	for _, line := range lines {
		queue := queues[line.Endpoint]
		queue.At = t.now
		queue.Add(line.Priority, line.Line)
		queues[line.Endpoint] = queue
	}
	looks := make(map[string]delivery.Looks, len(queues))
	for name, queue := range queues {
		looks[name] = w.looks[name].With(queue)
	}
	w.looks = looks
	w.lookedAt = t.now
	return nil
}

// forecast has the endpoints that need a warning. It forgets the looks at those that are held, whose rates say nothing.
func (t *tx) forecast(looks map[string]delivery.Looks) (map[string]delivery.Miss, error) {
	var watched []string
	for name, at := range looks {
		if len(at) > 1 {
			watched = append(watched, name)
		}
	}
	endpoints, err := t.withRules(t.db.StatesNamed(watched))
	if err != nil {
		return nil, err
	}
	misses := map[string]delivery.Miss{}
	for n := range endpoints {
		e := &endpoints[n]
		if !e.MayBeWarned(t.now) {
			delete(looks, e.Name)
		} else if miss, foreseen := e.Forecast(looks[e.Name]); foreseen && e.NeedsQueueWarning(miss, t.now) {
			misses[e.Name] = miss
		}
	}
	return misses, nil
}

func (e *lockedEndpoint) warnOfQueue(miss delivery.Miss) error {
	if !e.MayBeWarned(e.now) {
		return nil
	}
	if onTheClock, err := e.db.AnyDueFrom(e.Name, miss.At); err != nil || !onTheClock { // a redelivery has no deadline to miss
		return err
	}
	if miss.ByOrder() { // the line may stand behind a retry, and not move at any rate
		if retrying, err := e.db.AnyBackingOff(e.Name); err != nil || retrying {
			return err
		}
	}
	busy, err := e.db.Load(e.Name)
	e.WarnOfQueue(miss, busy, e.now)
	return err
}

// tellWarnings tells those that have just begun.
func (e *lockedEndpoint) tellWarnings() error {
	for _, kind := range e.WarningsDue(e.now) {
		if err := e.tellWarning(kind, e.Warnings[kind]); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) tellWarning(kind incident.WarningKind, warning delivery.Warning) error {
	if !warning.ForTeam {
		letter := incident.Letter{News: webhook.Warning, Warning: kind, Why: warning.Text}
		return e.writeOnTopic(letter)
	}
	channel, topic := e.Rules.Escalation.AlertChannel, "warning: "+kind.String()
	if !warning.Shared {
		return e.oweAlert(channel, topic+" at "+e.Name, 0, incident.WarningAlert(kind, e.Name, warning.Text))
	}
	lastSent, err := e.db.AlertLastTried(topic, channel)
	if err != nil || e.now.Sub(lastSent) < kind.Rest() {
		return err
	}
	return e.oweAlert(channel, topic, 0, incident.WarningAlert(kind, e.Name, warning.Text))
}
