package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// mailHold is the process's own, like the login that may have caused it, so a restart with a mended one tries at once.
type mailHold struct {
	mutex sync.Mutex
	hold  incident.MailHold
}

func (m *mailHold) get() incident.MailHold {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.hold
}

func (m *mailHold) set(hold incident.MailHold) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hold = hold
}

// PostponeMail has one that has met an obstacle tried again, unless it has waited too long, and tells people if only they can mend that.
func (eng *Engine) PostponeMail(ctx context.Context, letter incident.Letter, obstacle *notify.Obstacle) (givenUp bool, err error) {
	setback := letter.Meet(obstacle, eng.mailHold.get(), eng.store.Now())
	eng.mailHold.set(setback.Hold)
	if setback.GivenUp {
		return true, eng.FinishLetter(ctx, letter)
	}
	letter.Refused = setback.Refused
	letter.AwaitsMailbox = setback.AwaitsMailbox
	return false, eng.write(ctx, func(t *tx) error {
		if err := t.db.PostponeLetter(letter, setback.RetryAt); err != nil || setback.Alert == nil {
			return err
		}
		return t.oweDailyAlert(setback.Topic, *setback.Alert)
	})
}

// oweDailyAlert drops one that would have to wait for the day to pass, since it might be untrue by then.
func (t *tx) oweDailyAlert(topic string, alert incident.Alert) error {
	rules, err := t.escalationFor("", "", "")
	if err != nil {
		return err
	}
	lastSent, err := t.db.AlertLastTried(topic, rules.AlertChannel)
	if err != nil || t.now.Sub(lastSent) < webhook.Day {
		return err
	}
	return t.oweAlert(rules.AlertChannel, topic, 0, alert)
}

// RefusedMail lists what waits because the server has refused it at its last try, the next to be tried first.
func (eng *Engine) RefusedMail(ctx context.Context) ([]incident.Letter, error) {
	tried, err := eng.store.Read(ctx).TriedMail()
	return slices.DeleteFunc(tried, func(letter incident.Letter) bool { return letter.Refused == "" }), err
}
