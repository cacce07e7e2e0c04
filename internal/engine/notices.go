package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
)

// owedNotices returns the first unsent notice of each lane.
func (t *tx) owedNotices(endpoint string, rules policy.Escalation) (owed []incident.OwedNotice, err error) {
	var id incident.NoticeID
	var notice notify.Notice
	err = t.get(`SELECT incident_id, number, notice FROM notices WHERE NOT done AND endpoint = $1 ORDER BY incident_id, number`, endpoint).forEach(func() {
		if !slices.ContainsFunc(owed, func(o incident.OwedNotice) bool { return o.Lane == notice.Lane() }) {
			owed = append(owed, incident.OwedNotice{ID: id, Lane: notice.Lane(), Label: tiers.Label(notice, rules)})
		}
		notice = notify.Notice{} // since JSON sets only the fields that it has
	}, &id.Incident, &id.Number, jsonOf(&notice))
	return owed, err
}

// BeginNotice returns a notice that is still owed, and when it was first tried,
// which is zero on the first try. It returns nil for one that is done, or withdrawn.
func (s *Engine) BeginNotice(ctx context.Context, id incident.NoticeID) (notice *notify.Notice, firstTriedAt time.Time, err error) {
	err = s.write(ctx, func(t *tx) error {
		notice = nil
		err := t.get(`SELECT notice, first_tried_at FROM notices WHERE incident_id = $1 AND number = $2 AND NOT done`,
			id.Incident, id.Number).scan(jsonOf(&notice), &firstTriedAt)
		if missing(err) {
			return nil
		}
		if err != nil {
			return err
		}
		withdrawn, err := t.withdrawIfPointless(id, *notice)
		if withdrawn {
			notice = nil
		}
		if err != nil || withdrawn || !firstTriedAt.IsZero() {
			return err
		}
		return t.exec(`UPDATE notices SET first_tried_at = $1 WHERE incident_id = $2 AND number = $3`, t.now, id.Incident, id.Number)
	})
	return notice, firstTriedAt, err
}

func (t *tx) withdrawIfPointless(id incident.NoticeID, notice notify.Notice) (bool, error) {
	since, err := all(t.get(`SELECT notice FROM notices WHERE incident_id = $1 AND number > $2 AND NOT done`, id.Incident, id.Number),
		func(n *notify.Notice) []any { return []any{jsonOf(n)} })
	if err != nil || !slices.ContainsFunc(since, func(n notify.Notice) bool { return n.Withdraws(notice) }) {
		return false, err
	}
	return true, t.finishNotice(id, incident.Sent{
		Entry: fmt.Sprintf("The page for %s was withdrawn, since the incident resolved while it waited.", notice.Audience),
	})
}

// FinishNotice marks a notice as sent, or as refused for good.
func (s *Engine) FinishNotice(ctx context.Context, id incident.NoticeID, sent incident.Sent) error {
	return s.write(ctx, func(t *tx) error { return t.finishNotice(id, sent) })
}

func (t *tx) finishNotice(id incident.NoticeID, sent incident.Sent) error {
	return t.withIncident(id.Incident, func(i incidentScope) error {
		i.reviewing = i.Endpoint
		finished, err := i.execCount(`UPDATE notices SET done = TRUE WHERE incident_id = $1 AND number = $2 AND NOT done`, id.Incident, id.Number)
		if err != nil || finished == 0 {
			return err
		}
		i.Finish(sent, i.now)
		if sent.Unwatched && i.Seen == nil { // it may be acknowledged from now on, so what is worse needs a page of its own
			return i.showMembers(i.PresumeSeen)
		}
		return nil
	})
}

// OldestOwedNotice returns since when a notification has been waiting, or zero.
func (s *Engine) OldestOwedNotice(ctx context.Context) (since time.Time, err error) {
	err = s.read(ctx).get(`SELECT coalesce(min(created_at), 0) FROM notices WHERE NOT done`).scan(&since)
	return since, err
}
