package slackfake

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Press is one press of a button. Sending the same Press twice is a replay.
type Press struct {
	Message Message
	Button  Button
	// UserName may be empty, and UserID may not.
	UserID, UserName string
	At               time.Time
	// ResponseURL is offered in the payload, if it is set.
	ResponseURL string
}

// Press is the named user pressing, now, the button or link with that label.
func (m Message) Press(tb testing.TB, label, userName string) Press {
	tb.Helper()
	all := slices.Concat(m.Buttons, m.Links)
	i := slices.IndexFunc(all, func(b Button) bool { return b.Label == label })
	require.GreaterOrEqual(tb, i, 0, "the message has no button %q, only %v", label, all)
	return Press{Message: m, Button: all[i], UserID: "U" + strings.ToUpper(userName), UserName: userName, At: time.Now()}
}

// Request is what Slack would send to an app's request URL at a given time.
func (p Press) Request(tb testing.TB, target string, sentAt time.Time, secret string) *http.Request {
	tb.Helper()
	payload, err := json.Marshal(p.payload())
	require.NoError(tb, err)
	return SignedRequest(tb, target, url.Values{"payload": {string(payload)}}.Encode(), sentAt, secret)
}

// SignedRequest signs any body as Slack would.
func SignedRequest(tb testing.TB, target, body string, sentAt time.Time, secret string) *http.Request {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, target, strings.NewReader(body))
	require.NoError(tb, err)
	seconds := strconv.FormatInt(sentAt.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + seconds + ":" + body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Slack-Request-Timestamp", seconds)
	request.Header.Set("X-Slack-Signature", "v0="+hex.EncodeToString(mac.Sum(nil)))
	return request
}

func (p Press) payload() reply {
	return reply{
		"type":         "block_actions",
		"team":         reply{"id": "TEXAMPLE"},
		"user":         reply{"id": p.UserID, "username": p.UserName, "name": p.UserName, "team_id": "TEXAMPLE"},
		"channel":      reply{"id": p.Message.ChannelID},
		"container":    reply{"type": "message", "channel_id": p.Message.ChannelID, "message_ts": p.Message.Timestamp},
		"message":      p.Message.wire(false),
		"response_url": p.ResponseURL,
		"actions": []reply{{
			"type": "button", "block_id": "buttons", "action_id": p.Button.ActionID, "value": p.Button.Value,
			"text": reply{"type": "plain_text", "text": p.Button.Label}, "action_ts": timestamp(p.At),
		}},
	}
}
