package platform

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestFirstUseInAnEmptyFolder(t *testing.T) {
	t.Parallel()
	api, hooks := fmt.Sprint("127.0.0.1:", rig.FreePort(t)), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	sh := shell{t: t, dir: filepath.Join(t.TempDir(), "my hooks #1 (100% é)?"), env: []string{"HOOKGOV_SERVER=" + api}}
	require.NoError(t, os.Mkdir(sh.dir, 0o700))
	sh.refused("hookgov serve", "send", "too.soon", "{}")
	sh.run("init")
	sh.refused("hookgov.yaml", "init")
	policy, err := os.ReadFile(filepath.Join(sh.dir, "hookgov.yaml"))
	require.NoError(t, err)
	sh.write("hookgov.yaml", strings.Replace(string(policy), "127.0.0.1:9000", hooks, 1))
	sh.run("config", "check")

	receiver := sh.spawn("receive", "--secret-file", "example.secret", "--listen", hooks, "--fail-first", "1")
	server := sh.spawn("serve", "--config", "hookgov.yaml", "--allow-own-network", "127.0.0.0/8", "--listen", api, "--temporal-port", "0", "--ui-port", "0")
	receiver.AwaitOutput(t, "Receiving at")
	server.AwaitOutput(t, "Health page")
	id := sh.send("invoice.paid", delicatePayload, "--wait")
	receiver.AwaitOutput(t, "200  verified  invoice.paid  "+id+"  "+delicatePayload)
	assert.Contains(t, receiver.Output(), "503  verified")
	sh.run("doctor")
	assert.Zero(t, receiver.Stop())
	assert.Zero(t, server.Stop())
}

func TestHelpAndCompletion(t *testing.T) {
	t.Parallel()
	sh := shell{t: t, dir: t.TempDir()}
	// The other commands' examples are parsed in internal/cli.
	for _, command := range []string{"serve", "backup", "migrate-store", "send"} {
		assert.Regexp(t, `(?s)Examples:.*hookgov `+command, sh.run(command, "--help"))
	}
	assert.Contains(t, sh.run("completion", "bash"), "complete ")
	for line, want := range map[string]string{"hookgov ser": "serve", "hookgov serve --allow-n": "--allow-network", "hookgov send -p cr": "critical"} {
		assert.Equal(t, want, sh.with("COMP_LINE="+line).run())
	}
}

func TestTheManualListsEveryFlagOfServe(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "reference", "operations.md"))
	require.NoError(t, err)
	help, _, _ := strings.Cut(shell{t: t, dir: t.TempDir()}.run("serve", "--help"), "\nIntegrations")
	flags := regexp.MustCompile(`(?m)^ +(--[a-z-]+)[= ]`).FindAllStringSubmatch(help, -1)
	require.NotEmpty(t, flags)
	for _, flag := range flags {
		assert.True(t, strings.Contains(string(manual), "`"+flag[1]+"`"), flag[1])
	}
}

func TestClientsCompileNothingOfTemporal(t *testing.T) {
	t.Parallel()
	listed := rig.Run(t, rig.Root(), nil, "", "go", "list", "-deps", "./api/...", "./signature", "./examples/producer", "./examples/receiver")
	require.Contains(t, listed.Stdout, "google.golang.org/grpc", listed.Stderr)
	assert.NotContains(t, listed.Stdout, "temporal")
}
