package engine_test

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

func filtered(expression string) func(*webhook.Endpoint) {
	return func(e *webhook.Endpoint) { e.Filter = expression }
}

// about is an event for whoever subscribes.
func about(name, payload string, refs ...string) webhook.Event {
	return webhook.Event{Name: name, Payload: []byte(payload), Priority: webhook.Low, Refs: must(webhook.ParseRefs(refs))}
}

func fates(receipt engine.Receipt) (names []string) {
	for _, d := range receipt.Deliveries {
		names = append(names, d.Endpoint+" "+string(d.Status))
	}
	return names
}

func (w *world) list(filter webhook.Filter) []webhook.Delivery {
	return must(w.engine().Deliveries(w.Context(), filter, "", 1000))
}

func (w *world) payload(run webhook.Run) string {
	return string(must(w.engine().Payload(w.Context(), operator, run.ID)))
}

func (w *world) say(ticket *engine.Ticket, status int, response string) {
	result := answer(status)
	result.Response = response
	must(w.engine().Record(w.Context(), ticket, result))
}

func (w *world) said(run webhook.Run) (responses string) {
	_, attempts, err := w.engine().Delivery(w.Context(), operator, run.ID)
	for _, attempt := range must(attempts, err) {
		responses += attempt.Response
	}
	return responses
}

func (w *world) erase(what engine.Erasure) engine.Erased {
	return must(w.engine().Erase(w.Context(), operator, what, ""))
}

func (w *world) backfill(name string) engine.Backfilled {
	return must(w.engine().Backfill(w.Context(), operator, engine.Backfill{Endpoint: name, Since: epoch}, ""))
}

// drain delivers what is queued, one at a time, and returns the bodies.
func (w *world) drain() (bodies []string) {
	for runs := w.claim(1); len(runs) > 0; runs = w.claim(1) {
		ticket := w.ticket(runs[0])
		bodies = append(bodies, string(ticket.Event.Payload))
		w.record(ticket, 200)
	}
	return bodies
}

func bare(e *webhook.Endpoint) { e.Body = webhook.PayloadBody }

var filterCases = cases{
	"it chooses among the subscribers, alone and in a batch": func(w *world) {
		w.deploy(endpoint("all"), endpoint("large", filtered(`payload.amount > 100`)), endpoint("paid", filtered(`event.endsWith(".paid")`)))
		events := []webhook.Event{about("invoice.paid", `{"amount":500}`), about("invoice.sent", `{"amount":5}`), about("invoice.sent", `{}`)}
		want := [][]string{{"all pending", "large pending", "paid pending"}, {"all pending"}, {"all pending", "large delivery_failed"}}
		for n, receipt := range must(w.accept(events...)) {
			assert.Equal(w, want[n], fates(receipt))
			assert.Equal(w, want[n], fates(must(w.accept(events[n]))[0]))
		}
		assert.Equal(w, delivery.FilterFailed+`the payload has no "amount" there; test for it first, with has()`, w.list(webhook.Filter{Status: webhook.Failed})[0].Reason)
		assert.Equal(w, []int{6, 2}, []int{w.heard["accepted"], w.heard["filter failed"]})
	},
	"an event that names its endpoint passes it, and one that all turn down says so": func(w *world) {
		w.deploy(endpoint("a", filtered(`false`)))
		assert.Len(w, w.send(1, "a", webhook.Low), 1)
		assert.Contains(w, must(w.accept(about("e", `{}`)))[0].Warning, "the filter of each endpoint")
		w.deploy(endpoint("a", filtered(`true`)))
		assert.Len(w, must(w.accept(about("e", `{}`)))[0].Deliveries, 1)
	},
	"it is not asked of an operational event": func(w *world) {
		w.deploy(endpoint("a"), endpoint("ops", subscribed("hookgov.incident.*"), filtered(`false`)))
		w.settle(1, "a", 404)
		assert.NotEmpty(w, w.list(webhook.Filter{Endpoint: "ops", Status: webhook.Pending}))
	},
}

var storedEventCases = cases{
	"refs find an event's deliveries, and are pruned with them": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		w.sendEach(about("e", `1`, "order=1", "user=u"), about("e", `2`, "order=2", "user=u"), about("e", `3`))
		count := func(filter webhook.Filter, refs ...string) int {
			filter.Refs = must(webhook.ParseRefs(refs))
			assert.Len(w, w.list(filter), must(w.engine().CountDeliveries(w.Context(), filter)))
			return len(w.list(filter))
		}
		assert.Equal(w, []int{2, 4, 2, 2, 0, 0}, []int{
			count(webhook.Filter{}, "order=1"), count(webhook.Filter{}, "user=u"), count(webhook.Filter{}, "user=u", "order=2"),
			count(webhook.Filter{Endpoint: "b", Status: webhook.Pending}, "user=u"), count(webhook.Filter{Tenant: "acme"}, "user=u"), count(webhook.Filter{}, "order=3"),
		})
		assert.Equal(w, webhook.Refs{"order": "2", "user": "u"}, w.list(webhook.Filter{Refs: webhook.Refs{"user": "u"}})[0].Refs)
		w.drain()
		w.pass(31 * webhook.Day)
		must(w.engine().Prune(w.Context(), func() {}))
		assert.Zero(w, w.rows("refs"))
	},
	"a key is not reused with other refs or another order": func(w *world) {
		w.deploy(endpoint("a"))
		e := about("e", `1`, "order=1")
		e.IdempotencyKey = "k"
		assert.True(w, must(w.accept(e, e))[1].Duplicate)
		e.OrderingKey = "o"
		w.rejected(webhook.Conflict, errOf(w.accept(e)))
	},
	"an erasure takes payloads and answers, even one on its way, and cancels what is pending": func(w *world) {
		w.deploy(endpoint("a"), endpoint("theirs", of("acme")))
		keyed, theirs := about("e", `"keyed"`, "user=u"), about("e", `"theirs"`)
		keyed.IdempotencyKey, theirs.Tenant = "k", "acme"
		runs := w.sendEach(about("e", `"failed"`, "user=u"), about("e", `"sending"`, "user=u"), keyed, about("e", `"kept"`, "user=v"), theirs)
		w.say(w.ticket(runs[0]), 400, "no")
		w.say(w.ticket(runs[3]), 200, "yes")
		underWay := w.ticket(runs[1])

		want := engine.Erased{Events: 3, Deliveries: 3, Canceled: 2}
		require.Equal(w, want, w.erase(engine.Erasure{Ref: "user=u", DryRun: true}))
		require.Equal(w, `"failed"`, w.payload(runs[0]))
		require.Zero(w, w.erase(engine.Erasure{Ref: "user=u", Tenant: "acme"}))
		require.Equal(w, want, w.erase(engine.Erasure{Ref: "user=u"}))
		w.say(underWay, 200, "late")
		for _, run := range runs[:3] {
			assert.Empty(w, w.payload(run)+w.said(run))
			w.rejected(webhook.NotNow, errOf(w.engine().Redeliver(w.Context(), operator, webhook.Filter{ID: run.ID}, false)))
		}
		assert.Equal(w, delivery.Erased, w.delivery(runs[2]).Reason)
		assert.Zero(w, w.redeliver(webhook.Filter{}))
		assert.True(w, must(w.accept(keyed))[0].Duplicate, "a producer's retry does not bring it back")
		assert.Equal(w, `"kept"yes"theirs"`, w.payload(runs[3])+w.said(runs[3])+w.payload(runs[4]))
		assert.Regexp(w, `^erased the payloads and answers of the ref user= `, must(w.engine().AuditLog(w.Context(), audit.Query{}, "", 10))[0].Action)

		require.Equal(w, engine.Erased{Events: 1, Deliveries: 1, Canceled: 1}, w.erase(engine.Erasure{Tenant: "acme"}))
		assert.Equal(w, `"kept"`, w.payload(runs[3])+w.payload(runs[4]))
	},
	"the gate sends nothing whose payload has gone": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b", direct))
		runs := slices.Concat(w.send(1, "a", webhook.Low), w.send(1, "b", webhook.Low))
		must(w.raw().ExecContext(w.Context(), `UPDATE events SET content = $1, plain_size = 0`, []byte{})) // as an erasure that was cut short leaves it
		assert.Empty(w, w.hold(runs[0]))
		assert.Empty(w, w.exchange(0))
		assert.Len(w, w.list(webhook.Filter{Status: webhook.Canceled}), 2)
	},
	"payloads expire before the log, but not while a delivery needs one": func(w *world) {
		d := document(endpoint("a"))
		d.PayloadRetention = time.Hour
		w.apply(d)
		keyed := about("e", `1`)
		keyed.IdempotencyKey = "k"
		runs := w.sendEach(keyed, about("e", `2`), about("e", `3`))
		w.say(w.ticket(runs[0]), 200, "yes")
		w.say(w.ticket(runs[2]), 200, "yes")
		w.pass(2 * time.Hour)
		runs = append(runs, w.sendEach(about("e", `4`))...)
		w.attempt(runs[3], 200)
		left := func() (text string) {
			must(w.engine().Prune(w.Context(), func() {}))
			for _, run := range runs {
				text += w.payload(run) + w.said(run)
			}
			return text
		}
		assert.Equal(w, "24", left())
		w.attempt(runs[1], 200)
		assert.Equal(w, "4", left())
		assert.Len(w, w.list(webhook.Filter{}), 4)
		keyed.Payload = []byte(`"another"`)
		w.rejected(webhook.Conflict, errOf(w.accept(keyed)))
	},
	"a backfill sends what a new endpoint would have had, once, behind live traffic": func(w *world) {
		w.deploy(endpoint("old", subscribed("order.*")), endpoint("theirs", of("acme")))
		theirs, addressed, urgent := about("order.paid", `{"n":1}`), about("order.paid", `{"n":2}`), about("order.paid", `{"n":3}`, "order=3")
		theirs.Tenant, addressed.Endpoint, urgent.Priority = "acme", "old", webhook.Critical
		w.pass(123456 * time.Microsecond)
		runs := w.sendEach(theirs, addressed, urgent, about("order.sent", `{"n":4}`), about("order.paid", `{"n":0}`), about("order.paid", `{}`),
			about("order.paid", `{"n":5}`, "user=u"), about("order.paid", `{"n":6}`))
		must(w.accept(about("user.new", `{"n":7}`)))
		w.erase(engine.Erasure{Ref: "user=u"})
		w.drain()
		w.pass(2 * time.Hour)
		w.create(operator, endpoint("new", bare, subscribed("order.paid", "user.*"), filtered(`payload.n > 0`)))
		w.pass(time.Second)

		var queued [3]int
		w.atOnce(3, func(n int) error { queued[n] = w.backfill("new").Queued; return nil })
		assert.Equal(w, 3, queued[0]+queued[1]+queued[2])
		assert.Equal(w, engine.Backfilled{Had: 3, Gone: 1, FilterFailed: 1}, w.backfill("new"))
		assert.Empty(w, w.list(webhook.Filter{Retrying: true}))
		must(w.accept(about("user.new", `{"n":8}`)))
		assert.Equal(w, []string{`{"n":8}`, `{"n":3}`, `{"n":6}`, `{"n":7}`}, w.drain())
		w.sweep()
		assert.Empty(w, w.incidents(), "an old event's deadline is not breached")
		late := w.list(webhook.Filter{Endpoint: "new", Refs: webhook.Refs{"order": "3"}})[0]
		assert.Equal(w, w.delivery(runs[2]).AcceptedAt, late.AcceptedAt)

		assert.Equal(w, 2, w.erase(engine.Erasure{Ref: "order=3"}).Deliveries)
	},
	"events with no subscriber are dropped if the policy says so": func(w *world) {
		d := document()
		d.KeepUnsubscribed = new(policy.Keeping(0))
		w.apply(d)
		keyed := about("e", `1`)
		keyed.IdempotencyKey = "k"
		must(w.accept(keyed, about("e", `2`)))
		d.KeepUnsubscribed = new(policy.AsTheLog)
		w.apply(d)
		w.pass(time.Second)
		ordered := []webhook.Event{about("e", `3`), about("e", `4`)}
		ordered[0].OrderingKey, ordered[1].OrderingKey = "k", "k"
		must(w.accept(ordered...))
		w.pass(time.Second)
		w.create(operator, endpoint("new", bare))
		assert.Equal(w, engine.Backfilled{Queued: 2, Gone: 1}, w.backfill("new"))
		live := about("e", `6`)
		live.OrderingKey, live.Priority = "k", webhook.Critical
		w.sendEach(about("e", `5`), live)
		assert.Equal(w, []string{"3", "4", "6", "5"}, w.drain(), "they keep their order, and hold up no live one with their key")
	},
	"a backfill does not send again what the log has forgotten": func(w *world) {
		w.deploy(endpoint("a"), endpoint("b"))
		w.attempt(w.sendEach(about("e", `1`))[0], 200)
		w.pass(31 * webhook.Day)
		require.Equal(w, 1, must(w.engine().Prune(w.Context(), func() {})))
		assert.Zero(w, w.backfill("a"))
	},
	"a backfill sends what a disabled endpoint missed, and not what it refused": func(w *world) {
		w.create(operator, endpoint("a", bare, func(e *webhook.Endpoint) { e.Profile, e.Workflow = "customer", webhook.Always }))
		w.attempt(w.sendEach(about("e", `1`))[0], 410)
		missed := about("e", `2`)
		missed.Priority = webhook.Critical
		w.sendEach(missed)
		w.rejected(webhook.NotNow, errOf(w.engine().Backfill(w.Context(), operator, engine.Backfill{Endpoint: "a"}, "")))
		w.rejected(webhook.NotFound, errOf(w.engine().Backfill(w.Context(), acme, engine.Backfill{Endpoint: "a"}, "")))
		_, _, err := w.engine().Enable(w.Context(), operator, "a")
		require.NoError(w, err)
		assert.Equal(w, engine.Backfilled{Queued: 1, Had: 1}, w.backfill("a"))
		w.sendEach(about("e", `3`))
		assert.Equal(w, []string{"3", "2"}, w.drain())
	},
}

func TestAWalkFindsATenantsFewEventsAmongMany(t *testing.T) {
	w := newWorld(t, sqliteBackend)
	d := document()
	d.KeepUnsubscribed = new(policy.AsTheLog)
	w.apply(d)
	few := about("e", `1`)
	few.Tenant = "acme"
	for range 24 {
		must(w.accept(append(slices.Repeat([]webhook.Event{about("e", `1`, "all=yes")}, 499), few)...))
		w.pass(time.Second)
	}
	assert.Equal(t, engine.Erased{Events: 24}, w.erase(engine.Erasure{Tenant: "acme"}))
	var events, calls int
	for step := (engine.Erased{}); calls == 0 || step.Next != ""; calls++ {
		step = must(w.engine().Erase(t.Context(), operator, engine.Erasure{Ref: "all=yes", DryRun: true}, step.Next))
		events += step.Events
	}
	assert.Equal(t, []int{24 * 499, 3}, []int{events, calls})
}

// Rows of many sizes, written out of order, make SQLite move them from page to page.
func TestErasedBytesAreInNoFile(t *testing.T) {
	for name, earlierRelease := range map[string]bool{"a new store": false, "one that kept deleted bytes": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, random := newWorld(t, sqliteBackend), rand.New(rand.NewPCG(1, 2))
			w.deploy(endpoint("a", direct, func(e *webhook.Endpoint) { e.MaxInFlight = 1000 }))
			events := make([]webhook.Event, 500)
			for range 2 {
				for n := range events {
					user := cmp.Or(map[int]string{0: "kept"}[n%5], fmt.Sprint("user", n%5))
					text := "of-" + user
					for range random.IntN(60) * random.IntN(12) {
						text += fmt.Sprint(" ", random.Uint32())
					}
					events[n] = about(user, `"`+text+`"`, "user="+user)
				}
				must(w.accept(events...))
				w.pass(time.Second)
			}
			offer := engine.Offer{}
			for _, ticket := range w.exchange(0) {
				offer.Outcomes = append(offer.Outcomes, engine.Outcome{Ticket: ticket, Result: webhook.Result{Kind: webhook.Success, Response: strings.Repeat("to-"+ticket.Run.Event+" ", 1+random.IntN(90))}})
			}
			random.Shuffle(len(offer.Outcomes), func(i, j int) { offer.Outcomes[i], offer.Outcomes[j] = offer.Outcomes[j], offer.Outcomes[i] })
			w.offer(offer)
			if earlierRelease {
				must(w.raw().ExecContext(t.Context(), `PRAGMA user_version = 0; CREATE TABLE copy AS SELECT * FROM events; DROP TABLE copy`))
			}
			count := func(texts ...string) (found int) {
				for _, path := range must(filepath.Glob(w.options.Path + "*")) {
					file := string(must(os.ReadFile(path)))
					for _, text := range texts {
						found += strings.Count(file, text)
					}
				}
				return found
			}
			for _, user := range []string{"user1", "user2", "user3", "user4"} {
				var pieces string // from the middle of each compressed payload, in which no text shows
				require.NoError(t, w.raw().QueryRowContext(t.Context(), `SELECT group_concat(hex(substr(content, length(content) / 2, 16)), ' ')
					FROM events WHERE plain_size > 0 AND event = $1`, user).Scan(&pieces))
				var compressed []string
				for piece := range strings.FieldsSeq(pieces) {
					compressed = append(compressed, string(must(hex.DecodeString(piece))))
				}
				require.NotZero(t, count("of-"+user)*count(compressed...)*count("to-"+user))
				w.erase(engine.Erasure{Ref: "user=" + user})
				assert.Equal(t, []int{0, 0, 0}, []int{count("of-" + user), count(compressed...), count("to-" + user)}, user)
			}
			assert.Equal(t, 1, w.rows(`pragma_integrity_check WHERE integrity_check = 'ok'`))
			assert.Equal(t, []int{200, 200}, []int{w.rows(`events WHERE event = 'kept' AND length(content) > 0`), w.rows(`attempts WHERE response LIKE 'to-kept%'`)})
		})
	}
}
