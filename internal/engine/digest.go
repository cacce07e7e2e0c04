package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// digestHour is the time of day, in UTC, at which a daily digest's period ends.
const digestHour = 9 * time.Hour

// writeDigests owes one to each channel whose customers' endpoints have had trouble in the period that has just ended.
func (s *Engine) writeDigests(ctx context.Context, live policy.Policy, profiles *profileSet) error {
	t, period := s.read(ctx), live.For(webhook.Endpoint{}).Escalation.DigestEvery
	var last time.Time
	end := t.now.Add(-digestHour).Truncate(period).Add(digestHour)
	if err := t.get(`SELECT digest_at FROM clocks`).scan(&last); err != nil || !end.After(last) {
		return err
	}
	var digests map[string]*incident.DigestOf
	if !last.IsZero() { // the first period begins now
		var err error
		if digests, err = t.digests(profiles, last, end.Sub(last)); err != nil {
			return err
		}
	}
	return s.write(ctx, func(t *tx) error {
		first, err := t.execCount(`UPDATE clocks SET digest_at = $1 WHERE digest_at = $2`, end, last)
		for channel, digest := range digests {
			if err == nil && first == 1 {
				err = t.oweLetter(channel, "", incident.Letter{Digest: digest}, t.now)
			}
		}
		return err
	})
}

func (t *tx) digests(profiles *profileSet, since time.Time, period time.Duration) (map[string]*incident.DigestOf, error) {
	var where conditions
	governed, args := t.dialect.ofEndpoints(profiles)
	where.add(governed, args...)
	where.add(`NOT removed AND (disabled_at >= ? OR disabled_at = 0 AND (undelivered_at >= ? OR incident_id <> 0 OR told <> '' AND failing_since <> 0
		OR name IN (SELECT endpoint FROM incidents WHERE storm_id < 0 AND resolved_at >= ? AND last_success_at >= opened_at)))`, since, since, since)
	troubled, err := t.endpoints(where.String()+` ORDER BY disabled_at DESC, failing_since, name`, where.args...)
	digests := map[string]*incident.DigestOf{}
	for n := 0; err == nil && n < len(troubled); n++ {
		e, channel := troubled[n], troubled[n].Rules.Escalation.AlertChannel
		digests[channel] = cmp.Or(digests[channel], &incident.DigestOf{Period: period})
		digest := digests[channel]
		switch {
		case e.Disabled():
			digest.Disabled++
		case e.Incident != 0 || e.Told != "":
			digest.Failing++
		case !e.UndeliveredAt.Before(since):
			digest.Failing++
			if len(digest.Named) < incident.NamedInDigest {
				digest.Undelivered = append(digest.Undelivered, e.Name)
			}
		default:
			digest.Recovered++
			continue
		}
		if len(e.Contacts) == 0 {
			digest.Untold++
		}
		if len(digest.Named) < incident.NamedInDigest {
			var receiver incident.Receiver
			receiver, err = t.receiver(e)
			digest.Named = append(digest.Named, receiver)
		}
	}
	return digests, err
}
