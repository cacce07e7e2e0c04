//go:build integration

package platform

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestNexusOnACluster(t *testing.T) {
	t.Parallel()
	receiver, address := rig.NewReceiver(t), rig.StartDevServer(t)
	s := rig.Serve(t, rig.Options{Policy: nexusPolicy(receiver), Args: []string{"--temporal-address", address}})
	made := rig.Run(t, s.Dir, nil, "", "temporal", "operator", "nexus", "endpoint", "create", "--address", address,
		"--name", "hookgov", "--target-namespace", "default", "--target-task-queue", "hookgov")
	require.Zero(t, made.Code, made.Stderr)
	sendThroughNexus(t, s, receiver, "")
}
