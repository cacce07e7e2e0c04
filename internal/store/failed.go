package store

import (
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the deliveries that stand failed at one endpoint, for one tenant. The empty tenant is the company, and not any.

func (t *Tx) failedAt(e *delivery.Endpoint, tenant string) (index string, where *conditions) {
	filter := webhook.Filter{Endpoint: e.Name, EndpointSince: e.NamedAt, Status: webhook.Failed}
	where = filterConditions(filter)
	where.add(`tenant = ?`, tenant)
	return t.dialect.indexFor(filter), where
}

// CountFailedAt counts those of its present tenant.
func (t *Tx) CountFailedAt(e *delivery.Endpoint) (int, error) {
	index, where := t.failedAt(e, e.Tenant)
	return t.count(`SELECT count(*) FROM deliveries `+index+where.String(), where.args...)
}

// CountResendableAt counts those that still have their payloads.
func (t *Tx) CountResendableAt(e *delivery.Endpoint) (int, error) {
	index, where := t.failedAt(e, e.Tenant)
	where.add(hasPayload)
	return t.count(`SELECT count(*) FROM deliveries `+index+where.String(), where.args...)
}

// TellAgain has the owner told, at a time, of those of them that have failed since another.
func (t *Tx) TellAgain(e *delivery.Endpoint, tenant string, failedSince, at time.Time) error {
	index, where := t.failedAt(e, tenant)
	where.add(`finished_at >= ? AND tell_at = 0 AND `+hasPayload, failedSince)
	next := "$" + strconv.Itoa(len(where.args)+1)
	return t.exec(`UPDATE deliveries `+index+`SET tell_at = `+next+` `+where.String(), append(where.args, at)...)
}
