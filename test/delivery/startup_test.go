package delivery_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

const noEndpoints = "endpoints: []\n"

// silentPort is one that the test holds, and never answers on.
func silentPort(t *testing.T) *net.TCPAddr {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().(*net.TCPAddr)
}

// requireRefusal starts a service that must exit, with one line that says each thing.
func requireRefusal(t *testing.T, s *rig.Service, args []string, says ...string) {
	t.Helper()
	s.Launch(args...)
	rig.Await(t, "hookgov to refuse to start", s.Exited)
	assert.Positive(t, s.Wait())
	assert.Equal(t, 1, strings.Count(s.Output(), "\n"), s.Output())
	for _, text := range says {
		assert.Contains(t, s.Output(), text)
	}
}

func TestFirstLinesSayWhereEverythingIs(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints, UI: true})

	lines := strings.Split(s.Output(), "\n")
	assert.Regexp(t, `^API +`+s.URL, lines[0])
	assert.Regexp(t, `^Temporal UI +http://127.0.0.1:`, lines[1])
	assert.Regexp(t, `^Metrics +`+s.URL+"/metrics", lines[2])
	for _, page := range []string{s.UIURL, s.URL + "/metrics", s.URL + "/healthz", s.URL + "/d/webhook-health"} {
		status, body := rig.Get(page)
		assert.Equal(t, http.StatusOK, status, "%s: %s", page, body)
	}
	_, namespace := rig.Get(s.UIURL + "/api/v1/namespaces/default")
	assert.Contains(t, namespace, `"259200s"`, "Temporal keeps workflows for 3 days")

	t.Log("a second process is kept out of the data folder")
	second := rig.Prepare(t, rig.Options{Embedded: true})
	requireRefusal(t, second, []string{"--data-dir", filepath.Join(s.Dir, "hookgov-data")}, "in use by another hookgov", "--data-dir")

	t.Log("the store opens under no other key")
	require.Zero(t, s.Stop())
	wrongKey := strings.Repeat("wrong", 8)
	requireRefusal(t, s, []string{"--encryption-key", wrongKey}, "--encryption-key", "give the key that the store was first started with")
	assert.NotContains(t, s.Output(), wrongKey)

	t.Log("nor does it when the key's file is lost, and no new key is left in its place")
	keyFile := filepath.Join(s.Dir, "hookgov-data", "encryption.key")
	require.NoError(t, os.Remove(keyFile))
	requireRefusal(t, s, nil, "restore", "encryption.key")
	assert.NoFileExists(t, keyFile)
}

func TestAMistakeAtStartUpGetsOneClearLine(t *testing.T) {
	t.Parallel()
	held := silentPort(t)
	port := strconv.Itoa(held.Port)
	const billing = "endpoints:\n  - name: billing\n    url: http://127.0.0.1/hooks\n"
	for name, mistake := range map[string]struct {
		policy     string
		args, says []string
	}{
		"API port in use":      {noEndpoints, []string{"--listen", held.String()}, []string{port, "in use", "--listen"}},
		"Temporal port in use": {noEndpoints, []string{"--temporal-port", port}, []string{port, "in use", "--temporal-port"}},
		"UI port in use":       {noEndpoints, []string{"--ui-port", port}, []string{port, "in use", "--ui-port"}},
		"open to all":          {noEndpoints, []string{"--listen", "0.0.0.0:" + port}, []string{"beyond loopback", "--operator-token"}},
		"unknown key":          {noEndpoints + "retension: 7d\n", nil, []string{"hookgov.yaml:2", "retension", "retention"}},
		"bad duration":         {noEndpoints + "timeouts:\n  connect: soon\n", nil, []string{"hookgov.yaml:3", "soon"}},
		"bad URL":              {"endpoints:\n  - name: billing\n    secret: " + rig.Secret + "\n    url: billing\n", nil, []string{"hookgov.yaml:4", "http"}},
		"missing secret":       {billing + "    secret_env: HOOKGOV_UNSET\n", nil, []string{"hookgov.yaml:4", "HOOKGOV_UNSET"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := rig.Prepare(t, rig.Options{Policy: mistake.policy, Embedded: true})
			requireRefusal(t, s, mistake.args, mistake.says...)
			if mistake.args == nil {
				checked := s.Try("config", "check")
				assert.Positive(t, checked.Code)
				assert.Equal(t, s.Output(), checked.Stderr, "config check says the same, with no server")
			}
		})
	}
}

func TestSIGTERMDrainsARequestInFlight(t *testing.T) {
	t.Parallel()
	e := serveOne(t, "timeouts: {first_byte: 1m, overall: 1m}\n")
	release := e.holdAnswers(http.StatusOK)
	id := e.send(t, rig.Low)
	e.awaitRequests(t, 1)

	e.Signal(syscall.SIGTERM)
	rig.Await(t, "the API to close", func() bool {
		status, _ := rig.Get(e.URL + "/readyz")
		return status == 0
	})
	require.False(t, e.Exited(), "it waits for the receiver")
	release()
	require.Zero(t, e.Wait())
	assert.NotContains(t, e.Output(), "level=ERROR")

	e.Start()
	assert.Equal(t, []string{"success"}, results(e.AwaitStatus(t, id, rig.Delivered)))
	assert.Len(t, e.receiver.Requests(), 1)
}

func TestSendReceiveAndShowFromATerminal(t *testing.T) {
	t.Parallel()
	address := fmt.Sprintf("127.0.0.1:%d", rig.FreePort(t))
	receive := rig.Spawn(t, t.TempDir(), []string{"HOOKGOV_SECRET=" + rig.Secret}, rig.Binary(t), "receive", "--listen", address, "--fail-first", "1")
	rig.Await(t, "hookgov receive to listen", func() bool { return strings.Contains(receive.Output(), address) })
	s := rig.Serve(t, rig.Options{Policy: fmt.Sprintf("endpoints: [{name: local, url: 'http://%s/', secret: %s, verify_response: true}]\n", address, rig.Secret) + quickRetries})

	sent := s.CLI("send", "invoice.paid", `{"id":7}`, "--wait")
	id := endpoint{Service: s, name: "local"}.logged(t)[0].GetId()
	assert.Contains(t, sent, id)
	assert.Regexp(t, `(?s)delivered.*server_error.*success`, s.CLI("delivery", "show", id))
	rig.Await(t, "the event to be printed", func() bool { return strings.Contains(receive.Output(), `{"id":7}`) })
	assert.Contains(t, s.Output(), id, "the log names the delivery")
}
