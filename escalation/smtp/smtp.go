// Package smtp mails an endpoint's contacts.
package smtp

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

const timeout = 15 * time.Second

// logins are tried in this order. Servers also list ones that they cannot do with a stored password, such as NTLM.
// NoEnc only turns go-mail's own check off: beyond loopback, TLS is mandatory for a login.
var logins = []gomail.SMTPAuthType{
	gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc, gomail.SMTPAuthSCRAMSHA256, gomail.SMTPAuthSCRAMSHA1, gomail.SMTPAuthCramMD5,
}

// Flags set mail up. They are a notify.Vendor.
type Flags struct {
	URL  webhook.Secret `name:"smtp-url" env:"HOOKGOV_SMTP_URL" placeholder:"URL" help:"The server that mails endpoints' contacts: smtp[s]://[user:password@]host[:port]."`
	From string         `name:"smtp-from" env:"HOOKGOV_SMTP_FROM" placeholder:"ADDRESS" help:"Whom that mail is from. Contacts are asked to reply to it."`
}

// Check refuses flags that cannot work.
func (f *Flags) Check() error {
	if f.URL == "" && f.From == "" {
		return nil
	}
	_, err := f.mailer()
	return err
}

// Connect makes the integration.
func (f *Flags) Connect(notify.Host) notify.Integration {
	smtp := notify.Integration{Name: "SMTP", Medium: notify.Mail}
	check := notify.Check{Name: "smtp", Detail: "no server, so mail to contacts is printed", Mend: "set HOOKGOV_SMTP_URL and HOOKGOV_SMTP_FROM"}
	if m, err := f.mailer(); err == nil {
		smtp.Notifier, check.Run = m, m.check
	}
	smtp.Checks = []notify.Check{check}
	return smtp
}

type mailer struct {
	host    string
	options []gomail.Option
	from    *mail.Address
	// loginAsSent has the forms in which the password goes to the server.
	loginAsSent []webhook.Secret
}

func (f *Flags) mailer() (*mailer, error) {
	if f.URL == "" || f.From == "" {
		return nil, errors.New("--smtp-url and --smtp-from go together; give both")
	}
	from, err := mail.ParseAddress(f.From)
	if err != nil {
		return nil, fmt.Errorf("--smtp-from %q is not an address; write it as webhooks@example.com, or as \"Name <webhooks@example.com>\"", f.From)
	}
	malformed := errors.New("--smtp-url is not a mail server's URL; write it as smtp://[user:password@]host:587 or smtps://…:465, with any @, / or # in the password percent-encoded")
	server, err := url.Parse(f.URL.Reveal())
	if err != nil || server.Hostname() == "" || strings.Trim(server.Path, "/")+server.RawQuery+server.Fragment != "" {
		return nil, malformed
	}
	usualPort, known := map[string]string{"smtp": "587", "smtps": "465"}[server.Scheme]
	port, err := strconv.ParseUint(cmp.Or(server.Port(), usualPort), 10, 16)
	if !known || err != nil || port == 0 {
		return nil, malformed
	}

	m := &mailer{host: server.Hostname(), from: from, options: []gomail.Option{gomail.WithPort(int(port)), gomail.WithTimeout(timeout)}}
	m.encrypt(server)
	if server.User != nil {
		m.logIn(server.User)
	}
	return m, nil
}

// encrypt checks the server's certificate wherever a network lies between, and the mail would not also go without TLS.
// Elsewhere a check would protect nothing (RFC 7435), and would shut out the relay that has signed its own.
func (m *mailer) encrypt(server *url.URL) {
	address, _ := netip.ParseAddr(m.host)
	local := address.IsLoopback() || strings.EqualFold(m.host, "localhost")
	fromTheStart := server.Scheme == "smtps"
	if fromTheStart {
		m.options = append(m.options, gomail.WithSSL())
	}
	if !local && (fromTheStart || server.User != nil) {
		m.options = append(m.options, gomail.WithTLSPolicy(gomail.TLSMandatory))
		return
	}
	unchecked := &tls.Config{ServerName: m.host, InsecureSkipVerify: true} //nolint:gosec // as said above
	m.options = append(m.options, gomail.WithTLSPolicy(gomail.TLSOpportunistic), gomail.WithTLSConfig(unchecked))
}

func (m *mailer) logIn(user *url.Userinfo) {
	password, _ := user.Password()
	m.options = append(m.options, gomail.WithOpportunisticSMTPAuth(logins...), gomail.WithUsername(user.Username()), gomail.WithPassword(password))
	if password == "" {
		return
	}
	for _, sent := range []string{"\x00" + user.Username() + "\x00" + password, password} {
		m.loginAsSent = append(m.loginAsSent, webhook.Secret(base64.StdEncoding.EncodeToString([]byte(sent))))
	}
}

// Notify sends plain text, so that nothing in it can be markup.
func (m *mailer) Notify(ctx context.Context, n notify.Notification) (notify.MessageRef, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(m.from)
	message.ToMailAddress(&mail.Address{Address: n.To.Address})
	message.Subject(n.Title)
	message.SetMessageIDWithValue(n.Key + m.from.Address[strings.LastIndex(m.from.Address, "@"):]) // by which a mailbox can drop a repeat
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, strings.Join(n.Paragraphs, "\n\n")+"\n")

	client, err := gomail.NewClient(m.host, m.options...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() { // whatever came of saying goodbye
		return notify.MessageRef{}, nil
	}
	return notify.MessageRef{}, m.judge(err)
}

// check goes as far as it can without a recipient.
func (m *mailer) check(ctx context.Context) (string, error) {
	client, err := gomail.NewClient(m.host, m.options...)
	if err != nil {
		return "", m.failedCheck(err, mendConnection)
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return "", m.failedCheck(err, mendConnection)
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }()
	sender := mail.Address{Address: m.from.Address}
	if err := session.Mail(sender.String()); err != nil {
		return "", m.failedCheck(err, mendSender)
	}
	return fmt.Sprintf("%s takes our connection; mail is from %s; try one with: hookgov drill --mail ADDRESS", client.ServerAddr(), m.from.Address), nil
}

func (m *mailer) failedCheck(err error, mend string) error {
	return &notify.Refusal{Cause: m.printable(err.Error()), Mend: mend}
}
