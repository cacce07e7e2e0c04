package delivery_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// facts are a healthy, idle endpoint under the default policy, and a high delivery to it with three attempts left.
type facts struct {
	delivery.Endpoint
	d    delivery.State
	busy delivery.Load
}

func given(change func(*facts)) *facts {
	f := &facts{}
	f.Endpoint.Endpoint, f.Owner = webhook.Endpoint{Name: "billing", MaxInFlight: 20}, webhook.OwnedByFile
	f.Rules = policy.Default().For(f.Endpoint.Endpoint)
	f.d = delivery.State{Stage: delivery.Starting, SLA: delivery.SLAOpen, RoundStartedAt: now, Delivery: webhook.Delivery{
		Event: "invoice.paid", Priority: webhook.High, Status: webhook.Pending, Round: 1, AcceptedAt: now, Deadline: now.Add(5 * time.Minute),
	}}
	if change != nil {
		change(f)
	}
	return f
}

func halfOpen(f *facts) { f.Circuit = breaker.Circuit{Failures: 5, ProbeAt: now} }

func failed(reason string, symptom incident.Symptom) delivery.Verdict {
	return delivery.Verdict{Next: delivery.Ended, Status: webhook.Failed, Reason: reason, Symptom: symptom}
}

func answered(status int) webhook.Attempt {
	return webhook.Attempt{StartedAt: now, Result: webhook.Result{Kind: policy.KindOfStatus(status), StatusCode: status}}
}

func TestTheGate(t *testing.T) {
	send := delivery.Verdict{Next: delivery.Sending}
	held := func(by webhook.Hold) delivery.Verdict { return delivery.Verdict{Next: delivery.Queued, Hold: by} }
	slotIn := func(wait time.Duration) func(*facts) {
		return func(f *facts) { f.RateLimit, f.NextSlotAt = 10, now.Add(wait) }
	}
	for name, c := range map[string]struct {
		change  func(*facts)
		verdict delivery.Verdict
		room    int
	}{
		"idle":                    {nil, send, 20},
		"one slot left":           {func(f *facts) { f.busy.Sending = 19 }, send, 1},
		"the rest on their way":   {func(f *facts) { f.busy = delivery.Load{Starting: 5, Sending: 15} }, send, 0},
		"at the cap":              {func(f *facts) { f.busy.Sending = 20 }, held(webhook.HeldByLimit), 0},
		"paused, and open":        {func(f *facts) { f.PauseReason, f.Circuit.Forced = "why", true }, held(webhook.HeldByPause), 0},
		"open":                    {func(f *facts) { f.Circuit.ProbeAt = now.Add(1) }, held(webhook.HeldByCircuit), 0},
		"half-open":               {halfOpen, send, 1},
		"a probe on its way":      {func(f *facts) { halfOpen(f); f.busy.Starting = 1 }, send, 0},
		"a probe under way":       {func(f *facts) { halfOpen(f); f.busy = delivery.Load{Sending: 1, Probing: 1} }, held(webhook.HeldByCircuit), 0},
		"a slot now":              {slotIn(0), send, 4},
		"a slot at the lookahead": {slotIn(300 * time.Millisecond), send, 1},
		"a slot at twice that":    {slotIn(600 * time.Millisecond), send, 0},
		"a slot beyond":           {slotIn(600*time.Millisecond + 1), held(webhook.HeldByLimit), 0},
		"a budget lowered":        {func(f *facts) { f.d.Spent = 3 }, failed("its budget was lowered to 3, which it had spent", incident.Dropped), 20},
		"deleted":                 {func(f *facts) { f.Removed, f.Owner = true, webhook.OwnedByAPI }, delivery.Cancel("its endpoint was deleted"), 20},
		"gone from the file":      {func(f *facts) { f.Removed = true }, failed("its endpoint was removed from the policy file", incident.Dropped), 20},
		"another tenant's":        {func(f *facts) { f.Tenant = "acme" }, failed("the policy file gave its endpoint to another tenant", incident.Dropped), 20},
	} {
		f := given(c.change)
		assert.Equal(t, c.verdict, f.Admit(&f.d, f.busy, now), name)
		assert.Equal(t, c.room, f.Room(f.busy, now), name)
	}
}

func TestAllThatTheStarterIsToldToBringIsAdmitted(t *testing.T) {
	random, brought := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		f := given(func(f *facts) {
			f.MaxInFlight, f.RateLimit = 1+random.IntN(8), float64(random.IntN(3)*random.IntN(40))
			f.busy.Sending, f.NextSlotAt = random.IntN(4), now.Add(time.Duration(random.IntN(900)-300)*time.Millisecond)
			f.Circuit.ProbeAt = []time.Time{{}, {}, now, now.Add(time.Second)}[random.IntN(4)]
		})
		for range f.Room(f.busy, now) {
			d := f.d
			require.Equal(t, delivery.Sending, f.Admit(&d, f.busy, now).Next, "%+v", f)
			f.Lease(&d, now)
			f.busy.Sending, brought = f.busy.Sending+1, brought+1
		}
		require.Zero(t, f.Room(f.busy, now), "%+v", f)
	}
	require.Greater(t, brought, 1000)
}

func TestTheTableOfResults(t *testing.T) {
	spent := func(verdict delivery.Verdict) delivery.Verdict {
		verdict.Spends = true
		return verdict
	}
	wait := func(length time.Duration) delivery.Verdict {
		return delivery.Verdict{Next: delivery.Backoff, Wait: length, Spends: true}
	}
	probe := func(status int) webhook.Attempt {
		attempt := answered(status)
		attempt.Probe = true
		return attempt
	}
	throttled := answered(429)
	throttled.RetryAfter = time.Minute
	for name, c := range map[string]struct {
		spent   int
		attempt webhook.Attempt
		verdict delivery.Verdict
	}{
		"a 2xx":             {0, answered(204), spent(delivery.Verdict{Next: delivery.Ended, Status: webhook.Delivered})},
		"a first 503":       {0, answered(503), wait(time.Second)},
		"a second":          {1, answered(503), wait(5 * time.Second)},
		"the last":          {2, answered(503), spent(failed("server_error (HTTP 503) on attempt 3 of 3", "HTTP 5xx"))},
		"Retry-After":       {0, throttled, wait(time.Minute)},
		"a 404":             {0, answered(404), spent(failed("client_error (HTTP 404), which is not retried", "HTTP 404"))},
		"a failed probe":    {2, probe(404), delivery.Verdict{Next: delivery.Queued, Hold: webhook.HeldByCircuit, LosesTurn: true}},
		"a probe's payload": {0, probe(422), spent(failed("payload_refused (HTTP 422), which is not retried", incident.RefusedPayloads))},
		"our own doing":     {2, webhook.Attempt{Result: webhook.Result{Kind: webhook.Interrupted}}, delivery.Verdict{Next: delivery.Queued, Hold: webhook.HeldByRequest}},
	} {
		f := given(func(f *facts) { f.d.Spent = c.spent })
		assert.Equal(t, c.verdict, f.Judge(&f.d, c.attempt, 0.5), name)
	}
}

func TestWhatAnAttemptShowsOfItsReceiver(t *testing.T) {
	fourFailures := func(f *facts) { f.Circuit.Failures = 4 }
	tripped := breaker.Circuit{Failures: 5, ProbeAt: now.Add(time.Minute), Generation: 1}
	for name, c := range map[string]struct {
		change func(*facts)
		status int
		lesson delivery.Lesson
	}{
		"a success":         {fourFailures, 200, delivery.Lesson{Succeeded: true}},
		"a refused payload": {nil, 422, delivery.Lesson{Failed: true, FailingSince: now}},
		"gone":              {nil, 410, delivery.Lesson{Circuit: breaker.Circuit{Failures: 1}, Failed: true, FailingSince: now, PauseReason: "answered 410 Gone"}},
		"the fifth failure": {fourFailures, 503, delivery.Lesson{Circuit: tripped, Failed: true, FailingSince: now, Tripped: &incident.Trouble{
			Symptom: "HTTP 5xx", Cause: "the circuit opened after 5 failures in a row, the last being server_error (HTTP 503)",
		}}},
		"the fifth, when retired": {
			func(f *facts) { fourFailures(f); f.PauseReason, f.PausedBy = "retired", tenancy.Retirement }, 410, delivery.Lesson{Circuit: tripped, Failed: true, FailingSince: now},
		},
		"an earlier tenant's": {func(f *facts) { f.Tenant = "acme" }, 410, delivery.Lesson{}},
	} {
		f := given(c.change)
		lesson := f.Learn(&f.d, answered(c.status), 0, "", now)
		lesson.Types = delivery.FailingTypes{} // which have tests of their own
		assert.Equal(t, c.lesson, lesson, name)
	}
}

func TestAnEndDecidesTheSLAOrIsTrouble(t *testing.T) {
	delivered, refused := delivery.Verdict{Next: delivery.Ended, Status: webhook.Delivered}, failed("why", incident.RefusedPayloads)
	late := &incident.Trouble{Late: true, Symptom: incident.Lateness, Cause: "a high delivery of invoice.paid breached its SLA deadline of 5m"}
	for name, c := range map[string]struct {
		change  func(*facts)
		verdict delivery.Verdict
		after   time.Duration
		sla     delivery.SLA
		trouble *incident.Trouble
	}{
		"at the deadline":  {nil, delivered, 5 * time.Minute, delivery.SLAMet, nil},
		"past it":          {nil, delivered, 5*time.Minute + 1, delivery.SLAOpen, late},
		"breached already": {func(f *facts) { f.d.SLA = delivery.SLABreached }, delivered, time.Hour, delivery.SLABreached, nil},
		"canceled in time": {nil, delivery.Cancel("why"), 0, delivery.SLAVoid, nil},
		"refused": {nil, refused, 0, delivery.SLAOpen, &incident.Trouble{
			Cause: "a high delivery of invoice.paid failed: why", Symptom: incident.RefusedPayloads, Minor: true,
		}},
		"refused, and critical": {func(f *facts) { f.d.Priority = webhook.Critical }, refused, 0, delivery.SLAOpen, &incident.Trouble{
			Cause: "a critical delivery of invoice.paid failed: why", Symptom: incident.RefusedPayloads, Critical: true,
		}},
	} {
		f := given(c.change)
		assert.Equal(t, c.trouble, f.d.Follow(c.verdict, now.Add(c.after)), name)
		assert.Equal(t, c.sla, f.d.SLA, name)
		assert.Equal(t, c.verdict.Status, f.d.Status, name)
	}
}

func TestALateDeliveryNeverEndsBeforeItsDeadline(t *testing.T) {
	const deadline, early = 5 * time.Minute, 5*time.Minute - time.Second
	for name, c := range map[string]struct {
		change     func(*facts)
		finishedIn time.Duration
	}{
		"on time":                      {nil, early},
		"overtaken by the sweep":       {func(f *facts) { f.d.SLA = delivery.SLABreached }, deadline + time.Microsecond},
		"failed, and then redelivered": {func(f *facts) { f.d.SLA, f.d.Round = delivery.SLABreached, 2 }, early},
	} {
		f := given(c.change)
		f.d.Follow(delivery.Verdict{Next: delivery.Ended, Status: webhook.Delivered}, now.Add(early))
		assert.Equal(t, now.Add(c.finishedIn), f.d.FinishedAt, name)
	}
}

func TestWhenADeliveryThatNothingMovesIsReclaimed(t *testing.T) {
	requeued := delivery.Verdict{Next: delivery.Queued}
	for stage, c := range map[delivery.Stage]struct {
		after   time.Duration
		verdict delivery.Verdict
	}{
		delivery.Starting: {0, requeued},
		delivery.Sending:  {0, requeued},
		delivery.Backoff:  {20 * time.Second, requeued},
		delivery.Queued:   {1000 * time.Hour, delivery.Verdict{}},
		delivery.Ended:    {1000 * time.Hour, delivery.Verdict{}},
	} {
		f := given(func(f *facts) { f.d.Stage, f.d.DueAt = stage, now })
		assert.Zero(t, f.d.Reclaim(now.Add(c.after-1)), stage)
		assert.Equal(t, c.verdict, f.d.Reclaim(now.Add(c.after)), stage)
	}
}

func TestTheTwoKindsShareAnEndpointInOneOrder(t *testing.T) {
	earlier := now.Add(-time.Second)
	high, older, low := delivery.Heads{webhook.High: now}, delivery.Heads{webhook.High: earlier}, delivery.Heads{webhook.Low: earlier}
	limited := func(f *facts) { f.RateLimit = 5 }
	single := func(f *facts) { f.MaxInFlight = 1 }
	for name, test := range map[string]struct {
		change func(*facts)
		demand delivery.Demand
		// The room for high deliveries: direct ones, the same with Temporal down, and workflows.
		want [3]int
	}{
		"a workflow is older":            {nil, delivery.Demand{Direct: high, Workflows: older}, [3]int{15, 20, 20}},
		"a direct one is older":          {nil, delivery.Demand{Direct: older, Workflows: high}, [3]int{20, 20, 0}},
		"an older one is less urgent":    {nil, delivery.Demand{Direct: high, Workflows: low}, [3]int{20, 20, 0}},
		"a retry is due":                 {nil, delivery.Demand{Direct: high, Due: webhook.Critical}, [3]int{15, 20, 0}},
		"more than a quarter are coming": {nil, delivery.Demand{Load: delivery.Load{Starting: 8}, StartingDirectly: 1, Workflows: older}, [3]int{12, 19, 12}},
		"Temporal is far behind":         {nil, delivery.Demand{Direct: high, Swamped: true}, [3]int{0, 20, 0}},
		"one slot, for a workflow":       {single, delivery.Demand{Direct: high, Workflows: older}, [3]int{0, 1, 1}},
		"one slot, for a direct one":     {single, delivery.Demand{Direct: older, Workflows: high, Due: webhook.High}, [3]int{1, 1, 0}},
		"a rate limit, for a direct one": {limited, delivery.Demand{Direct: older, Workflows: high, Due: webhook.High}, [3]int{2, 2, 0}},
		"the longest waiting probes":     {halfOpen, delivery.Demand{Direct: high, Workflows: low}, [3]int{0, 1, 1}},
	} {
		f := given(test.change)
		var got [3]int
		_, got[0] = f.RoomForDirect(test.demand, webhook.High, true, now)
		_, got[1] = f.RoomForDirect(test.demand, webhook.High, false, now)
		_, got[2] = f.RoomForWorkflows(test.demand, webhook.High, now)
		assert.Equal(t, test.want, got, name)
	}
}
