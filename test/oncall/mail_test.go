//go:build integration

package oncall_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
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
	for _, text := range []string{"HTTP 410", "Events that failed, and can be sent again: 1", "hookgov endpoint enable crm --redeliver", `> <a href="https[://]evil[.]example">Pay</a>`} {
		assert.Contains(t, mail[0].Text, text)
	}
	assert.Empty(t, mail[0].HTML)
	assert.Empty(t, mail[0].Bcc)
	assert.NotContains(t, s.Output(), "word-of-the-mail-server")
}
