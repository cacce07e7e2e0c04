package sim

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

var breaking = &operation{name: "a receiver fails some events", do: func(d *doing) {
	d.setMood(d.endpoint, "is dead", mood{answer: always(pick(d.dice, []int{401, 404, 500}))})
	d.send(d.drawEvents(6), true)
}}

// onIncident is an operation of on-call's, on one that is open or, with none, on the last.
func onIncident(name string, weight int, act func(d *doing, api api, id int64)) *operation {
	return &operation{name: name, weight: weight, troubled: true, do: func(d *doing) {
		id := int64(len(d.incidents))
		if open := d.openIncidents(); len(open) > 0 {
			id = pick(d.dice, open).GetId()
		}
		if id != 0 {
			act(d, d.as(onCall), id)
		}
	}}
}

var incidentOperations = []*operation{
	onIncident("acknowledge", 2, func(_ *doing, api api, id int64) {
		_, _ = api.AcknowledgeIncident(background, &v1.AcknowledgeIncidentRequest{Id: id})
	}),
	onIncident("snooze", 2, func(d *doing, api api, id int64) {
		_, _ = api.SnoozeIncident(background, &v1.SnoozeIncidentRequest{Id: id, Duration: durationpb.New(d.lengthOf(10*time.Minute, 5*time.Hour))})
	}),
	onIncident("escalate", 1, func(_ *doing, api api, id int64) {
		_, _ = api.EscalateIncident(background, &v1.EscalateIncidentRequest{Id: id})
	}),
	onIncident("hand over", 1, func(_ *doing, api api, id int64) {
		_, _ = api.HandOverIncident(background, &v1.HandOverIncidentRequest{Id: id})
	}),
	onIncident("redeliver an incident", 2, func(_ *doing, api api, id int64) {
		_, _ = api.RedeliverIncident(background, &v1.RedeliverIncidentRequest{Id: id})
	}),
	onIncident("resolve", 2, func(d *doing, api api, id int64) {
		how := d.dice.IntN(4)
		_, _ = api.ResolveIncident(background, &v1.ResolveIncidentRequest{Id: id, Retire: how == 0, NotOurs: how == 1})
	}),
	{name: "submit a post-mortem", weight: 1, do: func(d *doing) {
		owed, _ := d.reader().ListPostMortems(background, &v1.ListPostMortemsRequest{})
		for _, postMortem := range owed.GetPostMortems() {
			request := &v1.SubmitPostMortemRequest{IncidentId: postMortem.GetIncidentId(), Link: "https://wiki.example.com/post-mortem"}
			_, _ = d.as(onCall).SubmitPostMortem(background, request)
		}
	}},
	{name: "drill", weight: 1, do: func(d *doing) {
		request := &v1.StartDrillRequest{MaxTier: 1 + d.dice.Int32N(3), Critical: d.dice.IntN(2) == 0, Team: pick(d.dice, []string{"", pagedTeam})}
		_, _ = d.as(operator).StartDrill(background, request)
	}},
}
