package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// InsertWindow keeps a maintenance window for the reports.
func (t *Tx) InsertWindow(endpoint, tenant string, window delivery.Window) error {
	return t.exec(`INSERT INTO windows (endpoint, tenant, from_at, until_at) VALUES ($1, $2, $3, $4)`,
		endpoint, tenant, window.From, window.Until)
}

// EndWindows cuts off what an endpoint has of them from now on.
func (t *Tx) EndWindows(endpoint string) error {
	if err := t.exec(`DELETE FROM windows WHERE endpoint = $1 AND from_at >= $2`, endpoint, t.Now); err != nil {
		return err
	}
	return t.exec(`UPDATE windows SET until_at = $2 WHERE endpoint = $1 AND until_at > $2`, endpoint, t.Now)
}

// Maintenance is the time that an endpoint has spent in windows.
type Maintenance struct {
	Endpoint string
	Length   time.Duration
}

// Maintenance sums that between two times, by endpoint. An empty tenant selects all.
func (t *Tx) Maintenance(since, until time.Time, scope Scope, tenant string) (report []Maintenance, err error) {
	var where conditions
	where.add(`until_at > ? AND from_at < ?`, since, until)
	scope.narrow(&where)
	if tenant != "" {
		where.add(`tenant = ?`, tenant)
	}
	var endpoint string
	var from, to time.Time
	err = t.get(`SELECT endpoint, from_at, until_at FROM windows `+where.String()+` ORDER BY endpoint`, where.args...).forEach(func() {
		if len(report) == 0 || report[len(report)-1].Endpoint != endpoint {
			report = append(report, Maintenance{Endpoint: endpoint})
		}
		report[len(report)-1].Length += max(0, webhook.Earliest(to, until).Sub(webhook.Later(from, since)))
	}, &endpoint, &from, &to)
	return report, err
}
