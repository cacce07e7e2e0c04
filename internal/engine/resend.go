package engine

import (
	"slices"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// resend is the one way in which an ended delivery is sent again, and reports whether it is. A person's round goes to
// the end of any line. One that hookgov opens of its own accord goes back to its place, and is not opened if it cannot.
func (e *lockedEndpoint) resend(d *delivery.State, round delivery.Round) (opened bool, err error) {
	if e.CameAfter(d) && round.Cause != delivery.Backfilled { // which alone asks what this endpoint has chosen
		return false, nil
	}
	again := *d
	if !again.Reopen(round, e.now) {
		return false, nil
	}
	place, placed, err := e.placeRound(&again, round.Cause)
	if err != nil || !placed {
		return false, err
	}
	if d.Status == webhook.Failed {
		if err := e.recountFailures(d.Incident, -1); err != nil {
			return false, err
		}
	}
	e.tallies.Uncount(d)
	again.Direct = again.Stage != delivery.Starting && e.Rules.Workflow == webhook.OnFailure
	if again.Stage == delivery.Queued {
		e.announce(e.Name, again.Direct)
	}
	*d = again
	return true, e.db.SaveRound(d, round, place)
}

func (e *lockedEndpoint) placeRound(d *delivery.State, cause delivery.Cause) (place int64, found bool, err error) {
	if cause.Automatic() && d.OrderingKey != "" {
		return e.placeAgain(d)
	}
	place, err = lineEnds{}.join(e.tx, d)
	return place, true, err
}

// recountFailures changes how many stand failed in a delivery's incident, if it has one.
func (e *lockedEndpoint) recountFailures(id webhook.IncidentID, by int) error {
	if id == 0 {
		return nil
	}
	if id == e.Incident {
		e.open.Failed += by
		return nil
	}
	past, err := e.lockIncident(id)
	if webhook.Rejected(err, webhook.NotFound) { // it has been pruned
		return nil
	}
	if err != nil {
		return err
	}
	past.Failed += by
	return e.saveIncident(past)
}

// The rest of this file is when auto_redeliver does that.

// mostResentAtOnce bounds a transaction's.
const mostResentAtOnce = 1000

// failures are those of the open incident.
func (e *lockedEndpoint) failures() store.Failures {
	return store.Failures{Endpoint: e.Name, Tenant: e.Tenant, Incident: e.open.ID}
}

// resendRecovered returns how many of some deliveries it has sent again.
func (e *lockedEndpoint) resendRecovered(failed []delivery.State) (count int, err error) {
	for n := range failed {
		opened, err := e.resend(&failed[n], delivery.Round{Cause: delivery.Recovered})
		if err != nil {
			return 0, err
		}
		if opened {
			count++
		}
	}
	return count, nil
}

// resendOnRecovery is for a storm's member or a customer's. Its deliveries go straight back in
// the queue, since a redelivery's workflow for each of a thousand members would swamp Temporal.
func (e *lockedEndpoint) resendOnRecovery() error {
	failed, err := e.db.LockUnresent(e.failures())
	if err != nil || len(failed) == 0 || e.Removed {
		return err
	}
	count, err := e.resendRecovered(failed)
	if err != nil {
		return err
	}
	e.open.Log(e.now, "", "%s", sendingAgain(count))
	return e.observeHealth() // they are overdue until they end
}

// redeliverOnRecovery is for any other, and for more than one transaction should take.
func (e *lockedEndpoint) redeliverOnRecovery() error {
	begun, err := e.redeliverIncident(e.open.Incident, "auto_redeliver", delivery.Recovered)
	if isRejection(err) { // there is nothing to do
		return nil
	}
	if err != nil {
		return err
	}
	e.open.LogAndSay(e.now, "%s", sendingAgain(begun.Total))
	return e.saveIncident(e.open)
}

func sendingAgain(count int) string {
	return "Recovered, so auto_redeliver is sending " + failedDeliveries(count) + " again."
}

func failedDeliveries(count int) string {
	return webhook.Count(count, "failed delivery", "failed deliveries")
}

// resendEarlier puts ahead of a delivery those with its key that an outage has failed, and reports whether there were any.
func (e *lockedEndpoint) resendEarlier(d *delivery.State) (bool, error) {
	outageEnd := e.OutageEnd(d, e.now)
	if outageEnd.IsZero() || e.open == nil || e.open.Failed == 0 {
		return false, nil
	}
	earlier, err := e.db.LockUnresentBefore(e.failures(), d, outageEnd, mostResentAtOnce)
	earlier = slices.DeleteFunc(earlier, func(failed delivery.State) bool { return e.CameAfter(&failed) })
	if err != nil || len(earlier) == 0 {
		return false, err
	}
	// It stands behind them all, and the first of them is then released.
	if err := e.carryOut(d, delivery.Verdict{Next: delivery.Behind}); err != nil {
		return false, err
	}
	if _, err := e.resendRecovered(earlier); err != nil {
		return false, err
	}
	e.open.Log(e.now, "", "To keep their order, auto_redeliver is sending %s again before %s.", failedDeliveries(len(earlier)), d.ID)
	return true, e.releaseFirst(store.LineOf(d))
}

// tryMend has a customer's new URL or credentials tried at once, since its next retry or trial may be hours away.
func (e *lockedEndpoint) tryMend() error {
	if e.FailingSince.IsZero() || !e.Rules.Escalation.DigestOnly {
		return nil
	}
	if err := e.hurryRetries(); err != nil || e.open == nil {
		return err
	}
	if planned, _ := e.open.NextTrial(); planned.IsZero() {
		return nil
	}
	return incidentScope{e.tx, e.open, e}.sendTrial(0)
}

func (i incidentScope) makeTrial() error {
	at, tier := i.NextTrial()
	if at.IsZero() || at.After(i.now) {
		return nil
	}
	return i.sendTrial(tier)
}

// sendTrial sends one failed delivery again, unless others are on their way to show how the receiver is. tier is the one that it comes before.
func (i incidentScope) sendTrial(tier webhook.Tier) error {
	i.TriedAt = i.now
	e := i.endpoint
	if e.Stopped() || e.Window.Covers(i.now) {
		return nil
	}
	if waiting, err := e.db.AnyWaiting(e.Name, e.Tenant); err != nil || waiting {
		return err
	}
	if i.Silent() {
		if retrying, err := e.db.AnyBackingOff(e.Name); err != nil || retrying {
			return err
		}
	}
	failed, err := e.fitForTrial()
	if missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if opened, err := e.resend(&failed, delivery.Round{Cause: delivery.Trial}); err != nil || !opened {
		return err
	}
	if i.Silent() {
		i.Log(i.now, "", "To see whether it has recovered, auto_redeliver is trying delivery %s again.", failed.ID)
	} else {
		i.Log(i.now, "", "Before Tier %d, auto_redeliver is trying delivery %s again.", tier, failed.ID)
	}
	return nil
}

// fitForTrial returns the newest of the incident's failed deliveries, or the earliest with that one's ordering key.
func (e *lockedEndpoint) fitForTrial() (delivery.State, error) {
	newest, err := e.db.NewestFailure(e.failures())
	if err != nil || newest.OrderingKey == "" {
		return newest, err
	}
	return e.db.EarliestFailure(e.failures(), newest.OrderingKey)
}
