package delivery

import (
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/tenancy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// FailureHistory is what an endpoint remembers of its failing, which a success ends:
//
//	failing ── notify_after ──▶ told ── 4/5 of disable_after ──▶ warned ── the last 1/5 ──▶ disabled
type FailureHistory struct {
	LastFailureAt time.Time
	// ClearedAt is the end of what is not held against it: a pause, or a storm of our own making.
	ClearedAt time.Time
	// Told is the latest news, until a success. It is Disabled too after the endpoint is enabled again.
	Told       webhook.News
	ToldAt     time.Time
	DisabledAt time.Time
	// OnlyOperational says that only operational events have failed, so that telling of it in another could loop.
	OnlyOperational bool
}

// Disabled reports whether nothing is sent or queued for it.
func (s FailureHistory) Disabled() bool { return !s.DisabledAt.IsZero() }

// BlamedSince is when the failing that is held against it began, or zero.
func (s EndpointState) BlamedSince(now time.Time) time.Time {
	cleared := webhook.Later(s.ClearedAt, s.Window.HeldUntil(now))
	if s.FailingSince.IsZero() || !s.LastFailureAt.After(cleared) {
		return time.Time{}
	}
	return webhook.Later(s.FailingSince, cleared)
}

// typeBlamedSince is BlamedSince for the types that fail while others arrive.
func (s EndpointState) typeBlamedSince() (since time.Time) {
	for _, f := range s.Types.All() {
		if f.Apart && !f.Ours && f.LastAt.After(s.ClearedAt) {
			since = webhook.Earliest(since, f.Since)
		}
	}
	return since
}

// NextNews is what becomes of it unless it has a success, and when. The time is zero if nothing does.
func (e *Endpoint) NextNews(now time.Time) (webhook.News, time.Time) {
	since, held := e.BlamedSince(now), e.PauseReason != "" && e.PausedBy != tenancy.Receiver || e.Circuit.Forced
	typeSince := e.typeBlamedSince()
	switch {
	case held, e.Removed, e.Disabled():
	case !typeSince.IsZero() && (e.Told == "" || e.ToldAt.Before(typeSince)):
		return webhook.Failing, webhook.Earliest(since, typeSince).Add(e.Rules.NotifyAfter)
	case since.IsZero():
	case e.Told == "" || e.ToldAt.Before(since) && !e.Types.OnlyApart():
		return webhook.Failing, since.Add(e.Rules.NotifyAfter)
	case e.Rules.DisableAfter == 0, e.Types.OnlyApart(): // which would stop the types that it takes
	case !e.LastFailureAt.After(e.ToldAt): // they may have mended it since
	case e.Told == webhook.Failing:
		return webhook.DisablingSoon, since.Add(e.Rules.DisableAfter - e.Rules.Warning())
	default:
		return webhook.Disabled, e.DisablesAt(now)
	}
	return "", time.Time{}
}

// DisablesAt is when it is disabled unless it has a success, or zero. A warning that came late still runs its length.
func (e *Endpoint) DisablesAt(now time.Time) time.Time {
	since := e.BlamedSince(now)
	if since.IsZero() || e.Rules.DisableAfter == 0 || e.Disabled() || e.Types.OnlyApart() {
		return time.Time{}
	}
	warnedAt := now
	if e.Told == webhook.DisablingSoon {
		warnedAt = e.ToldAt
	}
	return webhook.Later(since.Add(e.Rules.DisableAfter), warnedAt.Add(e.Rules.Warning()))
}

// NoteFailure takes in the lesson of an attempt at an event.
func (s *EndpointState) NoteFailure(lesson Lesson, event string, now time.Time) {
	if lesson.Failed {
		s.OnlyOperational = webhook.IsOperational(event) && (s.OnlyOperational || s.FailingSince.IsZero())
		s.LastFailureAt = now
	}
	s.FailingSince = lesson.FailingSince
	s.Types = lesson.Types
}

// NoteNews makes the news so.
func (s *EndpointState) NoteNews(news webhook.News, now time.Time) {
	s.Told = news
	s.ToldAt = now
	switch news {
	case webhook.Recovered:
		s.Told = ""
	case webhook.Disabled:
		s.DisabledAt = now
	}
}

// Publishes reports whether an operational event tells of some news too.
func (s FailureHistory) Publishes(news webhook.News) bool {
	return news != webhook.DisablingSoon && !s.OnlyOperational
}

// MayYetRecover reports whether news that fell due at a time should wait for an attempt, if one is coming. None has
// failed since, so after our own downtime it may well show a recovery.
func (s EndpointState) MayYetRecover(due, now time.Time) bool {
	return s.LastFailureAt.Before(due) && s.PauseReason == "" && s.Circuit.State(now) != breaker.Open
}

// PlanReview notes when time alone next changes it: at its next news, which may be zero, or at an edge of its window.
func (s *EndpointState) PlanReview(nextNews, now time.Time) {
	s.ReviewAt = nextNews.Truncate(time.Microsecond)
	for _, edge := range []time.Time{s.Window.From, s.Window.Until} {
		if edge.After(now) {
			s.ReviewAt = webhook.Earliest(s.ReviewAt, edge)
		}
	}
}
