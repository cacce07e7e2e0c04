//go:build integration

package verify

import (
	"bufio"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/transform"
	"github.com/hookgov/hookgov/internal/webhook"
)

type language struct{ program, fence, extension string }

func TestTheManualsSnippetsVerifyRealRequests(t *testing.T) {
	for _, l := range []language{{"node", "js", ".mjs"}, {"python3", "python", ".py"}} {
		t.Run(l.program, func(t *testing.T) {
			for _, secret := range []webhook.Secret{webhook.NewSigningSecret(), "pässwörd"} {
				url := l.start(t, secret)
				assert.Equal(t, http.StatusNoContent, send(t, url, secret))
				assert.Equal(t, http.StatusUnauthorized, send(t, url, "another secret"))
				assert.Equal(t, http.StatusUnauthorized, sendUnsigned(t, url))
			}
			assert.Equal(t, http.StatusUnauthorized, send(t, l.start(t, ""), ""), "an empty secret verifies nothing")
		})
	}
}

// start runs the example receiver around the manual's snippet, and returns its URL.
func (l language) start(t *testing.T, secret webhook.Secret) string {
	t.Helper()
	_, rest, found := strings.Cut(read(t, "../../docs/receiving.md"), "```"+l.fence+"\n")
	require.True(t, found, "the manual has no %s snippet", l.fence)
	snippet, _, _ := strings.Cut(rest, "```")
	require.Equal(t, read(t, "verify"+l.extension), snippet, "the manual and the example have drifted apart")

	dir, receiver := t.TempDir(), "receiver"+l.extension
	require.NoError(t, os.WriteFile(filepath.Join(dir, "verify"+l.extension), []byte(snippet), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, receiver), []byte(read(t, receiver)), 0o600))

	command := exec.CommandContext(t.Context(), l.program, filepath.Join(dir, receiver), "0")
	command.Env = append(os.Environ(), "HOOKGOV_SECRET="+secret.Reveal())
	command.Stderr = t.Output()
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start(), "this test needs %s on the PATH", l.program)
	t.Cleanup(func() { _ = command.Wait() })

	url, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(url)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func send(t *testing.T, url string, secret webhook.Secret) int {
	const payload = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>"}`
	body := webhook.EnvelopeBody.Wrap(webhook.Outgoing{ID: "d1", Name: "order.paid", AcceptedAt: time.Now(), Payload: []byte(payload)}, "")
	client := sender.New(sender.Options{AllowNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	return client.Send(t.Context(), sender.Request{
		Endpoint:   webhook.Endpoint{URL: url, Secret: secret},
		DeliveryID: "d1",
		Event:      "order.paid",
		Message:    transform.Message{Method: http.MethodPost, ContentType: "application/json", Body: body},
		Timeouts:   policy.Default().Timeouts,
	}).StatusCode
}

func sendUnsigned(t *testing.T, url string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("{}"))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode
}
