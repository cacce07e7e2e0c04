package filter

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMistakeIsNamedInPlainWords(t *testing.T) {
	for expression, want := range map[string]string{
		`payload.amount >`:           ": it ends too soon;",
		`(payload.amount > 1`:        ": it ends too soon;",
		`payload.amount = 1`:         ": one = is no test, so write ==;",
		`event == "paid`:             ": a quotation mark is not closed;",
		`event == "a" and event > 1`: ": 'and' is not expected there;",
		`amount > 100`:               ": 'amount' is not a known name;",
		`event > 100`:                ": > does not work on (string, int);",
	} {
		assert.ErrorContains(t, Check(expression), want, expression)
	}
}
