package promises

import (
	"regexp"
	"slices"
	"strconv"
	"time"
)

// What a mail says, in the words that a customer reads.
var (
	failingMail     = regexp.MustCompile(`^Webhooks (?:of .* )?to \S+ are failing`)
	disablingMail   = regexp.MustCompile(`^Webhooks to \S+ will be disabled soon`)
	disabledMail    = regexp.MustCompile(`^Webhooks to \S+ are disabled`)
	recoveredMail   = regexp.MustCompile(`^Webhooks to \S+ have recovered`)
	undeliveredMail = regexp.MustCompile(`^Some webhooks to \S+ were not delivered`)
	// standingFailed is in the post that ends an incident.
	standingFailed = regexp.MustCompile(`still stands? failed. To send them again`)

	blamesTransform = regexp.MustCompile(`transform failed`)

	mailSubject  = regexp.MustCompile(`ebhooks (?:of .*? )?to (\S+)`)
	failingSince = regexp.MustCompile(`have been failing since (\S+ \S+) UTC`)
	waitingCount = regexp.MustCompile(`Events waiting: (\d+)`)
	failedCount  = regexp.MustCompile(`Events that failed, and can be sent again: (\d+)`)
)

func (m Message) says(words *regexp.Regexp) bool { return words.MatchString(m.Text) }

// part is what some words leave open, or empty if it does not have them.
func (m Message) part(words *regexp.Regexp) string {
	if found := words.FindStringSubmatch(m.Text); found != nil {
		return found[1]
	}
	return ""
}

func (a *audit) checkMail() {
	for _, mail := range a.messagesIn(Span{To: a.End}, Mail) {
		setups := a.setupsIn(mail.part(mailSubject), a.about(mail.At))
		at := slices.IndexFunc(setups, func(s Setup) bool { return slices.Contains(s.Contacts, mail.To) })
		if at < 0 {
			a.report(NeedlessMail, mail.At, "%s: %.80s", mail.To, mail.Text)
			continue
		}
		if len(setups) == 1 { // or it may be of either
			a.checkMailedCounts(mail, setups[at])
		}
		a.checkMailedNews(mail, setups[at])
	}
}

func (a *audit) checkMailedCounts(mail Message, setup Setup) {
	around := a.about(mail.At)
	own := where(a.storiesAt[setup.Endpoint], func(s *story) bool { return s.last.GetTenant() == setup.Tenant })
	// What failed at an earlier endpoint of its name is not this one's.
	inherited := func(s *story) (surely, perhaps bool) {
		d := s.asOf(mail.At).Delivery
		if d.GetStatus() != failed {
			return false, false
		}
		return a.deleted(setup.Endpoint, Span{s.roundNumbered(d.GetRound()).From, mail.At})
	}
	own = where(own, func(s *story) bool {
		surely, _ := inherited(s)
		return !surely
	})
	changing := func(s *story) bool {
		_, perhaps := inherited(s)
		return perhaps || s.changesIn(around)
	}
	check := func(words *regexp.Regexp, holds func(DeliverySighting) bool) {
		said, _ := strconv.Atoi(mail.part(words))
		least := count(own, func(s *story) bool { return !changing(s) && holds(s.asOf(mail.At)) })
		if said < least || said > least+count(own, changing) {
			a.report(WrongCount, mail.At, "a mail of %s says %q, and there were %d", setup.Endpoint, words.FindString(mail.Text), least)
		}
	}
	check(waitingCount, func(seen DeliverySighting) bool { return seen.Delivery.GetStatus() == pending })
	check(failedCount, func(seen DeliverySighting) bool { return seen.Delivery.GetStatus() == failed && !seen.PayloadGone })
}

func (a *audit) checkMailedNews(mail Message, setup Setup) {
	// What a fault has kept from hookgov, it cannot tell.
	known := where(a.answersIn(setup.Endpoint, Span{To: mail.At.Add(-a.Slack)}), func(r Request) bool { return !a.interruptible(r.From) })
	switch {
	case mail.says(blamesTransform):
		a.report(NeedlessMail, mail.At, "%s is told of a transform of ours", mail.To)
	case mail.says(failingMail), mail.says(disablingMail):
		since, _ := time.Parse(time.DateTime, mail.part(failingSince))
		began := slices.ContainsFunc(a.requestsIn(setup.Endpoint, Span{since, since.Add(time.Second)}.widened(a.Slack)), notTaken)
		if event := mail.part(typeFailingMail); event != "" {
			ofType := a.requestsOf(event, setup.Endpoint)
			known = where(known, func(r Request) bool {
				return slices.ContainsFunc(ofType, func(other Request) bool { return other.DeliveryID == r.DeliveryID })
			})
		}
		ended := slices.ContainsFunc(known, func(r Request) bool { return taken(r) && r.From.After(since.Add(longestRequest)) })
		if !began || ended {
			a.report(UntrueMail, mail.At, "%s has not been failing since %s", setup.Endpoint, mail.part(failingSince))
		}
	case mail.says(disabledMail):
		if !a.ever(setup.Endpoint, Span{mail.At, mail.At}, func(s Setup) bool { return s.Disabled }) {
			a.report(UntrueMail, mail.At, "%s is not disabled", setup.Endpoint)
		}
	case mail.says(recoveredMail):
		if !slices.ContainsFunc(a.answersIn(setup.Endpoint, Span{To: mail.At}), taken) {
			a.report(UntrueMail, mail.At, "%s has had no success", setup.Endpoint)
		}
		a.checkTypeRecovered(mail, setup.Endpoint)
	}
}
