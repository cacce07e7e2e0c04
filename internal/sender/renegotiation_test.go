//go:build integration

package sender

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

func TestAReceiverThatRenegotiatesForOurCertificate(t *testing.T) {
	own, client := newIdentity(t), newIdentity(t)
	node := exec.CommandContext(t.Context(), "node", "testdata/renegotiate.mjs")
	node.Env, node.Stderr = append(os.Environ(), "CERT="+own.cert, "KEY="+own.key, "CLIENT_CERT="+client.cert), t.Output()
	out, err := node.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	var port int
	_, err = fmt.Fscan(out, &port)
	require.NoError(t, err)

	sender, request := keepingIdle(), requestTo(fmt.Sprintf("https://127.0.0.1:%d/", port))
	request.Endpoint.CA = own.cert
	assert.Equal(t, 403, sender.Send(t.Context(), request).StatusCode)

	request.Endpoint.ClientCert, request.Endpoint.ClientKey = client.cert, webhook.Secret(client.key)
	for _, size := range []int{100, 100, webhook.MaxPayloadBytes} {
		request.Body = webhook.Body{make([]byte, size)}
		result := sender.Send(t.Context(), request)
		assert.Equal(t, webhook.Success, result.Kind, result.Detail)
	}
}
