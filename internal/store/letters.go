package store

import (
	"cmp"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// InsertLetter owes one from a time on. countsFor is the tenant whose daily limits it counts against, if any.
func (t *Tx) InsertLetter(letter incident.Letter, countsFor string, due time.Time) error {
	return t.exec(`INSERT INTO letters (id, endpoint, tenant, news, recipient, letter, due_at, topic) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		letter.ID, letter.Receiver.Endpoint, countsFor, letter.News, letter.To, jsonOf(&letter), due, letter.Topic())
}

// The next three are about the letters that tell of an endpoint's failing and recovering, which have no topic.

// WithdrawLaterNews deletes those that are not due yet.
func (t *Tx) WithdrawLaterNews(endpoint string) error {
	return t.exec(`DELETE FROM letters WHERE endpoint = $1 AND topic = '' AND NOT done AND first_tried_at = 0 AND due_at > $2`, endpoint, t.Now)
}

// LastNews is that of the latest, or empty.
func (t *Tx) LastNews(endpoint string) (news webhook.News, err error) {
	row := t.get(`SELECT coalesce((SELECT news FROM letters WHERE endpoint = $1 AND topic = '' ORDER BY id DESC LIMIT 1), '')`, endpoint)
	err = row.scan(&news)
	return news, err
}

// NewsLastDue is when the latest with some news was sent or is to be, or zero.
func (t *Tx) NewsLastDue(endpoint string, news webhook.News) (time.Time, error) {
	return t.time(`SELECT coalesce(max(due_at), 0) FROM letters WHERE endpoint = $1 AND news = $2`, endpoint, news)
}

// TopicLastDue is the same for a topic, and also says whether one has yet to be tried.
func (t *Tx) TopicLastDue(endpoint, topic string) (due time.Time, untried bool, err error) {
	row := t.get(`SELECT coalesce(max(due_at), 0), count(*) FILTER (WHERE NOT done AND first_tried_at = 0) > 0
		FROM letters WHERE endpoint = $1 AND topic = $2`, endpoint, topic)
	err = row.scan(&due, &untried)
	return due, untried, err
}

// MailSince counts the letters that have counted against a tenant since a time, and their addresses but for one letter's.
// Those that tell of a change are counted apart, and so are warnings, so that no kind can crowd out another.
func (t *Tx) MailSince(tenant string, since time.Time, next incident.Letter) (mail incident.Mail, err error) {
	row := t.get(`SELECT count(*), count(DISTINCT lower(recipient)) FILTER (WHERE lower(recipient) <> lower($3)) FROM letters
		WHERE tenant <> '' AND tenant = $1 AND id >= $2 AND (news = 'changed') = $4 AND (news = 'warning') = $5`,
		tenant, FirstID(since), next.To, next.News == webhook.Changed, next.News == webhook.Warning)
	err = row.scan(&mail.Letters, &mail.OtherAddresses)
	return mail, err
}

const sameAlert = `endpoint = '' AND topic = $1 AND recipient = $2`

// WithdrawAlerts deletes a channel's on a topic that have yet to be tried.
func (t *Tx) WithdrawAlerts(topic, channel string) error {
	return t.exec(`DELETE FROM letters WHERE `+sameAlert+` AND NOT done AND first_tried_at = 0`, topic, channel)
}

// AlertLastTried is when the latest of them first was, or zero.
func (t *Tx) AlertLastTried(topic, channel string) (time.Time, error) {
	return t.time(`SELECT coalesce(max(first_tried_at), 0) FROM letters WHERE `+sameAlert, topic, channel)
}

// NextLetter returns one that is due, with none before it on its topic. Those for channels come first.
func (t *Tx) NextLetter(withMail bool) (letter incident.Letter, err error) {
	row := t.get(`SELECT id, recipient, first_tried_at, letter FROM letters l WHERE NOT done AND due_at <= $1 AND NOT EXISTS (
			SELECT 1 FROM letters WHERE endpoint = l.endpoint AND id < l.id AND recipient = l.recipient AND NOT done AND topic = l.topic)
		AND ($2 OR endpoint = '') ORDER BY endpoint <> '', due_at, id LIMIT 1`, t.Now, withMail)
	err = row.scan(&letter.ID, &letter.To, &letter.FirstTriedAt, jsonOf(&letter))
	return letter, err
}

// ClaimLetter takes one until a time, and reports whether it was still due.
func (t *Tx) ClaimLetter(letter incident.Letter, until time.Time) (bool, error) {
	return t.changes(`UPDATE letters SET due_at = $1, first_tried_at = $2 WHERE id = $3 AND NOT done AND due_at <= $4`,
		until, cmp.Or(letter.FirstTriedAt, t.Now), letter.ID, t.Now)
}

// PostponeLetter saves one, and makes it due again at a time.
func (t *Tx) PostponeLetter(letter incident.Letter, until time.Time) error {
	return t.exec(`UPDATE letters SET due_at = $1, letter = $2 WHERE id = $3 AND NOT done`, until, jsonOf(&letter), letter.ID)
}

// TriedMail lists the first 1,000 that have been tried and are still owed, the soonest due first.
func (t *Tx) TriedMail() ([]incident.Letter, error) {
	rows := t.get(`SELECT recipient, letter FROM letters WHERE NOT done AND first_tried_at <> 0 AND endpoint <> '' ORDER BY due_at LIMIT 1000`)
	return all(rows, func(letter *incident.Letter) []any { return []any{&letter.To, jsonOf(letter)} })
}

// FinishLetter marks one as owed no longer.
func (t *Tx) FinishLetter(id string) error {
	return t.exec(`UPDATE letters SET done = TRUE, due_at = $1 WHERE id = $2`, t.Now, id)
}

// DeleteLetter leaves no trace of one, so that it is not taken for having been sent.
func (t *Tx) DeleteLetter(id string) error { return t.exec(`DELETE FROM letters WHERE id = $1`, id) }

// TriedLetters lists all that have been tried and are still owed, the earliest tried first.
func (t *Tx) TriedLetters() ([]incident.Letter, error) {
	rows := t.get(`SELECT first_tried_at, letter FROM letters WHERE NOT done AND first_tried_at <> 0 ORDER BY first_tried_at`)
	return all(rows, func(letter *incident.Letter) []any { return []any{&letter.FirstTriedAt, jsonOf(letter)} })
}
