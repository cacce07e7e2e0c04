package delivery

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is whether a queue, at its present rates, will miss a deadline.

// Line is an endpoint's waiting deliveries of one priority.
type Line struct {
	// Behind are those of Waiting that wait for an earlier one with their ordering key.
	Waiting, Behind int
	// Stayed are those that were waiting at the last look too.
	Stayed int
	// Oldest and Newest are when the first and the last began to wait.
	Oldest, Newest time.Time
}

// Queue is an endpoint's lines at one moment.
type Queue struct {
	At    time.Time
	Lines [webhook.Low + 1]Line
	// gone counts those that have left each since the first look.
	gone [webhook.Low + 1]int
}

// Add takes in a part of a line.
func (q *Queue) Add(priority webhook.Priority, part Line) {
	line := &q.Lines[priority]
	line.Waiting += part.Waiting
	line.Behind += part.Behind
	line.Stayed += part.Stayed
	line.Oldest = webhook.Earliest(line.Oldest, part.Oldest)
	line.Newest = webhook.Later(line.Newest, part.Newest)
}

// Looks are those at a queue since it was last empty, the earliest first.
type Looks []Queue

// watchedShare of a deadline is how long a queue is watched before it is judged, so that a burst's first moments do not count as its rate.
const watchedShare = 10

// longestWatch bounds that.
const longestWatch = 2 * time.Minute

// With adds one, and drops those that no forecast needs.
func (l Looks) With(next Queue) Looks {
	if !slices.ContainsFunc(next.Lines[:], func(line Line) bool { return line.Stayed > 0 }) { // it may have been idle since the last
		return Looks{next}
	}
	if len(l) > 0 {
		last := l[len(l)-1]
		for _, priority := range webhook.Priorities {
			next.gone[priority] = last.gone[priority] + max(0, last.Lines[priority].Waiting-next.Lines[priority].Stayed)
		}
	}
	for len(l) > 1 && next.At.Sub(l[1].At) >= longestWatch {
		l = l[1:]
	}
	return append(l, next)
}

// before is the latest that is at least a span before the last, so that the rates are those of the present.
func (l Looks) before(span time.Duration) (Queue, bool) {
	for _, look := range slices.Backward(l[:len(l)-1]) {
		if l[len(l)-1].At.Sub(look.At) >= span {
			return look, true
		}
	}
	return Queue{}, false
}

// Miss is a forecast.
type Miss struct {
	Priority webhook.Priority
	Line
	At time.Time
	// Rate is that at which its line moves, and Needed the least that would keep the deadlines, each in deliveries a second.
	Rate, Needed float64
}

// ByOrder reports whether most of its line wait for an earlier one with their ordering key.
func (m Miss) ByOrder() bool { return 2*m.Behind > m.Waiting }

// Forecast returns the first deadline that a delivery which now waits will miss, if one will.
func (e *Endpoint) Forecast(looks Looks) (first Miss, misses bool) {
	is := looks[len(looks)-1]
	for _, priority := range webhook.Priorities {
		deadline := e.Rules.Priorities[priority].Deadline
		was, watched := looks.before(min(deadline/watchedShare, longestWatch))
		if !watched || is.Lines[priority].Waiting == 0 {
			continue
		}
		if miss, missed := forecastFor(priority, deadline, was, is); missed && (!misses || miss.At.Before(first.At)) {
			first, misses = miss, true
		}
	}
	return first, misses
}

func forecastFor(priority webhook.Priority, deadline time.Duration, was, is Queue) (Miss, bool) {
	span := is.At.Sub(was.At).Seconds()
	// One more is taken to be about to end, so that a queue which has hardly been watched is not taken to stand still.
	least := 1 / span
	var rate, ahead, arrivingAhead, arriving float64
	for _, other := range webhook.Priorities {
		gone := float64(is.gone[other] - was.gone[other])
		came := max(0, gone+float64(is.Lines[other].Waiting-was.Lines[other].Waiting))
		rate += gone / span
		if other < priority {
			ahead += float64(is.Lines[other].Waiting)
			arrivingAhead += came / span
		} else if other == priority {
			arriving = came / span
		}
	}
	line := is.Lines[priority]
	at, missed := line.missAt(ahead, max(rate-arrivingAhead, 0)+least, deadline, is.At)
	toDrain := (ahead + float64(line.Waiting)) / max(line.Newest.Add(deadline).Sub(is.At).Seconds(), 1)
	return Miss{Priority: priority, Line: line, At: at, Rate: max(rate, least), Needed: arrivingAhead + max(arriving, toDrain)}, missed
}

// missAt takes the line to have come evenly, and to go at a rate once those ahead of it have gone.
func (l Line) missAt(ahead, rate float64, deadline time.Duration, now time.Time) (time.Time, bool) {
	spare := func(since time.Time, place float64) float64 {
		return since.Add(deadline).Sub(now).Seconds() - (ahead+place)/rate
	}
	first, last := spare(l.Oldest, 1), spare(l.Newest, float64(l.Waiting))
	switch {
	case first < 0:
		return l.Oldest.Add(deadline), true
	case last < 0:
		along := first / (first - last)
		return l.Oldest.Add(deadline + time.Duration(along*float64(l.Newest.Sub(l.Oldest)))), true
	}
	return time.Time{}, false
}

// MayBeWarned reports whether its queue moves, with no trouble that is told of in another way and no excuse for being late.
func (e *Endpoint) MayBeWarned(now time.Time) bool {
	return !e.Removed && !e.Disabled() && e.Flowing(now) && e.Circuit.Failures == 0 && !e.ExcusedUntil.After(now.Add(-longestWatch))
}

// queueWarningLasts is how long one stands once no forecast renews it.
const queueWarningLasts = 2 * time.Minute

// NeedsQueueWarning reports whether a miss is yet to come, and is news or would soon be forgotten.
func (e *Endpoint) NeedsQueueWarning(miss Miss, now time.Time) bool {
	return miss.At.After(now) && !e.Warnings[incident.QueueLate].Stands(now.Add(queueWarningLasts/2))
}

// WarnOfQueue says when, and what to raise.
func (e *Endpoint) WarnOfQueue(miss Miss, busy Load, now time.Time) {
	forTeam, shared := !e.Rules.Escalation.DigestOnly, false
	var mend string
	switch {
	case e.RateLimit > 0 && e.NextSlotAt.After(now) && e.NextSlotAt.Before(now.Add(2*Lookahead+SlotLength(e.RateLimit))):
		passing := max(0, e.RateLimit-miss.Rate) // those of a higher priority, which never wait
		mend = fmt.Sprintf("Raise its rate_limit from %.3g to at least %.3g.", e.RateLimit, 1.1*(miss.Needed+passing))
		forTeam = forTeam || !e.Ceilings.TenantLimitsRate(e.Endpoint)
	case e.NextSlotAt.After(now):
		mend = "The receiver asks for them to come more slowly. Have its own limit raised."
	case miss.ByOrder():
		mend = "Most wait for an earlier one with their ordering key. Spread them over more keys, or have the receiver answer sooner."
		forTeam = true
	case e.Circumstances(busy, now).AtLimit:
		enough := math.Ceil(1.1 * float64(e.MaxInFlight) * miss.Needed / miss.Rate)
		mend = fmt.Sprintf("Raise its max_in_flight from %d to at least %.0f, or have the receiver answer sooner.", e.MaxInFlight, enough)
	default:
		mend = "The endpoint has room for more requests than we are making. Run hookgov doctor, and add workers or mend them."
		forTeam, shared = true, true
	}
	text := fmt.Sprintf("A %s delivery will miss its deadline in about %s: %s, and %.3g a second go out. %s",
		miss.Priority, roughly(miss.At.Sub(now)), webhook.Count(miss.Waiting, "waits", "wait"), miss.Rate, mend)
	e.warn(incident.QueueLate, Warning{Text: text, Until: now.Add(queueWarningLasts), ForTeam: forTeam, Shared: shared}, now)
}

func roughly(length time.Duration) string {
	switch {
	case length < 2*time.Minute:
		return webhook.Count(int(math.Ceil(length.Seconds())), "second", "seconds")
	case length < 2*time.Hour:
		return webhook.Count(int(math.Round(length.Minutes())), "minute", "minutes")
	}
	return webhook.Count(int(math.Round(length.Hours())), "hour", "hours")
}
