package relay

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/periodic"
)

// Letters sends the mail and the posts that belong to no incident, and so need no workflow.
func (r *Relay) Letters() periodic.Loop {
	return periodic.Loop{
		Name: "relay letters", Every: time.Second,
		Step: func(ctx context.Context) error { return r.drain(ctx, r.claimLetter) },
	}
}

func (r *Relay) claimLetter(ctx context.Context) ([]message, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tryTimeout)
	defer cancel()
	claimed, err := r.Engine.ClaimLetter(ctx)
	if err != nil || claimed == nil {
		return nil, err
	}
	return []message{letter{r, *claimed}}, nil
}

type letter struct {
	*Relay
	incident.Letter
}

func (l letter) send(ctx context.Context) (via string, err error) {
	via, err = l.Announcer.SendLetter(ctx, l.Letter)
	if err == nil { // no timeline records it
		what, which := l.describe()
		l.Log.LogAttrs(ctx, slog.LevelInfo, "sent "+what, append(which, slog.String("via", via))...)
	}
	return via, err
}

func (l letter) finish(ctx context.Context, _ *notify.Refusal) error {
	return l.Engine.FinishLetter(ctx, l.Letter)
}

func (l letter) postpone(ctx context.Context, failure error) error {
	obstacle, met := errors.AsType[*notify.Obstacle](failure)
	if !met {
		return l.Engine.PostponeLetter(ctx, l.Letter)
	}
	givenUp, err := l.Engine.PostponeMail(ctx, l.Letter, obstacle)
	if givenUp && err == nil {
		what, which := l.describe()
		l.Log.LogAttrs(ctx, slog.LevelWarn, "gave up on "+what+" that has waited too long", append(which, slog.String("cause", obstacle.Cause))...)
	}
	return err
}

func (l letter) describe() (string, []slog.Attr) {
	return "a letter", []slog.Attr{slog.String("endpoint", l.Receiver.Endpoint), slog.String("news", cmp.Or(string(l.News), "digest"))}
}
