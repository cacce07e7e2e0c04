package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

// sending is in every scenario.
var sending = &operation{name: "send", do: func(d *doing) {
	count := pick(d.dice, []int{1, 1, 1, 2, 3, 6})
	if d.dice.IntN(2) == 0 {
		d.send(d.drawEvents(count), d.dice.IntN(8) > 0)
		return
	}
	for _, event := range d.drawEvents(count) {
		d.send([]promises.Event{event}, d.dice.IntN(8) > 0)
		d.pause(between(d.dice, time.Millisecond, 5*time.Second), "producer")
	}
}}

func (d *doing) drawEvents(count int) []promises.Event {
	events := make([]promises.Event, count)
	for n := range events {
		event := promises.Event{Name: pick(d.dice, eventNames), Tenant: d.tenantOf(d.endpoint), Priority: pick(d.dice, priorities), Ref: d.drawRef()}
		event.Amount = pick(d.dice, []int{250, 250, 250, 250, 250, 250, 40, 0})
		if d.dice.Float64() < d.scenario.orderedShare {
			event.OrderingKey = pick(d.dice, []string{"k1", "k1", "k1", "k2"})
		}
		if d.dice.IntN(10) == 0 {
			event.Endpoint = d.endpoint
		}
		events[n] = event
	}
	return events
}

func (d *doing) drawRef() string { return fmt.Sprint("order=", 1+d.dice.IntN(4)) }

func (w *world) sendToAll() { w.sendOfTypeToAll(eventNames[1]) }

func (w *world) sendOfTypeToAll(eventName string) {
	for _, name := range w.existing() {
		event := promises.Event{Name: eventName, Tenant: w.tenantOf(name), Endpoint: name, Priority: priorities[1], Amount: 250, Ref: "order=1"}
		w.send([]promises.Event{event}, true)
	}
}

// send repeats a call that was not answered, if its events have idempotency keys.
func (w *world) send(events []promises.Event, keyed bool) {
	first := len(w.record.Events)
	requests := make([]*v1.SendRequest, len(events))
	for n, event := range events {
		event.From = time.Now()
		event.Batch = first + 1
		event.Payload = fmt.Sprintf(`{"n":%d,"amount":%d}`, first+n+1, event.Amount)
		event.Payload = strings.Replace(event.Payload, `,"amount":0`, "", 1)
		if (first+n)%5 == 0 { // long enough to be stored compressed
			event.Payload = strings.Replace(event.Payload, `}`, `,"pad":"`+strings.Repeat("-", 300)+`"}`, 1)
		}
		w.record.Events = append(w.record.Events, event)
		requests[n] = requestFor(event)
		if keyed {
			requests[n].IdempotencyKey = fmt.Sprint(first + n)
		}
	}
	replies, err := w.submit(requests)
	for keyed && errors.Is(err, errUnanswered) {
		w.pause(time.Second, "producer")
		replies, err = w.submit(requests)
	}
	if err != nil {
		return
	}
	for n, reply := range replies {
		event := &w.record.Events[first+n]
		event.To = time.Now()
		event.Deliveries = map[string]string{}
		for _, d := range reply.GetDeliveries() {
			event.Deliveries[d.GetId()] = d.GetEndpoint()
		}
	}
}

func requestFor(event promises.Event) *v1.SendRequest {
	name, value, _ := strings.Cut(event.Ref, "=")
	return &v1.SendRequest{
		Event: event.Name, Tenant: event.Tenant, Endpoint: event.Endpoint, Payload: event.Payload, Priority: event.Priority,
		OrderingKey: event.OrderingKey, Refs: map[string]string{name: value},
	}
}

func (w *world) submit(requests []*v1.SendRequest) ([]*v1.SendResponse, error) {
	if len(requests) == 1 {
		reply, err := w.as(producer).Send(background, requests[0])
		return []*v1.SendResponse{reply}, err
	}
	reply, err := w.as(producer).SendBatch(background, &v1.SendBatchRequest{Events: requests})
	return reply.GetResults(), err
}

func byFilter(filter *v1.DeliveryFilter) *v1.RedeliverRequest_Filter {
	return &v1.RedeliverRequest_Filter{Filter: filter}
}

// withOne acts on one of the endpoint's deliveries with a status, if it has any.
func (d *doing) withOne(status v1.DeliveryStatus, act func(id string)) {
	if ids := d.known(status, d.endpoint); len(ids) > 0 {
		act(pick(d.dice, ids))
	}
}

var deliveryOperations = []*operation{
	{name: "cancel one", weight: 1, do: func(d *doing) {
		d.withOne(pending, func(id string) { _, _ = d.as(d.owner()).CancelDelivery(background, &v1.CancelDeliveryRequest{Id: id}) })
	}},
	{name: "cancel all", weight: 1, do: func(d *doing) {
		_, _ = d.as(d.owner()).CancelDelivery(background, &v1.CancelDeliveryRequest{Filter: &v1.DeliveryFilter{Endpoint: d.endpoint}})
	}},
	{name: "redeliver one", weight: 2, do: func(d *doing) {
		d.withOne(pick(d.dice, []v1.DeliveryStatus{failed, failed, delivered}), func(id string) {
			_, _ = d.as(d.owner()).Redeliver(background, &v1.RedeliverRequest{Selection: &v1.RedeliverRequest_Id{Id: id}})
		})
	}},
	{name: "redeliver all", weight: 2, do: func(d *doing) {
		filter := &v1.DeliveryFilter{Endpoint: pick(d.dice, []string{d.endpoint, ""}), Status: pick(d.dice, []v1.DeliveryStatus{failed, failed, delivered})}
		caller := d.owner()
		begun, err := d.as(caller).Redeliver(background, &v1.RedeliverRequest{Selection: byFilter(filter)})
		if id := begun.GetRedelivery().GetId(); err == nil && id != 0 && d.dice.IntN(3) == 0 {
			d.pause(between(d.dice, time.Millisecond, time.Minute), d.operation.name)
			if _, err := d.as(caller).CancelRedelivery(background, &v1.CancelRedeliveryRequest{Id: id}); err == nil {
				d.seeStop(id)
			}
		}
	}},
	{name: "redeliver twice under one key", weight: 2, do: (*doing).redeliverTwice},
	{name: "backfill", weight: 3, do: func(d *doing) {
		if d.dice.IntN(3) > 0 { // or it would mostly have had them all
			_, _ = d.as(d.owner()).EnableEndpoint(background, &v1.EnableEndpointRequest{Name: d.endpoint})
			d.edit(func(e *v1.Endpoint) { e.Events, e.Filter = []string{"*"}, "" }, "events", "filter")
		}
		since := timestamppb.New(time.Now().Add(-d.lengthOf(time.Hour, 10*day)))
		_, _ = d.as(d.owner()).Backfill(background, &v1.BackfillRequest{Endpoint: d.endpoint, Since: since})
	}},
	{name: "erase", weight: 1, do: func(d *doing) {
		request := &v1.EraseRequest{Ref: d.drawRef()}
		if tenant := d.tenantOf(d.endpoint); tenant != "" && d.dice.IntN(3) == 0 {
			request = &v1.EraseRequest{Tenant: tenant}
		}
		_, _ = d.as(operator).Erase(background, request)
	}},
	{name: "trigger pruning", weight: 1, do: func(d *doing) {
		if fit := d.fitWorkers(); len(fit) > 0 {
			d.note("pruning runs")
			d.expectNoError("prune", fit[0].prune())
		}
	}},
	{name: "terminate a workflow", weight: 1, do: (*doing).terminateWorkflow},
}

// redeliverTwice is a script that runs again.
func (d *doing) redeliverTwice() {
	script := line{world: d.world, caller: d.owner(), key: webhook.Secret(fmt.Sprint(d.dice.Uint64()))}
	filter := &v1.DeliveryFilter{Endpoint: pick(d.dice, []string{d.endpoint, ""}), Status: pick(d.dice, []v1.DeliveryStatus{failed, delivered})}
	request := &v1.RedeliverRequest{Selection: byFilter(filter)}
	first, err := apiOver(script).Redeliver(background, request)
	if err != nil || first.GetRedelivery().GetId() == 0 {
		return
	}
	script.done = true
	d.pause(between(d.dice, time.Second, time.Hour), d.operation.name)
	repeat, err := apiOver(script).Redeliver(background, request)
	if err == nil && !proto.Equal(first, repeat) {
		d.expectNoError(d.operation.name, errors.New("the repeat did not get the first call's reply"))
	}
}

// terminateWorkflow is done in Temporal. For a delivery or a redelivery, it is a way to cancel that.
func (d *doing) terminateWorkflow() {
	running := slices.DeleteFunc(d.temporal.runningIDs(), func(id string) bool { return id == names.PruneSchedule })
	if len(running) == 0 || d.temporal.down {
		return
	}
	id := pick(d.dice, running)
	d.noteFault("a workflow is terminated", 0, false)
	call := promises.Call{Span: promises.Span{From: time.Now(), To: time.Now()}, By: "on-call, terminating " + id, Outcome: promises.Done}
	switch prefix, subject, _ := strings.Cut(id, "/"); prefix + "/" {
	case names.DeliveryPrefix:
		call.Request = &v1.CancelDeliveryRequest{Id: subject}
	case names.RedeliveryPrefix:
		call.Request = &v1.CancelRedeliveryRequest{}
	}
	if call.Request != nil {
		d.record.Calls = append(d.record.Calls, call)
	}
	d.temporal.terminate(id)
}
