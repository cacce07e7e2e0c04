//go:build integration

package oncall_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestAPauseOnAClusterIsUndoneAndToldOf(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Answer(http.StatusBadGateway)
	s.Service = rig.Serve(t, rig.Options{
		Policy: s.endpoints("billing") + "retry: {schedule: [3s]}\n", Args: []string{"--temporal-address", rig.StartDevServer(t)},
	})
	id := s.Send(t, "billing", rig.Critical)
	require.NoError(t, s.webUI().pauseRetries(id))
	s.AwaitOutput(t, "ana paused it, in the workflow delivery/"+id)
	s.receiver.Answer(http.StatusOK)
	s.AwaitStatus(t, id, rig.Delivered)
	assert.Contains(t, s.CLI("audit"), "paused an activity of delivery/"+id)
}
