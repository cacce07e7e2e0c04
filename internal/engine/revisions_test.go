package engine_test

import (
	"os"
	"regexp"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func at(url string) func(*webhook.Endpoint) { return func(e *webhook.Endpoint) { e.URL = url } }

func (w *world) restartWith(endpoints ...webhook.Endpoint) (changed bool) {
	_, changed, err := w.engine().ApplyAtStart(w.Context(), webhook.Caller{Name: "serve"}, document(endpoints...))
	return must(changed, err)
}

var revisionCases = cases{
	"rolling back twice goes back two, and a restart undoes neither": func(w *world) {
		urls := []string{"https://one.example.com/", "https://two.example.com/", "https://three.example.com/"}
		for _, url := range urls {
			require.True(w, w.restartWith(endpoint("a", at(url))))
		}
		run := w.send(1, "a", webhook.Low)[0]
		for _, want := range []string{urls[1], urls[0]} {
			must(w.engine().RollBack(w.Context(), ops, 0, 0))
			require.False(w, w.restartWith(endpoint("a", at(urls[2]))))
			require.Equal(w, want, w.state("a").URL)
		}
		w.rejected(webhook.NotNow, errOf(w.engine().RollBack(w.Context(), ops, 0, 0)))
		w.rejected(webhook.NotFound, errOf(w.engine().RollBack(w.Context(), ops, 0, 99)))
		require.Equal(w, urls[0], w.ticket(run).Endpoint.URL)
		live, drift, err := w.engine().Drift(w.Context(), document(endpoint("a", at(urls[2]))))
		require.EqualValues(w, 5, must(live, err))
		require.Contains(w, drift, "three.example.com")
		require.True(w, w.restartWith(endpoint("a", at(urls[2]), func(e *webhook.Endpoint) { e.Secret += "-new" })))
	},
	"a restart applies the file only if that has changed": func(w *world) {
		require.True(w, w.restartWith(endpoint("a")))
		w.deploy(endpoint("a"), endpoint("b"))
		run := w.send(1, "b", webhook.Low)[0]
		for range 2 {
			require.False(w, w.restartWith(endpoint("a")))
		}
		require.Equal(w, webhook.Delivered, w.attempt(run, 200).Status)

		// The file is brought up to date, and the next apply comes from elsewhere again.
		require.False(w, w.restartWith(endpoint("a"), endpoint("b")))
		w.deploy(endpoint("a"), endpoint("b"), endpoint("c"))
		require.False(w, w.restartWith(endpoint("a"), endpoint("b")))

		// A file that is edited, applied and rolled back is not applied again.
		w.deploy(endpoint("bad"))
		must(w.engine().RollBack(w.Context(), ops, 0, 0))
		require.False(w, w.restartWith(endpoint("bad")))
		require.True(w, w.restartWith(endpoint("a")), "an edit back to what it once was is a change")
	},
	"so does the first start after an upgrade": func(w *world) {
		upgrade := func() { // from schema 1, which recorded no start
			script := string(must(os.ReadFile("../store/migrations/00009_refusals_and_starts.sql")))
			must(w.raw().ExecContext(w.Context(), `UPDATE revisions SET at_start = FALSE`))
			must(w.raw().ExecContext(w.Context(), regexp.MustCompile(`UPDATE revisions[^;]*`).FindString(script)))
		}
		w.restartWith(endpoint("a"))
		w.deploy(endpoint("b"))
		w.deploy(endpoint("b"), endpoint("c"))
		for _, file := range []string{"a", "b"} {
			upgrade()
			require.False(w, w.restartWith(endpoint(file)))
		}
		upgrade()
		require.True(w, w.restartWith(endpoint("d")))
	},
	"processes that start at once apply one revision, and all see the next": func(w *world) {
		w.atOnce(6, func(int) error { w.restartWith(endpoint("a")); return nil })
		require.Len(w, must(w.engine().Revisions(w.Context())), 1)
		d := document(endpoint("a"))
		d.Timeouts.Connect = time.Second
		w.apply(d)
		for _, run := range w.send(3, "a", webhook.Low) {
			ticket, _ := w.admit(run, 1)
			require.Equal(w, time.Second, ticket.Endpoint.Rules.Timeouts.Connect)
		}
	},
	"a refused revision leaves no trace": func(w *world) {
		must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs"), engine.Edit{}))
		d := document(endpoint("a"), endpoint("theirs"))
		d.MaxBacklog = 7
		_, _, err := w.engine().Apply(w.Context(), webhook.Caller{Name: "deploy"}, d)
		w.rejected(webhook.Conflict, err)
		require.Len(w, must(w.engine().Endpoints(w.Context(), "", "", "", 10)), 1)
		w.deploy(endpoint("a"))
		want := document().Policy
		want.Revision = 1
		for _, s := range w.handles {
			require.Equal(w, want, must(s.Policy(w.Context())))
		}
	},
	"neither owner changes the other's, nor the API a name": func(w *world) {
		w.deploy(endpoint("ours"))
		w.deploy(endpoint("ours", capped(3)))
		must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs"), engine.Edit{}))
		w.rejected(webhook.Conflict, errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint("ours"), engine.Edit{})))
		w.rejected(webhook.NotNow, w.engine().DeleteEndpoint(w.Context(), operator, "ours"))
		w.rejected(webhook.NotFound, w.engine().DeleteEndpoint(w.Context(), webhook.Caller{Tenant: "acme"}, "theirs"))
		w.rejected(webhook.Invalid, errOf(w.engine().UpdateEndpoint(w.Context(), operator, "theirs", func(e *webhook.Endpoint) error {
			e.Name = "ours"
			return nil
		}, engine.Edit{})))
		must(w.engine().RollBack(w.Context(), ops, 0, 0))
		require.Equal(w, webhook.OwnedByAPI, w.state("theirs").Owner)
	},
	"the diagnosis sees a change made in place": func(w *world) {
		must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("a", func(e *webhook.Endpoint) { e.Headers = map[string]webhook.Secret{"X-Key": "old"} }), engine.Edit{}))
		w.pass(2 * time.Hour)
		must(w.engine().UpdateEndpoint(w.Context(), operator, "a", func(e *webhook.Endpoint) error {
			e.Headers["X-Key"] = "new"
			return nil
		}, engine.Edit{}))
		w.settle(1, "a", 401)
		changes := must(w.engine().Facts(w.Context(), 1)).Changes
		require.Len(w, changes, 1)
		require.Contains(w, changes[0].Diff, "X-Key")
	},
	"removal from the file fails deliveries, and deletion cancels them": func(w *world) {
		w.deploy(endpoint("ours"))
		must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs"), engine.Edit{}))
		ours, theirs := w.send(1, "ours", webhook.Low)[0], w.send(1, "theirs", webhook.Low)[0]
		w.deploy(endpoint("other"))
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "theirs"))
		w.rejected(webhook.NotNow, errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs"), engine.Edit{})))
		require.Empty(w, w.claim(10))
		require.Equal(w, webhook.Failed, w.delivery(ours).Status)
		require.Equal(w, webhook.Canceled, w.delivery(theirs).Status)
		w.rejected(webhook.Conflict, errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint("theirs", ofTenant("acme")), engine.Edit{})))
		must(w.engine().RollBack(w.Context(), ops, 0, 0))
		w.answerAll(w.batch(w.redeliver(webhook.Filter{}), 10).Runs, 200)
		require.Equal(w, webhook.Delivered, w.delivery(ours).Status)
	},
	"a deleted endpoint's retries never go to the next holder of its name": func(w *world) {
		create := func() error {
			return errOf(w.engine().CreateEndpoint(w.Context(), operator, endpoint("a"), engine.Edit{}))
		}
		require.NoError(w, create())
		runs := w.send(2, "a", webhook.Normal)
		w.claim(2)
		w.attempt(runs[0], 500)
		underWay := w.ticket(runs[1])
		require.NoError(w, w.engine().DeleteEndpoint(w.Context(), operator, "a"))
		w.record(underWay, 500)
		require.Empty(w, w.claim(10))
		require.Equal(w, webhook.Canceled, w.delivery(runs[0]).Status)
		w.rejected(webhook.NotNow, create())

		w.pass(time.Minute)
		w.admit(runs[1], 2)
		require.Equal(w, webhook.Canceled, w.delivery(runs[1]).Status)
		require.NoError(w, create())
	},
	"each rotation has a fresh overlap": func(w *world) {
		old := must(w.engine().CreateEndpoint(w.Context(), operator, endpoint("a"), engine.Edit{})).Secret
		for range 2 {
			secret := webhook.NewSigningSecret()
			must(w.engine().RotateSecret(w.Context(), operator, "a", engine.Rotation{Secret: secret, Overlap: time.Hour}))
			require.Equal(w, []webhook.Secret{old, secret}, w.state("a").SigningSecrets(w.now()))
			w.rejected(webhook.NotNow, errOf(w.engine().RotateSecret(w.Context(), operator, "a", engine.Rotation{Secret: old, Overlap: time.Hour})))
			w.pass(time.Hour)
			require.Equal(w, []webhook.Secret{secret}, w.state("a").SigningSecrets(w.now()))
			old = secret
		}
		require.Empty(w, must(w.engine().FinishRotation(w.Context(), operator, "a")).PreviousSecret)
	},
	"tokens are hashed, revoked and audited": func(w *world) {
		_, secret, err := w.engine().CreateToken(w.Context(), operator, webhook.Caller{Name: "ci", Role: webhook.Producer}, 0)
		require.NoError(w, err)
		w.pass(time.Second)
		require.NoError(w, errOf(w.engine().RevokeToken(w.Context(), operator, "ci", false)))
		w.rejected(webhook.NotFound, errOf(w.engine().RevokeToken(w.Context(), operator, "ci", false)))
		token := must(w.engine().Tokens(w.Context()))[0]
		require.Equal(w, webhook.HashToken(secret), token.Hash)
		require.Equal(w, w.now(), token.RevokedAt)
		newest := must(w.engine().AuditLog(w.Context(), audit.Query{}, "", 1))[0]
		require.Equal(w, "created the producer token ci", must(w.engine().AuditLog(w.Context(), audit.Query{}, newest.ID, 1))[0].Action)
	},
}
