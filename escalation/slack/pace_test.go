package slack

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/fault"
	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/notify"
)

func TestNoMinuteHoldsMoreCallsThanSlackAllows(t *testing.T) {
	for m, perMinute := range map[method]int{
		updateMessage: 50, createChannel: 20, listChannels: 20, readHistory: 50,
		readReplies: 50, joinChannel: 50, invitePeople: 50, lookUpByEmail: 50,
	} {
		synctest.Test(t, func(t *testing.T) {
			p, window := newPacer(slackPace), fault.Window{}
			for range 5 * perMinute {
				require.NoError(t, p.wait(t.Context(), m, ""))
				require.Zero(t, window.Admit(time.Now(), perMinute), m)
			}
		})
	}
}

func TestPostsArePacedByChannelWhateverItIsCalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := newPacer(slackPace), time.Now()
		p.alias(alerts, "C1")
		for _, channel := range []string{alerts, "C1", alerts, "C2", "C2", "C2"} {
			require.NoError(t, p.wait(t.Context(), postMessage, channel))
		}
		assert.Zero(t, time.Since(start))
		require.NoError(t, p.wait(t.Context(), postMessage, "C1"))
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestALongWaitIsLeftToTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, outcomes := newPacer(slackPace), make(chan error)
		for range 20 {
			go func() { outcomes <- p.wait(t.Context(), postMessage, alerts) }()
		}
		admitted := 0
		for range 20 {
			if err := <-outcomes; err == nil {
				admitted++
			} else {
				assert.Equal(t, &notify.Throttle{RetryAfter: 6 * time.Second}, err)
			}
		}
		assert.Equal(t, 3+5, admitted, "the burst, and five seconds' worth")

		hurried, cancel := context.WithTimeout(t.Context(), requestTimeout)
		defer cancel()
		assert.Equal(t, &notify.Throttle{RetryAfter: time.Second}, p.wait(hurried, postMessage, alerts))
	})
}

func TestRetryAfterBindsEveryCallerOfTheMethod(t *testing.T) {
	fake, client := workspace(t)
	fake.FailNext(1, http.StatusTooManyRequests)
	_, err := client.Post(t.Context(), alert())
	assert.Equal(t, &notify.Throttle{RetryAfter: time.Second}, err)
	assert.False(t, client.pacer.bucket(postMessage, alerts).heldUntil.IsZero())

	synctest.Test(t, func(t *testing.T) {
		p := newPacer(slackPace)
		p.hold(updateMessage, "C1", time.Minute)
		assert.Equal(t, &notify.Throttle{RetryAfter: time.Minute}, p.wait(t.Context(), updateMessage, "C2"))
		require.NoError(t, p.wait(t.Context(), postMessage, "C1"))
		time.Sleep(time.Minute)
		require.NoError(t, p.wait(t.Context(), updateMessage, "C2"))
	})
}

func TestPacingKeepsABurstOfPostsFromBeingRateLimited(t *testing.T) {
	fake := slackfake.New(t)
	client := New(slackfake.Token, fake.URL)
	ref, err := client.Post(t.Context(), alert())
	require.NoError(t, err)
	for range 6 {
		_, err := client.Post(t.Context(), notify.Notification{Thread: ref, Message: alert().Message})
		require.NoError(t, err)
	}
	assert.Zero(t, fake.Stats().RateLimited)

	hasty := unpaced(fake)
	for i := 0; err == nil && i < 100; i++ {
		_, err = hasty.Post(t.Context(), alert())
	}
	require.ErrorAs(t, err, new(*notify.Throttle))
	assert.Equal(t, 1, fake.Stats().RateLimited)
}
