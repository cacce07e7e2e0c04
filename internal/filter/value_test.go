package filter

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

const delicate = `{"z":1.10,"id":12345678901234567890,"e":1E+3,"neg":-0,"huge":1e999,"n":7,"s":"<é&>\n\"","no":null,` +
	`"o":{"b":"\u00e9\ud800","a":[1.0,true],"b":2},"items":[{"p":0.50},{"p":2}]}`

func written(expression string, as Encoding, payload string) (string, error) {
	at := time.Date(2026, 1, 2, 4, 4, 5, 678901234, time.FixedZone("", 3600))
	text, err := Write(expression, as, webhook.Outgoing{ID: "d1", Name: "order.paid", Tenant: "acme", AcceptedAt: at, Payload: []byte(payload)})
	return string(text), err
}

func TestWhatAnExpressionGivesAsJSON(t *testing.T) {
	for expression, want := range map[string]string{
		`payload`:   delicate,
		`payload.o`: `{"b":"\u00e9\ud800","a":[1.0,true],"b":2}`,
		`[payload.z, payload.id, payload.e, payload.neg, payload.huge, payload.n]`:                        `[1.10,12345678901234567890,1E+3,-0,1e999,7]`,
		`[string(payload.z), string(payload.id), string(payload.n)]`:                                      `["1.10","12345678901234567890","7"]`,
		`{"z": payload.s, "m": payload.no, "a": {"y": 1, "x": 2u}}`:                                       `{"z":"<é&>\n\"","m":null,"a":{"y":1,"x":2}}`,
		`{event: 1, "z": 2, "a" + "b": 3}`:                                                                `{"z":2,"ab":3,"order.paid":1}`,
		`{?"a": payload.?n, ?"b": payload.?absent, "c": payload.?absent}`:                                 `{"a":7,"c":null}`,
		`payload.items.map(i, {"price": i.p, "of": payload.n})`:                                           `[{"price":0.50,"of":7},{"price":2,"of":7}]`,
		`payload.items.filter(i, i.p < 1) + payload.o.a`:                                                  `[{"p":0.50},1.0,true]`,
		`[{"c": 1, "a": 2, "b": 3}.map(k, k), payload.o.map(k, k)]`:                                       `[["c","a","b"],["a","b"]]`,
		`[payload.z * 2.0, -payload.z, 3.0 + payload.z, payload.z == 1.1, int(payload.z), payload.n / 2]`: `[2.2,-1.1,4.1,true,1,3]`,
		`[delivery_id, tenant, timestamp, int(timestamp), timestamp - timestamp, b"a"]`:                   `["d1","acme","2026-01-02T03:04:05.678901Z",1767323045,"0s","YQ=="]`,
		`[event.upperAscii().replace(".", "_"), event.split(".")[1], ["a", "b"].join("-")]`:               `["ORDER_PAID","paid","a-b"]`,
		`[has(payload.no), "n" in payload, size(payload.items), payload.o == payload.o, {} == {}, {}]`:    `[true,true,2,true,true,{}]`,
	} {
		require.NoError(t, CheckValue(expression, JSON), expression)
		for range 20 { // since Go walks a map in another order each time
			got, err := written(expression, JSON, delicate)
			require.NoError(t, err, expression)
			require.Equal(t, want, got, expression)
		}
	}
}

func TestMoneyIsReckonedInDecimals(t *testing.T) {
	for cents := range 3000 {
		total := strconv.FormatFloat(float64(cents)/100, 'f', -1, 64) // as 19.9, and as 20
		got, err := written(`[int(payload.total * 100), int(payload.total * 100.0), payload.cents / 100.0, payload.total + 0.1 - 0.1]`,
			JSON, fmt.Sprintf(`{"total":%s,"cents":%d}`, total, cents))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf("[%d,%[1]d,%s,%[2]s]", cents, total), got)
	}
}

func TestFormsAndText(t *testing.T) {
	form, err := written(`{"z": payload.z, "a b": payload.s, "none": payload.no, "word": "null", "list": payload.o.a}`, Form, delicate)
	require.NoError(t, err)
	assert.Equal(t, "z=1.10&a+b=%3C%C3%A9%26%3E%0A%22&word=null&list=%5B1.0%2Ctrue%5D", form)

	text, err := written(`"Total " + string(payload.z) + payload.s`, Text, delicate)
	require.NoError(t, err)
	assert.Equal(t, "Total 1.10<é&>\n\"", text)
}

func TestAFailureSaysWhyAndQuotesNoPayload(t *testing.T) {
	const payload = `{"s":"hunter2","n":1,"list":[1,2,3,4,5,6,7,8,9,10]}`
	tenfold := func(times int) string { return "[payload]" + strings.Repeat(".map(x, payload.list.map(_, x))", times) }
	for _, test := range []struct {
		expression string
		as         Encoding
		want       string
	}{
		{`payload.order.id`, JSON, `the payload has no "order" there`},
		{`{"a": 1}[payload.s]`, JSON, "lacks a key"},
		{`int(payload.s)`, JSON, "not of the type or form"},
		{`{payload.n: 1}`, JSON, "a key that is not a string"},
		{`1.0 / 0.0`, JSON, "infinite"},
		{`type(payload)`, JSON, "cannot be written"},
		{`payload.s`, Form, "it gave a string, and not a map"},
		{`payload.n`, Text, "it gave a int, and not a string"},
		{tenfold(12), JSON, "over the limit of 64 KiB"},
		{`{"a": ` + tenfold(12) + `}`, Form, "over the limit of 64 KiB"},
		{`payload.s` + strings.Repeat(`.replace("", "0123456789")`, 12), Text, "more work than"},
		{strings.Repeat("payload.list.map(x, ", 7) + "x" + strings.Repeat(")", 7), JSON, "more work than"},
	} {
		require.NoError(t, CheckValue(test.expression, test.as), test.expression)
		_, err := written(test.expression, test.as, payload)
		require.ErrorContains(t, err, test.want, test.expression)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTheLargestPayloadPassesThrough(t *testing.T) {
	payload := `{"items":[` + strings.Repeat(`{"é":1},`, webhook.MaxPayloadBytes/9-2) + `{}]}`
	for _, as := range []Encoding{JSON, Form} {
		got, err := written(`{"first": payload.items[0], "all": payload.items}`, as, payload)
		require.NoError(t, err)
		assert.Greater(t, len(got), len(payload))
	}
}

func TestWhatTheCheckRefusesOfAValue(t *testing.T) {
	assert.ErrorContains(t, CheckValue(`An invoice was paid`, Text), "write its plain words in double quotes")
	assert.ErrorContains(t, CheckValue(`[1]`, Form), "gives a list(int), and not a map")
	assert.ErrorContains(t, CheckValue(`{"at": now}`, JSON), "'now' is not a known name")
	assert.ErrorContains(t, CheckValue(`event.replace("a", payload.s)`, JSON), "gives replace a text that is worked out")
	assert.ErrorContains(t, Check(`tenant == "a"`), "not a known name", "a filter's verdict is shared by an event's deliveries")
}
