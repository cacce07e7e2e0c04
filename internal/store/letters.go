package store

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
		e.exec(`DELETE FROM letters WHERE endpoint = $1 AND NOT done AND first_tried_at = 0 AND due_at > $2`, e.Name, e.now),
		e.get(`SELECT coalesce((SELECT max(due_at) FROM letters WHERE endpoint = $1 AND news = $2), 0),
			coalesce((SELECT news FROM letters WHERE endpoint = $1 ORDER BY id DESC LIMIT 1), $3)`, e.Name, news, webhook.Recovered).scan(&lastSent, &lastNews),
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
	return t.exec(`INSERT INTO letters (id, endpoint, tenant, news, recipient, letter, due_at) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		newID(t.now.Add(time.Duration(t.letters)*time.Microsecond)), letter.Receiver.Endpoint, tenant, letter.News, to, jsonOf(&letter), due)
}

// alertInterval is the least time between two alerts on one topic.
const alertInterval = 5 * time.Minute

// Alert owes the alert channel news of hookgov's own. It takes the place of one on the same topic that is still waiting.
func (s *Store) Alert(ctx context.Context, topic string, alert incident.Alert) error {
	return s.write(ctx, func(t *tx) error {
		var lastSent time.Time
		rules, err := t.rulesFor(webhook.Endpoint{})
		if err := cmp.Or(err,
			t.exec(`DELETE FROM letters WHERE endpoint = '' AND news = $1 AND NOT done AND first_tried_at = 0`, topic),
			t.get(`SELECT coalesce(max(first_tried_at), 0) FROM letters WHERE endpoint = '' AND news = $1`, topic).scan(&lastSent),
		); err != nil {
			return err
		}
		return t.oweLetter(rules.Escalation.AlertChannel, "", incident.Letter{News: webhook.News(topic), Alert: &alert}, webhook.Later(t.now, lastSent.Add(alertInterval)))
	})
}

// ClaimLetter takes the next that is due, a digest first, with its counts as they stand now. It is nil if none is.
// One whose address is no longer a contact is dropped.
func (s *Store) ClaimLetter(ctx context.Context) (*incident.Letter, error) {
	for {
		t, letter := s.read(ctx), new(incident.Letter)
		err := t.get(`SELECT id, recipient, first_tried_at, letter FROM letters l WHERE NOT done AND due_at <= $1 AND NOT EXISTS (
				SELECT 1 FROM letters WHERE endpoint = l.endpoint AND id < l.id AND recipient = l.recipient AND NOT done AND (endpoint <> '' OR news = l.news))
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

func (s *Store) bringUpToDate(ctx context.Context, letter *incident.Letter) (wanted bool, err error) {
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
	letter.Receiver = now
	return true, err
}

// FinishLetter marks one as sent, or as refused for good.
func (s *Store) FinishLetter(ctx context.Context, letter incident.Letter) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`UPDATE letters SET done = TRUE, due_at = $1 WHERE id = $2`, t.now, letter.ID)
	})
}

// PostponeLetter has one tried again: soon at first, and less often as it ages.
func (s *Store) PostponeLetter(ctx context.Context, letter incident.Letter) error {
	return s.write(ctx, func(t *tx) error {
		wait := min(max(t.now.Sub(cmp.Or(letter.FirstTriedAt, t.now))/2, 2*time.Second), 15*time.Minute)
		return t.exec(`UPDATE letters SET due_at = $1 WHERE id = $2 AND NOT done`, t.now.Add(wait), letter.ID)
	})
}

// OldestOwedLetter returns since when one has been failing to go out, or zero.
func (s *Store) OldestOwedLetter(ctx context.Context) (since time.Time, err error) {
	err = s.read(ctx).get(`SELECT coalesce(min(first_tried_at), 0) FROM letters WHERE NOT done AND first_tried_at <> 0`).scan(&since)
	return since, err
}
