package slack

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/fake/slackfake"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
)

// shown posts a message, updates it to the same, and returns what Slack then holds.
func shown(t *testing.T, message notify.Message) slackfake.Message {
	t.Helper()
	fake, client := workspace(t)
	ref, err := client.Post(t.Context(), notify.Notification{To: notify.Destination{Channel: alerts}, Message: message})
	require.NoError(t, err)
	require.NoError(t, client.Update(t.Context(), ref, message))
	require.Zero(t, fake.Stats().Invalid)
	return fake.Messages()[0]
}

func TestAnAlertIsPostedRepliedToAndUpdated(t *testing.T) {
	fake, client := workspace(t)
	ref, err := client.Post(t.Context(), alert())
	require.NoError(t, err)

	posted := fake.TopLevel(alerts)[0]
	assert.Equal(t, notify.MessageRef{Channel: posted.ChannelID, Timestamp: posted.Timestamp}, ref)
	words := "Incident 7: billing is failing\nTier: 1\nFailed: 12\nThe circuit opened."
	assert.Equal(t, words+"\nDashboard: https://grafana.example/d/webhook-health?from=1&to=now", posted.Text)
	assert.Equal(t, words, posted.Fallback)
	assert.Equal(t, []string{"Acknowledge", "Snooze 30m", "Escalate now", "Hand over", "Redeliver", "Resolve"}, posted.ButtonLabels())

	_, err = client.Post(t.Context(), notify.Notification{Thread: ref, Broadcast: true, Message: notify.Message{Paragraphs: []string{"Tier 2."}}})
	require.NoError(t, err)
	replies := fake.Replies(posted)
	require.Len(t, replies, 1)
	assert.True(t, replies[0].Broadcast)

	require.NoError(t, client.Update(t.Context(), ref, notify.Message{Title: "Resolved"}))
	updated := fake.TopLevel(alerts)[0]
	assert.Equal(t, "Resolved", updated.Text)
	assert.Empty(t, updated.Buttons)
	assert.Equal(t, 1, updated.Edits)
	assert.Zero(t, fake.Stats().Invalid)
}

func TestAStrangersWordsStayText(t *testing.T) {
	const words = "<!channel> <@U1> <https://evil.example|bank> *bold* &amp;"
	message := shown(t, notify.Message{Title: words, Fields: []notify.Field{{Label: words, Value: words}}, Paragraphs: []string{words}})
	assert.Equal(t, 4, strings.Count(message.Text, words))
	assert.Equal(t, 4, strings.Count(message.Fallback, "&lt;!channel&gt; &lt;@U1&gt; &lt;https://evil.example|bank&gt; *bold* &amp;amp;"))
}

func TestEveryEndpointOfAStormIsNamedWhole(t *testing.T) {
	names := make([]string, incident.BytesPerReply/102)
	for i := range names {
		names[i] = fmt.Sprintf("endpoint-%03d-%s", i, strings.Repeat("e", 87))
	}
	for name, paragraphs := range map[string][]string{
		"in one line":      {strings.Join(names, ", ")},
		"a line each":      {strings.Join(names, "\n")},
		"a paragraph each": names,
	} {
		t.Run(name, func(t *testing.T) {
			message := alert().Message
			message.Paragraphs = paragraphs
			text := shown(t, message).Text
			assert.Empty(t, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(text, name) }))
		})
	}
}

func TestWhatCannotFitIsCutAndKeepsItsButtons(t *testing.T) {
	message := alert().Message
	message.Paragraphs = []string{strings.Repeat("x", 200_000)}
	posted := shown(t, message)
	assert.Contains(t, posted.Text, strings.Repeat("x", maxSection))
	assert.Contains(t, posted.Text, cutNotice)
	assert.Len(t, posted.Buttons, len(notify.Verbs))
}

func TestALongTitleAndABadLinkAreSpelledOut(t *testing.T) {
	title := strings.Repeat("t", maxHeader) + "!"
	posted := shown(t, notify.Message{Title: title, Links: []notify.Link{{Label: "Health", URL: "/d/webhook-health"}}})
	assert.Contains(t, posted.Text, title)
	assert.Contains(t, posted.Text, "Health: /d/webhook-health")
	assert.Empty(t, posted.Links)
}

func TestTheFallbackIsNotCutInsideAnEscape(t *testing.T) {
	for pad := range len("&amp;") {
		text := fallback(notify.Message{Title: strings.Repeat("x", pad) + strings.Repeat("&", maxFallback)})
		assert.True(t, strings.HasSuffix(text, "&amp;…"), "ends in %q", text[len(text)-12:])
	}
}

func TestAnyMessageIsInsideSlacksLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune("ab \n&<>é🔥")
	text := func() string {
		lengths := []int{0, 1, 75, 76, 150, 151, 2000, 2001, 3000, 3001, 9000}
		runes := make([]rune, lengths[random.IntN(len(lengths))])
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for range 25 {
		message := notify.Message{Title: text(), Paragraphs: []string{"Never empty."}, Buttons: notify.Verbs[:random.IntN(7)], Incident: 1}
		for range random.IntN(25) {
			message.Fields = append(message.Fields, notify.Field{Label: text(), Value: text()})
		}
		for range random.IntN(60) {
			message.Paragraphs = append(message.Paragraphs, text())
		}
		for range random.IntN(30) {
			message.Links = append(message.Links, notify.Link{Label: text(), URL: "https://example.com/" + strings.Repeat("x", random.IntN(3300))})
		}
		assert.Len(t, shown(t, message).Buttons, len(message.Buttons))
	}
}

func TestAPostWhoseAnswerWasLostArrivesOnce(t *testing.T) {
	for _, where := range []string{"channel", "thread"} {
		t.Run(where, func(t *testing.T) {
			fake, client := workspace(t)
			parent, err := client.Post(t.Context(), notify.Notification{To: notify.Destination{Channel: alerts}, Key: "another", Message: alert().Message})
			require.NoError(t, err)
			post, firstTry := alert(), time.Now()
			if where == "thread" {
				post.Thread = parent
			}
			fake.FailAfterEffect(1, http.StatusBadGateway)
			_, err = client.Post(t.Context(), post)
			requireRetried(t, err)

			// Another process retries: it knows no channel's ID, and the bot has not joined.
			post.FirstTriedAt = firstTry
			ref, err := unpaced(fake).Post(t.Context(), post)
			require.NoError(t, err)
			messages := fake.Messages()
			require.Len(t, messages, 2)
			assert.Equal(t, notify.MessageRef{Channel: parent.Channel, Timestamp: messages[1].Timestamp}, ref)

			post.Key = "one that never arrived"
			_, err = client.Post(t.Context(), post)
			require.NoError(t, err)
			assert.Len(t, fake.Messages(), 3)
		})
	}
}

func TestAnEarlierTryIsFoundBeyondTheFirstPage(t *testing.T) {
	fake, client := workspace(t)
	post := alert()
	post.FirstTriedAt = time.Now()
	first, err := client.Post(t.Context(), post)
	require.NoError(t, err)
	for range historyPageSize {
		_, err := client.Post(t.Context(), notify.Notification{To: notify.Destination{Channel: alerts}, Message: notify.Message{Title: "Chatter"}})
		require.NoError(t, err)
	}
	again, err := client.Post(t.Context(), post)
	require.NoError(t, err)
	assert.Equal(t, first, again)
	assert.Len(t, fake.Messages(), historyPageSize+1)
}

func TestARetryWaitsForAFailingLookupButNotForAForbiddenOne(t *testing.T) {
	post := alert()
	post.FirstTriedAt = time.Now()
	for _, scope := range []string{"channels:read", "channels:join", "channels:history"} {
		fake, client := workspace(t)
		fake.RevokeScope(scope)
		_, err := client.Post(t.Context(), post)
		require.NoError(t, err, "without %s", scope)
		assert.Len(t, fake.Messages(), 1)
	}

	fake, client := workspace(t)
	fake.FailNext(1, http.StatusInternalServerError, "conversations.history")
	_, err := client.Post(t.Context(), post)
	requireRetried(t, err)
	assert.Empty(t, fake.Messages())
}
