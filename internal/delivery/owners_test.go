package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	midday = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	staff  = webhook.Caller{Name: "ops"}
	acme   = webhook.Caller{Name: "portal", Tenant: "acme"}
)

func acmes(state delivery.EndpointState) *delivery.Endpoint {
	spec := webhook.Endpoint{Name: "crm", Tenant: "acme"}
	return &delivery.Endpoint{Endpoint: spec, EndpointState: state, Rules: policy.Default().For(spec)}
}

func TestWhoIsToldOfAnEnd(t *testing.T) {
	disabled := delivery.EndpointState{FailureHistory: delivery.FailureHistory{DisabledAt: midday}}
	retired := delivery.EndpointState{PauseReason: "retired", PausedBy: tenancy.Retirement}
	for name, c := range map[string]struct {
		state    delivery.EndpointState
		status   webhook.Status
		incident webhook.IncidentID
		alerted  bool
		want     delivery.Told
	}{
		"delivered":            {status: webhook.Delivered, want: delivery.Told{Who: delivery.NoOne}},
		"canceled":             {status: webhook.Canceled, want: delivery.Told{Who: delivery.NoOne}},
		"counted by an alert":  {status: webhook.Failed, incident: 1, alerted: true, want: delivery.Told{Who: delivery.Alert}},
		"at a disabled one":    {state: disabled, status: webhook.Failed, want: delivery.Told{Who: delivery.OwnerAlready}},
		"at a retired one":     {state: retired, status: webhook.Failed, want: delivery.Told{Who: delivery.OwnerAlready}},
		"in no incident":       {status: webhook.Failed, want: delivery.Told{Who: delivery.Owner, At: midday}},
		"in a silent incident": {status: webhook.Failed, incident: 1, want: delivery.Told{Who: delivery.Owner, At: midday.Add(15 * time.Minute)}},
	} {
		d := &delivery.State{Delivery: webhook.Delivery{Tenant: "acme", Status: c.status}, Incident: c.incident}
		told := acmes(c.state).WhoIsTold(d, c.alerted, midday)
		assert.Equal(t, c.want, told, name)
		assert.True(t, told.Accounts(c.status), name)
	}
	for _, told := range []delivery.Told{{}, {Who: delivery.NoOne}, {Who: delivery.Owner}} {
		assert.False(t, told.Accounts(webhook.Failed), "%+v", told)
	}
}

func TestWhichTroubleIsExcused(t *testing.T) {
	late, failed := incident.Trouble{Symptom: incident.Lateness}, incident.Trouble{Symptom: incident.NoAnswer}
	before := midday.Add(-time.Microsecond)
	for name, c := range map[string]struct {
		state   delivery.EndpointState
		trouble incident.Trouble
		want    delivery.Excuse
	}{
		"nothing was held":            {delivery.EndpointState{LastSuccessAt: midday}, late, delivery.NotExcused},
		"held as its round began":     {delivery.EndpointState{ExcusedUntil: midday}, late, delivery.Excused},
		"but a failure is no wait":    {delivery.EndpointState{ExcusedUntil: midday}, failed, delivery.NotExcused},
		"held before, and draining":   {delivery.EndpointState{ExcusedUntil: before, LastSuccessAt: midday}, late, delivery.ExcusedIfBehind},
		"held before, and not moving": {delivery.EndpointState{ExcusedUntil: before, LastSuccessAt: before}, late, delivery.NotExcused},
		"retired":                     {delivery.EndpointState{PauseReason: "retired", PausedBy: tenancy.Retirement}, failed, delivery.Excused},
	} {
		assert.Equal(t, c.want, c.state.Excuse(&delivery.State{RoundStartedAt: midday}, c.trouble, midday.Add(time.Hour)), name)
	}
}

func TestWhoMayEndAHold(t *testing.T) {
	holds := map[string]func(e *delivery.Endpoint, puts, ends webhook.Caller) error{
		"pause": func(e *delivery.Endpoint, puts, ends webhook.Caller) error {
			e.Pause(puts, "")
			e.Pause(ends, "")
			return e.Resume(ends, midday)
		},
		"forced circuit": func(e *delivery.Endpoint, puts, ends webhook.Caller) error {
			e.ForceOpen(puts)
			e.ForceOpen(ends)
			return e.Unforce(ends, midday)
		},
		"window": func(e *delivery.Endpoint, puts, ends webhook.Caller) error {
			assert.NoError(t, e.Maintain(puts, delivery.Maintenance{Length: time.Hour}, midday))
			return e.EndMaintenance(ends, midday)
		},
	}
	for name, hold := range holds {
		assert.NoError(t, hold(acmes(delivery.EndpointState{}), acme, acme), name)
		assert.NoError(t, hold(acmes(delivery.EndpointState{}), acme, staff), name)
		assert.True(t, webhook.Rejected(hold(acmes(delivery.EndpointState{}), staff, acme), webhook.NotPermitted), name)
	}
}

func TestTheLimitsOfAWindow(t *testing.T) {
	for name, c := range map[string]struct {
		asked   delivery.Maintenance
		refused bool
	}{
		"the longest":  {delivery.Maintenance{Length: 7 * webhook.Day}, false},
		"longer":       {delivery.Maintenance{Length: 7*webhook.Day + time.Microsecond}, true},
		"the furthest": {delivery.Maintenance{From: midday.Add(365 * webhook.Day), Length: time.Hour}, false},
		"further":      {delivery.Maintenance{From: midday.Add(365*webhook.Day + time.Microsecond), Length: time.Hour}, true},
		"over by now":  {delivery.Maintenance{From: midday.Add(-time.Hour), Until: midday}, true},
	} {
		err := acmes(delivery.EndpointState{}).Maintain(staff, c.asked, midday)
		assert.Equal(t, c.refused, webhook.Rejected(err, webhook.Invalid), name)
	}
}

func TestWhatACauseMakesOfARound(t *testing.T) {
	for name, c := range map[string]struct {
		cause            delivery.Cause
		byHand           bool
		opened           bool
		priority         webhook.Priority
		byHandAfterwards bool
	}{
		"a redelivery leaves its order":   {delivery.Redelivered, false, true, webhook.High, true},
		"a backfill waits for all else":   {delivery.Backfilled, true, true, webhook.Low, true},
		"a recovery keeps both":           {delivery.Recovered, false, true, webhook.High, false},
		"no trial of one that was passed": {delivery.Trial, true, false, webhook.High, true},
	} {
		d := delivery.State{Delivery: webhook.Delivery{Priority: webhook.High, Status: webhook.Failed, OrderingKey: "7"}, ByHandOnly: c.byHand}
		assert.Equal(t, c.opened, d.Reopen(delivery.Round{Cause: c.cause}, midday), name)
		assert.Equal(t, c.opened, d.Status == webhook.Pending, name)
		assert.Equal(t, c.priority, d.Priority, name)
		assert.Equal(t, c.byHandAfterwards, d.ByHandOnly, name)
	}
}
