package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Mailbox is a real Mailpit.
type Mailbox struct {
	*Process
	// SMTP is its host:port, and URL that of its web page.
	SMTP, URL string

	tb   testing.TB
	args []string
}

// Mail is a message in it.
type Mail struct {
	ID, Subject, Text, HTML string
	To, Bcc                 []struct{ Address string }
}

// StartMailbox starts one, with any further arguments.
func StartMailbox(tb testing.TB, args ...string) *Mailbox {
	web := fmt.Sprintf("127.0.0.1:%d", FreePort(tb))
	m := &Mailbox{tb: tb, SMTP: fmt.Sprintf("127.0.0.1:%d", FreePort(tb)), URL: "http://" + web}
	m.args = append([]string{"--smtp", m.SMTP, "--listen", web, "--disable-version-check", "--smtp-disable-rdns"}, args...)
	m.Start()
	return m
}

// Start starts it again, empty.
func (m *Mailbox) Start() {
	m.Process = Spawn(m.tb, m.tb.TempDir(), nil, "mailpit", m.args...)
	Await(m.tb, "Mailpit", func() bool {
		require.False(m.tb, m.Exited(), "Mailpit exited")
		status, _ := Get(m.URL + "/readyz")
		return status == http.StatusOK
	})
}

// To returns the mail for addresses that hold a text, the oldest first.
func (m *Mailbox) To(address string) []Mail {
	var found struct{ Messages []Mail }
	read(m.tb, m.URL+"/api/v1/search?limit=1000&query="+url.QueryEscape("to:"+address), &found)
	for n := range found.Messages {
		read(m.tb, m.URL+"/api/v1/message/"+found.Messages[n].ID, &found.Messages[n])
	}
	slices.Reverse(found.Messages)
	return found.Messages
}

func read[T any](tb testing.TB, url string, into *T) {
	status, body := Get(url)
	require.Equal(tb, http.StatusOK, status, body)
	require.NoError(tb, json.Unmarshal([]byte(body), into))
}
