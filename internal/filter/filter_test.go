package filter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheck(t *testing.T) {
	for expression, want := range map[string]string{
		`payload.amount >`:           "is not valid CEL, at character 17",
		`amount > 1`:                 "undeclared reference to 'amount'",
		`event + "s"`:                "gives a string, and not true or false",
		`event.matches("(")`:         "invalid matches argument",
		"true\x00":                   "holds a control character",
		strings.Repeat("(", 100):     "recursion",
		strings.Repeat("true", 1000): "the limit is 2000",
	} {
		assert.ErrorContains(t, Check(expression), want)
	}
	assert.NoError(t, Check("event == 'a' ||\r\n\tpayload.live"))
}

func TestJudge(t *testing.T) {
	const payload = `{"amount":150,"rate":1.5,"id":9007199254740993,"user":{"name":"hush"},"tags":["a","b"],"none":null}`
	for expression, want := range map[string]Verdict{
		`event == "invoice.paid" && payload.amount > 100`:                   {Passes: true},
		`payload.amount > 149.5 && payload.rate > 1`:                        {Passes: true},
		`payload.id == 9007199254740992`:                                    {},
		`payload.id % 2 == 1 && payload.none == null`:                       {Passes: true},
		`"b" in payload.tags && !has(payload.user.email)`:                   {Passes: true},
		`payload.?region.orValue("us") == "eu"`:                             {},
		`event.matches("^invoice\\.") && !matches(payload.user.name, "^x")`: {Passes: true},
		`payload.amount.matches("1")`:                                       {Failure: "a value in the payload is not of the type or form that it expects"},
		`payload.region == "eu"`:                                            {Failure: `the payload has no "region" there; test for it first, with has()`},
		`payload[payload.user.name] == 1`:                                   {Failure: "the payload lacks a key or an item that it reads; test for that first"},
		`timestamp(payload.user.name) > timestamp(0)`:                       {Failure: "a value in the payload is not of the type or form that it expects"},
		`payload.amount`:                                                    {Failure: "it gave neither true nor false; compare the value with something"},
	} {
		assert.Equal(t, want, Judge("invoice.paid", []byte(payload), expression)[expression], expression)
	}
}

func TestCostIsBounded(t *testing.T) {
	payload := []byte(`{"text":"` + strings.Repeat("x", 500_000) + `","list":[` + strings.Repeat("1,", 4999) + `2]}`)
	doubling := func(of string) string {
		return "[" + of + "].exists(a, " + strings.Repeat("[a+a].exists(a, ", 12) + "0 in a" + strings.Repeat(")", 13)
	}
	for _, expression := range []string{
		`payload.list.all(a, payload.list.all(b, a + b > 0))`,
		`payload.list.map(a, payload.text + payload.text).size() > 0`,
		`payload.list.exists(a, 0 in payload.list)`,
		`payload.list.exists(a, payload.text.contains("y"))`,
		`payload.text.matches("[a-z]{900}0")`,
		`matches("x", "[a-z]{1000}[a-z]{1000}[a-z]{1000}")`,
		doubling("payload.text"), doubling("payload.list"),
	} {
		assert.Contains(t, Judge("e", payload, expression)[expression].Failure, "more work than a filter may", expression)
	}
	for _, expression := range []string{`payload.list.exists(a, a == 2)`, `payload.list.filter(a, a == 1).size() == 4999`, `!payload.text.contains("y")`, `payload.text.matches("^x+$")`} {
		assert.Equal(t, Verdict{Passes: true}, Judge("e", payload, expression)[expression], expression)
	}
}
