package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file tells an endpoint's owner what no incident does: that it is failing, and that deliveries have failed or soon will.

// tellWhatIsDue tells the news that time has brought, and notes when it next brings any.
func (e *lockedEndpoint) tellWhatIsDue() error {
	for !e.stormSpeaksForIt() {
		news, at := e.NextNews(e.now)
		if at.IsZero() || at.After(e.now) {
			e.PlanReview(at, e.now)
			return nil
		}
		awaited, err := e.awaitsAttempt(at)
		if err != nil {
			return err
		}
		if awaited { // whose result brings it back here sooner
			e.PlanReview(e.now.Add(time.Minute), e.now)
			return nil
		}
		if err := e.tell(news); err != nil {
			return err
		}
	}
	e.PlanReview(time.Time{}, e.now)
	return nil
}

// awaitsAttempt reports whether news that fell due at a time is to wait for one that is due or under way.
func (e *lockedEndpoint) awaitsAttempt(due time.Time) (bool, error) {
	if !e.MayYetRecover(due, e.now) {
		return false, nil
	}
	if e.open != nil && e.open.TrialIsLate(e.LastFailureAt, e.now) {
		return true, nil
	}
	if waiting, err := e.db.AnyWaiting(e.Name, e.Tenant); err != nil || waiting {
		return waiting, err
	}
	return e.db.AnyRetryDue(e.Name)
}

// tell makes the news so, and tells it to the endpoint's contacts and to those who subscribe to it.
func (e *lockedEndpoint) tell(news webhook.News) error {
	e.NoteNews(news, e.now)
	if news == webhook.Disabled {
		if err := e.disable(); err != nil {
			return err
		}
	}
	standing := sync.OnceValues(func() (incident.Receiver, error) {
		receiver, err := e.receiver(&e.Endpoint)
		if news == webhook.Recovered {
			receiver.DisablesAt = time.Time{}
		}
		return receiver, err
	})
	if err := e.writeNews(news, standing); err != nil || !e.Publishes(news) {
		return err
	}
	event := webhook.EndpointEvents + string(news)
	if err := publish(e.tx, event, "", e.Name, standing); err != nil || e.Tenant == "" {
		return err
	}
	return publish(e.tx, event, e.Tenant, e.Name, func() (incident.Receiver, error) {
		receiver, err := standing()
		return e.ForTenant(receiver), err
	})
}

// tellIfRecovered is for a success, which is no recovery while another type of event still fails.
func (e *lockedEndpoint) tellIfRecovered() error {
	apart, _ := e.Types.Apart()
	stillFails := len(apart) > 0 || e.Types.AnyOursYetToArrive()
	if unproven := e.Types.Unproven(); !stillFails && len(unproven) > 0 { // its retry will show
		var err error
		stillFails, err = e.db.AnyRetryingOf(e.Name, unproven)
		if err != nil {
			return err
		}
	}
	if stillFails {
		e.Told = webhook.Failing // and no longer about to be disabled
		return nil
	}
	return e.tell(webhook.Recovered)
}

// forgetOldTypes never says that one has recovered. Its contacts hear instead of what stands failed.
func (e *lockedEndpoint) forgetOldTypes() error {
	toldSince := e.Types.Forget(e.now)
	if apart, _ := e.Types.Apart(); toldSince.IsZero() || len(apart) > 0 || e.Told != webhook.Failing || !e.FailingSince.IsZero() {
		return nil
	}
	e.Told = ""
	return e.db.TellAgain(&e.Endpoint, e.Tenant, toldSince, e.now)
}

// disable ends the incident too. The dispatcher fails what is pending.
func (e *lockedEndpoint) disable() error {
	if e.open != nil && e.open.Open() {
		e.open.LogAndSay(e.now, "It is disabled, so nothing more is sent to it until: hookgov endpoint enable %s", e.Name)
		e.open.Then.Disabled = true
		e.open.Resolve("disabling its endpoint", e.now)
	}
	e.ring(delivery.ViaWorkflow)
	if err := e.db.QueueRetries(e.Name); err != nil {
		return err
	}
	return e.audit(audit.Itself, e.asSubject(), "disabled endpoint %s", e.Name)
}

// writeNews owes it to each contact. If they have had its like within a day, it waits for
// that to pass, and is withdrawn should other news come first.
func (e *lockedEndpoint) writeNews(news webhook.News, standing func() (incident.Receiver, error)) error {
	if len(e.Contacts) == 0 {
		return nil
	}
	if err := e.db.WithdrawLaterNews(e.Name); err != nil {
		return err
	}
	last, err := e.db.LastNews(e.Name)
	if err != nil {
		return err
	}
	if !incident.WorthMailing(news, last) {
		return e.tellOfUnheardOutage()
	}
	lastDue, err := e.db.NewsLastDue(e.Name, news)
	if err != nil {
		return err
	}
	receiver, err := standing()
	if err != nil {
		return err
	}
	return e.writeToContacts(incident.Letter{News: news, Receiver: receiver}, lastDue)
}

// tellOfUnheardOutage is for one that ended before its mail could go. That mail was to stand for a customer's failed deliveries.
func (e *lockedEndpoint) tellOfUnheardOutage() error {
	if !e.Rules.Escalation.DigestOnly {
		return nil
	}
	// An earlier outage may have gone unheard too, and have had its telling put off for this one's.
	lastRecovered, err := e.db.NewsLastDue(e.Name, webhook.Recovered)
	if err != nil {
		return err
	}
	lastUndelivered, err := e.db.NewsLastDue(e.Name, webhook.Undelivered)
	if err != nil {
		return err
	}
	since := webhook.Later(lastRecovered, lastUndelivered)
	if e.FailingSince.Before(since) {
		since = e.FailingSince
	}
	return e.db.TellAgain(&e.Endpoint, e.Tenant, since, e.now.Add(e.Rules.NotifyAfter))
}

// writeOfDeliveries owes each contact news of some deliveries, at most once a day. A letter that still waits stands for this one too.
func (e *lockedEndpoint) writeOfDeliveries(letter incident.Letter) error {
	e.UndeliveredAt = e.now
	return e.writeOnTopic(letter)
}

func (e *lockedEndpoint) writeOnTopic(letter incident.Letter) error {
	if len(e.Contacts) == 0 {
		return nil
	}
	lastDue, untried, err := e.db.TopicLastDue(e.Name, letter.Topic())
	if err != nil || untried {
		return err
	}
	letter.Receiver = incident.Receiver{Endpoint: e.Name, Tenant: e.Tenant} // the rest is read when it is sent
	return e.writeToContacts(letter, lastDue)
}

// makeUpFor has what a dropped letter stood for told in whatever way is now right.
func (e *lockedEndpoint) makeUpFor(dropped incident.Letter) error {
	since, stands := dropped.StandsForFailures()
	if !stands {
		return nil
	}
	// It may have been written for one tenant, and then have stood for the next one's too.
	for _, tenant := range []string{dropped.Receiver.Tenant, e.Tenant} {
		if tenant == "" { // the team has had an incident
			continue
		}
		if err := e.db.TellAgain(&e.Endpoint, tenant, since, e.now); err != nil {
			return err
		}
	}
	return nil
}

// tellNewContacts gives them the last news that the others have had, since it stands for all that fails until the next.
func (e *lockedEndpoint) tellNewContacts(before []string) error {
	if e.Told == "" || e.stormSpeaksForIt() {
		return nil
	}
	for _, contact := range e.Contacts {
		if slices.Contains(before, contact) {
			continue
		}
		receiver, err := e.receiver(&e.Endpoint)
		if err != nil {
			return err
		}
		if err := e.writeLetter(incident.Letter{To: contact, News: e.Told, Receiver: receiver}, e.now); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) tellOfChange(before, after webhook.Endpoint, by webhook.Caller) error {
	for _, letter := range incident.ChangeLetters(before, after, by, e.now) {
		if err := e.writeLetter(letter, e.now); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) writeToContacts(letter incident.Letter, lastDue time.Time) error {
	for _, contact := range e.Contacts {
		letter.To = contact
		if err := e.writeLetter(letter, incident.NextLetterAt(lastDue, e.now)); err != nil {
			return err
		}
	}
	return nil
}

func (e *lockedEndpoint) writeLetter(letter incident.Letter, due time.Time) error {
	if !e.MailIsLimited() {
		return e.oweLetter(letter, "", due)
	}
	mail, err := e.db.MailSince(e.Tenant, e.now.Add(-webhook.Day), letter)
	if err != nil {
		return err
	}
	if mail.HasRoom() {
		return e.oweLetter(letter, e.Tenant, due)
	}
	return e.audit(audit.Itself, e.asSubject(),
		"did not mail a contact of %s that it is %s, since the tenant %s is at its daily limit", e.Name, letter.News, e.Tenant)
}

func (e *lockedEndpoint) warnOfExpiry(oldest *delivery.State) error {
	e.WarnedAt = e.now
	letter := incident.Letter{News: webhook.ExpiringSoon, Why: string(e.WhyWaiting(oldest, e.now)), FailsAt: e.FailsAt(oldest, e.live.Retention)}
	if err := e.writeOfDeliveries(letter); err != nil || !e.WarnsTheTeam() {
		return err
	}
	return e.oweAlert(e.Rules.Escalation.AlertChannel, "expiring at "+e.Name, AlertInterval, incident.ExpiryAlert(e.Name, letter))
}

// tellOfFailures tells the owners of the failed deliveries that no alert speaks of.
func (eng *Engine) tellOfFailures(ctx context.Context) error {
	now := eng.read(ctx).now
	untold := func(db *store.Tx) (store.Batch, error) { return db.Untold(now) }
	return eng.sweep(ctx, untold, (*lockedEndpoint).tellOfFailed)
}

func (e *lockedEndpoint) tellOfFailed(batch []delivery.State) error {
	var forContacts, forOperators, forAuthors, forProducers *delivery.State
	for n := range batch {
		d := &batch[n]
		if d.Status != webhook.Failed {
			continue // it has just been sent again
		}
		how := e.HowToTell(d, e.failsByOurFault())
		if how.Contacts {
			forContacts = d
		}
		if how.Operators {
			forOperators = d
		}
		if how.Authors {
			forAuthors = d
		}
		if how.Producers {
			forProducers = d
		}
		if how.Incident {
			if err := e.chargeUnsent(d); err != nil {
				return err
			}
		}
		if err := e.db.SaveTold(d); err != nil {
			return err
		}
	}
	if forContacts != nil {
		if err := e.writeOfDeliveries(incident.Letter{News: webhook.Undelivered, Why: forContacts.Reason}); err != nil {
			return err
		}
	}
	if forAuthors != nil {
		alert := incident.TransformAlert(forAuthors.Delivery)
		if err := e.oweAlert(e.Rules.Escalation.AlertChannel, "transforms", AlertInterval, alert); err != nil {
			return err
		}
	}
	if forProducers != nil {
		if err := e.tellProducers(forProducers); err != nil {
			return err
		}
	}
	if forOperators == nil {
		return nil
	}
	return e.oweAlert(e.Rules.Escalation.AlertChannel, "orphaned", AlertInterval, incident.OrphanAlert(e.Name, forOperators.Reason))
}

func (e *lockedEndpoint) tellProducers(spoilt *delivery.State) error {
	rules, err := e.escalationFor("", e.live.EventTypes[spoilt.Event].Team, "")
	if err != nil {
		return err
	}
	return e.oweAlert(rules.AlertChannel, "payloads", AlertInterval, incident.SpoiltAlert(spoilt.Delivery))
}

// chargeUnsent puts a delivery in the team's incident. It leaves a serious one's recovery alone, or it could bring on a page.
func (e *lockedEndpoint) chargeUnsent(d *delivery.State) error {
	if e.open == nil || !e.open.Serious {
		if err := e.addTrouble(d.Unsent()); err != nil {
			return err
		}
	}
	e.open.CountUnsent()
	d.Incident = e.open.ID
	return nil
}
