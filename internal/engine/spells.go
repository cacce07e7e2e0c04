package engine

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/breaker"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// failsByOurFault reports whether it is a customer's endpoint in a storm, where nothing is held against it.
func (e *lockedEndpoint) failsByOurFault() bool {
	return e.open != nil && e.open.Customer && e.open.InStorm()
}

// tellWhatIsDue tells the news that time has brought, and notes when it next brings any.
func (e *lockedEndpoint) tellWhatIsDue() error {
	for e.ReviewAt = (time.Time{}); !e.failsByOurFault(); {
		news, at := e.NextNews(e.now)
		if at.IsZero() || at.After(e.now) {
			e.ReviewAt = at.Truncate(time.Microsecond)
			break
		}
		if awaited, err := e.awaitsAttempt(at); err != nil {
			return err
		} else if awaited { // whose result brings it back here sooner
			e.ReviewAt = e.now.Add(time.Minute)
			break
		}
		if err := e.tell(news); err != nil {
			return err
		}
	}
	for _, edge := range []time.Time{e.Window.From, e.Window.Until} {
		if edge.After(e.now) {
			e.ReviewAt = webhook.Earliest(e.ReviewAt, edge)
		}
	}
	return nil
}

// awaitsAttempt reports whether one is due or under way, and none has failed since a time. After our own
// downtime, that attempt may well show a recovery.
func (e *lockedEndpoint) awaitsAttempt(since time.Time) (bool, error) {
	if !e.LastFailureAt.Before(since) || e.PauseReason != "" || e.Circuit.State(e.now) == breaker.Open {
		return false, nil
	}
	if e.open != nil && e.open.Silent() {
		if trial, _ := e.open.NextTrial(); !trial.IsZero() && e.now.Sub(e.LastFailureAt) > e.open.TrialEvery {
			return true, nil
		}
	}
	if waiting, err := e.waiting(); waiting || err != nil {
		return waiting, err
	}
	return e.exists(`SELECT 1 FROM deliveries WHERE `+backingOffFor+` AND due_at <= $2`, e.Name, e.now)
}

// tell makes the news so, and tells it to the endpoint's contacts and to those who subscribe to it.
func (e *lockedEndpoint) tell(news webhook.News) error {
	switch e.Told, e.ToldAt = news, e.now; news {
	case webhook.Recovered:
		e.Told = ""
	case webhook.Disabled:
		if err := e.disable(); err != nil {
			return err
		}
	}
	standing := sync.OnceValues(func() (incident.Receiver, error) {
		receiver, err := e.receiver(e.Endpoint)
		if news == webhook.Recovered {
			receiver.DisablesAt = time.Time{}
		}
		return receiver, err
	})
	if err := e.writeLetters(news, standing); err != nil || news == webhook.DisablingSoon || e.OnlyOperational {
		return err
	}
	event := webhook.EndpointEvents + string(news)
	if err := publish(e.tx, event, "", e.Name, standing); err != nil || e.Tenant == "" {
		return err
	}
	return publish(e.tx, event, e.Tenant, e.Name, func() (incident.Receiver, error) {
		receiver, err := standing()
		return forTenant(e.Endpoint, receiver), err
	})
}

// disable ends the incident too. The starter fails what is pending.
func (e *lockedEndpoint) disable() error {
	e.DisabledAt, e.subscribers = e.now, nil
	if e.open != nil && e.open.Open() {
		e.open.LogAndSay(e.now, "It is disabled, so nothing more is sent to it until: hookgov endpoint enable %s", e.Name)
		e.open.Then.Disabled = true
		e.open.Resolve("disabling its endpoint", e.now)
	}
	e.then(e.queueChanged.ring)
	return cmp.Or(e.stopWaitingForRetries(), e.audit("hookgov", "disabled endpoint %s", e.Name))
}

// Enable sends to a disabled endpoint again, and returns how many of its deliveries stand failed.
func (s *Engine) Enable(ctx context.Context, by webhook.Caller, name string) (Endpoint, int, error) {
	enabled, err := s.operate(ctx, by, name, "enabled endpoint", func(e *lockedEndpoint) error {
		if e.Disabled() {
			e.DisabledAt, e.FailingSince, e.ClearedAt, e.subscribers = time.Time{}, time.Time{}, e.now, nil
			e.Circuit = e.Circuit.Reset()
		}
		return nil
	})
	if err != nil {
		return enabled, 0, err
	}
	failed, err := s.CountDeliveries(ctx, webhook.Filter{Endpoint: name, Tenant: enabled.Tenant, Status: webhook.Failed})
	return enabled, failed, err
}

// hurryRetries makes a customer's retries due once its outage is over, since they may be a day away.
func (e *lockedEndpoint) hurryRetries() error {
	if !e.cameBack || !e.Rules.Escalation.DigestOnly {
		return nil
	}
	hurried, err := column[string](e.execReturning(`UPDATE deliveries SET due_at = $2, ready_at = $2
		WHERE `+backingOffFor+` AND due_at > $2 RETURNING id`, e.Name, e.now))
	for _, id := range hurried {
		e.wake(DeliveryWorkflow, id, 0)
	}
	return err
}

// receiver reads how an endpoint stands.
func (t *tx) receiver(e Endpoint) (incident.Receiver, error) {
	r := incident.Receiver{
		Endpoint: e.Name, Tenant: e.Tenant, Team: e.Team, Host: e.Host(), AutoRedeliver: e.Rules.AutoRedeliver && e.Incident != 0,
		FailingSince: e.FailingSince, DisablesAt: e.DisablesAt(t.now), DisabledAt: e.DisabledAt,
	}
	last, err := t.lastFailure(e)
	r.LastResult, r.LastStatusCode, r.Said = last.Kind, last.StatusCode, last.Response
	if r.Said == "" && (e.Tenant == "" || e.ShowsDetail(last.Kind)) {
		r.Said = last.Detail
	}
	return r, cmp.Or(err, t.get(`SELECT (SELECT count(*) FROM deliveries WHERE `+queuedFor+`) + (SELECT count(*) FROM deliveries WHERE `+backingOffFor+`)
		+ (SELECT count(*) FROM deliveries WHERE `+busyFor+`) + (SELECT count(*) FROM deliveries WHERE `+orderedFor+` AND stage = 'behind')`, e.Name, e.Tenant).scan(&r.Waiting))
}

// forTenant leaves out what is our own affair.
func forTenant(e Endpoint, r incident.Receiver) incident.Receiver {
	r.Team = ""
	if e.HidesURL() {
		r.Host = ""
	}
	return r
}

// lastFailure is zero if the log has none.
func (t *tx) lastFailure(e Endpoint) (last webhook.Attempt, err error) {
	err = t.get(selectAttempts+`WHERE kind <> 'success' AND kind <> 'interrupted' AND endpoint = $1 ORDER BY started_at DESC LIMIT 1`, e.Name).scan(attemptColumns(&last)...)
	if missing(err) {
		return last, nil
	}
	return last, err
}
