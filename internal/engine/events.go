package engine

import (
	"cmp"
	"context"
	"strconv"
)

const (
	// eventsAtOnce keeps each transaction short, and batchesPerWalk each call.
	eventsAtOnce   = 200
	batchesPerWalk = 25
	// eventsSearched bounds a search that finds few, since no index has events by tenant.
	eventsSearched = 5000
)

// storedEvent is one without its payload.
type storedEvent struct {
	id, name, orderingKey string
	hasPayload            bool
}

func idsOf(events []storedEvent) []string {
	ids := make([]string, len(events))
	for n, event := range events {
		ids[n] = event.id
	}
	return ids
}

// eventSearch selects the events between two IDs. An empty ref or bound selects all.
type eventSearch struct {
	ref, tenant   string
	anyTenant     bool
	after, before string
}

// walkEvents gives visit some batches of them, the oldest first. It returns where to go on from, or "" if there are no more.
func (s *Engine) walkEvents(ctx context.Context, search eventSearch, visit func([]storedEvent) error) (next string, err error) {
	for range batchesPerWalk {
		var events []storedEvent
		if events, search.after, err = s.read(ctx).nextEvents(search); err == nil && len(events) > 0 {
			err = visit(events)
		}
		if err != nil || search.after == "" {
			break
		}
	}
	return search.after, err
}

func (t *tx) nextEvents(search eventSearch) (events []storedEvent, next string, err error) {
	var where conditions
	walked, from := `events`, `events`
	if search.ref != "" {
		walked, from = `refs`, `refs `+t.dialect.joinInOrder+` events USING (id)`
		where.add(`ref = ?`, search.ref)
	}
	const afterAll = "g" // than any hexadecimal digit
	where.add(`id > ? AND id < ?`, search.after, cmp.Or(search.before, afterAll))
	if err := t.get(`SELECT id FROM `+walked+` `+where.String()+` ORDER BY id LIMIT 1 OFFSET `+strconv.Itoa(eventsSearched), append([]any(nil), where.args...)...).scan(&next); err == nil {
		where.args[len(where.args)-1] = next + " " // the least text after it
	} else if !missing(err) {
		return nil, "", err
	}
	if !search.anyTenant {
		where.add(`tenant = ?`, search.tenant)
	}
	events, err = all(t.get(`SELECT id, event, ordering_key, length(payload) > 0 FROM `+from+` `+where.String()+` ORDER BY id`+limitTo(eventsAtOnce), where.args...),
		func(e *storedEvent) []any { return []any{&e.id, &e.name, &e.orderingKey, &e.hasPayload} })
	if len(events) == eventsAtOnce {
		next = events[eventsAtOnce-1].id
	}
	return events, next, err
}
