package web

import (
	"cmp"
	"slices"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const shownAttempts = 5

// logged is a delivery in a list, with its last few attempts.
type logged struct{ *v1.Delivery }

// statusWords are those of the log, which on-call also reads.
var statusWords = map[v1.DeliveryStatus]webhook.Status{
	v1.DeliveryStatus_DELIVERY_STATUS_PENDING:   webhook.Pending,
	v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED: webhook.Delivered,
	v1.DeliveryStatus_DELIVERY_STATUS_FAILED:    webhook.Failed,
	v1.DeliveryStatus_DELIVERY_STATUS_CANCELED:  webhook.Canceled,
}

// Badge is its status.
func (l logged) Badge() state {
	return state{string(statusWords[l.GetStatus()]), deliveryStates[l.GetStatus()].Tone}
}

// Latest is the attempts that a list has room for.
func (l logged) Latest() []*v1.Attempt { return l.GetAttempts()[l.Earlier():] }

// Earlier counts the attempts before those.
func (l logged) Earlier() int { return max(0, len(l.GetAttempts())-shownAttempts) }

// LastWord is what the last failed attempt was told, or why it was told nothing.
func (l logged) LastWord() string {
	for _, attempt := range slices.Backward(l.GetAttempts()) {
		if webhook.Kind(attempt.GetResult()) != webhook.Success {
			return webhook.Shorten(cmp.Or(attempt.GetDetail(), attempt.GetResponse()), 160)
		}
	}
	return ""
}

func attemptState(a *v1.Attempt) state {
	result := webhook.Result{Kind: webhook.Kind(a.GetResult()), StatusCode: int(a.GetStatusCode())}
	return state{result.Summary(), explain(a.GetResult(), a.GetStatusCode(), "").Tone}
}

// group is all the deliveries that are amiss in one way, and the newest few of them.
// Each way has its own, so that many of one hide none of another.
type group struct {
	Title, Scope string
	// Command lists them.
	Command string
	Total   int
	Shown   []logged
}

type failures struct {
	Groups []group
	// FailedElsewhen counts those that stand failed, and were accepted outside the range.
	FailedElsewhen int32
	failed         int32
}

func failuresOf(overview *v1.FailureOverview, q query) failures {
	const inRange, now = "accepted in this range", "now"
	list := "hookgov delivery list"
	if q.Service != "" {
		list += " --endpoint " + q.Service
	}
	if q.Team != "" {
		list += " --team " + q.Team
	}
	found := failures{failed: overview.GetFailedTotal()}
	found.FailedElsewhen = max(0, found.failed-overview.GetFailed().GetTotal())
	add := func(title, scope, flags string, sample *v1.DeliverySample) {
		if sample.GetTotal() == 0 {
			return
		}
		next := group{Title: title, Scope: scope, Command: list + " " + flags, Total: int(sample.GetTotal())}
		for _, d := range sample.GetNewest() {
			next.Shown = append(next.Shown, logged{d})
		}
		found.Groups = append(found.Groups, next)
	}
	add("Still failed", inRange, "--status failed", overview.GetFailed())
	add("Waiting after a failed request", now, "--status pending", overview.GetRetrying())
	add("Waiting, with their SLA breached", now, "--status pending --breached", overview.GetPendingBreached())
	add("Delivered, with their SLA breached", inRange, "--status delivered --breached", overview.GetDeliveredBreached())
	return found
}
