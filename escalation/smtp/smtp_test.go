package smtp

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// mailerOf reaches the server at the URL's HOST, and also in place of the host mail.example.test.
func mailerOf(t *testing.T, s *server, url string) *mailer {
	flags := Flags{URL: webhook.Secret(strings.Replace(url, "HOST", s.address, 1)), From: "webhooks@example.com"}
	m, err := flags.mailer()
	require.NoError(t, err)
	if m.host == "mail.example.test" {
		m.options = append(m.options, gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, s.address)
		}))
	}
	return m
}

func send(t *testing.T, s *server, url string) error {
	mail := notify.Notification{To: notify.Destination{Medium: notify.Mail, Address: "relay@acme.example"}, Key: "key"}
	_, err := mailerOf(t, s, url).Notify(t.Context(), mail)
	return err
}

func TestOnlyABadMailboxIsFinal(t *testing.T) {
	type verdict struct {
		final  bool
		blocks notify.Extent
		firm   bool
	}
	final, refused := verdict{final: true}, verdict{blocks: notify.OneMail, firm: true}
	for _, c := range []struct {
		command, reply string
		want           verdict
	}{
		{"RCPT", "550 5.1.1 <relay@acme.example>: Recipient address rejected: User unknown in relay recipient table", final},
		{"RCPT", "556 5.1.10 Recipient address has null MX", final},
		{"RCPT", "550 5.2.1 The account is disabled", final},
		{"RCPT", "550 5.1.0 Requested action not taken: mailbox unavailable", final},
		{"RCPT", "550 <relay@acme.example> No such user here", final},
		{"RCPT", "550 5.4.1 Recipient address rejected: Access denied. AS(201806281)", final},
		{".", "550 5.1.1 unknown recipient", final},

		{".", "554 Message rejected: Email address is not verified", refused},
		{".", "550 The from address does not match a verified identity", refused},
		{".", "552 5.3.4 Message too big", refused},
		{"RCPT", "554 5.7.1 <relay@acme.example>: Relay access denied", refused},
		{"RCPT", "550 relay not permitted", refused},
		{"RCPT", "553 sorry, that domain isn't in my list of allowed rcpthosts", refused},
		{"RCPT", "550 5.1.0 <webhooks@example.com>: Sender address rejected: User unknown", refused},
		{"RCPT", "550 5.1.1 <webhooks@example.com>: Sender address rejected: User unknown", refused},
		{"RCPT", "550 5.1.1 <Webhooks@example.com>... User unknown", refused},
		{".", "550 5.1.1 The From header is not an address of this account", refused},
		{".", "554 5.2.2 The sender's submission quota was exceeded", refused},
		{"RCPT", "550 5.4.1 Relay Access Denied", refused},
		{"RCPT", "554 5.7.1 <relay@acme.example>: Recipient address rejected: Access denied", refused},
		{"RCPT", "550 5.1.8 Bad outbound sender", refused},
		{"RCPT", "550 5.1.1.9 is on a block list", refused},
		{"RCPT", "504 5.5.2 Helo command rejected: need fully-qualified hostname", refused},
		{"RCPT", "454 4.7.1 Relay access denied", verdict{blocks: notify.OneMail}},

		{"RCPT", "450 4.1.2 Domain not found", verdict{blocks: notify.OneMailbox}},
		{"RCPT", "552 5.2.2 Mailbox full", verdict{blocks: notify.OneMailbox, firm: true}},

		{"RCPT", "530 5.7.0 Authentication required", verdict{blocks: notify.AllMail, firm: true}},
		{"RCPT", "421 4.7.0 Too many connections", verdict{blocks: notify.AllMail}},
		{"MAIL", "553 5.7.1 Sender not allowed", verdict{blocks: notify.AllMail, firm: true}},
		{"AUTH", "535 5.7.8 Authentication credentials invalid", verdict{blocks: notify.AllMail, firm: true}},
		{"AUTH", "454 4.7.0 Temporary authentication failure", verdict{blocks: notify.AllMail}},
	} {
		s := (&server{replies: map[string]string{c.command: c.reply}, logins: "PLAIN"}).start(t)
		err := send(t, s, "smtp://user:password@HOST")
		got := verdict{final: errors.As(err, new(*notify.Refusal))}
		if obstacle, met := errors.AsType[*notify.Obstacle](err); met {
			got = verdict{blocks: obstacle.Blocks, firm: obstacle.Firm}
		}
		assert.Equal(t, c.want, got, c.reply)
		assert.ErrorContains(t, err, c.reply[4:])
	}
}

func TestACertificateIsCheckedWhereThatProtectsSomething(t *testing.T) {
	for url, sent := range map[string]bool{
		"smtp://HOST":                            true,
		"smtp://user:password@HOST":              true,
		"smtps://user:password@HOST":             true,
		"smtp://mail.example.test":               true,
		"smtp://user:password@mail.example.test": false,
	} {
		s := (&server{offersTLS: true, beginsWithTLS: strings.HasPrefix(url, "smtps"), logins: "PLAIN"}).start(t)
		err := send(t, s, url)
		if sent {
			assert.NoError(t, err, url)
			assert.Equal(t, !s.beginsWithTLS, strings.Contains(s.transcript(), "STARTTLS"), url)
		} else {
			assert.ErrorContains(t, err, "certificate", url)
			assert.NotContains(t, s.transcript(), "AUTH", url)
		}
	}
}

func TestAPasswordCrossesNoNetworkInTheClear(t *testing.T) {
	s := (&server{logins: "PLAIN"}).start(t)
	require.ErrorContains(t, send(t, s, "smtp://user:password@mail.example.test"), "STARTTLS")
	assert.NotContains(t, s.transcript(), "AUTH")
}

func TestTheLoginIsThePlainestThatTheServerLists(t *testing.T) {
	s := (&server{offersTLS: true, logins: "NTLM GSSAPI CRAM-MD5 SCRAM-SHA-256 PLAIN"}).start(t)
	require.NoError(t, send(t, s, "smtp://user:password@HOST"))

	s = (&server{logins: "NTLM LOGIN"}).start(t)
	require.Error(t, send(t, s, "smtp://user:password@HOST"))
	assert.Contains(t, s.transcript(), "AUTH LOGIN")
}

func TestALoginThatTheServerQuotesIsMasked(t *testing.T) {
	s := (&server{logins: "PLAIN", replies: map[string]string{"AUTH": "500 cannot read %s"}}).start(t)
	assert.ErrorContains(t, send(t, s, "smtp://user:password@HOST"), "cannot read AUTH PLAIN "+webhook.Masked)
}

func TestTheCheckTriesTheSender(t *testing.T) {
	s := (&server{replies: map[string]string{"MAIL": "553 5.7.1 Sender not allowed"}}).start(t)
	_, err := mailerOf(t, s, "smtp://HOST").check(t.Context())
	assert.ErrorContains(t, err, "Sender not allowed")
	assert.ErrorContains(t, err, "HOOKGOV_SMTP_FROM")
}
