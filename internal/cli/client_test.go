package cli

import (
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
)

func TestBaseURL(t *testing.T) {
	for server, want := range map[string]string{
		"localhost:7400":           "http://localhost:7400",
		"[::1]:7400":               "http://[::1]:7400",
		"HTTPS://example.com/api/": "https://example.com/api",
	} {
		got, err := baseURL(server, false)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, server := range []string{"grpc://host:1", "host:port", "http://", "https://me:hunter2@host"} {
		_, err := baseURL(server, false)
		require.ErrorContains(t, err, "write host:port")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRequestsSayWhoMakesThemAndFollowNoRedirect(t *testing.T) {
	headers := make(chan http.Header, 20)
	newAPI(t).HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		headers <- r.Header
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	t.Setenv("HOOKGOV_TOKEN", "t0ken\r\n")
	assert.Contains(t, hookgov(t, "doctor").stderr, "307 Temporary Redirect")
	require.Len(t, headers, 1)
	header := <-headers
	assert.Equal(t, "Bearer t0ken", header.Get("Authorization"))
	assert.Equal(t, userName(), header.Get("Hookgov-Actor"))
}

func TestRefusalIsOneLineOfText(t *testing.T) {
	handle(newAPI(t), rpc.DeliveryServiceGetDeliveryProcedure, func(*v1.GetDeliveryRequest) (*v1.GetDeliveryResponse, error) {
		return nil, connect.NewError(connect.CodeNotFound, errors.New("no "+hostile))
	})
	assert.Equal(t, result{code: 1, stderr: `hookgov: no \x1b]0;owned\a\nforged\u009b\u202e` + "\n"}, hookgov(t, "delivery", "show", "x"))
}

func TestUnreachableServer(t *testing.T) {
	a := newAPI(t)
	a.server.Close()
	for _, line := range []string{"incident list", "send e {}", "delivery tail"} {
		got := hookgov(t, strings.Fields(line)...)
		assert.Equal(t, exitFailed, got.code)
		assert.Regexp(t, "^hookgov: cannot reach "+a.server.URL+" .*start `hookgov serve`.*\n$", got.stderr)
	}
}

func TestTLS(t *testing.T) {
	a := newAPI(t)
	reply[v1.ListTokensRequest](a, rpc.AdminServiceListTokensProcedure, &v1.ListTokensResponse{})
	secure := httptest.NewUnstartedServer(a)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	address := secure.Listener.Addr().String()
	roots := writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))

	assert.Equal(t, result{stdout: `{"tokens":[]}` + "\n"}, hookgov(t, "token", "list", "--json", "--server", address, "--ca-file", roots))
	assert.Contains(t, hookgov(t, "token", "list", "--server", secure.URL).stderr, "give its CA with --ca-file")
	assert.Contains(t, hookgov(t, "token", "list", "--server", address).stderr, "begins with https://")
	assert.Contains(t, hookgov(t, "token", "list", "--server", "https://"+a.server.Listener.Addr().String()).stderr, "does not speak TLS")
	assert.Contains(t, hookgov(t, "token", "list", "--ca-file", writeFile(t, "junk")).stderr, "hookgov: --ca-file: ")
}

func TestASecretThatCannotBePrintedFailsTheCommand(t *testing.T) {
	reply[v1.CreateTokenRequest](newAPI(t), rpc.AdminServiceCreateTokenProcedure, &v1.CreateTokenResponse{Secret: "s3cret"})
	args := []string{"token", "create", "ci", "--role", "Producer"}
	assert.Equal(t, "s3cret\n", hookgov(t, args...).stdout)

	_, broken := io.Pipe()
	require.NoError(t, broken.Close())
	got := start(t, console{stdout: broken}, args...).wait()
	assert.Equal(t, exitFailed, got.code)
	assert.Contains(t, got.stderr, "hookgov: print the result")
}
