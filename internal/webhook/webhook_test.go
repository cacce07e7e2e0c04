package webhook_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestEnvelopeSignsToThePublishedVector(t *testing.T) {
	accepted := time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.UTC).In(time.FixedZone("", 3600))
	mac := hmac.New(sha256.New, []byte("test-secret"))
	mac.Write(webhook.EnvelopeBody.Wrap(webhook.Outgoing{
		ID: "3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b", Name: "agent.status", AcceptedAt: accepted, Payload: []byte(`{"agent_id":"a1","new_status":"running"}`),
	}, "").Bytes())
	require.Equal(t, "8df9c920f0d54f539a118f617e22cc1f7c53e84c078b28f636bdc8280f5acb93", hex.EncodeToString(mac.Sum(nil)))
}

func TestAnyAcceptedNameSurvivesTheEnvelope(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a.\"\\<&é\u2028\n\x00 ")
	for range 2000 {
		name := "x"
		for range random.IntN(6) {
			name += string(alphabet[random.IntN(len(alphabet))])
		}
		if _, err := (webhook.Event{Name: name, Payload: []byte("1")}).Normalize(); err == nil {
			var body struct{ Event string }
			require.NoError(t, json.Unmarshal(webhook.EnvelopeBody.Wrap(webhook.Outgoing{ID: "id", Name: name, Payload: []byte("1")}, "").Bytes(), &body))
			require.Equal(t, name, body.Event)
		}
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
func quoted(size int) string  { return `"` + strings.Repeat("[", size-2) + `"` }

func TestOnlyInsignificantSpaceLeavesAPayload(t *testing.T) {
	for _, payload := range []string{
		`{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>"}`, `"a \" \u00e9 \/"`,
		nested(webhook.MaxPayloadDepth), quoted(webhook.MaxPayloadBytes),
	} {
		event, err := webhook.Event{Name: "e", Payload: []byte(strings.ReplaceAll(payload, ",", " ,\n\t"))}.Normalize()
		require.NoError(t, err)
		require.Equal(t, payload, string(event.Payload))
		require.Equal(t, webhook.Normal, event.Priority)
	}
}

func TestABadEventIsRefusedByField(t *testing.T) {
	for want, event := range map[string]webhook.Event{
		"event: is empty":               {},
		"event: holds a control":        {Name: "a\r\nb"},
		"event: is 201 bytes":           {Name: strings.Repeat("e", 201)},
		"priority: 9":                   {Name: "e", Priority: 9},
		`tenant: "a.b"`:                 {Name: "e", Tenant: "a.b"},
		"idempotency_key: begins":       {Name: "e", IdempotencyKey: " k"},
		"payload: is empty":             {Name: "e"},
		"payload: is not valid JSON":    {Name: "e", Payload: []byte("{} {}")},
		"payload: is not valid UTF-8":   {Name: "e", Payload: []byte("\"\xff\"")},
		"payload: nests deeper":         {Name: "e", Payload: []byte(nested(webhook.MaxPayloadDepth + 1))},
		"1048577 bytes; the limit is 1": {Name: "e", Payload: []byte(quoted(webhook.MaxPayloadBytes + 1))},
	} {
		_, err := event.Normalize()
		assert.ErrorContains(t, err, want)
	}
}

func TestFiltersMatching(t *testing.T) {
	require.Equal(t, []string{"*", "a.b.c", "a.*", "a.b.*"}, webhook.FiltersMatching("a.b.c"))
}

func TestDurationsReadBackAsWritten(t *testing.T) {
	for _, text := range []string{"0s", "500ms", "30s", "1m30s", "10m", "1h", "1h10m", "72h", "30d"} {
		duration, err := webhook.ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, text, webhook.FormatDuration(duration))
	}
	for _, text := range []string{"", "5", "-1d", "999999d"} {
		_, err := webhook.ParseDuration(text)
		require.Error(t, err, text)
	}
}

func TestSecretsAndStrangersTextAreSafeToShow(t *testing.T) {
	endpoint := webhook.Endpoint{Secret: "hush", Headers: map[string]webhook.Secret{"X": "hush"}}
	assert.NotContains(t, fmt.Sprintf("%v %+[1]v %#[1]v %q", endpoint, endpoint.Secret), "hush")
	assert.Equal(t, "`'é\\x1b[2J\\n\\u202e`", webhook.Code("`é\x1b[2J\n\u202e"))
	assert.Equal(t, "éé…", webhook.Shorten("éééé", 3))
}
