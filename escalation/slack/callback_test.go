package slack

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	callbackURL  = "/callbacks/slack"
	installation = "ab12cd34"
)

var quiet = slog.New(slog.DiscardHandler)

// recorder is an actor that takes a while, records the action and returns err.
type recorder struct {
	takes time.Duration
	err   error

	mu      sync.Mutex
	actions []notify.Action
}

func (r *recorder) Act(ctx context.Context, action notify.Action) (string, error) {
	time.Sleep(r.takes)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.actions = append(r.actions, action)
	return "Done.", r.err
}

func (r *recorder) taken() []notify.Action {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.actions)
}

func serve(actor notify.Actor, request *http.Request) int {
	response := httptest.NewRecorder()
	NewCallbackHandler(slackfake.SigningSecret, installation, actor, quiet).ServeHTTP(response, request)
	return response.Code
}

func signed(t *testing.T, press slackfake.Press) *http.Request {
	t.Helper()
	return press.Request(t, callbackURL, time.Now(), slackfake.SigningSecret)
}

func TestEachButtonBecomesItsAction(t *testing.T) {
	message := shown(t, alert().Message)
	for i, label := range message.ButtonLabels() {
		actor, press := &recorder{}, message.Press(t, label, "oncall")
		require.Equal(t, http.StatusOK, serve(actor, signed(t, press)))
		require.Len(t, actor.taken(), 1)
		action := actor.taken()[0]
		assert.Equal(t, notify.Action{
			Incident: 7, Verb: notify.Verbs[i], By: "oncall", Member: press.UserID, Via: notify.ViaSlack,
			At: press.At.Truncate(time.Microsecond).UTC(), Key: action.Key,
		}, action)
	}
}

func TestAReplayHasTheSameKeyAndASecondPressAnother(t *testing.T) {
	actor, first := &recorder{}, shown(t, alert().Message).Press(t, "Escalate now", "oncall")
	second := first
	second.At, second.UserName = first.At.Add(time.Second), ""
	for _, press := range []slackfake.Press{first, first, second} {
		require.Equal(t, http.StatusOK, serve(actor, signed(t, press)))
	}
	actions := actor.taken()
	assert.Equal(t, actions[0].Key, actions[1].Key)
	assert.NotEqual(t, actions[0].Key, actions[2].Key)
	assert.Equal(t, first.UserID, actions[2].By, "with no name, the ID")
}

func TestWhatChangesNothing(t *testing.T) {
	message := shown(t, alert().Message)
	press, now := message.Press(t, "Resolve", "oncall"), time.Now()
	changed := func(change func(*http.Request)) *http.Request {
		request := signed(t, press)
		change(request)
		return request
	}
	body := func(text string) *http.Request {
		return slackfake.SignedRequest(t, callbackURL, text, now, slackfake.SigningSecret)
	}
	other, noIncident, unnamed := press, press, press
	other.Button.Value, noIncident.Button.Value = "ffff0000/7", installation+"/-1"
	unnamed.Button.Value = "7"

	for name, c := range map[string]struct {
		request *http.Request
		status  int
	}{
		"a link's button":        {signed(t, message.Press(t, "Dashboard", "oncall")), http.StatusOK},
		"another kind":           {body(`payload={"type":"shortcut"}`), http.StatusOK},
		"wrong secret":           {press.Request(t, callbackURL, now, "wrong"), http.StatusUnauthorized},
		"stale":                  {press.Request(t, callbackURL, now.Add(-6*time.Minute), slackfake.SigningSecret), http.StatusUnauthorized},
		"from the future":        {press.Request(t, callbackURL, now.Add(time.Hour), slackfake.SigningSecret), http.StatusUnauthorized},
		"unsigned":               {changed(func(r *http.Request) { r.Header.Del("X-Slack-Signature") }), http.StatusUnauthorized},
		"another body":           {changed(func(r *http.Request) { r.Body = signed(t, other).Body }), http.StatusUnauthorized},
		"a GET":                  {changed(func(r *http.Request) { r.Method = http.MethodGet }), http.StatusMethodNotAllowed},
		"too large":              {body(strings.Repeat("x", maxCallbackBytes+1)), http.StatusRequestEntityTooLarge},
		"not JSON":               {body("payload=%7B"), http.StatusBadRequest},
		"another installation's": {signed(t, other), http.StatusBadRequest},
		"no installation's":      {signed(t, unnamed), http.StatusBadRequest},
		"no such incident":       {signed(t, noIncident), http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			actor := &recorder{}
			assert.Equal(t, c.status, serve(actor, c.request))
			assert.Empty(t, actor.taken())
		})
	}
}

func TestAnEmptySecretRefusesAll(t *testing.T) {
	var logged bytes.Buffer
	actor, response := &recorder{}, httptest.NewRecorder()
	request := shown(t, alert().Message).Press(t, "Resolve", "oncall").Request(t, callbackURL, time.Now(), "")
	NewCallbackHandler("", installation, actor, slog.New(slog.NewTextHandler(&logged, nil))).ServeHTTP(response, request)
	assert.Equal(t, http.StatusUnauthorized, response.Code)
	assert.Empty(t, actor.taken())
	assert.Contains(t, logged.String(), "HOOKGOV_SLACK_SIGNING_SECRET")
}

func TestOnlyOurOwnFaultIsA500(t *testing.T) {
	fake := slackfake.New(t)
	press := shown(t, alert().Message).Press(t, "Resolve", "oncall")
	press.ResponseURL = fake.URL + "/response"
	assert.Equal(t, http.StatusOK, serve(&recorder{err: webhook.Reject(webhook.NotNow, "", "the circuit is open")}, signed(t, press)))
	assert.Equal(t, http.StatusInternalServerError, serve(&recorder{err: errors.New("the store is down")}, signed(t, press)))
	assert.Empty(t, fake.Stats().Calls, "response_url was called")
}

func TestASlowActionOutlivesItsAnswer(t *testing.T) {
	press := shown(t, alert().Message).Press(t, "Redeliver", "oncall")
	synctest.Test(t, func(t *testing.T) {
		actor, start := &recorder{takes: 10 * time.Second}, time.Now()
		ctx, hangUp := context.WithCancel(t.Context())
		assert.Equal(t, http.StatusOK, serve(actor, signed(t, press).WithContext(ctx)))
		assert.Less(t, time.Since(start), 3*time.Second)
		hangUp()
		time.Sleep(actor.takes)
		assert.Len(t, actor.taken(), 1)
	})
}

func FuzzCallback(f *testing.F) {
	f.Add(`{"type":"block_actions","user":{"id":"U1"},"actions":[{"action_id":"resolve","value":"ab12cd34/7","action_ts":"1767323045.678901"}]}`, "v0=00")
	f.Add(`{"type":"block_actions","actions":[null]}`, "")
	f.Add(`{"type":"block_actions","actions":[{"action_id":"snooze","value":"ab12cd34/99999999999999999999"}]}`, "v0="+strings.Repeat("0", 64))
	f.Fuzz(func(t *testing.T, payload, signature string) {
		actor, body := &recorder{}, url.Values{"payload": {payload}}.Encode()
		forged := slackfake.SignedRequest(t, callbackURL, "", time.Now(), "wrong")
		forged.Body = io.NopCloser(strings.NewReader(body))
		forged.Header.Set("X-Slack-Signature", signature)
		require.Equal(t, http.StatusUnauthorized, serve(actor, forged))
		require.Empty(t, actor.taken())

		status := serve(actor, slackfake.SignedRequest(t, callbackURL, body, time.Now(), slackfake.SigningSecret))
		require.Less(t, status, http.StatusInternalServerError)
		for _, action := range actor.taken() {
			require.Equal(t, http.StatusOK, status)
			require.Contains(t, notify.Verbs, action.Verb)
			require.Positive(t, action.Incident)
			require.NotEmpty(t, action.Key)
		}
	})
}
