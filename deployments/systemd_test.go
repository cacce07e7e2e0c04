//go:build integration && linux

package deployments

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSystemdUnit(t *testing.T) {
	// verify insists that the program exists, and does not run it.
	installed, err := os.Executable()
	require.NoError(t, err)
	unit := write(t, t.TempDir(), "hookgov.service",
		bytes.Replace(read(t, "systemd/hookgov.service"), []byte("=/usr/local/bin/hookgov"), []byte("="+installed), 1))
	require.NoError(t, os.Chmod(unit, 0o644))

	// With this flag a warning about the unit, such as a misspelled setting, is a failure.
	assert.Empty(t, mustRun(t, ".", "systemd-analyze", "verify", "--recursive-errors=no", unit))
	mustRun(t, ".", "systemd-analyze", "security", "--offline=true", "--threshold=20", unit) // an exposure of 2.0 in 10
}
