package store

import (
	"time"
)

// This file is what the processes agree on among themselves.

// ClaimName takes a name that is free or has lapsed, or renews the holder's own, until a time.
func (t *Tx) ClaimName(name string, holder int64, until time.Time) (bool, error) {
	return t.changes(`INSERT INTO channel_claims (name, incident_id, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET incident_id = excluded.incident_id, expires_at = excluded.expires_at
		WHERE channel_claims.incident_id = excluded.incident_id OR channel_claims.expires_at <= $4`, name, holder, until, t.Now)
}

// ReleaseName lets go of a holder's.
func (t *Tx) ReleaseName(name string, holder int64) error {
	return t.exec(`DELETE FROM channel_claims WHERE name = $1 AND incident_id = $2`, name, holder)
}

// RenewNames renews a holder's that have a prefix, and reports whether it had any.
func (t *Tx) RenewNames(prefix string, holder int64, until time.Time) (bool, error) {
	return t.changes(`UPDATE channel_claims SET expires_at = $1 WHERE incident_id = $2 AND name LIKE $3`, until, holder, prefix+"%")
}

// ReleaseNames lets go of them.
func (t *Tx) ReleaseNames(prefix string, holder int64) error {
	return t.exec(`DELETE FROM channel_claims WHERE incident_id = $1 AND name LIKE $2`, holder, prefix+"%")
}

// Pulse is what they know together of hookgov's own health.
type Pulse struct {
	// WellAt is when one of them last found all well, and Outages counts those that have ended.
	WellAt  time.Time
	Outages int64
}

// Pulse reads it.
func (t *Tx) Pulse() (Pulse, error) { return t.pulse("") }

// LockPulse is Pulse for a transaction that writes it.
func (t *Tx) LockPulse() (Pulse, error) { return t.pulse(t.dialect.forUpdate) }

func (t *Tx) pulse(lock string) (pulse Pulse, err error) {
	err = t.get(`SELECT well_at, outages FROM clocks`+lock).scan(&pulse.WellAt, &pulse.Outages)
	return pulse, err
}

// SavePulse writes it.
func (t *Tx) SavePulse(pulse Pulse) error {
	return t.exec(`UPDATE clocks SET well_at = $1, outages = $2`, pulse.WellAt, pulse.Outages)
}

// DigestedUntil is the end of the last digest's period, or zero.
func (t *Tx) DigestedUntil() (time.Time, error) { return t.time(`SELECT digest_at FROM clocks`) }

// AdvanceDigest moves that on, and reports whether no other process had.
func (t *Tx) AdvanceDigest(from, to time.Time) (bool, error) {
	return t.changes(`UPDATE clocks SET digest_at = $1 WHERE digest_at = $2`, to, from)
}

// PayloadsExpiredUntil is the last event up to which no payload is left to expire.
func (t *Tx) PayloadsExpiredUntil() (event string, err error) {
	err = t.get(`SELECT payloads_from FROM clocks`).scan(&event)
	return event, err
}

// SavePayloadsExpiredUntil writes that.
func (t *Tx) SavePayloadsExpiredUntil(event string) error {
	return t.exec(`UPDATE clocks SET payloads_from = $1`, event)
}
