//go:build integration

package platform

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestEveryShellBlockOfTheAPIManualRuns(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing")})
	manual := readPage(t, "docs/sending.md") + readPage(t, "docs/reference/api.md")
	local := strings.NewReplacer("127.0.0.1:7400", s.Address, "127.0.0.1:7233", s.TemporalAddress, "https://crm.example.com", receiver.URL)
	var printed strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(manual, -1) {
		result := rig.Run(t, t.TempDir(), nil, "", "sh", "-ec", local.Replace(block[1]))
		require.Zero(t, result.Code, "%s%s%s", block[1], result.Stdout, result.Stderr)
		printed.WriteString(result.Stdout)
	}
	for _, promised := range []string{`"duplicate": ?true`, "DELIVERY_STATUS_DELIVERED", "nextPageToken", "whsec_", "hookgov.v1.AdminService", "COMPLETED"} {
		assert.Regexp(t, promised, printed.String())
	}
	ids, _ := newShell(t, s).list()
	require.NotEmpty(t, ids)
	for _, id := range ids {
		s.AwaitStatus(t, id, rig.Delivered)
	}
}

func TestTheTemporalCLISendsThePayloadAsWritten(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing")})
	result := rig.Run(t, s.Dir, nil, "", "temporal", "workflow", "execute", "--address", s.TemporalAddress,
		"--task-queue", "hookgov", "--type", "Send", "--input", `{"event": "invoice.paid", "payload": `+delicatePayload+"}")
	require.Zero(t, result.Code, result.Stderr)
	request := awaitRequests(t, receiver, 1)[0]
	assertData(t, request, delicatePayload)
	assert.Contains(t, result.Stdout, request.DeliveryID)
}
