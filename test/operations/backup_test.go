package operations

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestABackupTakenWhileServingCarriesOn(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	lost, work := leaveUnfinished(t, receiver)
	backup := filepath.Join(t.TempDir(), "monday's backup")
	assert.Contains(t, lost.CLI("backup", backup), "with the encryption key")
	again := lost.Try("backup", backup)
	assert.Equal(t, 1, again.Code)
	assert.Contains(t, again.Stderr, "name a new one")
	lost.Kill()

	restored := prepareBehind(t, receiver, rolledBackPolicy, "--data-dir", backup)
	restored.Start()
	work.finish(t, restored, receiver)
}

func TestAFolderThatCannotBeServedIsRefusedUnharmed(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("billing"), Embedded: true})
	folder := filepath.Join(s.Dir, "hookgov-data")
	refused := func(why string, args ...string) {
		t.Helper()
		other := rig.Prepare(t, rig.Options{Embedded: true, Args: append(args, "--data-dir", folder)})
		other.Launch()
		rig.Await(t, "a refusal", other.Exited)
		assert.Equal(t, 1, other.Wait())
		assert.Contains(t, other.Output(), why)
	}
	refused("in use by another hookgov")
	require.Zero(t, s.Stop())

	refused("not the one that sealed", "--encryption-key", "a-key-of-the-right-length-but-wrong")
	key := filepath.Join(folder, "encryption.key")
	require.NoError(t, os.Rename(key, key+".aside"))
	refused("sealed under a key that is not here")
	require.NoError(t, os.Rename(key+".aside", key))

	editStore(t, folder, `INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, 1)`)
	refused("schema is version 9999")
	editStore(t, folder, `DELETE FROM schema_versions WHERE version_id = 9999`)

	// Temporal's files are not needed, which is the way out when a release cannot read them.
	temporalFiles, err := filepath.Glob(filepath.Join(folder, "temporal*"))
	require.NoError(t, err)
	require.NotEmpty(t, temporalFiles)
	for _, file := range temporalFiles {
		require.NoError(t, os.Remove(file))
	}
	s.Start()
	s.AwaitStatus(t, s.Send(t, "billing", rig.Normal), rig.Delivered)
}
