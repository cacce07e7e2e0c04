package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// subscription is what decides an event's receivers.
type subscription struct{ tenant, event, endpoint string }

// subscriber is what accepting an event needs of an endpoint.
type subscriber struct {
	name, profile string
	workflow      webhook.Workflow
	disabled      bool
	// filterFailure is set once its filter has failed on the event.
	filter, filterFailure string
}

const subscriberFields = `name, profile, workflow, disabled_at <> 0, filter_text`

func subscriberColumns(s *subscriber) []any {
	return []any{&s.name, &s.profile, &s.workflow, &s.disabled, &s.filter}
}

func sendable(subscribers []subscriber) (count int) {
	for _, s := range subscribers {
		if !s.disabled && s.filterFailure == "" {
			count++
		}
	}
	return count
}

func (t *tx) receivers(event webhook.Event) (endpoints []subscriber, err error) {
	key := subscription{event.Tenant, event.Name, event.Endpoint}
	if endpoints, known := t.subscribers[key]; known {
		return endpoints, nil
	}
	if event.Endpoint == "" {
		err = t.findSubscribers(event)
		return t.subscribers[key], err
	}
	endpoints, err = all(t.get(`SELECT `+subscriberFields+` FROM endpoints WHERE name = $1 AND tenant = $2 AND NOT removed`, event.Endpoint, event.Tenant), subscriberColumns)
	if err != nil || len(endpoints) == 0 {
		return nil, cmp.Or(err, webhook.Reject(webhook.NotFound, "endpoint",
			"there is no endpoint %q %s; check the name and the tenant with: hookgov endpoint list", event.Endpoint, ofTenant(event.Tenant)))
	}
	t.remember(key, endpoints)
	return endpoints, nil
}

// findSubscribers reads those of many events with one query, for receivers to return.
func (t *tx) findSubscribers(events ...webhook.Event) error {
	type filter = [2]string // a tenant and a pattern
	wanted, found := map[subscription]bool{}, map[filter][]subscriber{}
	for _, event := range events {
		key := subscription{event.Tenant, event.Name, ""}
		if _, known := t.subscribers[key]; !known && event.Endpoint == "" && !wanted[key] {
			wanted[key] = true
			for _, pattern := range webhook.FiltersMatching(event.Name) {
				found[filter{event.Tenant, pattern}] = nil
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	var of filter
	var one subscriber
	if err := t.get(`SELECT s.tenant, pattern, `+subscriberFields+` FROM `+t.dialect.elementsOf+` CROSS JOIN subscriptions s CROSS JOIN endpoints
		WHERE s.tenant = value ->> 0 AND pattern = value ->> 1 AND name = s.endpoint`, jsonOf(new(slices.Collect(maps.Keys(found))))).
		forEach(func() { found[of] = append(found[of], one) }, append([]any{&of[0], &of[1]}, subscriberColumns(&one)...)...); err != nil {
		return err
	}
	for key := range wanted {
		var endpoints []subscriber
		for _, pattern := range webhook.FiltersMatching(key.event) {
			endpoints = append(endpoints, found[filter{key.tenant, pattern}]...)
		}
		slices.SortFunc(endpoints, func(a, b subscriber) int { return cmp.Compare(a.name, b.name) })
		t.remember(key, slices.Compact(endpoints))
	}
	return nil
}

func (t *tx) remember(key subscription, endpoints []subscriber) {
	if t.subscribers == nil {
		t.subscribers = map[subscription][]subscriber{}
	}
	t.subscribers[key] = endpoints
}

func (t *tx) explainNowhere(event webhook.Event, receipt *Receipt) error {
	hasEndpoints, err := t.exists(`SELECT 1 FROM endpoints WHERE tenant = $1 AND NOT removed`, event.Tenant)
	switch whose := ofTenant(event.Tenant); {
	case !hasEndpoints:
		receipt.Warning = fmt.Sprintf("there is no endpoint %s, so the event goes nowhere; check the tenant with: hookgov endpoint list", whose)
		receipt.UnknownTenant = event.Tenant != ""
	case receipt.Duplicate:
		receipt.Warning = "the event went nowhere when its idempotency key was first used; to send it now, use a new key"
	case len(t.subscribers[subscription{event.Tenant, event.Name, ""}]) > 0:
		receipt.Warning = fmt.Sprintf("the filter of each endpoint that subscribes to %q turns it down, so it goes nowhere", event.Name)
	default:
		receipt.Warning = fmt.Sprintf("no endpoint subscribes to %q among those %s, so it goes nowhere; see: hookgov endpoint list", event.Name, whose)
	}
	return err
}

func ofTenant(tenant string) string {
	if tenant == "" {
		return "without a tenant"
	}
	return fmt.Sprintf("of the tenant %q", tenant)
}

// publish sends an operational event to those of a tenant's endpoints that ask for it, but for the one
// that it is about. No limit refuses it, and no filter is asked, since this is inside a transaction.
// payload is called only if there is someone to send it to.
func publish[Payload any](t *tx, name, tenant, about string, payload func() (Payload, error)) error {
	event := webhook.Event{Name: name, Tenant: tenant, Priority: webhook.High}
	endpoints, err := t.receivers(event)
	if endpoints = slices.DeleteFunc(slices.Clone(endpoints), func(s subscriber) bool { return s.name == about }); err != nil || len(endpoints) == 0 {
		return err
	}
	data, err := payload()
	if err != nil {
		return err
	}
	if event.Payload, err = json.Marshal(data); err != nil {
		return err
	}
	in, err := t.newIntake(event)
	if err != nil {
		return err
	}
	if _, err := in.enqueue(event, "", endpoints, t.now); err != nil {
		return err
	}
	t.observe(func(o Observer) { o.Accepted(event, len(endpoints)) })
	return in.flush()
}
