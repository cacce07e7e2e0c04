package workers

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/nexus-rpc/sdk-go/nexus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/names"
	"github.com/hookgov/hookgov/internal/webhook"
)

func TestARetryOfANexusCallSendsOnce(t *testing.T) {
	eng, err := engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "hookgov.db"), Key: "test-key"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = eng.Close() })
	_, err = eng.CreateEndpoint(t.Context(), webhook.Caller{}, webhook.Endpoint{Name: "crm", URL: "https://receiver.test/", Secret: "secret"}, engine.Edit{})
	require.NoError(t, err)
	service, err := nexusService(eng)
	require.NoError(t, err)
	send := service.Operation(names.Send).(nexus.Operation[json.RawMessage, engine.Receipt])

	for _, requestID := range []string{"first", "first", "second"} {
		_, err := send.Start(t.Context(), json.RawMessage(`{"event": "e", "payload": {}}`), nexus.StartOperationOptions{RequestID: requestID})
		require.NoError(t, err)
	}
	sent, err := eng.CountDeliveries(t.Context(), webhook.Filter{})
	require.NoError(t, err)
	assert.Equal(t, 2, sent)
}
