package smtp

import (
	"errors"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	mendConnection = "check the host, port and login in HOOKGOV_SMTP_URL, that it says smtps:// if the port begins with TLS, " +
		"and that this host trusts the server's certificate"
	mendSender  = "have the mail server take mail from HOOKGOV_SMTP_FROM and relay it to any address, as by verifying that sender or by giving a login"
	mendMailbox = "correct the endpoint's contacts"
)

// The reply codes of RFC 5321 and RFC 4954 that are about the session, whichever command they answer.
const (
	closingChannel         = 421
	authenticationRequired = 530
)

var (
	replyPattern = regexp.MustCompile(`^([45]\d\d) "?#?(?:[45]\.(\d{1,3}\.\d{1,3})(?:[^.\d]|$))?`)
	// badMailboxes are the subjects and details of RFC 3463 and RFC 7505 for an address at which no mail can arrive.
	badMailboxes = []string{"1.1", "1.2", "1.3", "1.4", "1.6", "1.10", "2.1"}
	// vagueStatuses leave it to the words. Many servers give none, and the code 550 stands for a refusal to relay too.
	vagueStatuses = []string{"", "0.0", "1.0"}
	noSuchMailbox = regexp.MustCompile(`(?i)mailbox (unavailable|not found|name not allowed)|no such (user|mailbox|recipient)|user unknown|` +
		`(unknown|invalid) (user|mailbox|recipient)|unrouteable address|(user|mailbox|account) does not exist`)
	// unlistedRecipient is Microsoft 365's way to say that there is no such user.
	unlistedRecipient = regexp.MustCompile(`(?i)5\.4\.1 .*recipient address rejected: access denied`)
	aboutSender       = regexp.MustCompile(`(?i)\bsender`)
	aboutUs           = regexp.MustCompile(`(?i)relay|authenticat`)
	addresses         = regexp.MustCompile(`\S+@\S+`)
)

// reply is a server's refusal of one command.
type reply struct {
	code int
	// status is the subject and detail of its enhanced code, such as "1.1", or empty.
	status string
	text   string
}

// readReply finds one in go-mail's error, which keeps it only as text. Its code is zero if the server gave none.
func readReply(failure *gomail.SendError) reply {
	text := strings.TrimPrefix(failure.Error(), failure.Reason.String()+": ")
	text, _, _ = strings.Cut(text, ", affected ")
	found := replyPattern.FindStringSubmatch(text)
	if found == nil {
		return reply{text: text}
	}
	code, _ := strconv.Atoi(found[1]) // it is three digits
	return reply{code: code, status: found[2], text: text}
}

func (r reply) permanent() bool { return r.code >= 500 }

// words leaves out the addresses, which may be spelled like anything.
func (r reply) words() string { return addresses.ReplaceAllString(r.text, "") }

// blamesSender is true whatever the code and the command, since many servers judge the sender late, and with a recipient's codes.
func (r reply) blamesSender(address string) bool {
	return aboutSender.MatchString(r.words()) || strings.Contains(strings.ToLower(r.text), "<"+strings.ToLower(address)+">")
}

// blamesMailbox takes the enhanced code's word for it only in the answer to a recipient.
func (r reply) blamesMailbox(toRecipient bool) bool {
	byCode := slices.Contains(badMailboxes, r.status)
	byWords := noSuchMailbox.MatchString(r.words())
	if !toRecipient {
		return byCode && byWords
	}
	vague := slices.Contains(vagueStatuses, r.status)
	return byCode || unlistedRecipient.MatchString(r.text) || vague && byWords && !aboutUs.MatchString(r.words())
}

func (r reply) mailboxIsFull() bool { return r.status == "2.2" }

// judge makes a *notify.Refusal of a bad mailbox, and a *notify.Obstacle of all else: our side can mend that, so the mail must wait.
func (m *mailer) judge(err error) error {
	failure, inMail := errors.AsType[*gomail.SendError](err)
	if !inMail {
		return m.sessionObstacle(err)
	}
	answer := readReply(failure)
	cause := "the mail server answered " + m.printable(answer.text)
	ofMailbox := answer.blamesMailbox(failure.Reason == gomail.ErrSMTPRcptTo)
	switch {
	case answer.code == 0, answer.code == closingChannel:
		return &notify.Obstacle{Blocks: notify.AllMail, Cause: m.printable(answer.text), Mend: mendConnection}
	case failure.Reason == gomail.ErrSMTPMailFrom, answer.code == authenticationRequired:
		return &notify.Obstacle{Blocks: notify.AllMail, Firm: answer.permanent(), Cause: cause, Mend: mendSender}
	case answer.blamesSender(m.from.Address):
		return &notify.Obstacle{Blocks: notify.OneMail, Firm: answer.permanent(), Cause: cause, Mend: mendSender}
	case ofMailbox && answer.permanent():
		return &notify.Refusal{Cause: cause, Mend: mendMailbox}
	case ofMailbox, answer.mailboxIsFull():
		return &notify.Obstacle{Blocks: notify.OneMailbox, Firm: answer.permanent(), Cause: cause, Mend: mendMailbox}
	}
	return &notify.Obstacle{Blocks: notify.OneMail, Firm: answer.permanent(), Cause: cause, Mend: mendSender}
}

// sessionObstacle is a failure before any recipient was named, which every mail would meet.
func (m *mailer) sessionObstacle(err error) *notify.Obstacle {
	answer, answered := errors.AsType[*textproto.Error](err)
	firm := answered && answer.Code >= 500
	return &notify.Obstacle{Blocks: notify.AllMail, Firm: firm, Cause: m.printable(err.Error()), Mend: mendConnection}
}

// printable masks the login, since a server may quote the command that it refuses.
func (m *mailer) printable(text string) string {
	for _, secret := range m.loginAsSent {
		text = strings.ReplaceAll(text, secret.Reveal(), webhook.Masked)
	}
	return webhook.Shorten(webhook.Printable(text), 500)
}
