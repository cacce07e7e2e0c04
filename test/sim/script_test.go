package sim

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/promises"
)

// This file is for scenarios that are written by hand. Their steps are about the first endpoint of the policy file.

const (
	critical = v1.Priority_PRIORITY_CRITICAL
	high     = v1.Priority_PRIORITY_HIGH
	low      = v1.Priority_PRIORITY_LOW
)

// script has the default policy, but for what the caller changes afterwards.
func script(e *v1.Endpoint, steps ...step) scenario {
	for n := range steps {
		steps[n].endpoint = e.GetName()
	}
	return scenario{policy: policyFile{retention: 30 * day, stormThreshold: 5, shortHold: 3 * time.Hour, endpoints: []*v1.Endpoint{e}}, steps: steps}
}

// endpoint has the defaults, contacts, and any further settings.
func endpoint(name string, settings *v1.Endpoint) *v1.Endpoint {
	tenant := firstTenant(name)
	e := &v1.Endpoint{
		Name: name, Tenant: tenant, Url: urlOf(name, tenant, 1), Events: []string{"*"}, MaxTier: 3, MaxInFlight: 20,
		Contacts: []string{"ops@" + name + ".example.com"},
	}
	proto.Merge(e, settings)
	return e
}

// at is a step that does some things, one after another.
func at(when time.Duration, things ...func(*doing)) step {
	return step{at: when, operation: &operation{do: func(d *doing) {
		for _, thing := range things {
			thing(d)
			d.pause(time.Second, "script")
		}
	}}}
}

func sends(priority v1.Priority) func(*doing) {
	return sendsEvent(promises.Event{Priority: priority, Amount: 250})
}

func sendsEvent(event promises.Event) func(*doing) {
	return func(d *doing) {
		event.Name, event.Tenant, event.Ref = eventNames[0], d.tenantOf(d.endpoint), "order=1"
		d.send([]promises.Event{event}, true)
	}
}

func answers(status int, length time.Duration) func(*doing) {
	return func(d *doing) { d.moods[d.endpoint] = mood{answer: always(status), until: time.Now().Add(length)} }
}

func edits(change func(*v1.Endpoint)) func(*doing) { return func(d *doing) { d.edit(change) } }

func removes(d *doing) { _ = d.apply(d.live.with(d.endpoint, nil)) }

func pauses(d *doing) {
	_, _ = d.as(operator).PauseEndpoint(background, &v1.PauseEndpointRequest{Name: d.endpoint})
}

// told lists the kinds of message that went through a medium, with a run of one kind as one.
func (o outcome) told(medium promises.Medium) (kinds []string) {
	for _, m := range o.record.Messages {
		if m.Medium == medium {
			kinds = append(kinds, m.Kind)
		}
	}
	return slices.Compact(kinds)
}
