package outbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/outbox"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestOneValueMayHoldSeveralURLs(t *testing.T) {
	const first, second = "postgres://u:pa,ss@one:5432,two:5432/shop", "postgresql://db/crm?options=-c%20a=b"
	for given, want := range map[webhook.Secret][]webhook.Secret{
		first:                         {first},
		first + "," + second:          {first, second},
		first + ", " + second:         {first, second},
		first + "\n" + second + "\n":  {first, second},
		"host=one,two dbname=billing": {"host=one,two dbname=billing"},
	} {
		assert.Equal(t, want, outbox.SplitURLs([]webhook.Secret{given}), given.Reveal())
	}
}
