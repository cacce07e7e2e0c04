package sim

import (
	"maps"
	"slices"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

// This file asks the API what a page would.

// seePages opens each endpoint's, and that of the first and the last request of its latest deliveries.
func (w *world) seePages() {
	for _, name := range slices.Sorted(maps.Keys(w.setups)) {
		if !w.setups[name].Gone {
			w.seeHealth(name)
		}
		for _, status := range []v1.DeliveryStatus{delivered, failed} {
			ids := w.known(status, name)
			for _, id := range ids[max(0, len(ids)-3):] {
				w.seeRequests(id)
			}
		}
	}
}

func (w *world) seeHealth(name string) {
	found, err := w.reader().GetEndpoint(background, &v1.GetEndpointRequest{Name: name, IncludeHealth: true})
	w.expectNoError("GetEndpoint", err)
	seen := promises.HealthSighting{At: time.Now(), Endpoint: name, Tenant: found.GetEndpoint().GetTenant(), EndpointHealth: found.GetHealth()}
	w.record.Pages.Healths = append(w.record.Pages.Healths, seen)
}

func (w *world) seeRequests(id string) {
	attempts := w.deliveries[id].GetAttempts()
	if len(attempts) == 0 {
		return
	}
	for _, attempt := range slices.Compact([]*v1.Attempt{attempts[0], attempts[len(attempts)-1]}) {
		found, err := w.reader().GetDelivery(background, &v1.GetDeliveryRequest{Id: id, IncludeRequest: true, Attempt: attempt.GetSequence()})
		if webhook.Rejected(err, webhook.NotFound) { // it has just been pruned
			return
		}
		w.expectNoError("GetDelivery", err)
		shown := promises.ShownRequest{At: time.Now(), DeliveryID: id, Attempt: attempt, HttpRequest: found.GetRequest()}
		w.record.Pages.Requests = append(w.record.Pages.Requests, shown)
	}
}

// seeStop opens a redelivery's, once it has been stopped.
func (w *world) seeStop(id int64) {
	found, err := w.reader().GetRedelivery(background, &v1.GetRedeliveryRequest{Id: id})
	w.expectNoError("GetRedelivery", err)
	if found.GetRedelivery().GetState() != v1.RedeliveryState_REDELIVERY_STATE_CANCELED {
		return
	}
	listed, err := w.reader().ListDeliveries(background, &v1.ListDeliveriesRequest{Filter: &v1.DeliveryFilter{RedeliveryId: id}, PageSize: 1000})
	w.expectNoError("ListDeliveries", err)
	stop := promises.Stop{At: time.Now(), Redelivery: found.GetRedelivery()}
	for _, d := range listed.GetDeliveries() {
		stop.RunOn = append(stop.RunOn, d.GetId())
	}
	w.record.Pages.Stops = append(w.record.Pages.Stops, stop)
}
