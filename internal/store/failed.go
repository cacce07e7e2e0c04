package store

import (
	"strconv"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is the deliveries that stand failed at one endpoint, for one tenant. The empty tenant is the company, and not any.

func (t *Tx) failedAt(endpoint, tenant string) (index string, where *conditions) {
	filter := webhook.Filter{Endpoint: endpoint, Status: webhook.Failed}
	where = filterConditions(filter)
	where.add(`tenant = ?`, tenant)
	return t.dialect.indexFor(filter), where
}

// CountFailedAt counts them.
func (t *Tx) CountFailedAt(endpoint, tenant string) (int, error) {
	index, where := t.failedAt(endpoint, tenant)
	return t.count(`SELECT count(*) FROM deliveries `+index+where.String(), where.args...)
}

// CountResendableAt counts those that still have their payloads.
func (t *Tx) CountResendableAt(endpoint, tenant string) (int, error) {
	index, where := t.failedAt(endpoint, tenant)
	where.add(hasPayload)
	return t.count(`SELECT count(*) FROM deliveries `+index+where.String(), where.args...)
}

// TellAgain has the owner told, at a time, of those of them that have failed since another.
func (t *Tx) TellAgain(endpoint, tenant string, failedSince, at time.Time) error {
	index, where := t.failedAt(endpoint, tenant)
	where.add(`finished_at >= ? AND tell_at = 0 AND `+hasPayload, failedSince)
	next := "$" + strconv.Itoa(len(where.args)+1)
	return t.exec(`UPDATE deliveries `+index+`SET tell_at = `+next+` `+where.String(), append(where.args, at)...)
}
