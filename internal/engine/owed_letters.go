package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// The files named owed are the queue that package relay empties: letters, notices and wakeups.
// Each is written with the change that calls for it, claimed by one process, and then finished.

// letterTerm is how long one process has to send a letter before another may.
const letterTerm = time.Minute

// oweLetter counts it against the daily limits of a tenant, if one is named.
func (t *tx) oweLetter(letter incident.Letter, countsFor string, due time.Time) error {
	t.letters++ // IDs keep one transaction's letters in order
	letter.ID = store.NewID(t.now.Add(time.Duration(t.letters) * time.Microsecond))
	return t.db.InsertLetter(letter, countsFor, due)
}

// AlertInterval is the usual least time between two alerts on one topic.
const AlertInterval = 5 * time.Minute

// Alert owes the alert channel news of hookgov's own, no sooner than an interval after the last on its topic.
func (eng *Engine) Alert(ctx context.Context, topic string, interval time.Duration, alert incident.Alert) error {
	return eng.write(ctx, func(t *tx) error {
		rules, err := t.escalationFor("", "", "")
		if err != nil {
			return err
		}
		return t.oweAlert(rules.AlertChannel, topic, interval, alert)
	})
}

// oweAlert takes the place of one on the same topic that is still waiting.
func (t *tx) oweAlert(channel, topic string, interval time.Duration, alert incident.Alert) error {
	if err := t.db.WithdrawAlerts(topic, channel); err != nil {
		return err
	}
	lastSent, err := t.db.AlertLastTried(topic, channel)
	if err != nil {
		return err
	}
	letter := incident.Letter{To: channel, News: webhook.News(topic), Alert: &alert}
	return t.oweLetter(letter, "", webhook.Later(t.now, lastSent.Add(interval)))
}

// ClaimLetter takes the next that is due, a digest first, with its counts as they stand now. It is nil if none is.
// One that is no longer true, or whose address is no longer a contact, is dropped.
func (eng *Engine) ClaimLetter(ctx context.Context) (*incident.Letter, error) {
	for {
		db := eng.store.Read(ctx)
		letter, err := db.NextLetter(!eng.mailHold.get().Holds(db.Now))
		if missing(err) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		taken, err := writing(ctx, eng, func(t *tx) (bool, error) { return t.db.ClaimLetter(letter, t.now.Add(letterTerm)) })
		if err != nil || !taken {
			return nil, err
		}
		wanted, err := eng.read(ctx).bringUpToDate(&letter)
		if err != nil {
			return nil, err
		}
		if wanted {
			return &letter, nil
		}
		if err := eng.write(ctx, func(t *tx) error { return t.dropLetter(letter) }); err != nil {
			return nil, err
		}
	}
}

func (t *tx) dropLetter(letter incident.Letter) error {
	if err := t.db.DeleteLetter(letter.ID); err != nil {
		return err
	}
	return t.withEndpoint(letter.Receiver.Endpoint, func(e *lockedEndpoint) error { return e.makeUpFor(letter) })
}

func (t *tx) bringUpToDate(letter *incident.Letter) (wanted bool, err error) {
	if !letter.IsMail() {
		return true, nil
	}
	was := letter.Receiver
	e, err := t.endpoint(was.Endpoint)
	if missing(err) {
		return false, nil
	}
	if err != nil || e.Tenant != was.Tenant || !letter.IsFor(e.Contacts) {
		return false, err
	}
	if letter.News == webhook.Warning && !e.Warnings[letter.Warning].Stands(t.now) {
		return false, nil
	}
	is, err := t.receiver(&e)
	if err != nil {
		return false, err
	}
	is.Failed, err = t.db.CountResendableAt(&e)
	if err != nil {
		return false, err
	}
	if !letter.StillHolds(is) {
		return false, nil
	}
	live, err := t.livePolicy()
	if err != nil {
		return false, err
	}
	is.KeptFor = cmp.Or(live.PayloadRetention, live.Retention)
	is.FailingSince = was.FailingSince
	is.DisablesAt = was.DisablesAt
	is.DisabledAt = was.DisabledAt
	if was.Tenant != "" {
		is = e.ForTenant(is)
		given, err := t.db.ReturnURL(was.Tenant)
		if err != nil {
			return false, err
		}
		is.ReturnURL = live.Portal.ReturnFor(given)
	}
	letter.Receiver = is
	return true, nil
}

// FinishLetter marks one as sent, or as refused for good.
func (eng *Engine) FinishLetter(ctx context.Context, letter incident.Letter) error {
	if letter.IsMail() {
		eng.mailHold.set(incident.MailHold{})
	}
	return eng.write(ctx, func(t *tx) error { return t.db.FinishLetter(letter.ID) })
}

// PostponeLetter has one tried again.
func (eng *Engine) PostponeLetter(ctx context.Context, letter incident.Letter) error {
	return eng.write(ctx, func(t *tx) error { return t.db.PostponeLetter(letter, letter.RetryAt(t.now)) })
}

// OldestOwedLetter returns since when one has been failing to go out, or zero. One that waits for its recipient's mailbox does not count.
func (eng *Engine) OldestOwedLetter(ctx context.Context) (time.Time, error) {
	tried, err := eng.store.Read(ctx).TriedLetters()
	return incident.FailingSince(tried), err
}
