package slack

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// listen runs Listen until the test ends, and returns a context that bounds the test's waits.
func listen(t *testing.T, fake *slackfake.Server, actor notify.Actor) context.Context {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	ended := make(chan error)
	go func() { ended <- Listen(ctx, slackfake.AppToken, fake.URL, installation, actor, quiet) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-ended)
	})
	return ctx
}

func TestSocketModeTakesPressesAcrossReconnections(t *testing.T) {
	fake, actor, message := slackfake.New(t), &recorder{}, shown(t, alert().Message)
	fake.FailNext(2, http.StatusServiceUnavailable)
	ctx := listen(t, fake, actor)

	require.NoError(t, fake.PressOverSocket(ctx, message.Press(t, "Acknowledge", "oncall")))
	require.NoError(t, fake.PressOverSocket(ctx, message.Press(t, "Dashboard", "oncall")))
	fake.DropSockets()
	require.NoError(t, fake.PressOverSocket(ctx, message.Press(t, "Resolve", "lead")))

	require.Eventually(t, func() bool { return len(actor.taken()) == 2 }, time.Minute, 10*time.Millisecond)
	byWhom := map[notify.Verb]string{}
	for _, action := range actor.taken() {
		byWhom[action.Verb] = action.By
	}
	assert.Equal(t, map[notify.Verb]string{notify.Acknowledge: "oncall", notify.Resolve: "lead"}, byWhom)
}

func TestSocketModeDoesNotAcknowledgeOurOwnFault(t *testing.T) {
	fake, message := slackfake.New(t), shown(t, alert().Message)
	ctx := listen(t, fake, &recorder{err: errors.New("the store is down")})
	require.NoError(t, fake.PressOverSocket(ctx, message.Press(t, "Dashboard", "oncall")))

	briefly, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	require.ErrorContains(t, fake.PressOverSocket(briefly, message.Press(t, "Resolve", "oncall")), "not acknowledged")
}

func TestSocketModeGivesUpOnARefusedToken(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, token := range []webhook.Secret{"xapp-wrong", slackfake.Token} {
		err := Listen(ctx, token, slackfake.New(t).URL, installation, &recorder{}, quiet)
		requireRefusal(t, err, "HOOKGOV_SLACK_APP_TOKEN")
		assert.NotContains(t, err.Error(), token.Reveal())
	}
}
