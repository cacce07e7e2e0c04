package operations

import (
	"database/sql"
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/hookgov/hookgov/test/rig"
)

var update = flag.String("update", "", "write testdata/`NAME`.tar.gz from this build; keep the earlier releases' archives")

// manifest is work.json, beside an archived data folder.
type manifest[Work unfinished | stormAndTenant | features] struct {
	MadeAt time.Time
	Work   Work
}

func TestDataFoldersOfEarlierReleasesAreFinished(t *testing.T) {
	t.Parallel()
	if *update != "" {
		s, work := leaveUnfinished(t, rig.NewReceiver(t))
		require.NotNil(t, s.Delivery(t, work.InBackoff).GetNextAttemptAt())
		archiveDataFolder(t, "testdata/"+*update+".tar.gz", s, work)
	}
	archives, err := filepath.Glob("testdata/*.tar.gz")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			receiver := rig.NewReceiver(t)
			receiver.Answer(http.StatusInternalServerError)
			s := prepareBehind(t, receiver, "", "--config", "hookgov.yaml")
			made, _ := unpack[unfinished](t, archive, s)
			s.Start()
			s.CLI("key", "rotate")
			made.finish(t, s, receiver)
			s.CLI("send", "e", `"to be erased"`, "--ref", "user=u")
			s.CLI("erase", "--ref", "user=u", "--yes")
			require.NotContains(t, string(read(t, s.Dir, "hookgov-data/hookgov.db")), "to be erased")
			require.Contains(t, s.CLI("delivery", "show", made.Delivered), `{"n":1}`)
		})
	}
}

// unpack gives a service an archived data folder, redated for today's clock, and returns what was left to do in it.
func unpack[Work unfinished | stormAndTenant | features](t *testing.T, archive string, s *rig.Service) (Work, redating) {
	mustRun(t, ".", "tar", "-xzf", archive, "-C", s.Dir)
	folder, text := filepath.Join(s.Dir, "hookgov-data"), read(t, s.Dir, "work.json")
	var made manifest[Work]
	require.NoError(t, json.Unmarshal(text, &made))
	redate := newRedating(t, folder, made.MadeAt)
	redate.folder(t, folder)
	require.NoError(t, json.Unmarshal([]byte(redate.text(string(text))), &made))
	return made.Work, redate
}

func archiveDataFolder[Work unfinished | stormAndTenant | features](t *testing.T, archive string, s *rig.Service, work Work) {
	require.Zero(t, s.Stop())
	text, err := json.Marshal(manifest[Work]{MadeAt: time.Now().UTC(), Work: work})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "work.json"), text, 0o600))
	mustRun(t, ".", "tar", "-czf", archive, "-C", s.Dir, "work.json", "hookgov.yaml", "hookgov-data")
}

func editStore(t *testing.T, folder, statement string) {
	db, err := sql.Open("sqlite", filepath.Join(folder, "hookgov.db"))
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func mustRun(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	result := rig.Run(t, dir, nil, "", program, args...)
	require.Zero(t, result.Code, "%s %v: %s%s", program, args, result.Stdout, result.Stderr)
	return result.Stdout
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return content
}

func writeFile(s *rig.Service, name, text string) error {
	return os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o600)
}
