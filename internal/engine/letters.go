package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// letterTerm is how long one process has to send a letter before another may.
const letterTerm = time.Minute

// writeLetters owes each contact the news. If they have had its like within a day, it waits for
// that to pass, and is withdrawn should other news come first.
func (e *lockedEndpoint) writeLetters(news webhook.News, standing func() (incident.Receiver, error)) error {
	if len(e.Contacts) == 0 {
		return nil
	}
	var lastSent time.Time
	var lastNews webhook.News
	receiver, err := standing()
	if err := cmp.Or(err,
		e.exec(`DELETE FROM letters WHERE endpoint = $1 AND topic = '' AND NOT done AND first_tried_at = 0 AND due_at > $2`, e.Name, e.now),
		e.get(`SELECT coalesce((SELECT max(due_at) FROM letters WHERE endpoint = $1 AND news = $2), 0),
			coalesce((SELECT news FROM letters WHERE endpoint = $1 AND topic = '' ORDER BY id DESC LIMIT 1), $3)`,
			e.Name, news, webhook.Recovered).scan(&lastSent, &lastNews),
	); err != nil || news == webhook.Recovered && lastNews == webhook.Recovered { // they never heard that it failed
		return err
	}
	for _, contact := range e.Contacts {
		if err := e.writeLetter(contact, incident.Letter{News: news, Receiver: receiver}, webhook.Later(e.now, lastSent.Add(webhook.Day))); err != nil {
			return err
		}
	}
	return nil
}

// writeOfDeliveries owes each contact news of some deliveries, at most once a day. A letter that still waits stands for this one too.
func (e *lockedEndpoint) writeOfDeliveries(letter incident.Letter) error {
	e.UndeliveredAt = e.now
	if len(e.Contacts) == 0 {
		return nil
	}
	var lastSent time.Time
	var waiting int
	err := e.get(`SELECT coalesce(max(due_at), 0), count(*) FILTER (WHERE NOT done AND first_tried_at = 0) FROM letters WHERE endpoint = $1 AND topic = $2`,
		e.Name, letter.Topic()).scan(&lastSent, &waiting)
	if err != nil || waiting > 0 {
		return err
	}
	letter.Receiver = incident.Receiver{Endpoint: e.Name, Tenant: e.Tenant} // the rest is read when it is sent
	for _, contact := range e.Contacts {
		if err := e.writeLetter(contact, letter, webhook.Later(e.now, lastSent.Add(webhook.Day))); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) writeLetter(to string, letter incident.Letter, due time.Time) error {
	if e.Owner != webhook.OwnedByAPI || e.Tenant == "" { // only a tenant could aim mail at strangers
		return e.oweLetter(to, "", letter, due)
	}
	var letters, others int
	if err := e.get(`SELECT count(*), count(DISTINCT lower(recipient)) FILTER (WHERE lower(recipient) <> lower($3)) FROM letters
		WHERE tenant <> '' AND tenant = $1 AND id >= $2`, e.Tenant, firstID(e.now.Add(-webhook.Day)), to).scan(&letters, &others); err != nil {
		return err
	}
	if letters < incident.DailyLetters && others < incident.DailyAddresses {
		return e.oweLetter(to, e.Tenant, letter, due)
	}
	return e.audit("hookgov", "did not mail a contact of %s that it is %s, since the tenant %s is at its daily limit", e.Name, letter.News, e.Tenant)
}

func (t *tx) oweLetter(to, tenant string, letter incident.Letter, due time.Time) error {
	t.letters++ // IDs keep one transaction's letters in order
	return t.exec(`INSERT INTO letters (id, endpoint, tenant, news, recipient, letter, due_at, topic) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		newID(t.now.Add(time.Duration(t.letters)*time.Microsecond)), letter.Receiver.Endpoint, tenant, letter.News, to, jsonOf(&letter), due, letter.Topic())
}

// AlertInterval is the usual least time between two alerts on one topic.
const AlertInterval = 5 * time.Minute

// Alert owes the alert channel news of hookgov's own, no sooner than an interval after the last on its topic.
func (s *Engine) Alert(ctx context.Context, topic string, interval time.Duration, alert incident.Alert) error {
	return s.write(ctx, func(t *tx) error {
		rules, err := t.rulesFor(webhook.Endpoint{})
		if err != nil {
			return err
		}
		return t.oweAlert(rules.Escalation.AlertChannel, topic, interval, alert)
	})
}

// oweAlert takes the place of one on the same topic that is still waiting.
func (t *tx) oweAlert(channel, topic string, interval time.Duration, alert incident.Alert) error {
	const same = `endpoint = '' AND topic = $1 AND recipient = $2`
	if err := t.exec(`DELETE FROM letters WHERE `+same+` AND NOT done AND first_tried_at = 0`, topic, channel); err != nil {
		return err
	}
	var lastSent time.Time
	if err := t.get(`SELECT coalesce(max(first_tried_at), 0) FROM letters WHERE `+same, topic, channel).scan(&lastSent); err != nil {
		return err
	}
	return t.oweLetter(channel, "", incident.Letter{News: webhook.News(topic), Alert: &alert}, webhook.Later(t.now, lastSent.Add(interval)))
}

// ClaimLetter takes the next that is due, a digest first, with its counts as they stand now. It is nil if none is.
// One whose address is no longer a contact is dropped.
func (s *Engine) ClaimLetter(ctx context.Context) (*incident.Letter, error) {
	for {
		t, letter := s.read(ctx), new(incident.Letter)
		err := t.get(`SELECT id, recipient, first_tried_at, letter FROM letters l WHERE NOT done AND due_at <= $1 AND NOT EXISTS (
				SELECT 1 FROM letters WHERE endpoint = l.endpoint AND id < l.id AND recipient = l.recipient AND NOT done AND topic = l.topic)
			ORDER BY endpoint <> '', due_at, id LIMIT 1`, t.now).scan(&letter.ID, &letter.To, &letter.FirstTriedAt, jsonOf(letter))
		if missing(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		taken, err := writing(ctx, s, func(t *tx) (int64, error) {
			return t.execCount(`UPDATE letters SET due_at = $1, first_tried_at = $2 WHERE id = $3 AND NOT done AND due_at <= $4`,
				t.now.Add(letterTerm), cmp.Or(letter.FirstTriedAt, t.now), letter.ID, t.now)
		})
		if err != nil || taken == 0 {
			return nil, err
		}
		if wanted, err := s.bringUpToDate(ctx, letter); err != nil || wanted {
			return letter, err
		}
		if err := s.FinishLetter(ctx, *letter); err != nil {
			return nil, err
		}
	}
}

func (s *Engine) bringUpToDate(ctx context.Context, letter *incident.Letter) (wanted bool, err error) {
	if letter.Digest != nil || letter.Alert != nil {
		return true, nil
	}
	t, was := s.read(ctx), letter.Receiver
	found, err := t.endpoints(`WHERE name = $1 AND tenant = $2`, was.Endpoint, was.Tenant)
	if err != nil || len(found) == 0 || !slices.Contains(found[0].Contacts, letter.To) {
		return false, err
	}
	now, err := t.receiver(found[0])
	if err == nil {
		now.Failed, err = s.CountDeliveries(ctx, webhook.Filter{Endpoint: was.Endpoint, Tenant: was.Tenant, Status: webhook.Failed})
	}
	now.FailingSince, now.DisablesAt, now.DisabledAt = was.FailingSince, was.DisablesAt, was.DisabledAt
	if was.Tenant != "" {
		now = forTenant(found[0], now)
	}
	letter.Receiver = now
	return letter.StillHolds(), err
}

// FinishLetter marks one as sent, or as refused for good.
func (s *Engine) FinishLetter(ctx context.Context, letter incident.Letter) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`UPDATE letters SET done = TRUE, due_at = $1 WHERE id = $2`, t.now, letter.ID)
	})
}

// PostponeLetter has one tried again: soon at first, and less often as it ages.
func (s *Engine) PostponeLetter(ctx context.Context, letter incident.Letter) error {
	return s.write(ctx, func(t *tx) error {
		wait := min(max(t.now.Sub(cmp.Or(letter.FirstTriedAt, t.now))/2, 2*time.Second), 15*time.Minute)
		return t.exec(`UPDATE letters SET due_at = $1 WHERE id = $2 AND NOT done`, t.now.Add(wait), letter.ID)
	})
}

// OldestOwedLetter returns since when one has been failing to go out, or zero.
func (s *Engine) OldestOwedLetter(ctx context.Context) (since time.Time, err error) {
	err = s.read(ctx).get(`SELECT coalesce(min(first_tried_at), 0) FROM letters WHERE NOT done AND first_tried_at <> 0`).scan(&since)
	return since, err
}
