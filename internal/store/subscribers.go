package store

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

// subscription is what decides an event's receivers.
type subscription struct{ tenant, event, endpoint string }

// subscriber is what accepting an event needs of an endpoint.
type subscriber struct {
	name, profile string
	disabled      bool
}

const selectSubscribers = `SELECT name, profile, disabled_at <> 0 FROM endpoints WHERE `

func subscriberColumns(s *subscriber) []any { return []any{&s.name, &s.profile, &s.disabled} }

func enabled(subscribers []subscriber) (count int) {
	for _, s := range subscribers {
		if !s.disabled {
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
		filters := webhook.FiltersMatching(event.Name)
		endpoints, err = all(t.get(selectSubscribers+`name`+t.dialect.among(`SELECT endpoint FROM subscriptions WHERE tenant = $1 AND pattern`+t.dialect.in(2))+` ORDER BY name`,
			event.Tenant, jsonOf(&filters)), subscriberColumns)
	} else {
		endpoints, err = all(t.get(selectSubscribers+`name = $1 AND tenant = $2 AND NOT removed`, event.Endpoint, event.Tenant), subscriberColumns)
		if err == nil && len(endpoints) == 0 {
			err = webhook.Reject(webhook.NotFound, "endpoint",
				"there is no endpoint %q %s; check the name and the tenant with: hookgov endpoint list", event.Endpoint, ofTenant(event.Tenant))
		}
	}
	if err != nil {
		return nil, err
	}
	if t.subscribers == nil {
		t.subscribers = map[subscription][]subscriber{}
	}
	t.subscribers[key] = endpoints
	return endpoints, nil
}

func (t *tx) whyNowhere(event webhook.Event, duplicate bool) (string, error) {
	hasEndpoints, err := t.exists(`SELECT 1 FROM endpoints WHERE tenant = $1 AND NOT removed`, event.Tenant)
	switch whose := ofTenant(event.Tenant); {
	case !hasEndpoints:
		return fmt.Sprintf("there is no endpoint %s, so the event goes nowhere; check the tenant with: hookgov endpoint list", whose), err
	case duplicate:
		return "the event went nowhere when its idempotency key was first used; to send it now, use a new key", err
	default:
		return fmt.Sprintf("no endpoint subscribes to %q among those %s, so it goes nowhere; see: hookgov endpoint list", event.Name, whose), err
	}
}

func ofTenant(tenant string) string {
	if tenant == "" {
		return "without a tenant"
	}
	return fmt.Sprintf("of the tenant %q", tenant)
}

// publish sends an operational event to those of a tenant's endpoints that ask for it, but for the one
// that it is about. No limit refuses it. payload is called only if there is someone to send it to.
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
	in := intake{tx: t, taken: map[string]intakeOf{}}
	if event.Payload, err = json.Marshal(data); err != nil {
		return err
	}
	if in.rules, err = t.livePolicy(); err != nil {
		return err
	}
	if _, err := in.enqueue(event, "", endpoints, t.now); err != nil {
		return err
	}
	return in.flush()
}
