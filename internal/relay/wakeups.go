package relay

import (
	"context"
	"log/slog"
	"time"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

// Wakeups signals the workflows that are to read the store again.
func (r *Relay) Wakeups(signaler Signaler, after <-chan struct{}) periodic.Loop {
	caughtUp := false
	claim := func(ctx context.Context) (claimed []message, err error) {
		if !caughtUp { // Temporal may be a new one, or restored from an older copy
			if err := r.Engine.WakeUnfinished(ctx); err != nil {
				return nil, err
			}
			caughtUp = true
		}
		due, err := r.Engine.ClaimWakeups(ctx)
		for _, w := range due {
			claimed = append(claimed, wakeup{r, signaler, w})
		}
		return claimed, err
	}
	return periodic.Loop{
		Name: "relay wakeups", Every: 200 * time.Millisecond, After: after, Bell: r.Engine.WakeupsDue(),
		Step:    func(ctx context.Context) error { return r.drain(ctx, claim) },
		Failing: "could not signal a workflow; nothing is lost, and it will be tried again",
	}
}

type wakeup struct {
	*Relay
	signaler Signaler
	engine.Wakeup
}

func (w wakeup) send(ctx context.Context) (string, error) {
	return "", w.signaler.Signal(ctx, w.Wakeup)
}

func (w wakeup) finish(ctx context.Context, _ *notify.Refusal) error {
	return w.Engine.FinishWakeup(ctx, w.Wakeup)
}

// postpone lets its claim lapse.
func (wakeup) postpone(_ context.Context, failure error) error { return failure }

func (w wakeup) describe() (string, []slog.Attr) {
	return "a wakeup", []slog.Attr{slog.String("workflow", string(w.Workflow)), slog.String("subject", w.Subject)}
}
