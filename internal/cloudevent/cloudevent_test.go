package cloudevent

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	ceevent "github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

// structured reads a plain event with more members, which replace any of the same name.
func structured(t *testing.T, members string) webhook.Event {
	t.Helper()
	event, err := ReadFromBatch([]byte(`{"specversion": "1.0", "id": "1", "source": "/shop", "type": "e", ` + members + `}`))
	require.NoError(t, err, members)
	event, err = event.Normalize()
	require.NoError(t, err, members)
	event.Formerly = nil
	return event
}

func headersWith(more ...string) http.Header {
	header := http.Header{"Ce-Specversion": {"1.0"}, "Ce-Id": {"1"}, "Ce-Source": {"/shop"}, "Ce-Type": {"e"}}
	for n := 0; n < len(more); n += 2 {
		header.Set(more[n], more[n+1])
	}
	return header
}

func binary(t *testing.T, body string, headers ...string) webhook.Event {
	t.Helper()
	event, err := Read(headersWith(headers...), []byte(body))
	require.NoError(t, err, headers)
	event, err = event.Normalize()
	require.NoError(t, err, headers)
	event.Formerly = nil
	return event
}

func TestDataIsTheSamePayloadInBothModes(t *testing.T) {
	for _, c := range []struct{ contentType, member, body, want string }{
		{"application/vnd.shop+json", `"data": {"b": 1.0, "a": "<"}`, `{"b": 1.0, "a": "<"}`, `{"b":1.0,"a":"<"}`},
		{"Application/JSON; charset=utf-8", `"data": "{}"`, `"{}"`, `"{}"`},
		{"text/json", `"data": null`, `null`, `null`},
		{"application/json", `"data": null, "data_base64": "WzFd"`, `[1]`, `[1]`},
		{"application/json", `"data_base64": null`, ``, `{}`},
		{"", `"data": "words"`, `"words"`, `"words"`},
		{"application/xml", `"data": "<a b=\"c\"/>"`, `<a b="c"/>`, `"<a b=\"c\"/>"`},
		{"text/plain", `"data": "123"`, `123`, `"123"`},
		{"text/plain;charset=UTF-8", `"data": {"a": 1}`, `{"a": 1}`, `{"a":1}`},
		{"application/octet-stream", `"data_base64": "AP8="`, "\x00\xff", `{"data_base64":"AP8="}`},
		{"application/protobuf", `"data_base64": "YWI="`, "ab", `{"data_base64":"YWI="}`},
		{"text/plain; charset=iso-8859-1", `"data_base64": "/A=="`, "\xfc", `{"data_base64":"/A=="}`},
		{"application/json", `"specversion": "0.3", "datacontentencoding": "base64", "data": "WzFd"`, `[1]`, `[1]`},
	} {
		assert.Equal(t, c.want, string(structured(t, `"datacontenttype": "`+c.contentType+`", `+c.member).Payload), c.member)
		assert.Equal(t, c.want, string(binary(t, c.body, "Content-Type", c.contentType).Payload), c.member)
	}
}

func TestAttributesAreTheSameInBothModes(t *testing.T) {
	for members, headers := range map[string][]string{
		`"source": "https://shop.example/é"`:       {"Ce-Source", "https%3a%2F%2Fshop.example%2F%C3%A9"},
		`"source": "/a%20b"`:                       {"Ce-Source", "/a%2520b"},
		`"source": "/c%20d"`:                       {"Ce-Source", "/c%20d"},
		`"source": "/c%20d#e"`:                     {"Ce-Source", "/c%20d#e"},
		`"type": "x", "id": "a \"b\" \\ €"`:        {"Ce-Type", `"x"`, "Ce-Id", `"a \"b\" \\ %E2%82%AC"`},
		`"id": "100%", "subject": "\"a\" and b"`:   {"Ce-Id", "100%", "Ce-Subject", `"a" and b`},
		`"Tenant": "acme", "endpoint": "acme.crm"`: {"Ce-Tenant", `"acme"`, "Ce-Endpoint", "acme%2Ecrm"},
		`"partitionkey": 7, "subject": null`:       {"Ce-Orderingkey", "7", "Ce-Partitionkey", "8"},

		`"time": "yesterday", "dataschema": "", "my-own": {"a": 1}, "count": 1e99`: {"Ce-Time", "now", "Ce-My-Own", "%FF"},
	} {
		assert.Equal(t, structured(t, members), binary(t, "", headers...), members)
	}
	assert.Equal(t, "x", binary(t, "", "Ce-Type", `"x"`).Name)
	assert.Equal(t, "k", binary(t, "", "Ce-Partitionkey", "k").OrderingKey)
}

func TestNoTwoEventsShareAKey(t *testing.T) {
	long := strings.Repeat("é", 2000)
	seen := map[string]bool{}
	for _, name := range [][2]string{
		{"/a#b", "c"}, {"/a", "b#c"}, {"/a", "b"}, {"/a#", "b"}, {"/a", "#b"}, {"/a", "b "}, {"/a#", "#b"}, {long, "1"}, {long, "2"}, {"/a", long}, {"%", "1"},
	} {
		key := structured(t, `"source": "`+name[0]+`", "id": "`+name[1]+`"`).IdempotencyKey
		assert.False(t, seen[key], name)
		seen[key] = true
	}
	assert.True(t, seen["/a#b"], "a plain one keeps the key that releases have stored")
}

func TestLongAttributesAreKeptApart(t *testing.T) {
	subject := strings.Repeat("s", 300)
	assert.Equal(t, webhook.Refs{"subject": subject}, structured(t, `"subject": "`+subject+`"`).Refs)
	for _, start := range []string{strings.Repeat("é", 2000), " ", `a\n`} {
		first := structured(t, `"subject": "`+start+`1", "partitionkey": "`+start+`1"`)
		second := structured(t, `"subject": "`+start+`2", "partitionkey": "`+start+`2"`)
		assert.NotEqual(t, first.Refs, second.Refs)
		assert.NotEqual(t, first.OrderingKey, second.OrderingKey)
	}
}

func TestRefusalsNameTheAttribute(t *testing.T) {
	const plain = `{"specversion": "1.0", "id": "1", "source": "/shop", "type": "e", `
	for text, want := range map[string]string{
		`[]`:                          "is not a CloudEvent; write one JSON object",
		plain + `"id": null}`:         "since it has no id",
		plain + `"tenant": ["a"]}`:    "tenant: is an object or a list",
		plain + `"data_base64": "?"}`: "data_base64: is not a string of base64",
		plain + `"data": 1, "data_base64": "MQ=="}`: "data_base64: cannot go with data",
		plain + "\"subject\": \"\xff\"}":            "is not valid UTF-8",
	} {
		_, err := ReadFromBatch([]byte(text))
		assert.ErrorContains(t, err, want)
	}
	_, err := Read(headersWith("Ce-Id", "%C0%A0"), nil)
	assert.ErrorContains(t, err, "ce-id: is not valid UTF-8")
}

func TestWhatHookgovSendsIsACloudEvent(t *testing.T) {
	const name = `a "b" \ é`
	at := time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.FixedZone("", 3600))
	for _, payload := range []string{`{"a":1.0}`, `"{}"`, `null`, `[]`} {
		body := webhook.CloudEventsBody.Wrap(webhook.Outgoing{ID: "7", Name: name, AcceptedAt: at, Payload: []byte(payload)}, "/hookgov").Bytes()
		var read ceevent.Event
		require.NoError(t, json.Unmarshal(body, &read))
		assert.NoError(t, read.Validate())
		got := []string{read.SpecVersion(), read.ID(), read.Source(), read.Type(), string(read.Data())}
		assert.Equal(t, []string{"1.0", "7", "/hookgov", name, payload}, got)
		assert.True(t, at.Equal(read.Time()))
	}
	assert.Equal(t, Structured, ModeOf(http.Header{"Content-Type": {webhook.CloudEventsBody.ContentType()}}))
}

func TestAFormerReadingIsKeptOnlyWhereItDiffersAndWasUnambiguous(t *testing.T) {
	formerOf := func(members string) *webhook.Event {
		event, err := ReadFromBatch([]byte(`{"specversion": "1.0", "source": "/shop", "type": "e", ` + members + `}`))
		require.NoError(t, err)
		return event.Formerly
	}
	assert.Nil(t, formerOf(`"id": "1", "subject": "s", "data": {}`))
	assert.Nil(t, formerOf(`"id": "1#2"`))
	assert.Equal(t, "[1]", string(formerOf(`"id": "1", "datacontenttype": "application/a+json", "data": "[1]"`).Payload))
}
