//go:build integration

package interop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

// besideModules copies a script to a folder in which it finds the packages.
func besideModules(t *testing.T, script string) string {
	dir, modules := t.TempDir(), filepath.Join(rig.Root(), "test", "interop", "node_modules")
	require.DirExists(t, modules, "run `npm ci` in test/interop")
	require.NoError(t, os.Symlink(modules, filepath.Join(dir, "node_modules")))
	require.Zero(t, rig.Run(t, ".", nil, "", "cp", script, dir).Code)
	return dir
}

func TestATypeScriptClientFromTheOpenAPIFile(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-test"
	receiver, dir := rig.NewReceiver(t), besideModules(t, "client.mts")
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("crm"), Args: []string{"--operator-token", token}})
	run := func(program string, args ...string) string {
		result := rig.Run(t, dir, nil, "", program, args...)
		require.Zero(t, result.Code, "%s: %s%s", program, result.Stdout, result.Stderr)
		return strings.TrimSpace(result.Stdout)
	}
	run("node_modules/.bin/openapi-typescript", s.URL+"/openapi.json", "-o", "api.ts")
	run("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--types", "node", "client.mts")
	id := run("node", "client.mjs", s.URL, token)
	rig.Await(t, "the redelivery", func() bool { return len(receiver.RequestsFor(id)) == 2 })
}

func TestSvixAndStandardWebhooksVerifyEveryBody(t *testing.T) {
	t.Parallel()
	secret, receiver := webhook.NewSigningSecret().Reveal(), rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints: []\nprofiles: {svix: {svix_headers: true, body: payload}}\n"})
	const payload, stamp = `{"id":7,"s":"<é&>\u00e9"}`, `"\d{4}-[^"]+"`
	bodies := map[string]string{
		"":            `^\Q` + payload + `\E$`,
		"envelope":    `^{"event":"invoice.paid","timestamp":` + stamp + `,"delivery_id":"[^"]+","data":\Q` + payload + `\E}$`,
		"standard":    `^{"type":"invoice.paid","timestamp":` + stamp + `,"data":\Q` + payload + `\E}$`,
		"cloudevents": `^{"specversion":"1.0",.*"data":\Q` + payload + `\E}$`,
	}
	for body := range bodies {
		s.CLI("endpoint", "create", "as-"+body, "--url", receiver.URL+"/"+body, "--secret", secret, "--profile", "svix", "--body", body)
	}
	s.CLI("send", "invoice.paid", payload, "--wait")
	require.Len(t, receiver.Requests(), len(bodies))
	for _, request := range receiver.Requests() {
		assert.Regexp(t, bodies[request.Path[1:]], string(request.Body))
		verify := func(body string) rig.Result {
			headers := map[string]string{}
			for name := range request.Header {
				headers[strings.ToLower(name)] = request.Header.Get(name)
			}
			input, err := json.Marshal(struct {
				Secret  string            `json:"secret"`
				Headers map[string]string `json:"headers"`
				Body    string            `json:"body"`
			}{secret, headers, body})
			require.NoError(t, err)
			return rig.Run(t, ".", nil, string(input), "node", "verify.mjs")
		}
		result := verify(string(request.Body))
		assert.Zero(t, result.Code, result.Stderr)
		if request.Path == "/cloudevents" {
			assert.Equal(t, "invoice.paid "+request.DeliveryID+" 7\n", result.Stdout)
			assert.Contains(t, verify(string(request.Body)+" ").Stderr, "No matching signature")
		}
	}
}
