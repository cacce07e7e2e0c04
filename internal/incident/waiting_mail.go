package incident

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	shortestLetterWait = 2 * time.Second
	longestLetterWait  = 15 * time.Minute
	// waitAfterRefusal keeps a wrong password well under the counts at which servers lock an account or ban a host.
	waitAfterRefusal = 5 * time.Minute
	// mailPatience is how long mail waits on a server that is down or busy before people are told.
	mailPatience = 30 * time.Minute
)

// letterWait is short at first, and grows with the age of the trouble.
func letterWait(since, now time.Time) time.Duration {
	return min(max(now.Sub(since)/2, shortestLetterWait), longestLetterWait)
}

// MailHold is a pause in all mail, after a failure that any would meet. The zero value holds nothing.
type MailHold struct{ Since, Until time.Time }

// Holds reports whether no mail may be tried.
func (h MailHold) Holds(now time.Time) bool { return now.Before(h.Until) }

// Setback is what comes of a mail that has met an obstacle.
type Setback struct {
	RetryAt time.Time
	Hold    MailHold
	// GivenUp says that the letter is owed no longer.
	GivenUp bool
	// Refused and AwaitsMailbox are what the letter keeps of it.
	Refused       string
	AwaitsMailbox bool
	// Alert is nil unless people are to be told, on the topic.
	Alert *Alert
	Topic string
}

// Meet is the setback of a mail. earlier is the hold that the try before it left.
func (l Letter) Meet(obstacle *notify.Obstacle, earlier MailHold, now time.Time) Setback {
	if obstacle.Blocks == notify.AllMail {
		return l.holdAll(obstacle, earlier, now)
	}
	waited := now.Sub(cmp.Or(l.FirstTriedAt, now))
	if waited >= LongestWaitForMail {
		return Setback{GivenUp: true}
	}
	setback := Setback{RetryAt: l.RetryAt(now), AwaitsMailbox: obstacle.Blocks == notify.OneMailbox, Topic: "mail is refused"}
	if obstacle.Firm {
		setback.RetryAt = webhook.Later(setback.RetryAt, now.Add(waitAfterRefusal))
	}
	if obstacle.Blocks == notify.OneMail && (obstacle.Firm || waited >= mailPatience) {
		setback.Refused = obstacle.Cause
		setback.Alert = mailAlert("The mail server refuses mail to the contacts of "+l.Receiver.Endpoint, obstacle)
	}
	return setback
}

func (l Letter) holdAll(obstacle *notify.Obstacle, earlier MailHold, now time.Time) Setback {
	since := earlier.Since
	if now.Sub(earlier.Until) > time.Minute { // no mail has waited meanwhile, so this trouble may be new
		since = now
	}
	until := now.Add(letterWait(since, now))
	setback := Setback{RetryAt: until, Hold: MailHold{since, until}, AwaitsMailbox: l.AwaitsMailbox, Topic: "no mail goes out"}
	if obstacle.Firm { // the letter stays due sooner, so that a restart with mended settings sends it
		setback.Hold.Until = webhook.Later(until, now.Add(waitAfterRefusal))
	}
	if obstacle.Firm || now.Sub(since) >= mailPatience {
		setback.Alert = mailAlert("No mail to endpoints' contacts is going out", obstacle)
	}
	return setback
}

// FailingSince is the first try of the oldest that our side can do something about, or zero.
func FailingSince(oldestFirst []Letter) time.Time {
	for _, letter := range oldestFirst {
		if !letter.AwaitsMailbox {
			return letter.FirstTriedAt
		}
	}
	return time.Time{}
}

func mailAlert(title string, obstacle *notify.Obstacle) *Alert {
	return &Alert{Title: title, Paragraphs: []string{
		"The cause: " + obstacle.Cause,
		"To mend it, " + obstacle.Mend + ".",
		"The mail waits, and goes out by itself once that is done. To check: hookgov drill --mail YOUR-ADDRESS\nThis is said at most once a day.",
	}}
}
