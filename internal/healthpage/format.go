package healthpage

import (
	"fmt"
	"math"

	"github.com/hookgov/hookgov/internal/layout"
	"github.com/hookgov/hookgov/internal/webhook"
)

// percent rounds down, so that one breach in a million never reads as 100%.
func percent(part, whole int64) string {
	return fmt.Sprintf("%g%%", math.Floor(float64(part)*10000/float64(whole))/100)
}

func statusTone(status webhook.Status) layout.Tone {
	return map[webhook.Status]layout.Tone{webhook.Delivered: layout.Good, webhook.Pending: layout.Warning, webhook.Failed: layout.Bad, webhook.Canceled: layout.Neutral}[status]
}

func resultTone(kind webhook.Kind) layout.Tone {
	switch kind {
	case webhook.Success:
		return layout.Good
	case webhook.Interrupted:
		return layout.Neutral
	default:
		return layout.Bad
	}
}
