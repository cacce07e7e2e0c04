package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/policy"
)

func contents(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestInitWritesAValidFileAndOverwritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Contains(t, hookgov(t, "init").stdout, "hookgov serve --config hookgov.yaml --allow-own-network 127.0.0.0/8")
	assert.Equal(t, result{stdout: "hookgov.yaml is valid, with 1 endpoint.\n"}, hookgov(t, "config", "check"))
	info, err := os.Stat(exampleSecret)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
	secret := contents(t, exampleSecret)

	require.NoError(t, os.WriteFile("hookgov.yaml", []byte("edited"), 0o600))
	assert.Equal(t, exitFailed, hookgov(t, "init").code)
	assert.Contains(t, hookgov(t, "init", "my policy.yaml").stdout, "--config 'my policy.yaml'")
	assert.Equal(t, "edited", contents(t, "hookgov.yaml"))
	assert.Equal(t, secret, contents(t, exampleSecret))
}

func TestApplySendsTheResolvedDocument(t *testing.T) {
	t.Chdir(t.TempDir())
	hookgov(t, "init", "other.yaml")
	t.Setenv("HOOKGOV_CONFIG", "other.yaml")
	requests := reply[v1.ApplyConfigRequest](newAPI(t), rpc.ConfigServiceApplyConfigProcedure, &v1.ApplyConfigResponse{Changed: true, Revision: &v1.Revision{Number: 2, Diff: "one\ntwo"}})
	require.Equal(t, result{stdout: "Revision 2 is live.\n  one\n  two\n"}, hookgov(t, "config", "apply"))
	var document policy.Document
	require.NoError(t, json.Unmarshal([]byte(requests()[0].GetDocument()), &document))
	assert.Equal(t, strings.TrimSpace(contents(t, exampleSecret)), document.Endpoints[0].Secret.Reveal())
}

func TestDiffTellsDriftFromTrouble(t *testing.T) {
	t.Chdir(t.TempDir())
	hookgov(t, "init")
	a := newAPI(t)
	reply[v1.DiffConfigRequest](a, rpc.ConfigServiceDiffConfigProcedure, &v1.DiffConfigResponse{}, &v1.DiffConfigResponse{Diff: "retention"})
	assert.Equal(t, 0, hookgov(t, "config", "diff").code)
	assert.Equal(t, 1, hookgov(t, "config", "diff").code)
	assert.Equal(t, 1, hookgov(t, "config", "diff", "--json").code)
	assert.Equal(t, 2, hookgov(t, "config", "diff", "missing.yaml").code)
	assert.Equal(t, 2, hookgov(t, "config", "diff", "--ca-file", "missing.pem").code)
	a.server.Close()
	assert.Equal(t, 2, hookgov(t, "config", "diff").code)
}
