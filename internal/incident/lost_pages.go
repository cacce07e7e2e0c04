package incident

import (
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
)

// lostPages is what an incident remembers so that an outage is never left without an open page.
type lostPages struct {
	// Unreached are those of Paged who have no key, or whose page was refused or does not stay open.
	Unreached []notify.Audience `json:"unreached,omitempty"`
	// ClosedAt is when automation last closed each audience's page.
	ClosedAt map[notify.Audience]time.Time `json:"closed_at,omitempty"`
	// Lapsed are those whose page was closed in the quiet time, and is needed only if that ends.
	Lapsed []notify.Audience `json:"lapsed,omitempty"`
	// UnwatchedAt is when a page last went to a pager that does not say what becomes of it.
	UnwatchedAt time.Time `json:"unwatched_at,omitzero"`
}

// standIn says who is paged for an audience that cannot be.
func standIn(audience notify.Audience) notify.Audience {
	if audience.Team() != "" {
		return audience.Role()
	}
	return map[notify.Audience]notify.Audience{notify.Infra: notify.OnCall, notify.OnCall: notify.Lead, notify.Lead: notify.CTO}[audience]
}

// closedTwiceWithin is how soon a second closing shows that a page will not stay open.
const closedTwiceWithin = 5 * time.Minute

func (i *Incident) endPage(audience notify.Audience) {
	is := func(other notify.Audience) bool { return other == audience }
	i.Paged, i.Unreached, i.Lapsed = slices.DeleteFunc(i.Paged, is), slices.DeleteFunc(i.Unreached, is), slices.DeleteFunc(i.Lapsed, is)
	i.tell(notify.Notice{Kind: notify.ResolvePage, Audience: audience})
}

func (i *Incident) endPages() {
	for len(i.Paged) > 0 {
		i.endPage(i.Paged[0])
	}
	i.Paged, i.Called = nil, nil
}

func (i *Incident) standsIn(audience notify.Audience) bool {
	return slices.ContainsFunc(i.Unreached, func(other notify.Audience) bool { return standIn(other) == audience })
}

func (i *Incident) hasOpenPage(audience notify.Audience) bool {
	return i.Open() && slices.Contains(i.Paged, audience) && !slices.Contains(i.Unreached, audience)
}

// PageAgain replaces a page that was closed while its incident goes on. why is a sentence.
func (i *Incident) PageAgain(audience notify.Audience, why string) {
	switch {
	case !i.hasOpenPage(audience), slices.Contains(i.Lapsed, audience):
	case !i.QuietSince.IsZero():
		i.Lapsed = append(i.Lapsed, audience)
	default:
		i.Say("%s The incident goes on, so %s is being paged again.", why, audience.Name())
		i.tell(notify.Notice{Kind: notify.TriggerPage, Audience: audience, Text: why + " The incident goes on; acknowledge this page to silence it."})
	}
}

func (i *Incident) renewLapsedPages() {
	if lapsed := i.Lapsed; i.QuietSince.IsZero() {
		i.Lapsed = nil
		for _, audience := range lapsed {
			i.PageAgain(audience, "The trouble is back, and the last page was closed meanwhile.")
		}
	}
}

// repeatEvery bounds how long an outage goes without a page, where someone has closed that unseen.
const repeatEvery = 15 * time.Minute

// RepeatAt is when its pages are sent again for want of news of them, or zero. That wakes no one whose page is still open.
func (i *Incident) RepeatAt() time.Time {
	if i.UnwatchedAt.IsZero() || !i.Open() || len(i.Paged) == 0 || !i.QuietSince.IsZero() || i.IsDrill() {
		return time.Time{}
	}
	return i.UnwatchedAt.Add(repeatEvery)
}

// RepeatPages does that, if it is due. The repeats' own results say whether it is due again.
func (i *Incident) RepeatPages(now time.Time) {
	if at := i.RepeatAt(); at.IsZero() || at.After(now) {
		return
	}
	i.UnwatchedAt = time.Time{}
	for _, audience := range i.Paged {
		if i.hasOpenPage(audience) {
			i.tell(notify.Notice{Kind: notify.TriggerPage, Audience: audience, Repeat: true})
		}
	}
}

// passOn tells the channel that an audience cannot be paged, and pages the next that can.
// To wake the wrong person is better than to wake nobody.
func (i *Incident) passOn(audience notify.Audience, text string) {
	if i.hasOpenPage(audience) && !i.IsDrill() {
		i.Unreached = append(i.Unreached, audience)
		next := standIn(audience)
		for slices.Contains(i.Unreached, next) {
			next = standIn(next)
		}
		switch {
		case next == "":
			text += "\nNobody comes after them."
		case slices.Contains(i.Paged, next):
			text += fmt.Sprintf("\nNext is %s, who has been paged already.", next.Name())
		default:
			text += fmt.Sprintf("\nPaging %s instead.", next.Name())
			i.Paged = append(i.Paged, next)
			if slices.Contains(i.Called, audience) {
				i.Called = append(i.Called, next)
			}
			i.tell(notify.Notice{Kind: notify.TriggerPage, Audience: next, StandIn: true, Text: fmt.Sprintf("In place of %s, who could not be paged.", audience.Name())})
		}
	}
	i.announce(text, true)
}

// HearOfPage takes in what the pager did to a page by itself, none of which ends or
// acknowledges the incident. It reports whether the page is now silent, though open.
func (i *Incident) HearOfPage(news notify.PageNews, now time.Time) (silenced bool) {
	// That passes over the reports of our own resolves. One that slips by repeats an open page, which wakes nobody.
	if !i.hasOpenPage(news.Audience) || news.At.Before(i.ReopenedAt) {
		return false
	}
	text := fmt.Sprintf("The page for %s was %s.", news.Audience.Name(), news.Fate)
	i.entries = append(i.entries, Entry{At: now, Text: text, Key: news.Key})
	if news.Fate != notify.PageClosed {
		i.Say("%s The incident goes on.", text)
		return true
	}
	if i.QuietSince.IsZero() && now.Before(i.ClosedAt[news.Audience].Add(closedTwiceWithin)) { // to page again would only go round and round
		i.passOn(news.Audience, text+" That is the second time, so reach them another way, and check the service's rules.")
		return false
	}
	if i.ClosedAt == nil {
		i.ClosedAt = map[notify.Audience]time.Time{}
	}
	i.ClosedAt[news.Audience] = now
	i.PageAgain(news.Audience, text)
	return false
}
