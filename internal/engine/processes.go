package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is what the processes take turns at, or know together.

// claimedFor outlasts one try of a notice.
const claimedFor = 40 * time.Second

// ClaimChannel reports whether this incident may create or look up the channel now.
func (eng *Engine) ClaimChannel(ctx context.Context, name string, id webhook.IncidentID) (bool, error) {
	return writing(ctx, eng, func(t *tx) (bool, error) { return t.db.ClaimName(name, int64(id), t.now.Add(claimedFor)) })
}

// ReleaseChannel lets the next incident have its turn.
func (eng *Engine) ReleaseChannel(ctx context.Context, name string, id webhook.IncidentID) error {
	return eng.write(ctx, func(t *tx) error { return t.db.ReleaseName(name, int64(id)) })
}

// seatPrefix has a colon, which no channel's name does.
const seatPrefix = "socket:"

// TakeSeat reports whether a process may have one of an integration's few sockets. It must ask again to keep it.
func (eng *Engine) TakeSeat(ctx context.Context, holder int64, seats int) (bool, error) {
	return writing(ctx, eng, func(t *tx) (bool, error) {
		until := t.now.Add(claimedFor)
		if renewed, err := t.db.RenewNames(seatPrefix, holder, until); err != nil || renewed {
			return renewed, err
		}
		for seat := range seats {
			if seated, err := t.db.ClaimName(seatPrefix+strconv.Itoa(seat), holder, until); err != nil || seated {
				return seated, err
			}
		}
		return false, nil
	})
}

// LeaveSeat lets another process have it at once.
func (eng *Engine) LeaveSeat(ctx context.Context, holder int64) error {
	return eng.write(ctx, func(t *tx) error { return t.db.ReleaseNames(seatPrefix, holder) })
}

// NoteWell records that all is well, and that at least so many outages have ended. It returns the pulse as it was.
func (eng *Engine) NoteWell(ctx context.Context, outages int64) (Pulse, error) {
	return writing(ctx, eng, func(t *tx) (Pulse, error) {
		was, err := t.db.LockPulse()
		if err != nil {
			return was, err
		}
		return was, t.db.SavePulse(Pulse{WellAt: t.now, Outages: max(outages, was.Outages)})
	})
}

// Pulse reads it.
func (eng *Engine) Pulse(ctx context.Context) (Pulse, error) { return eng.store.Read(ctx).Pulse() }
