package incident

import (
	"math/bits"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// TroubleAge goes up by one each time that the length of its trouble doubles. Failed probes change no count, though the queue
// behind them grows, so this is when its workflow reads the facts again: often at first, and a few times in all over a long outage.
func (i *Incident) TroubleAge() int {
	length := i.LastTroubleAt.Sub(webhook.Later(i.OpenedAt, i.ReopenedAt))
	return bits.Len64(uint64(max(length, 0) / time.Second))
}
