package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Topic is what decides an event's receivers. Endpoint is set where the event names its only one.
type Topic struct{ Tenant, Event, Endpoint string }

// TopicOf is an event's.
func TopicOf(event webhook.Event) Topic { return Topic{event.Tenant, event.Name, event.Endpoint} }

// Subscriber is what accepting an event needs of an endpoint.
type Subscriber struct {
	Name, Profile, Filter string
	Workflow              webhook.Workflow
	Disabled              bool
}

const subscriberFields = `name, profile, workflow, disabled_at <> 0, filter_text`

func subscriberColumns(s *Subscriber) []any {
	return []any{&s.Name, &s.Profile, &s.Workflow, &s.Disabled, &s.Filter}
}

// Subscribers lists a topic's by name. The caller must not change the list.
func (t *Tx) Subscribers(topic Topic) ([]Subscriber, error) {
	if found, known := t.subscribers[topic]; known {
		return found, nil
	}
	err := t.LoadSubscribers([]Topic{topic})
	return t.subscribers[topic], err
}

// LoadSubscribers reads those of many topics at once, for Subscribers to return.
func (t *Tx) LoadSubscribers(topics []Topic) error {
	reads := []func() error{func() error { return t.loadByPattern(topics) }}
	named := map[Topic]bool{}
	for _, topic := range topics {
		if _, known := t.subscribers[topic]; !known && topic.Endpoint != "" && !named[topic] {
			named[topic] = true
			reads = append(reads, func() error { return t.loadNamed(topic) })
		}
	}
	return t.Together(reads...)
}

func (t *Tx) loadNamed(topic Topic) error {
	rows := t.get(`SELECT `+subscriberFields+` FROM endpoints WHERE name = $1 AND tenant = $2 AND NOT removed`, topic.Endpoint, topic.Tenant)
	found, err := all(rows, subscriberColumns)
	if err == nil {
		t.remember(topic, found)
	}
	return err
}

func (t *Tx) loadByPattern(topics []Topic) error {
	type subscription = [2]string // a tenant and a pattern
	wanted := map[Topic]bool{}
	found := map[subscription][]Subscriber{}
	for _, topic := range topics {
		if _, known := t.subscribers[topic]; known || topic.Endpoint != "" || wanted[topic] {
			continue
		}
		wanted[topic] = true
		for _, pattern := range webhook.FiltersMatching(topic.Event) {
			found[subscription{topic.Tenant, pattern}] = nil
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	subscriptions := slices.Collect(maps.Keys(found))
	rows := t.get(`SELECT subscriptions.tenant, pattern, `+subscriberFields+` FROM `+t.dialect.elementsOf+
		t.dialect.eachWith("subscriptions", `subscriptions.tenant = value ->> 0 AND pattern = value ->> 1`)+
		t.dialect.eachWith("endpoints", `name = endpoint`), jsonOf(&subscriptions))
	var of subscription
	var one Subscriber
	columns := append([]any{&of[0], &of[1]}, subscriberColumns(&one)...)
	if err := rows.forEach(func() { found[of] = append(found[of], one) }, columns...); err != nil {
		return err
	}
	for topic := range wanted {
		var subscribers []Subscriber
		for _, pattern := range webhook.FiltersMatching(topic.Event) {
			subscribers = append(subscribers, found[subscription{topic.Tenant, pattern}]...)
		}
		slices.SortFunc(subscribers, func(a, b Subscriber) int { return cmp.Compare(a.Name, b.Name) })
		t.remember(topic, slices.Compact(subscribers))
	}
	return nil
}

func (t *Tx) remember(topic Topic, subscribers []Subscriber) {
	if t.subscribers == nil {
		t.subscribers = map[Topic][]Subscriber{}
	}
	t.subscribers[topic] = subscribers
}

// SaveSubscriptions replaces an endpoint's with those of its Events.
func (t *Tx) SaveSubscriptions(e webhook.Endpoint) error {
	t.subscribers = nil
	if err := t.exec(`DELETE FROM subscriptions WHERE endpoint = $1`, e.Name); err != nil {
		return err
	}
	const insert = `INSERT INTO subscriptions (tenant, pattern, endpoint) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	for _, pattern := range e.Events {
		if err := t.exec(insert, e.Tenant, pattern, e.Name); err != nil {
			return err
		}
	}
	return nil
}
