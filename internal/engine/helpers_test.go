package engine_test

import (
	"database/sql"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/dispatch"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

var (
	epoch    = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	operator = webhook.Caller{Name: "ops", Role: webhook.Operator}
)

// backend is a kind of database, and how many processes share one.
type backend struct {
	name      string
	processes int
	fresh     func(testing.TB) engine.Options
}

var sqliteBackend = backend{"sqlite", 1, func(tb testing.TB) engine.Options {
	return engine.Options{Path: filepath.Join(tb.TempDir(), "hookgov store.db")}
}}

// world is one database on a clock that only the test moves. Its methods fail the
// test on an error, and take the processes' handles in turn.
type world struct {
	testing.TB
	options                            engine.Options
	handles                            []*engine.Engine
	calls                              atomic.Int64
	elapsed                            atomic.Int64
	turns, directTurns, promotionTurns tenancy.Turns
	gates                              sync.Map

	mutex sync.Mutex
	heard map[string]int
	// pagerIsMute says that no word comes back of what became of a page.
	pagerIsMute bool
}

func newWorld(tb testing.TB, on backend) *world {
	w := &world{TB: tb, options: on.fresh(tb), heard: map[string]int{}}
	w.options.Key, w.options.Now, w.options.Observer = "the key", w.now, w
	for range on.processes {
		w.handles = append(w.handles, w.open(w.options))
	}
	return w
}

func (w *world) open(options engine.Options) *engine.Engine {
	s, err := engine.Open(w.Context(), options)
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, s.Close()) })
	return s
}

// plainURL is the database's, without the setting that only hookgov knows.
func (w *world) plainURL() string {
	return strings.Replace(w.options.DatabaseURL.Reveal(), "&pooler=true", "", 1)
}

// raw reaches the database behind the store's back.
func (w *world) raw() *sql.DB {
	driver, source := "sqlite", w.options.Path
	if source == "" {
		driver, source = "pgx", w.plainURL()+"&default_query_exec_mode=cache_describe" // which a pooler allows
	}
	db, err := sql.Open(driver, source)
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, db.Close()) })
	return db
}

func (w *world) rows(from string) (count int) {
	require.NoError(w, w.raw().QueryRowContext(w.Context(), "SELECT count(*) FROM "+from).Scan(&count))
	return count
}

func (w *world) engine() *engine.Engine { return w.handles[int(w.calls.Add(1))%len(w.handles)] }
func (w *world) now() time.Time         { return epoch.Add(time.Duration(w.elapsed.Load())) }
func (w *world) pass(d time.Duration)   { w.elapsed.Add(int64(d)) }

func (w *world) hear(what string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.heard[what]++
}

func (w *world) Accepted(webhook.Event, int)                 { w.hear("accepted") }
func (w *world) FilterFailed(webhook.Delivery)               { w.hear("filter failed") }
func (w *world) Attempted(webhook.Delivery, webhook.Attempt) { w.hear("attempted") }
func (w *world) Ended(webhook.Delivery)                      { w.hear("ended") }
func (w *world) Breached(webhook.Delivery)                   { w.hear("breached") }

// must unwraps a call that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func (w *world) rejected(reason webhook.Reason, err error) {
	w.Helper()
	var rejection *webhook.Rejection
	require.ErrorAs(w, err, &rejection)
	require.Equal(w, reason, rejection.Reason, rejection.Message)
}

func (w *world) atOnce(n int, fn func(i int) error) {
	w.Helper()
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return fn(i) })
	}
	require.NoError(w, group.Wait())
}

func endpoint(name string, changes ...func(*webhook.Endpoint)) webhook.Endpoint {
	e := webhook.Endpoint{Name: name, URL: "https://receiver.example.com/hooks", Secret: "a-signing-secret-of-some-length", Events: []string{"*"}}
	for _, change := range changes {
		change(&e)
	}
	return must(config.NormalizeEndpoint(e))
}

func document(endpoints ...webhook.Endpoint) policy.Document {
	slices.SortFunc(endpoints, func(a, b webhook.Endpoint) int { return strings.Compare(a.Name, b.Name) })
	d := policy.Document{Policy: policy.Default(), Endpoints: endpoints}
	d.TenantDefaults.Profile = policy.DefaultProfile // so that a tenant alone changes no timer; withCustomers has the built-in default
	return d
}

func (w *world) apply(d policy.Document) {
	w.Helper()
	_, _, err := w.engine().Apply(w.Context(), webhook.Caller{Name: "deploy"}, d)
	require.NoError(w, err)
}

func (w *world) deploy(endpoints ...webhook.Endpoint) { w.apply(document(endpoints...)) }

func event(to string, priority webhook.Priority) webhook.Event {
	return webhook.Event{Name: "agent.status", Payload: []byte(`{}`), Endpoint: to, Priority: priority}
}

func (w *world) accept(events ...webhook.Event) ([]engine.Receipt, error) {
	return w.engine().Accept(w.Context(), events)
}

// send accepts n events for one endpoint, and returns their first rounds.
func (w *world) send(n int, to string, priority webhook.Priority) []webhook.Run {
	return w.sendAs("", n, to, priority)
}

func eventOf(tenant, to string, priority webhook.Priority) webhook.Event {
	e := event(to, priority)
	e.Tenant = tenant
	return e
}

func (w *world) sendAs(tenant string, n int, to string, priority webhook.Priority) (runs []webhook.Run) {
	for _, receipt := range must(w.accept(slices.Repeat([]webhook.Event{eventOf(tenant, to, priority)}, n)...)) {
		runs = append(runs, webhook.Run{ID: receipt.Deliveries[0].ID, Round: 1, Endpoint: to, Event: "agent.status", Priority: priority})
	}
	w.pass(time.Duration(n) * time.Microsecond)
	return runs
}

func (w *world) claimOn(route delivery.Route, lowest webhook.Priority, limit int, turns *tenancy.Turns) []engine.Claim {
	return must(w.engine().Exchange(w.Context(), engine.Offer{Route: route, Room: limit, Lowest: lowest, Search: true}, turns)).Claims
}

// gate is the next process's dispatcher, which holds its memory for payloads.
func (w *world) gate() *dispatch.Dispatcher {
	handle := w.engine()
	gate, _ := w.gates.LoadOrStore(handle, dispatch.New(handle, nil, slog.Default()))
	return gate.(*dispatch.Dispatcher)
}

func (w *world) claim(limit int) (runs []webhook.Run) {
	for _, claim := range w.claimOn(delivery.ViaWorkflow, webhook.Low, limit, &w.turns) {
		runs = append(runs, claim.Run)
	}
	return runs
}

func (w *world) admit(run webhook.Run, number int) (*engine.Ticket, webhook.Progress) {
	w.Helper()
	admission, err := w.gate().Admit(w.Context(), engine.Request{Run: run, Number: number})
	require.NoError(w, err)
	return admission.Ticket, admission.Progress
}

func (w *world) firstTicket(from *engine.Engine, run webhook.Run) (*engine.Ticket, error) {
	admission, err := from.Admit(w.Context(), engine.Request{Run: run, Number: 1})
	return admission.Ticket, err
}

// ticket passes the gate for a delivery's next attempt.
func (w *world) ticket(run webhook.Run) *engine.Ticket {
	w.Helper()
	ticket, progress := w.admit(run, w.delivery(run).Spent+1)
	require.NotNil(w, ticket, "%+v", progress)
	return ticket
}

func (w *world) hold(run webhook.Run) webhook.Hold {
	w.Helper()
	ticket, progress := w.admit(run, w.delivery(run).Spent+1)
	require.Nil(w, ticket)
	return progress.Hold
}

func answer(status int) webhook.Result {
	return webhook.Result{Kind: policy.KindOfStatus(status), StatusCode: status}
}

func (w *world) record(ticket *engine.Ticket, status int) webhook.Progress {
	return must(w.engine().Record(w.Context(), ticket, answer(status)))
}

func (w *world) attempt(run webhook.Run, status int) webhook.Progress {
	w.Helper()
	return w.record(w.ticket(run), status)
}

// settle sends n low events, each of whose one attempt gets the status.
func (w *world) settle(n int, to string, status int) []webhook.Run {
	w.Helper()
	runs := w.send(n, to, webhook.Low)
	for _, run := range runs {
		w.attempt(run, status)
	}
	w.pass(time.Millisecond)
	return runs
}

func (w *world) delivery(run webhook.Run) webhook.Delivery {
	d, _, err := w.engine().Delivery(w.Context(), operator, run.ID)
	return must(d, err)
}

func (w *world) kinds(run webhook.Run) (kinds []webhook.Kind) {
	_, attempts, err := w.engine().Delivery(w.Context(), operator, run.ID)
	for _, attempt := range must(attempts, err) {
		kinds = append(kinds, attempt.Kind)
	}
	return kinds
}

func (w *world) state(name string) engine.Endpoint {
	return must(w.engine().Endpoint(w.Context(), operator, name))
}

func (w *world) circuit(name string) breaker.State { return w.state(name).Circuit.State(w.now()) }

func (w *world) sweep() { require.NoError(w, w.engine().Sweep(w.Context())) }

func (w *world) incidents() []*incident.Incident {
	return must(w.engine().Incidents(w.Context(), engine.IncidentQuery{IncludeResolved: true, Limit: 1000}))
}

func (w *world) incident(id webhook.IncidentID) *incident.Incident {
	return must(w.engine().Facts(w.Context(), id)).Incident
}

func (w *world) view(name string) incident.View {
	view, _, err := w.engine().Review(w.Context(), name, "")
	return must(view, err)
}

func (w *world) act(id webhook.IncidentID, verb notify.Verb) error {
	return errOf(w.engine().Act(w.Context(), notify.Action{Incident: id, Verb: verb, By: "ops", Via: notify.ViaAPI}))
}

// escalate does what an escalation workflow would do now, and returns the notices that it sent.
func (w *world) escalate(name string) (sent []notify.Notice) {
	for range 1000 {
		view := w.view(name)
		switch {
		case !view.NextTierAt.IsZero() && !view.NextTierAt.After(w.now()):
			require.NoError(w, w.engine().StartTier(w.Context(), view.Incident, view.Tier+1, view.NextTierAt))
		case !view.ResolvesAt.IsZero() && !view.ResolvesAt.After(w.now()):
			require.NoError(w, w.engine().ResolveQuiet(w.Context(), view.Incident, view.ResolvesAt))
		case len(view.Owed) > 0:
			notice, _, err := w.engine().BeginNotice(w.Context(), view.Owed[0].ID)
			require.NoError(w, err)
			if notice != nil { // else it was withdrawn
				unwatched := w.pagerIsMute && notice.Kind == notify.TriggerPage
				require.NoError(w, w.engine().FinishNotice(w.Context(), view.Owed[0].ID, incident.Sent{Unwatched: unwatched}))
				sent = append(sent, *notice)
			}
		default:
			return sent
		}
	}
	w.Fatal("the escalation never came to rest")
	return nil
}

// pages is escalate, keeping only what went to PagerDuty.
func (w *world) pages(name string) (pages []string) {
	for _, notice := range w.escalate(name) {
		if notice.Audience != "" {
			pages = append(pages, string(notice.Kind)+" "+string(notice.Audience))
		}
	}
	return pages
}

// woken relays every wakeup that is due.
func (w *world) woken() (workflows []string) {
	for {
		due := must(w.engine().ClaimWakeups(w.Context()))
		if len(due) == 0 {
			return workflows
		}
		for _, wakeup := range due {
			workflows = append(workflows, string(wakeup.Workflow)+"/"+wakeup.Subject)
			require.NoError(w, w.engine().FinishWakeup(w.Context(), wakeup))
		}
	}
}

var ops = webhook.Caller{Name: "ops", Role: webhook.Operator}
