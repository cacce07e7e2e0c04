package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/activities"
	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/relay"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/starter"
)

const simulated = "a simulated fault"

var (
	errFault = errors.New(simulated)
	// errDead is a rejection, since nothing tries one again: the goroutines of a dead process end at once.
	errDead = webhook.Reject(webhook.NotNow, "", simulated)

	quiet   = slog.New(slog.DiscardHandler)
	metrics = telemetry.NewMetrics(quiet)
)

// process is one `hookgov serve`, wired as internal/service does it, from its start to its death.
type process struct {
	*world
	name   string
	engine *engine.Engine
	api    apiserver.Local

	// The rest is a worker's.
	starter     *starter.Starter
	deliveries  *activities.Deliveries
	escalations *activities.Escalations
	events      *activities.Events
	loops       map[string]*steppedLoop

	// A dead one changes nothing and tells no one. One that is cut off only cannot reach the store.
	dead, cutOff bool
	// working is false while it starts, when no fault strikes.
	working bool
}

type steppedLoop struct {
	periodic.Loop
	stepping bool
	lastStep time.Time
}

func (w *world) startProcess(role string) *process {
	p := &process{world: w, name: fmt.Sprint(role, "-", len(w.processes))}
	w.processes = append(w.processes, p)
	w.disk.users[p.name] = p
	var err error
	p.engine, err = engine.Open(context.Background(), engine.Options{Path: p.name, Process: p.name, Key: w.storeKey})
	require.NoError(w.t, err)
	_, p.api = apiserver.New(apiserver.Options{
		Engine: p.engine, Links: ourLinks, Sender: p, Log: quiet, Keys: p, Running: context.Background(), ProbesOnly: true,
	})
	return p
}

var ourLinks = links.Links{Public: "https://hookgov.example.com"}

func (w *world) startWorker() *process {
	p := w.startProcess("worker")
	express := p.engine.Express()
	announcer := &escalation.Announcer{
		Integrations: integrationsOf(p, !w.scenario.unwatchedPager), Printer: &notify.Printer{Out: io.Discard}, Channels: express, Links: ourLinks,
	}
	urgent := &relay.Relay{Engine: express, Announcer: announcer, Metrics: metrics, Log: quiet}
	ordinary := &relay.Relay{Engine: p.engine, Announcer: announcer, Metrics: metrics, Log: quiet}
	dispatcher := dispatch.New(p.engine, p, quiet)

	p.starter = starter.New(p.engine, temporalClient{process: p})
	p.deliveries = &activities.Deliveries{Engine: p.engine, Dispatcher: dispatcher}
	p.escalations = &activities.Escalations{Engine: express, Relay: urgent, Links: ourLinks}
	p.events = &activities.Events{Engine: p.engine}

	loops := append(dispatcher.Loops(dispatch.Temporal{Starter: p, Up: func() bool { return !w.temporal.down }}),
		periodic.Loop{Name: "sweep", Step: p.engine.Sweep},
		periodic.Loop{Name: "oversee", Step: p.engine.Oversee},
		ordinary.Letters(),
		urgent.Wakeups(p, nil),
		p.starter.Terminations(nil),
	)
	p.loops = map[string]*steppedLoop{}
	for _, loop := range loops {
		p.loops[loop.Name] = &steppedLoop{Loop: loop}
	}
	p.working = true
	return p
}

// searchInterval is the least time between two passes of a scheduler that both search its queues.
const searchInterval = 100 * time.Millisecond

// step takes one of a loop's, unless it has only just had one. A scheduler's pass would then depend on which of its channels it read.
func (p *process) step(name string) {
	if loop := p.loops[name]; !loop.stepping && time.Since(loop.lastStep) >= searchInterval {
		p.stepNow(name)
	}
}

func (p *process) stepNow(name string) {
	if p.dead {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if strings.HasPrefix(name, "dispatch") {
		cancel() // so that it makes its exchange, and does not wait for the next
	}
	loop := p.loops[name]
	loop.stepping = true
	loop.lastStep = time.Now()
	err := loop.Step(ctx)
	loop.stepping = false
	p.expectNoError(name, err)
}

func (p *process) prune() error {
	p.watch() // or what goes might never have been seen to end
	_, err := p.events.PruneStore(p.activityContext)
	return err
}

// StartDelivery implements dispatch.Starter, for which a scheduler has many goroutines at once.
func (p *process) StartDelivery(ctx context.Context, claim engine.Claim) error {
	p.pause(0, string(claim.ID))
	return p.starter.StartDelivery(ctx, claim)
}

// Signal implements relay.Signaler, likewise.
func (p *process) Signal(ctx context.Context, wakeup engine.Wakeup) error {
	p.pause(0, string(wakeup.Workflow)+wakeup.Subject)
	return p.starter.Signal(ctx, wakeup)
}

// Rotate and FinishRotation keep the store's key, as the operator who starts the processes does.
func (p *process) Rotate(ctx context.Context, by webhook.Caller, key webhook.Secret) (finished bool, err error) {
	return false, p.engine.RotateKey(ctx, by, key)
}

func (p *process) FinishRotation(ctx context.Context, by webhook.Caller) error {
	key, _, err := p.engine.FollowKey(ctx)
	if err != nil {
		return err
	}
	p.storeKey = key
	for _, other := range p.processes { // as each does once a second
		other.followKey()
	}
	return p.engine.FinishKeyRotation(ctx, by)
}

func (p *process) followKey() {
	cutOff := p.cutOff
	p.cutOff = false
	_, _, err := p.engine.FollowKey(context.Background())
	p.cutOff = cutOff
	p.expectNoError("follow the key", err)
}

// bury lets the goroutines of a dead process end.
func (p *process) bury() {
	for _, loop := range p.loops {
		if loop.Stop != nil {
			go loop.Stop()
		}
	}
	p.loops = nil
}
