//go:build integration

package deployments

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// run returns a tool's output. Its environment is bare, so that no variable of the developer's fills a gap.
func run(t *testing.T, dir, tool string, args ...string) (stdout []byte, err error) {
	t.Helper()
	_, err = exec.LookPath(tool)
	require.NoError(t, err, "install %s to run this test", tool)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), tool, args...)
	command.Dir, command.Stderr, command.Env = dir, &stderr, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	if stdout, err = command.Output(); err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", tool, err, stdout, &stderr)
	}
	return stdout, err
}

func mustRun(t *testing.T, dir, tool string, args ...string) []byte {
	t.Helper()
	stdout, err := run(t, dir, tool, args...)
	require.NoError(t, err)
	return stdout
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
