//go:build integration

package chaos

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// previousRelease is built by the Makefile, since the run's own network cannot fetch a module.
func previousRelease(t *testing.T) string {
	program := os.Getenv("HOOKGOV_TEST_PREVIOUS")
	require.FileExists(t, program, "HOOKGOV_TEST_PREVIOUS must be the last release's binary, as it is under `make chaos`")
	return program
}

// programOf is last in a command, after whatever wraps it.
func programOf(process *rig.Service) string { return process.Command[len(process.Command)-1] }

// stopToReplace stops some processes in good order, and has their next launch run another program.
func (f *fleet) stopToReplace(program string, processes ...*rig.Service) {
	for _, process := range processes {
		process.Signal(syscall.SIGTERM)
	}
	for _, process := range processes {
		require.Zero(f.t, process.Wait(), "%s did not stop in good order", process.Address)
		process.Command[len(process.Command)-1] = program
	}
}

// outdated are the processes that do not run the binary under test.
func (f *fleet) outdated() []*rig.Service {
	current := rig.Binary(f.t)
	return where(f.processes(), func(process *rig.Service) bool { return programOf(process) != current })
}

// upgradeAll is what the docs advise when the store's schema changes.
func (f *fleet) upgradeAll() (start func()) {
	old := f.outdated()
	require.NotEmpty(f.t, old, "nothing is left to upgrade")
	f.stopToReplace(rig.Binary(f.t), old...)
	return func() {
		f.launch(old...)
		f.finishUpgrade()
	}
}

// upgradeOne leaves the other old processes to go on, with a store that the first new one has migrated.
// The docs advise against that when the schema changes, but it must lose nothing.
func (f *fleet) upgradeOne(random *rand.Rand) (start func()) {
	old := f.outdated()
	require.NotEmpty(f.t, old, "nothing is left to upgrade")
	next := pick(random, old)
	f.stopToReplace(rig.Binary(f.t), next)
	return func() {
		f.launch(next)
		if len(old) == 1 {
			f.finishUpgrade()
		}
	}
}

// finishUpgrade takes the changelog's step for afterwards.
func (f *fleet) finishUpgrade() { f.apis[0].CLI("config", "apply", "hookgov.yaml") }
