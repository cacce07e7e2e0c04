package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// claimedFor outlasts one try of a notice.
const claimedFor = 40 * time.Second

// seatPrefix has a colon, which no channel's name does.
const seatPrefix = "socket:"

// claimName takes a name that is free or has lapsed, or renews the holder's own.
func (t *tx) claimName(name string, holder int64) (bool, error) {
	claimed, err := t.execCount(`INSERT INTO channel_claims (name, incident_id, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET incident_id = excluded.incident_id, expires_at = excluded.expires_at
		WHERE channel_claims.incident_id = excluded.incident_id OR channel_claims.expires_at <= $4`,
		name, holder, t.now.Add(claimedFor), t.now)
	return claimed == 1, err
}

// ClaimChannel reports whether this incident may create or look up the channel now.
func (s *Engine) ClaimChannel(ctx context.Context, name string, id webhook.IncidentID) (bool, error) {
	return writing(ctx, s, func(t *tx) (bool, error) { return t.claimName(name, int64(id)) })
}

// ReleaseChannel lets the next incident have its turn.
func (s *Engine) ReleaseChannel(ctx context.Context, name string, id webhook.IncidentID) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`DELETE FROM channel_claims WHERE name = $1 AND incident_id = $2`, name, id)
	})
}

// TakeSeat reports whether a process may have one of an integration's few sockets. It must ask again to keep it.
func (s *Engine) TakeSeat(ctx context.Context, holder int64, seats int) (bool, error) {
	return writing(ctx, s, func(t *tx) (bool, error) {
		renewed, err := t.execCount(`UPDATE channel_claims SET expires_at = $1 WHERE incident_id = $2 AND name LIKE $3`, t.now.Add(claimedFor), holder, seatPrefix+"%")
		seated := renewed > 0
		for seat := 0; seat < seats && !seated && err == nil; seat++ {
			seated, err = t.claimName(seatPrefix+strconv.Itoa(seat), holder)
		}
		return seated, err
	})
}

// LeaveSeat lets another process have it at once.
func (s *Engine) LeaveSeat(ctx context.Context, holder int64) error {
	return s.write(ctx, func(t *tx) error {
		return t.exec(`DELETE FROM channel_claims WHERE incident_id = $1 AND name LIKE $2`, holder, seatPrefix+"%")
	})
}
