package filter

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheck(t *testing.T) {
	for expression, want := range map[string]string{
		`payload.amount >`:           "is not valid CEL, at character 17",
		`amount > 1`:                 "'amount' is not a known name",
		`event + "s"`:                "gives a string, and not true or false",
		`event.matches("(")`:         "invalid matches argument",
		"true\x00":                   "holds a control character",
		strings.Repeat("(", 100):     "recursion",
		hardToCompile["sums"]:        "over the limit of 100 empty lists",
		`payload.tags.map(t, t)`:     "and not true or false",
		strings.Repeat("true", 1000): "the limit is 2000",

		`matches("x", "[a-z]{1000}[a-z]{1000}[a-z]{1000}")`:                  "over the limit of 2000 parts",
		`event.matches("(?i)` + strings.Repeat(`[a-\\x{1ffff}]`, 100) + `")`: "over the limit of 500000 steps",
	} {
		assert.ErrorContains(t, Check(expression), want)
	}
	assert.NoError(t, Check("event == 'a' ||\r\n\tpayload.live"))
}

func TestJudge(t *testing.T) {
	const payload = `{"amount":150,"rate":1.5,"id":9007199254740993,"user":{"name":"hush"},"tags":["a","b"],"none":null}`
	for expression, want := range map[string]Verdict{
		`event == "invoice.paid" && payload.amount > 100`:                                                {Passes: true},
		`payload.amount > 149.5 && payload.rate > 1`:                                                     {Passes: true},
		`payload.id == 9007199254740992`:                                                                 {},
		`payload.id % 2 == 1 && payload.none == null`:                                                    {Passes: true},
		`"b" in payload.tags && !has(payload.user.email)`:                                                {Passes: true},
		`payload.?region.orValue("us") == "eu"`:                                                          {},
		`event.matches("^invoice\\.") && !matches(payload.user.name, "^x")`:                              {Passes: true},
		`payload.amount.matches("1")`:                                                                    {Failure: "a value in the payload is not of the type or form that it expects"},
		`payload.region == "eu"`:                                                                         {Failure: `the payload has no "region" there; test for it first, with has()`},
		`payload[payload.user.name] == 1`:                                                                {Failure: "the payload lacks a key or an item that it reads; test for that first"},
		`timestamp(payload.user.name) > timestamp(0)`:                                                    {Failure: "a value in the payload is not of the type or form that it expects"},
		`payload.tags != ["a"] && payload.user == {"name": "hush"}`:                                      {Passes: true},
		`payload.amount == 150.0 && 150.0 in [payload.amount] && "name" in payload.user`:                 {Passes: true},
		`payload.user.exists(k, payload.user[k] == "hush") && payload.tags[0] + "x" == "ax"`:             {Passes: true},
		`payload.?user.optMap(u, u.name).orValue("") == "hush" && type(payload.rate) == double`:          {Passes: true},
		`payload.tags.filter(t, t < "b").map(t, size(t)) == [1] && payload.tags.exists_one(t, t == "a")`: {Passes: true},
		`payload.region == "eu" || payload.tags[?5].orValue("z") == "z"`:                                 {Passes: true},
		`payload.amount`: {Failure: "it gave neither true nor false; compare the value with something"},
	} {
		assert.Equal(t, want, verdictOf(t, expression, []byte(payload)), expression)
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
		`payload.list.all(a, payload.list == payload.list)`,
		`payload.list.all(a, timestamp(a).getHours("Europe/Paris") >= 0)`,
		`payload.list.all(a, {payload.text: 1}.size() == 1)`,
		`[[1]` + strings.Repeat(`.map(x, [x, x, x])`, 24) + `].all(a, a == a)`,
		doubling("payload.text"), doubling("payload.list"),
		`[[1]]` + strings.Repeat(`.map(x,x+x+x+x)`, 20) + `.all(x,x.exists(y,y==2))`,
		`[[1]]` + strings.Repeat(`.map(x,x+x+x+x+x+x+x+x)`, 20) + `.map(x,x+x+x+x).all(x,[1,2,3] in x)`,
		`[payload.list.map(a, optional.of(a))].all(l, payload.list.all(a, l.unwrapOpt().size() > 0))`,
	} {
		assert.Contains(t, verdictOf(t, expression, payload).Failure, "more work than a filter may", expression)
	}
	for _, expression := range []string{`payload.list.exists(a, a == 2)`, `payload.list.filter(a, a == 1).size() == 4999`, `!payload.text.contains("y")`, `payload.text.matches("^x+$")`} {
		assert.Equal(t, Verdict{Passes: true}, verdictOf(t, expression, payload), expression)
	}
}

func TestALoopOverAMapPaysForItsKeys(t *testing.T) {
	const expression = `payload.l.all(x, payload.o.all(k, true))`
	payload := `{"l":[0` + strings.Repeat(",0", 1000) + `],"o":{"` + strings.Repeat("k", 400_000) + `":1}}`
	verdicts, _ := Judge("e", []byte(payload), expression)
	assert.Contains(t, verdicts[expression].Failure, "500000 steps")
}

// Whatever a filter builds, and whatever it then does with that, it allocates little.
func TestNoOperationIsFreeOnAHugeValue(t *testing.T) {
	uses := []string{
		`x == x`, `x != [x]`, `x in [x]`, `1 in x`, `x + x`, `x < x`, `x - x`, `-x`, `!x`, `x && x`, `x ? 1 : 2`, `size(x)`, `type(x)`, `string(x)`, `int(x)`,
		`x[x]`, `x[?x]`, `{1: 1}[x]`, `x.a`, `x.?a`, `has(x.a)`, `{x: 1}`, `{x: 1}[x]`, `[?x]`, `{?1: x}`, `{?x: x}`, `x.matches(x)`, `x.contains(x)`,
		`x.value()`, `x.hasValue()`, `x.or(x)`, `x.orValue(x)`, `x.first()`, `x.last()`, `[x].unwrapOpt()`, `optional.unwrap([x])`,
		`optional.ofNonZeroValue(x)`, `x.optMap(y, y)`, `x.map(y, y)`, `x.getHours(x)`, `timestamp(x)`,
	}
	for _, growth := range []string{`[x,x]`, `x+x`, `{1:x,2:x}`, `optional.of([x,x])`} {
		for _, use := range uses {
			expression := `[[1]]` + strings.Repeat(`.map(x,`+growth+`)`, 22) + `.map(x,` + use + `).size() > 0`
			require.NoError(t, Check(expression), expression)
			assert.Less(t, allocatedBy(func() { Judge("e", []byte("{}"), expression) }), uint64(60<<20), "%s, of %s", use, growth)
		}
	}
}

func TestMeteredOperationsKeepTheirMeaning(t *testing.T) {
	for _, expression := range []string{
		`payload.a + [3] + [] == [1, 2, 3]`, `1 + 2 == 3 && "a" + "b" == "ab" && 0.5 + 1.0 == 1.5`, `timestamp(0) + duration("1s") == timestamp(1)`,
		`[?payload.?a, ?payload.?b] == [[1, 2]]`, `{?"a": payload.?a, ?"b": payload.?b}.size() == 1`,
		`optional.unwrap([optional.of(1), optional.none()]) == [1]`, `[payload.?b].unwrapOpt() == []`,
		`payload.?b.or(optional.ofNonZeroValue(0)).orValue(7) == 7`, `payload.a.first().optMap(n, n + 1).value() == 2`,
	} {
		assert.Equal(t, Verdict{Passes: true}, verdictOf(t, expression, []byte(`{"a": [1, 2]}`)), expression)
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func verdictOf(t *testing.T, expression string, payload []byte) Verdict {
	require.NoError(t, Check(expression), expression)
	verdicts, _ := Judge("invoice.paid", payload, expression)
	return verdicts[expression]
}

func manyItems(count int) []byte {
	return []byte(`{"items":[` + strings.Repeat(`{"sku":"a","n":1},`, count-1) + `{"sku":"wanted","n":1}]}`)
}

func TestAVerdictAndItsCostAreTheSameUnderLoad(t *testing.T) {
	const expression = `payload.items.exists(item, item.sku == "wanted")`
	payload := manyItems(8000)
	_, alone := Judge("e", payload, expression)
	var callers sync.WaitGroup
	for range 64 {
		callers.Go(func() {
			verdicts, steps := Judge("e", payload, expression)
			assert.Equal(t, Verdict{Passes: true}, verdicts[expression])
			assert.Equal(t, alone, steps)
		})
	}
	callers.Wait()
}

func TestCostlyFiltersLeaveAPlainOneItsVerdict(t *testing.T) {
	costly := func(n int) string {
		return fmt.Sprintf(`payload.items.all(a, payload.items.all(b, a.n + b.n > -%d))`, n)
	}
	const plain = `payload.items[0].sku == "a"`
	verdicts, steps := Judge("e", manyItems(1000), costly(1), costly(2), costly(3), plain)
	assert.Contains(t, verdicts[costly(1)].Failure, "500000 steps")
	assert.Contains(t, verdicts[costly(3)].Failure, "its tenant's other filters")
	assert.Equal(t, Verdict{Passes: true}, verdicts[plain])
	assert.Less(t, steps, 2*MaxSteps)
}

// hardToCompile have types, or a grammar, whose plain reading takes time that doubles with each repeat.
var hardToCompile = map[string]string{
	"map of maps":  `[1]` + strings.Repeat(`.map(x,{x:x})`, 24) + `.size()>0`,
	"optional map": `optional.of(1)` + strings.Repeat(`.optMap(x,{x:x})`, 24) + `.hasValue()`,
	"nested loops": strings.Repeat(`[{event:event}].all(event,`, 9) + `true` + strings.Repeat(`)`, 9),
	"empty lists":  `[` + strings.Repeat(`[],`, 660) + `].size()>0`,
	"empty maps":   `[` + strings.Repeat(`{},`, 660) + `].size()>0`,
	"sums":         `[` + strings.Repeat(`[]+[]+[]+[]+[]+[],`, 105) + `].size()>0`,
	"deep maps":    `[` + strings.Repeat(`{{{{{{}:{}}:{}}:{}}:{}}:{}}=={},`, 60) + `].size()>0`,
	"full sums":    `[` + strings.Repeat(`[1]+[1]+[1]+[1],`, 120) + `].size()>0`,
	"comparisons":  `[` + strings.Repeat(`1==1,`, 390) + `].size()>0`,
	"indexes":      `[` + strings.Repeat(`payload[0][0][0][0][0][0][0][0][0][0][0][0][0][0],`, 39) + `].size()>0`,
	"brackets":     strings.Repeat(`(((((((((a?(`, 160),
	"patterns":     `event.matches("` + strings.Repeat(`(a{30}){30}`, 170) + `")`,
}

func TestCompilingIsBounded(t *testing.T) {
	for name, expression := range hardToCompile {
		allocated := allocatedBy(func() {
			if Check(expression) == nil {
				Judge("e", []byte("{}"), expression)
			}
		})
		assert.Less(t, allocated, uint64(200<<20), name)
	}
}

func BenchmarkCheck(b *testing.B) {
	for name, expression := range hardToCompile {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = Check(expression)
			}
		})
	}
}

func BenchmarkJudge(b *testing.B) {
	payload := manyItems(8000)
	for name, expression := range map[string]string{
		"one walk":    `payload.items.exists(item, item.sku == "wanted")`,
		"loops":       `payload.items.all(a, payload.items.all(b, a.n + b.n > 0))`,
		"comparisons": `payload.items.all(a, payload.items == payload.items)`,
		"searches":    `payload.items.all(a, !({"sku": "b", "n": 1} in payload.items))`,
		"errors":      `payload.items.exists(a, payload.items.exists(b, b.absent))`,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Judge("e", payload, expression)
			}
		})
	}
}
