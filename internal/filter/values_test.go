package filter

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLargeNumbersAreComparedWithAllTheirDigits(t *testing.T) {
	const payload = `{"a": 10000000000000000001, "b": 10000000000000000002, "c": 1.0000000000000000001e19, "low": -100000000000000000001,
		"id": 9007199254740993, "same": 9007199254740993.0, "list": [10000000000000000002], "huge": 1e400, "huger": 2e400, "wei": 2000000000000000000000}`
	for _, expression := range []string{
		`payload.a != payload.b`, `payload.a < payload.b`, `payload.b >= payload.a`, `!(payload.b <= payload.a)`, `payload.a == payload.c`,
		`payload.a == 10000000000000000001u`, `10000000000000000002u != payload.a`, `10000000000000000002u > payload.a`,
		`"é" != "" && payload.a == 10000000000000000001.0`, `payload.a != 10000000000000000002.0`, `payload.a > 1e19`, `1.5 < payload.a && 7 < payload.a`,
		"true &&\n payload.low == -100000000000000000001.0", `payload.low < - 100000000000000000000.0`,
		`payload.id == payload.same`, `payload.id != 9007199254740992.0`, `payload.huge < payload.huger`,
		`!(payload.a in payload.list)`, `payload.b in payload.list`, `10000000000000000002u in payload.list`, `[payload.a] != payload.list`,
		`string(payload.a) == "10000000000000000001"`, `uint(payload.a) % 10u == 1u`, `type(payload.a) == double`, `payload.a != "a" && payload.a != null`,
		`payload.wei / 1e18 == 2000.0`, `2.0 * double(payload.wei) == 4e21`, `1.0 + payload.wei - payload.wei == 0.0`, `-payload.wei < 0.0`,
	} {
		assert.Equal(t, Verdict{Passes: true}, verdictOf(t, expression, []byte(payload)), expression)
	}
	assert.NotEmpty(t, verdictOf(t, `payload.a > "a"`, []byte(payload)).Failure)
	assert.ErrorContains(t, Check(`payload.a == 10000000000000000001`), "too large for an int, at character 14; end it in .0")
}

func TestAFilterThatTripsOnANullTakesItForMissing(t *testing.T) {
	const payload = `{"amount": null, "user": null, "tags": null, "lines": [{"price": null}, {"price": 5}]}`
	for expression, want := range map[string]Verdict{
		`event == "invoice.paid" && has(payload.amount) && payload.amount > 100`: {},
		`has(payload.user) && payload.user.name == "a"`:                          {},
		`has(payload.tags) && "a" in payload.tags`:                               {},
		`has(payload.user) && payload.user.startsWith("a")`:                      {},
		`!has(payload.amount) || payload.amount > 100`:                           {Passes: true},
		`payload.?amount.orValue(0) < 5`:                                         {Passes: true},
		`payload.lines.all(l, !has(l.price) || l.price > 1)`:                     {Passes: true},
		`has(payload.amount) && payload.amount == null`:                          {Passes: true},
		`payload.amount != null && payload.amount > 100`:                         {},
		`payload.amount > 100`:                                                   {Failure: `the payload has no "amount" there; test for it first, with has()`},
	} {
		assert.Equal(t, want, verdictOf(t, expression, []byte(payload)), expression)
	}
}
