//go:build linux

package delivery

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/hookgov/hookgov/test/rig"
)

func TestRunningOutOfFilesSpendsNoAttemptAndIsToldAsOurOwnFault(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("crm") + "workflow: on_failure\n", Args: []string{"--outage-after", "2s"}})
	s.AwaitStatus(t, s.Send(t, "crm", rig.Low), rig.Delivered) // which opens all but the receiver's connection
	receiver.CloseClientConnections()
	var enough unix.Rlimit
	require.NoError(t, unix.Prlimit(s.PID(), unix.RLIMIT_NOFILE, nil, &enough))
	require.NoError(t, unix.Prlimit(s.PID(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: enough.Max}, nil))

	id := s.Send(t, "crm", rig.Low) // which has one attempt
	s.AwaitOutput(t, "telling people that hookgov itself is down: it is out of open files")
	require.NoError(t, unix.Prlimit(s.PID(), unix.RLIMIT_NOFILE, &enough, nil))

	s.AwaitStatus(t, id, rig.Delivered)
	assert.Contains(t, s.CLI("delivery", "show", id), "too many open files")
	assert.NotContains(t, s.Output(), "Incident 1")
	s.AwaitOutput(t, "telling people that hookgov itself is back")
}
