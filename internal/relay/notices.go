package relay

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
)

// Unsent is the error of a notice that has not arrived, and is to be tried again.
type Unsent struct{ error }

func (u Unsent) Unwrap() error { return u.error }

// Notice makes one try at a notice, unless it is owed no longer. An escalation's workflow keeps their order and their time.
func (r *Relay) Notice(ctx context.Context, id incident.NoticeID) error {
	claimed, err := r.claimNotice(ctx, id)
	if err != nil || claimed == nil {
		return err
	}
	return r.try(ctx, claimed)
}

func (r *Relay) claimNotice(ctx context.Context, id incident.NoticeID) (*notice, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tryTimeout/2)
	defer cancel()
	owed, firstTriedAt, err := r.Engine.BeginNotice(ctx, id)
	if err != nil || owed == nil {
		return nil, err
	}
	facts, err := r.Engine.Brief(ctx, id.Incident)
	if err != nil {
		return nil, err
	}
	via := r.Announcer.Via(owed.Destination(facts.Rules, facts.Now)).Name
	return &notice{Relay: r, id: id, owed: *owed, firstTriedAt: firstTriedAt, facts: facts, via: via}, nil
}

type notice struct {
	*Relay
	id           incident.NoticeID
	owed         notify.Notice
	firstTriedAt time.Time
	facts        incident.Facts
	via          string
	// sent is what came of the try.
	sent incident.Sent
}

func (n *notice) send(ctx context.Context) (via string, err error) {
	n.sent, err = n.Announcer.Announce(ctx, n.id, n.owed, n.firstTriedAt, n.facts)
	return n.via, err
}

func (n *notice) finish(ctx context.Context, refusal *notify.Refusal) error {
	if refusal != nil {
		n.sent.Refused = true
		n.sent.Entry = fmt.Sprintf("A notification was refused (%s): %s", n.label(), refusal)
	}
	if refusal != nil && n.owed.Kind == notify.TriggerPage {
		n.sent.Unpaged = n.owed.Audience
	}
	return n.Engine.FinishNotice(ctx, n.id, n.sent)
}

func (*notice) postpone(_ context.Context, failure error) error { return Unsent{failure} }

func (n *notice) describe() (string, []slog.Attr) {
	return "a notification", []slog.Attr{slog.Int64("incident", int64(n.id.Incident)), slog.String("notice", n.label())}
}

func (n *notice) label() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s %s", strings.ToLower(n.via), n.owed.Kind, n.owed.Audience))
}
