package apiserver

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
)

func TestApplyDiffAndRollBack(t *testing.T) {
	t.Parallel()
	a := start(t)
	path := filepath.Join(t.TempDir(), "hookgov.yaml")
	require.NoError(t, os.WriteFile(path, []byte(`endpoints:
  - {name: a, url: "https://a.test", secret: first}
  - {name: b, url: "https://b.test", secret: first}
`), 0o600))
	fromFile := string(must(json.Marshal(must(config.Load(path)))))
	apply := func(document string) *v1.ApplyConfigResponse {
		return must(a.config.ApplyConfig(a.root(), &v1.ApplyConfigRequest{Document: document}))
	}
	assert.True(t, apply(fromFile).GetChanged())
	assert.False(t, apply(`{"endpoints":[{"name":"b","url":"https://b.test","secret":"first"},{"name":"a","url":"https://a.test","secret":"first"}]}`).GetChanged(),
		"defaults and order make no difference")
	assertRefused(t, a.update(&v1.Endpoint{Name: "a", Description: "x"}), grpccodes.FailedPrecondition, "belongs to the policy file")

	edited := `{"endpoints":[{"name":"a","url":"https://a.test","secret":"second"}]}`
	drift := must(a.config.DiffConfig(a.root(), &v1.DiffConfigRequest{Document: edited}))
	assert.EqualValues(t, 1, drift.GetLiveRevision())
	assert.Contains(t, drift.GetDiff(), "secret")
	assert.NotContains(t, drift.GetDiff(), "second")
	assert.Equal(t, drift.GetDiff(), apply(edited).GetRevision().GetDiff())

	assert.EqualValues(t, 1, must(a.config.RollBackConfig(a.root(), &v1.RollBackConfigRequest{})).GetRevision().GetRestores())
	assert.Equal(t, []int64{3, 2, 1}, convertAll(must(a.config.ListRevisions(a.root(), &v1.ListRevisionsRequest{})).GetRevisions(), (*v1.Revision).GetNumber))
	assert.Equal(t, "first", a.spec("a").Secret.Reveal())
}

func TestABadDocumentIsRefused(t *testing.T) {
	t.Parallel()
	a := start(t)
	const one = `{"name":"a","url":"https://a.test","secret":"s"}`
	for document, message := range map[string]string{
		`null`:                      "document: is not a JSON object",
		`{}`:                        "document.endpoints: is missing",
		`{} {}`:                     "document: goes on after",
		`{"retires":{}}`:            `unknown field "retires"`,
		`{"retry":{"schedule":[]}}`: "document.retry.schedule: ",
		`{"priorities":null}`:       "document.priorities",
		`{"endpoints":[` + one + `,{"name":"b"}]}`: "document.endpoints[1].url: ",
		`{"endpoints":[` + one + `,` + one + `]}`:  `document.endpoints[1].name: "a" is used twice`,
	} {
		assertRefused(t, errorOf(a.config.ApplyConfig(a.root(), &v1.ApplyConfigRequest{Document: document})), grpccodes.InvalidArgument, message)
		assertRefused(t, errorOf(a.config.DiffConfig(a.root(), &v1.DiffConfigRequest{Document: document})), grpccodes.InvalidArgument, message)
	}
	assert.Empty(t, must(a.engine.Revisions(t.Context())))
}
