package sender

import (
	"context"
	"net/http/httptrace"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// phase is how far a request has come.
type phase int

const (
	connecting phase = iota
	writing
	waiting
	reading
)

// stallThreshold is how long after its time-out a request must end to show that
// this process stood still, as in a paused machine.
const stallThreshold = time.Second

// watchdog enforces the four time-outs with one timer. It cancels the request's
// context, with a *failure as the cause.
type watchdog struct {
	timeouts policy.Timeouts
	started  time.Time
	cancel   context.CancelCauseFunc

	mu    sync.Mutex
	timer *time.Timer
	phase phase
	// due is when, counted from the start, the time-out that is running runs out.
	due     time.Duration
	running timeout
	expired bool
}

type timeout struct {
	kind   webhook.Kind
	name   string
	length time.Duration
}

func startWatchdog(ctx context.Context, timeouts policy.Timeouts) (context.Context, *watchdog) {
	w := &watchdog{timeouts: timeouts, started: time.Now()}
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.mu.Lock()
	w.timer = time.AfterFunc(timeouts.Overall, w.expire)
	w.mu.Unlock()
	w.enter(connecting)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest:         func(httptrace.WroteRequestInfo) { w.enter(waiting) },
		GotFirstResponseByte: func() { w.enter(reading) },
	}), w
}

func (w *watchdog) enter(next phase) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A receiver may answer before the request is written whole.
	if w.expired || next == waiting && w.phase != writing {
		return
	}
	overall, elapsed := timeout{webhook.OverallTimeout, "overall", w.timeouts.Overall}, time.Since(w.started)
	w.phase, w.running = next, [...]timeout{
		connecting: {webhook.ConnectTimeout, "connect", w.timeouts.Connect},
		writing:    overall,
		waiting:    {webhook.FirstByteTimeout, "first-byte", w.timeouts.FirstByte},
		reading:    {webhook.ReadTimeout, "read", w.timeouts.Read},
	}[next]
	w.due = elapsed + w.running.length
	if w.due >= overall.length {
		w.running, w.due = overall, overall.length
	}
	w.timer.Reset(w.due - elapsed)
}

func (w *watchdog) expire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.started) < w.due {
		return // the phase ended just as its timer fired
	}
	w.expired = true
	doing := [...]string{
		connecting: "connecting (DNS, TCP and TLS)",
		writing:    "writing the request",
		waiting:    "waiting for an answer",
		reading:    "reading the response",
	}
	w.cancel(fail(w.running.kind, "the %s time-out of %s ran out while %s", w.running.name, webhook.FormatDuration(w.running.length), doing[w.phase]))
}

// overslept reports whether the time-out passed while this process was not
// running. The answer may then have come in time, and lain unread.
func (w *watchdog) overslept() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.started) > w.due+stallThreshold
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}
