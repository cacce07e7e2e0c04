package oncall_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

func TestRevisionsApplyRollBackAndOutliveARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.receiver.Answer(http.StatusOK)
	secretFile := filepath.Join(t.TempDir(), "billing.secret")
	setSecret := func(secret string) { require.NoError(t, os.WriteFile(secretFile, []byte(secret), 0o600)) }
	policy := func(path string) string {
		return "endpoints: [{name: billing, url: '" + s.receiver.URL + path + "', secret_file: '" + secretFile + "'}]\n"
	}
	arrival := func(id string) rig.Request {
		s.AwaitStatus(t, id, rig.Delivered)
		return s.receiver.RequestsFor(id)[0]
	}
	next := func() rig.Request { return arrival(s.Send(t, "billing", rig.Low)) }
	setSecret(rig.Secret)
	s.serve(policy("/v1"))
	assert.Contains(t, s.CLI("config", "diff"), "No drift")

	t.Log("revision 2 moves the URL, also for what is already queued")
	s.CLI("endpoint", "pause", "billing")
	queued := s.Send(t, "billing", rig.Low)
	s.WritePolicy(policy("/v2"))
	drift := s.Try("config", "diff")
	assert.Equal(t, 1, drift.Code)
	assert.Contains(t, drift.Stdout, "endpoints.billing.url: ")
	assert.Contains(t, s.CLI("config", "apply"), "Revision 2 is live")
	s.CLI("endpoint", "resume", "billing")
	assert.Equal(t, "/v2", arrival(queued).Path)

	t.Log("revision 3 changes only the secret")
	const wrongSecret = "the-wrong-secret-90d1"
	setSecret(wrongSecret)
	assert.Contains(t, s.CLI("config", "apply"), "Revision 3 is live")
	assert.False(t, next().Verified)

	t.Log("two rollbacks go back two")
	assert.Contains(t, s.CLI("config", "rollback"), "restores revision 2")
	assert.True(t, next().Verified)
	assert.Contains(t, s.CLI("config", "rollback"), "restores revision 1")
	history := s.CLI("config", "history")
	assert.Regexp(t, `(?s)^Revision 5 \(live\).*Revision 3.*secret.*Revision 1`, history)
	assert.NotContains(t, history, wrongSecret)
	s.assertNoSecret("the history", history)

	t.Log("a restart with the same file undoes neither")
	require.Zero(t, s.Stop())
	stored, err := os.ReadFile(filepath.Join(s.Dir, "hookgov-data", "hookgov.db"))
	require.NoError(t, err)
	s.assertNoSecret("the store's file", string(stored))
	s.Start()
	assert.Contains(t, s.Output(), "a rollback, stays live")
	assert.Equal(t, "/v1", next().Path)

	t.Log("a removed endpoint's deliveries stay in the log")
	s.WritePolicy("endpoints: []\n")
	s.CLI("config", "apply")
	assert.Contains(t, s.CLI("delivery", "list", "--endpoint", "billing"), queued)
}
