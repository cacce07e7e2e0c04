package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/promises"
)

// What the simulator sees for itself, beside the checker.
const (
	ownError promises.Breach = "an error that no fault explains"
	spinning promises.Breach = "finished: it goes round and round"
)

// world is one run of a scenario.
type world struct {
	*clock
	t        *testing.T
	scenario scenario
	// chance makes the choices that belong to no step, such as which worker takes an activity.
	chance          *rand.Rand
	activityContext context.Context

	disk     *disk
	storeKey webhook.Secret
	temporal *standIn
	// front has only the API, and no fault strikes it. processes are all that there have been.
	front              *process
	workers, processes []*process

	polls    []*poll
	changing sync.Mutex
	// looking says that a look is planned.
	looking             bool
	changedAt, prunesAt time.Time

	mishaps
	faultsEnd time.Time
	moods     map[string]mood
	received  map[string]uint64
	outages   map[notify.Medium]outage
	// answering, if set, stands in for the moods.
	answering func(*process, sender.Request) webhook.Result

	watcher
	outcome
}

// outcome is what a run leaves.
type outcome struct {
	began      time.Time
	record     promises.Record
	notes      []note
	violations []promises.Violation
	// procedures counts the calls that took effect.
	procedures map[string]int
	// effort counts the clock's appointments.
	effort int
}

// note is for the timeline alone.
type note struct {
	at   time.Time
	text string
}

// simulate runs a scenario, and has it checked.
func simulate(t *testing.T, s scenario) (result outcome) {
	inWorld(t, s, func(w *world) {
		w.takeSteps()
		w.settle()
		result = w.conclude()
	})
	result.violations = append(result.violations, promises.Check(result.record)...)
	return result
}

// inWorld starts a company's hookgov, and gives it to live.
func inWorld(t *testing.T, s scenario, live func(*world)) {
	cryptotest.SetGlobalRandom(t, s.seed)
	activityContext := newActivityContext(t)
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			clock: newClock(), t: t, scenario: s, chance: rand.New(rand.NewPCG(s.seed, 1)), activityContext: activityContext,
			storeKey: promises.SecretMark + "-of-the-store", polls: newPolls(),
			moods: map[string]mood{}, received: map[string]uint64{}, outages: map[notify.Medium]outage{},
		}
		defer w.stop()
		w.start()
		live(w)
	})
}

func (w *world) start() {
	w.outcome = outcome{began: time.Now(), procedures: map[string]int{}, record: promises.Record{Slack: time.Second, Watched: true}}
	w.temporal = newStandIn(w)
	var err error
	w.disk, err = newDisk()
	require.NoError(w.t, err)
	w.front = w.startProcess("api")
	w.startWatching()
	w.workers = []*process{w.startWorker()}
	if w.scenario.rivals {
		w.workers = append(w.workers, w.startWorker())
	}
	w.inTurn(func() {
		require.NoError(w.t, w.apply(w.scenario.policy))
		for _, e := range w.scenario.created {
			require.NoError(w.t, w.create(operator, e))
		}
	})
	w.pollAll()
	w.keepDays()
}

func (w *world) stop() {
	for _, p := range w.processes {
		p.dead = true
		p.bury()
	}
	close(w.over)
	time.Sleep(time.Hour) // for whatever sleeps on a timer of the product's own
	for _, p := range w.processes {
		require.NoError(w.t, p.engine.Close())
	}
	require.NoError(w.t, w.disk.close())
}

// inTurn does some work, which makes no long wait, as the clock's next appointment.
func (w *world) inTurn(work func()) {
	w.spawn(0, "step", work)
	w.runFor(0)
}

func (w *world) runFor(length time.Duration) { w.runUntil(time.Now().Add(length)) }

// doing is a step under way.
type doing struct {
	*world
	step
	dice *rand.Rand
}

func (d *doing) lengthOf(usual ...time.Duration) time.Duration { return lengthOf(d.dice, usual...) }

func (w *world) takeSteps() {
	for _, next := range w.scenario.steps {
		w.runUntil(w.began.Add(next.at))
		w.take(next)
	}
}

func (w *world) take(next step) {
	w.takeWaitingStep()
	d := &doing{w, next, rand.New(rand.NewPCG(next.luck, 0))}
	do := next.operation.do
	if next.undoes {
		do = next.operation.undo
	}
	w.pruneOnTheHour()
	if next.midway != 0 {
		w.midway = func() { do(d) }
		w.midwayIn = next.midway
		return
	}
	w.inTurn(func() { do(d) })
}

// takeWaitingStep is for one whose transaction never came.
func (w *world) takeWaitingStep() {
	if waiting := w.takeMidway(); waiting != nil {
		w.inTurn(waiting)
	}
}

func (w *world) note(format string, args ...any) {
	w.notes = append(w.notes, note{time.Now(), fmt.Sprintf(format, args...)})
}

func (w *world) expectNoError(doing string, err error) {
	if err != nil && !strings.Contains(err.Error(), simulated) {
		w.violations = append(w.violations, promises.Violation{Breach: ownError, At: time.Now(), Detail: doing + ": " + err.Error()})
	}
}

// settle lifts every fault and hold, and gives all that waits its time.
func (w *world) settle() {
	w.takeWaitingStep()
	w.runFor(time.Minute)
	w.awaitMoods()
	w.mishaps = mishaps{}
	w.runUntil(w.faultsEnd.Add(time.Second))
	w.note("every fault has ended, and every hold is lifted")
	w.inTurn(w.liftHolds)
	w.inTurn(w.mendTransform)
	w.inTurn(w.stopExpecting)
	if !w.awaitNonePending() {
		return
	}
	// Only a success shows that a receiver is back, and only a person knows that an endpoint has left the file for good.
	w.inTurn(w.sendToAll)
	w.runFor(2 * time.Hour)
	w.inTurn(w.resolveRemoved)
	w.runFor(day + 2*time.Hour) // for the last mail
	w.inTurn(func() {
		_, _ = w.as(operator).Redeliver(background, &v1.RedeliverRequest{Selection: byFilter(&v1.DeliveryFilter{})})
	})
	w.awaitNonePending()
	w.runFor(time.Hour)
}

// awaitMoods lets what the last steps began run its course.
func (w *world) awaitMoods() {
	var end time.Time
	for _, m := range w.moods {
		if m.until.After(end) {
			end = m.until
		}
	}
	w.runUntil(end)
}

func (w *world) liftHolds() {
	api := w.as(operator)
	for _, name := range w.existing() {
		holds := w.setups[name].Holds
		if holds.Window.To.After(time.Now()) {
			_, _ = api.EndMaintenance(background, &v1.EndMaintenanceRequest{Name: name})
		}
		if holds.Paused {
			_, _ = api.ResumeEndpoint(background, &v1.ResumeEndpointRequest{Name: name})
		}
		if holds.Forced {
			_, _ = api.ReleaseCircuit(background, &v1.ReleaseCircuitRequest{Endpoint: name})
		}
		if holds.Disabled {
			_, _ = api.EnableEndpoint(background, &v1.EnableEndpointRequest{Name: name})
		}
	}
}

// awaitNonePending allows for a customer's longest wait for a retry, twice over.
func (w *world) awaitNonePending() bool {
	giveUpAt := time.Now().Add(3 * day)
	for wait := time.Minute; time.Now().Before(giveUpAt) && !w.spinning(); wait *= 2 {
		w.runFor(wait)
		if len(w.known(pending, "")) == 0 {
			return true
		}
	}
	return false
}

func (w *world) resolveRemoved() {
	for _, incident := range w.openIncidents() {
		if w.setups[incident.GetEndpoint()].Gone && w.endpoints[incident.GetEndpoint()].GetOwner() == v1.EndpointOwner_ENDPOINT_OWNER_FILE {
			_, _ = w.as(operator).ResolveIncident(background, &v1.ResolveIncidentRequest{Id: incident.GetId()})
		}
	}
}

func (w *world) conclude() outcome {
	w.watch()
	w.record.End = time.Now()
	for id := int64(1); id <= w.lastRedelivery(); id++ {
		if found, err := w.reader().GetRedelivery(background, &v1.GetRedeliveryRequest{Id: id}); err == nil { // unless it is pruned
			w.record.Redeliveries = append(w.record.Redeliveries, proto.CloneOf(found.GetRedelivery()))
		}
	}
	w.readAudit()
	w.effort = w.kept
	if w.spinning() {
		w.violations = append(w.violations, promises.Violation{Breach: spinning, At: time.Now(), Detail: w.agenda[0].name})
	}
	return w.outcome
}
