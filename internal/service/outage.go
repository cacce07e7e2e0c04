package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

const (
	selfCheckInterval = 5 * time.Second
	selfCheckTimeout  = 5 * time.Second
	heartbeatInterval = 30 * time.Second
	// pageAgainAfter keeps the page open, should another process recover first and resolve it.
	pageAgainAfter = time.Minute
	tellTimeout    = 20 * time.Second
)

// selfWatch tells of hookgov's own outage. All that it needs for that, it holds in memory.
type selfWatch struct {
	*process
	interval time.Duration
	// wasWell says that all has been, since this process started.
	wasWell bool
	// ended counts the outages that have, in any process, and so numbers the next.
	ended  int64
	outage escalation.Outage
	// raised says that people have been told of the outage, or are being.
	raised     bool
	post, page telling
	pingedAt   time.Time
}

// telling is a message that is tried until it gets through.
type telling struct {
	owed bool
	at   time.Time
}

func (p *process) watchSelf(ctx context.Context) {
	w := &selfWatch{process: p, interval: min(selfCheckInterval, p.OutageAfter/4)}
	w.outage.Host, _ = os.Hostname()
	w.outage.Channel = policy.Default().For(webhook.Endpoint{}).Escalation.AlertChannel
	periodic.Run(ctx, w.interval, func() {
		if began := time.Now(); w.check(ctx) {
			w.noteWell(ctx)
		} else if ctx.Err() == nil {
			w.noteTrouble(began)
		}
		w.tell(ctx)
	})
}

// check reports whether all is well, and otherwise words what is not.
func (w *selfWatch) check(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, selfCheckTimeout)
	defer cancel()
	st, o := w.engine.Express(), &w.outage
	if live, err := st.Policy(ctx); err == nil && !w.raised {
		o.Channel = live.For(webhook.Endpoint{}).Escalation.AlertChannel
	}
	if pulse, err := st.Pulse(ctx); err == nil {
		w.ended = max(w.ended, pulse.Outages)
	}
	const refused = "New events are refused, and nothing is delivered or escalated. What was accepted is safe."
	fault, cannotSend := w.sender.OwnFault()
	switch err := st.CheckWritable(ctx); {
	case errors.Is(err, engine.ErrDiskFull):
		o.Cause, o.Effect, o.Mend = diskFull, refused, "Make room on the store's disk. hookgov then resumes by itself."
	case err != nil:
		o.Cause, o.Effect, o.Mend = "cannot write to its store", refused, "Check the database, and run: hookgov doctor"
	case w.temporal.health() != nil:
		o.Cause, o.Mend = "cannot reach Temporal", "Check Temporal at "+w.temporal.address+", and run: hookgov doctor"
		o.Effect = "Events are still accepted, but nothing is retried or escalated, and only endpoints with workflow: on_failure are sent to."
	case cannotSend:
		o.Cause, o.Mend = fault.Cause, fault.Mend
		o.Effect = "Events are still accepted, but requests to receivers fail to leave. They spend no attempt, and go out once this is mended."
	default:
		return true
	}
	return false
}

const diskFull = "has a full disk"

func (w *selfWatch) noteTrouble(at time.Time) {
	if o := &w.outage; o.Since.IsZero() || !o.Until.IsZero() && !w.page.owed {
		o.Since, o.Until, w.post.owed = at, time.Time{}, false
	} else if !o.Until.IsZero() { // the last page was never resolved, so this is the same outage
		o.Until, w.raised, w.post.owed = time.Time{}, true, false
	}
	if !w.raised && (time.Since(w.outage.Since) >= w.OutageAfter || w.outage.Cause == diskFull) {
		w.log.Error("telling people that hookgov itself is down: it " + w.outage.Cause)
		w.outage.Number, w.raised, w.post.owed, w.page.owed = w.ended, true, true, true
	}
	w.page.owed = w.page.owed || w.raised && time.Since(w.page.at) >= pageAgainAfter
}

func (w *selfWatch) noteWell(ctx context.Context) {
	noteCtx, cancel := context.WithTimeout(ctx, selfCheckTimeout)
	defer cancel()
	if w.raised {
		w.ended = max(w.ended, w.outage.Number+1)
	}
	was, err := w.engine.Express().NoteWell(noteCtx, w.ended)
	if err != nil {
		return // the next check says why
	}
	switch now := time.Now(); {
	case w.raised:
		w.log.Info("telling people that hookgov itself is back")
		w.outage.Until, w.raised, w.post.owed, w.page.owed = now, false, true, true
	case !w.wasWell && !was.WellAt.IsZero() && now.Sub(was.WellAt) > 3*w.interval:
		// A process may have told of an outage, and died. To resolve a page that is not open does nothing.
		w.outage.Since, w.outage.Until, w.page.owed, w.ended = was.WellAt, now, true, was.Outages+1
	case w.outage.Until.IsZero():
		w.outage.Since = time.Time{}
	}
	w.wasWell = true
	if w.HeartbeatURL != "" && time.Since(w.pingedAt) >= min(heartbeatInterval, w.OutageAfter/2)-w.interval/2 {
		w.pingedAt = time.Now()
		if err := w.ping(ctx); err != nil && ctx.Err() == nil {
			w.log.Warn("could not fetch --heartbeat-url", "error", weburl.Unquoted(err))
		}
	}
}

// tell sends the post and the page side by side, so that a chat which hangs delays no page.
func (w *selfWatch) tell(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for message, send := range map[*telling]func(context.Context, escalation.Outage) error{&w.post: w.announcer.PostOutage, &w.page: w.announcer.PageOutage} {
		if message.owed {
			sending.Go(func() {
				err := send(ctx, w.outage)
				message.owed, message.at = err != nil && !errors.As(err, new(*notify.Refusal)), time.Now()
				if err != nil {
					w.log.Error("could not tell of hookgov's own outage", "error", err, "will_retry", message.owed)
				}
			})
		}
	}
	sending.Wait()
}

func (w *selfWatch) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, selfCheckTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.HeartbeatURL.Reveal(), http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	return cmp.Or(err, response.Body.Close())
}
