package slack

import (
	"context"
	"log/slog"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxSockets is Slack's limit for one app.
const maxSockets = 10

// Listen takes presses over Socket Mode, reconnecting as often as it must. It
// returns nil when ctx ends, or a *notify.Refusal if Slack will not have the token.
func Listen(ctx context.Context, appToken webhook.Secret, apiURL, installation string, actor notify.Actor, log *slog.Logger) error {
	l := listener{
		dispatcher: dispatcher{installation: installation, actor: actor, log: log},
		socket:     socketmode.New(newAPI("", apiURL, slackapi.OptionAppLevelToken(appToken.Reveal()))),
		token:      appToken,
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return classify(openConnection, "", l.socket.RunContext(running), appToken) })
	group.Go(func() error { return l.receive(running, group) })
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

type listener struct {
	dispatcher
	socket *socketmode.Client
	token  webhook.Secret
}

func (l listener) receive(ctx context.Context, group *errgroup.Group) error {
	for {
		var event socketmode.Event
		select {
		case <-ctx.Done():
			return nil
		case event = <-l.socket.Events:
		}
		if event.Type == socketmode.EventTypeHello && event.Request.NumConnections >= maxSockets {
			l.log.WarnContext(ctx, "the Slack app has all the sockets that it may, so presses can be lost; give each installation an app of its own", "sockets", event.Request.NumConnections)
		}
		switch data := event.Data.(type) {
		case *socketmode.ConnectedEvent:
			l.log.InfoContext(ctx, "connected to Slack in Socket Mode")
		case *slackapi.ConnectionErrorEvent:
			// slack-go would retry a token of the wrong kind or scope for ever.
			err := classify(openConnection, "", data.ErrorObj, l.token)
			if codeOf(err) != "" {
				return err
			}
			l.log.WarnContext(ctx, "could not connect to Slack in Socket Mode", "error", err, "retry_in", data.Backoff)
		case *socketmode.ErrorBadMessage:
			l.log.WarnContext(ctx, "could not read a message from Slack", "error", data.Cause)
		case slackapi.InteractionCallback:
			group.Go(func() error {
				l.answer(ctx, event.Request)
				return nil
			})
		}
	}
}

// answer leaves a failed action unacknowledged, so that Slack tells the person.
func (l listener) answer(ctx context.Context, request *socketmode.Request) {
	action, asked, err := l.parsePress(request.Payload)
	if err != nil {
		l.log.WarnContext(ctx, "could not take a press from Slack", "error", err)
		return
	}
	if asked && !l.dispatch(ctx, action) {
		return
	}
	if err := l.socket.AckCtx(ctx, request.EnvelopeID, nil); err != nil {
		l.log.WarnContext(ctx, "could not acknowledge a press to Slack", "error", err)
	}
}
