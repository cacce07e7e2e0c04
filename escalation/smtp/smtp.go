// Package smtp mails an endpoint's contacts.
package smtp

import (
	"cmp"
	"context"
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

const (
	timeout = 15 * time.Second
	// authenticationRequired is a permanent status, but the fault is ours and not the address's.
	authenticationRequired = 530
)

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
		smtp.Notifier, check.Run, check.Mend = m, m.check, "check the host, port and login in HOOKGOV_SMTP_URL, that it says smtps:// if the port begins with TLS, and that this host trusts the server's certificate"
	}
	smtp.Checks = []notify.Check{check}
	return smtp
}

type mailer struct {
	host    string
	options []gomail.Option
	from    *mail.Address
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
	encryption, login := gomail.TLSOpportunistic, gomail.SMTPAuthPlain
	if address, _ := netip.ParseAddr(m.host); server.User != nil && !address.IsLoopback() && m.host != "localhost" {
		encryption, login = gomail.TLSMandatory, gomail.SMTPAuthAutoDiscover // a password crosses no network in the clear
	}
	m.options = append(m.options, gomail.WithTLSPolicy(encryption))
	if server.Scheme == "smtps" {
		m.options = append(m.options, gomail.WithSSL())
	}
	if password, _ := server.User.Password(); server.User != nil {
		m.options = append(m.options, gomail.WithSMTPAuth(login), gomail.WithUsername(server.User.Username()), gomail.WithPassword(password))
	}
	return m, nil
}

// Notify sends plain text, so that nothing in it can be markup. Only the refusal of an address or
// of a message is final: mail waits for a server that is down, or that refuses our login.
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
	if failure, ok := errors.AsType[*gomail.SendError](err); ok && failure.Reason != gomail.ErrSMTPMailFrom && failure.ErrorCode() >= 500 && failure.ErrorCode() != authenticationRequired {
		err = &notify.Refusal{Cause: webhook.Shorten(webhook.Printable(failure.Error()), 500), Mend: "correct the endpoint's contacts, or let the mail server relay to that address"}
	}
	return notify.MessageRef{}, err
}

func (m *mailer) check(ctx context.Context) (string, error) {
	client, err := gomail.NewClient(m.host, m.options...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s takes our connection; mail is from %s", client.ServerAddr(), m.from.Address), client.Close()
}
