// Package relay sends what the engine owes the outside: notices and letters to people, and wakeups to workflows.
// Each is claimed, tried, and then finished or left for another try, all in the same way.
package relay

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/telemetry"
)

// Signaler sends a wakeup to its workflow.
type Signaler interface {
	Signal(ctx context.Context, wakeup engine.Wakeup) error
}

// Relay is safe for concurrent use, and any number of processes may run one.
type Relay struct {
	// Engine should be an express one for notices and wakeups, since an alert never waits for deliveries.
	Engine    *engine.Engine
	Announcer *escalation.Announcer
	Metrics   *telemetry.Metrics
	Log       *slog.Logger
}

// message is one that is owed, and that this process has claimed.
type message interface {
	// send makes one try, through the integration that it names, if any. A *notify.Refusal says that no other try can succeed.
	send(ctx context.Context) (via string, err error)
	// finish marks it as owed no longer. refusal is nil if it has arrived.
	finish(ctx context.Context, refusal *notify.Refusal) error
	// postpone leaves it for another try. It returns the failure if the caller is to back off.
	postpone(ctx context.Context, failure error) error
	// describe says what it is, and which, for the log.
	describe() (what string, which []slog.Attr)
}

// tryTimeout bounds one try at a message.
const tryTimeout = 30 * time.Second

// try finishes what it has begun, even once ctx has ended, so that the next message in order cannot overtake it.
func (r *Relay) try(ctx context.Context, m message) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tryTimeout)
	defer cancel()
	via, failure := m.send(ctx)
	if via != "" {
		r.report(m, via, failure)
	}
	if refusal, refused := errors.AsType[*notify.Refusal](failure); failure == nil || refused {
		return m.finish(ctx, refusal)
	}
	return m.postpone(ctx, failure)
}

func (r *Relay) report(m message, via string, failure error) {
	what, which := m.describe()
	log := slog.New(r.Log.Handler().WithAttrs(which)).With("via", via)
	refusal, refused := errors.AsType[*notify.Refusal](failure)
	switch {
	case failure == nil, errors.As(failure, new(*notify.Throttle)): // which is no fault
	case refused:
		r.Metrics.NotificationFailed(via, true)
		log.Error(what+" was refused, and will not be tried again", "cause", refusal.Cause, "mend", refusal.Mend)
	default:
		r.Metrics.NotificationFailed(via, false)
		log.Warn(what+" failed, and will be tried again", "error", failure)
	}
}

// drain tries messages until none is due. Those of one claim go side by side.
func (r *Relay) drain(ctx context.Context, claim func(context.Context) ([]message, error)) error {
	for ctx.Err() == nil {
		claimed, claimErr := claim(ctx)
		var trying errgroup.Group
		for _, m := range claimed {
			trying.Go(func() error { return r.try(ctx, m) })
		}
		tryErr := trying.Wait()
		if claimErr != nil || tryErr != nil || len(claimed) == 0 {
			return errors.Join(claimErr, tryErr)
		}
	}
	return nil
}
