package store

import (
	"time"
)

// Debt is the events that a tenant's rate limit had yet to pay for at some time.
type Debt struct {
	Events float64
	At     time.Time
}

// Debt is zero for a tenant that has no row.
func (t *Tx) Debt(tenant string) (debt Debt, err error) {
	err = t.get(`SELECT owed, owed_at FROM tenants WHERE name = $1`, tenant).scan(&debt.Events, &debt.At)
	if missing(err) {
		return Debt{}, nil
	}
	return debt, err
}

// LockTenant is Debt, and holds the row, which it makes if there is none.
func (t *Tx) LockTenant(tenant string) (debt Debt, err error) {
	row := t.execReturning(`INSERT INTO tenants (name, owed, owed_at) VALUES ($1, 0, 0)
		ON CONFLICT (name) DO UPDATE SET owed = tenants.owed RETURNING owed, owed_at`, tenant)
	err = row.scan(&debt.Events, &debt.At)
	return debt, err
}

// SaveDebt writes a tenant's, as of now.
func (t *Tx) SaveDebt(tenant string, events float64) error {
	return t.exec(`UPDATE tenants SET owed = $1, owed_at = $2 WHERE name = $3`, events, t.Now, tenant)
}

// SeveralTenants reports whether more than one has endpoints. Those without a tenant count as one.
func (t *Tx) SeveralTenants() (several bool, err error) {
	row := t.get(`SELECT coalesce((SELECT min(tenant) FROM endpoints WHERE NOT removed)
		<> (SELECT max(tenant) FROM endpoints WHERE NOT removed), FALSE)`)
	err = row.scan(&several)
	return several, err
}

// SaveReturnURL writes where a tenant's mails lead.
func (t *Tx) SaveReturnURL(tenant, address string) error {
	return t.exec(`INSERT INTO tenants (name, owed, owed_at, return_url) VALUES ($1, 0, 0, $2)
		ON CONFLICT (name) DO UPDATE SET return_url = excluded.return_url`, tenant, address)
}

// ReturnURL is that, or empty.
func (t *Tx) ReturnURL(tenant string) (address string, err error) {
	err = t.get(`SELECT coalesce((SELECT return_url FROM tenants WHERE name = $1), '')`, tenant).scan(&address)
	return address, err
}
