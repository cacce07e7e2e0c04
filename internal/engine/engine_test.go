package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

var openCases = cases{
	"a wrong key is refused": func(w *world) {
		require.NoError(w, w.engine().CheckWritable(w.Context()))
		options := w.options
		require.Equal(w, w.engine().Installation(), w.open(options).Installation())
		options.Key = "another"
		require.ErrorIs(w, errOf(engine.Open(w.Context(), options)), engine.ErrWrongKey)
	},
	"a newer schema is refused": func(w *world) {
		must(w.raw().ExecContext(w.Context(), `INSERT INTO schema_versions (version_id, is_applied) VALUES (999, TRUE)`))
		require.ErrorContains(w, errOf(engine.Open(w.Context(), w.options)), "version 999")
	},
}

func TestNoSecretIsStoredInTheClear(t *testing.T) {
	w := newWorld(t, sqliteBackend)
	secretive := func(e *webhook.Endpoint) {
		e.URL, e.Secret = "https://receiver.example.com/?token=hush-query", "hush-hush-hush-hush-signing"
		e.Username, e.Password, e.Headers = "user", "hush-password", map[string]webhook.Secret{"X-Key": "hush-header"}
	}
	w.deploy(endpoint("findable"))
	w.deploy(endpoint("findable", secretive))
	must(w.engine().CreateEndpoint(t.Context(), operator, endpoint("b", secretive), engine.Edit{}))
	w.settle(5, "b", 500)
	var stored string
	for _, path := range must(filepath.Glob(w.options.Path + "*")) {
		stored += string(must(os.ReadFile(path)))
	}
	require.Contains(t, stored, "findable")
	require.NotContains(t, stored, "hush-")
}

func TestBackUp(t *testing.T) {
	w := newWorld(t, sqliteBackend)
	w.deploy(endpoint("a"))
	runs := w.send(3, "a", webhook.Low)
	restored := w.options
	restored.Path = filepath.Join(t.TempDir(), "copy.db")
	require.ErrorIs(t, store.BackUp(t.Context(), w.options.Path+".missing", restored.Path), os.ErrNotExist)
	require.NoError(t, store.BackUp(t.Context(), w.options.Path, restored.Path))
	w.send(1, "a", webhook.Low)
	w.handles[0] = w.open(restored)
	require.ElementsMatch(t, runs, w.claim(10))
}
