package web

import (
	"fmt"
	"math"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// tally sums some steps.
type tally struct {
	Met, Breached                             int64
	Delivered, Failed, Canceled               int64
	Timed, LatencySumMillis, LatencyMaxMillis int64
}

func (t *tally) add(step *v1.OutcomeStep) {
	t.Met += step.GetMet()
	t.Breached += step.GetBreached()
	t.Delivered += step.GetDelivered()
	t.Failed += step.GetFailed()
	t.Canceled += step.GetCanceled()
	t.Timed += step.GetTimed()
	t.LatencySumMillis += step.GetLatencySumMillis()
	t.LatencyMaxMillis = max(t.LatencyMaxMillis, step.GetLatencyMaxMillis())
}

// priorityHealth is one priority's promise, how it was kept, and what waits.
type priorityHealth struct {
	*v1.PriorityBacklog
	tally
}

func prioritiesHealth(backlog []*v1.PriorityBacklog, steps []*v1.OutcomeStep) []priorityHealth {
	all := make([]priorityHealth, len(backlog))
	for i, waiting := range backlog {
		all[i].PriorityBacklog = waiting
		for _, step := range steps {
			if step.GetPriority() == waiting.GetPriority() {
				all[i].add(step)
			}
		}
	}
	return all
}

// Attained is the share of SLAs that were met, or empty if none was decided.
func (h priorityHealth) Attained() string {
	return percent(h.Met, webhook.Judged(h.Met, h.Breached, h.Failed))
}

// Tone is bad for any critical breach, since each one needs a post-mortem.
func (h priorityHealth) Tone() tone {
	decided := webhook.Judged(h.Met, h.Breached, h.Failed)
	switch {
	case decided == 0:
		return neutral
	case h.Met == decided:
		return good
	case h.GetPriority() == v1.Priority_PRIORITY_CRITICAL && h.Breached > 0, float64(h.Met)/float64(decided) < 0.99:
		return bad
	default:
		return warning
	}
}

// percent rounds down, so that one breach in a million never reads as 100%. It is empty for a share of nothing.
func percent(part, whole int64) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%g%%", math.Floor(float64(part)*10000/float64(whole))/100)
}
