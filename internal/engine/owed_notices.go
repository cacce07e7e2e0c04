package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/store"
)

func (t *tx) oweNotice(of *incident.Incident, notice notify.Notice) error {
	text, err := json.Marshal(notice)
	if err != nil {
		return err
	}
	return t.db.InsertNotice(of, string(text))
}

func decodeNotices(rows []store.Notice) ([]notify.Notice, error) {
	notices := make([]notify.Notice, len(rows))
	for n, row := range rows {
		if err := json.Unmarshal([]byte(row.JSON), &notices[n]); err != nil {
			return nil, fmt.Errorf("read a notice: %w", err)
		}
	}
	return notices, nil
}

// owedNotices returns the first unsent notice of each lane.
func (t *tx) owedNotices(endpoint string, rules policy.Escalation) (owed []incident.OwedNotice, err error) {
	rows, err := t.db.OwedNotices(endpoint)
	if err != nil {
		return nil, err
	}
	notices, err := decodeNotices(rows)
	for n, notice := range notices {
		if !slices.ContainsFunc(owed, func(o incident.OwedNotice) bool { return o.Lane == notice.Lane() }) {
			owed = append(owed, incident.OwedNotice{ID: rows[n].ID, Lane: notice.Lane(), Label: tiers.Label(notice, rules)})
		}
	}
	return owed, err
}

// BeginNotice returns a notice that is still owed, and when it was first tried,
// which is zero on the first try. It returns nil for one that is done, or withdrawn.
func (eng *Engine) BeginNotice(ctx context.Context, id incident.NoticeID) (notice *notify.Notice, firstTriedAt time.Time, err error) {
	err = eng.write(ctx, func(t *tx) (err error) {
		notice, firstTriedAt, err = t.beginNotice(id)
		return err
	})
	return notice, firstTriedAt, err
}

func (t *tx) beginNotice(id incident.NoticeID) (_ *notify.Notice, firstTriedAt time.Time, err error) {
	rows, err := t.db.OwedNoticesFrom(id)
	if err != nil || len(rows) == 0 || rows[0].ID != id {
		return nil, time.Time{}, err
	}
	notices, err := decodeNotices(rows)
	if err != nil {
		return nil, time.Time{}, err
	}
	notice := notices[0]
	if slices.ContainsFunc(notices[1:], func(later notify.Notice) bool { return later.Withdraws(notice) }) {
		entry := fmt.Sprintf("The page for %s was withdrawn, since the incident resolved while it waited.", notice.Audience)
		return nil, time.Time{}, t.finishNotice(id, incident.Sent{Entry: entry})
	}
	if rows[0].FirstTriedAt.IsZero() {
		err = t.db.MarkNoticeTried(id)
	}
	return &notice, rows[0].FirstTriedAt, err
}

// FinishNotice marks a notice as sent, or as refused for good.
func (eng *Engine) FinishNotice(ctx context.Context, id incident.NoticeID, sent incident.Sent) error {
	return eng.write(ctx, func(t *tx) error { return t.finishNotice(id, sent) })
}

func (t *tx) finishNotice(id incident.NoticeID, sent incident.Sent) error {
	return t.withIncident(id.Incident, func(i incidentScope) error {
		i.reviewing = i.Endpoint
		if owed, err := i.db.FinishNotice(id); err != nil || !owed {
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
func (eng *Engine) OldestOwedNotice(ctx context.Context) (time.Time, error) {
	return eng.store.Read(ctx).OldestOwedNotice()
}
