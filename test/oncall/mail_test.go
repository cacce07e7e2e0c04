//go:build integration

package oncall_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestMailWaitsForItsServerAndKeepsAStrangersTextInert(t *testing.T) {
	t.Parallel()
	const password = "p@ss/word-of-the-mail-server"
	logins := filepath.Join(t.TempDir(), "logins")
	require.NoError(t, os.WriteFile(logins, []byte("hookgov:"+password+"\n"), 0o600))
	s, mailbox := newSite(t), rig.StartMailbox(t, "--smtp-auth-file", logins, "--smtp-auth-allow-insecure", "--smtp-allowed-recipients", `@acme\.example$`)
	s.receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<a href=\"https://evil.example\">Pay</a>\r\n.\r\nBcc: all@acme.example", http.StatusGone)
	})
	s.serve("endpoints:\n"+s.receiver.Endpoint("crm", "profile: customer", "contacts: [nobody@else.example, ops@acme.example]"),
		"HOOKGOV_SMTP_URL=smtp://hookgov:"+url.QueryEscape(password)+"@"+mailbox.SMTP, "HOOKGOV_SMTP_FROM=Webhooks <webhooks@example.com>")
	assert.Regexp(t, `smtp .*takes our connection`, s.CLI("doctor"))

	mailbox.Kill()
	s.fail("crm", rig.Normal)
	s.AwaitOutput(t, "a letter failed, and will be tried again")
	assert.Equal(t, 1, s.Try("doctor").Code)
	s.Kill()
	mailbox.Start()
	s.Start()
	s.await("the mail", func() bool { return len(mailbox.To("ops@acme.example")) > 0 })
	s.AwaitOutput(t, "a letter was refused")

	mail := mailbox.To("acme.example")
	require.Len(t, mail, 1)
	assert.Equal(t, "Webhooks to crm are disabled", mail[0].Subject)
	for _, text := range []string{"410 Gone", "Events that failed, and can be sent again: 1", "hookgov endpoint enable crm --redeliver", `> <a href="https[://]evil[.]example">Pay</a>`} {
		assert.Contains(t, mail[0].Text, text)
	}
	assert.Empty(t, mail[0].HTML)
	assert.Empty(t, mail[0].Bcc)
	assert.NotContains(t, s.Output(), "word-of-the-mail-server")
}

func TestMailThatTheServerRefusesWaitsAndIsToldOf(t *testing.T) {
	t.Parallel()
	s, mailbox := newSite(t), rig.StartMailbox(t, "--enable-chaos")
	s.receiver.Answer(http.StatusGone)
	s.serve("endpoints:\n"+s.receiver.Endpoint("crm", "profile: customer", "contacts: [ops@acme.example]"),
		"HOOKGOV_SMTP_URL=smtp://"+mailbox.SMTP, "HOOKGOV_SMTP_FROM=webhooks@example.com")
	assert.Contains(t, s.CLI("drill", "--mail", "me@example.com"), "has taken a test mail")
	require.Len(t, mailbox.To("me@example.com"), 1)
	assert.Contains(t, mailbox.To("me@example.com")[0].Subject, "[DRILL]")
	assert.Contains(t, s.Try("drill", "--mail", "me").Stderr, "is not an e-mail address")

	refuse, err := http.NewRequestWithContext(t.Context(), http.MethodPut, mailbox.URL+"/api/v1/chaos",
		strings.NewReader(`{"Recipient": {"ErrorCode": 554, "Probability": 100}}`))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, s.call(refuse))
	s.fail("crm", rig.Normal)
	assert.Contains(t, s.awaitMessage("The mail server refuses mail to the contacts of crm").Text, "554")
	doctor := s.Try("doctor")
	assert.Equal(t, 1, doctor.Code)
	assert.Regexp(t, `1 refused mail waits.*ops@acme.example.*554`, doctor.Stdout)
	assert.Regexp(t, `was not sent: the mail server answered 554`, s.Try("drill", "--mail", "me@example.com").Stderr)
}
