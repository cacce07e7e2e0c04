package config

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/policy"
)

// inMemory keeps what a file names away from the real environment and disk.
var inMemory = outside{
	lookupEnv: func(name string) (string, bool) {
		value, set := map[string]string{"TEST_SECRET": "hunter2", "EMPTY": ""}[name]
		return value, set
	},
	readFile: func(path string, _ int) ([]byte, error) {
		if content, found := map[string]string{"some.secret": "hunter2", "empty.secret": "\n"}[path]; found {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	},
}

func problems(t *testing.T, text string) []string {
	t.Helper()
	_, err := parse("p.yaml", []byte(text), inMemory)
	require.Error(t, err, text)
	return strings.Split(err.Error(), "\n")
}

func TestEachMistakeGetsOneLine(t *testing.T) {
	const (
		none     = "endpoints: []\n"
		unsigned = "endpoints:\n  - name: a\n    url: http://a.test/\n    "
		signed   = unsigned + "secret: hunter2\n    "
	)
	for text, want := range map[string]string{
		"":                           "1: the file is empty",
		"retention: 1d":              "1: endpoints: is missing",
		"endpoints:":                 "1: endpoints: has no value",
		"endpoints: {name: a}":       "1: endpoints: expected a list",
		"endpoints: [hunter2]":       "1: endpoints: this item is not an endpoint",
		"hunter2":                    "1: expected keys and their values",
		none + "---\n" + none:        "2: a second YAML document",
		none + "retry:\n\tjitter: 0": "3: not valid YAML",
		none + "# caf\xe9 \n":        "save the file as UTF-8",
		"endpoints: &a [*a]":         "1: this nests deeper",

		none + "tenant_limits: {rate_limit: -1, tenants: {a: {}}}":    "2: tenant_limits.rate_limit: -1 is out of range; use 0.001 to 1e+06, or 0 for no limit",
		none + "tenant_limits: {max_priority: urgent}":                `2: tenant_limits.max_priority: "urgent" is not a priority`,
		none + "tenant_limits: {acme: {max_backlog: 1}}":              `2: tenant_limits: unknown key "acme"; the keys here are`,
		none + "tenant_limits:\n  tenants:\n    a b: {}":              `4: tenant_limits.tenants.a b: "a b" is not a valid tenant`,
		none + "tenant_limits:\n  tenants:\n    a: {max_backlog: -1}": "4: tenant_limits.tenants.a.max_backlog: -1 is out of range",

		none + "branding: {color: blue}":              `2: branding.color: "blue" is not a color`,
		none + "branding:\n  color: #2456d6":          "3: branding.color: has no value",
		none + "branding: {logo_file: logo.png}":      "2: branding.logo_file: cannot read the file logo.png",
		none + "branding: {logo_file: some.secret}":   "2: branding.logo_file: is empty, or is not an image",
		none + "event_types: [a.b]":                   "2: event_types: this item is not an event type",
		none + "event_types: [{example: {}}]":         "2: event_types.name: is empty",
		none + "event_types: [{name: a.*}]":           "2: event_types.name: holds a *",
		none + "event_types:\n- name: a\n- name: a":   `4: event_types.name: "a" is already declared on line 3`,
		none + "event_types: [{name: a, example: x}]": "2: event_types.example: is not valid JSON",

		none + "event_types: [{name: a, schema: {type: objekt}}]":                              "2: event_types.schema: is not a JSON Schema that can be used: at /type",
		none + "event_types: [{name: a, schema: {$ref: other.json}}]":                          "it refers to other.json, and no other document is read",
		none + "event_types:\n- name: a\n  schema: {items: {type: string}}\n  example: [a, 1]": "5: event_types.example: breaks the schema at /1: got number, want string",

		none + "retension: 1d":                        `2: unknown key "retension"; did you mean "retention"?`,
		none + "circuit: {threshold: 1}":              `2: circuit: unknown key "threshold"; did you mean "failure_threshold"?`,
		none + "priorities: {urgent: {attempts: 1}}":  "the keys here are critical, high, low, normal",
		none + "retention: 1d\nRETENTION: 2d":         `3: the key "RETENTION" is already set on line 2`,
		none + "retention: 30":                        `2: retention: "30" is not a duration`,
		none + "retry:\n  schedule:\n  - 1s\n  - x":   `5: retry.schedule: "x" is not a duration`,
		none + "retry: {schedule: []}":                "2: retry.schedule: has 0 items",
		none + "retry: {jitter: 25}":                  "2: retry.jitter: 25 is out of range; use 0 to 1",
		none + "retry: {jitter: NaN}":                 `2: retry.jitter: "NaN" is not a number`,
		none + "timeouts: {overall: 6m}":              "2: timeouts.overall: 6m is out of range; use 1ms to 5m",
		none + "priorities: {low: {attempts: 101}}":   "2: priorities.low.attempts: 101 is out of range; use 1 to 100",
		none + "max_backlog: 1,000":                   `2: max_backlog: "1,000" is not a whole number`,
		none + "escalation:\n  tier2_after: 15m":      "2: escalation.tier3_after: 15m is not after tier2_after, 15m",
		none + "escalation:\n  alert_channel: #hooks": "3: escalation.alert_channel: has no value; give it one, in quotes if it begins with #",
		none + "escalation: {responders: [\"@ops\"]}": "names no Slack user",

		unsigned:                                       "2: endpoint.secret: is missing",
		unsigned + "secret_env: NOT_SET":               "4: endpoint.secret_env: the environment variable NOT_SET is not set",
		unsigned + "secret_env: EMPTY":                 "4: endpoint.secret_env: the environment variable EMPTY is empty",
		unsigned + "secret_env: hunter2":               "4: endpoint.secret_env: the environment variable that this names",
		unsigned + "secret_file: hunter2":              "4: endpoint.secret_file: cannot read the file that this names",
		unsigned + "secret_file: a.secret":             "4: endpoint.secret_file: cannot read the file a.secret",
		unsigned + "secret_file: empty.secret":         "4: endpoint.secret_file: the file empty.secret is empty",
		unsigned + "secret: ${TEST_SECRET}":            "4: endpoint.secret: variables are not expanded",
		unsigned + "secret: whsec_hunter2":             "4: endpoint.secret: begins with whsec_",
		unsigned + "secret: *hunter2":                  "4: * begins an alias",
		unsigned + "secret: !hunter2 x":                "4: endpoint.secret: YAML reads a leading !",
		unsigned + "secret: #hunter2":                  "4: endpoint.secret: has no value",
		signed + "secret_env: TEST_SECRET":             "5: endpoint.secret_env: only one of",
		signed + "events: []":                          "5: endpoint.events: is empty",
		signed + "events: a, b":                        "5: endpoint.events: expected a list",
		signed + "events: [*]":                         "put quotes around values that begin with *",
		signed + "max_tier: 0":                         "5: endpoint.max_tier: 0 is out of range",
		signed + "max_in_flight: 1001":                 "5: endpoint.max_in_flight: 1001 is out of range",
		signed + "attempts: {low: many}":               `5: endpoint.attempts.low: "many" is not a whole number`,
		signed + "success_statuses: [503]":             "5: endpoint.success_statuses: 503 cannot be added",
		signed + "success_statuses: [3xx]":             `5: endpoint.success_statuses: "3xx" is not a status`,
		signed + "verify_response: 1":                  "5: endpoint.verify_response: is neither true nor false",
		signed + "tls: {ca_file: some.secret}":         "5: endpoint.tls.ca_file: is not one or more whole certificates",
		signed + "basic_auth: {password: hunter2}":     "5: endpoint.basic_auth.username: is empty",
		signed + "headers: {x-mutx-signature: x}":      "5: endpoint.headers.X-Mutx-Signature: is reserved",
		signed + "headers: {X-Key: {env: NOT_SET}}":    "5: endpoint.headers.X-Key.env: the environment variable NOT_SET",
		signed + "headers: {X-Key: a,hunter2}":         "5: endpoint.headers: this is not a header's name and value",
		signed + "headers: {X-Key: a, x-key: b}":       `5: the key "x-key" is already set`,
		signed + "overlap_until: 2030-01-02T15:04:05Z": "5: endpoint.overlap_until: has no previous secret",

		signed + "basic_auth: {username: u, password: a,hunter2}":    "5: endpoint.basic_auth: unknown key; the keys here are",
		signed + "\n  - {name: a, url: 'http://b.test/', secret: s}": `6: endpoint.name: the endpoint on line 2 is already named "a"`,
		"endpoints: [{name: a, secret: s, url: 'a.test?k=hunter2'}]": "1: endpoint.url: is not an HTTP URL",
	} {
		lines := problems(t, text)
		if assert.Len(t, lines, 1, text) {
			assert.Contains(t, lines[0], want)
			assert.Regexp(t, `^p\.yaml:\d+: .+; .+`, lines[0], "a cause and a mend")
			assert.NotContains(t, lines[0], "hunter2")
		}
	}
}

func TestProblemsAreReportedTogetherInOrder(t *testing.T) {
	lines := problems(t, "retention: soon\nendpoints:\n  - name: a b\n    url: ftp://a.test\n    secret: s\n    evnts: [a]\nmax_backlog: 0\n")
	var numbers []string
	for _, line := range lines {
		numbers = append(numbers, strings.Split(line, ":")[1])
	}
	assert.Equal(t, []string{"1", "3", "4", "6", "7"}, numbers)

	lines = problems(t, strings.ReplaceAll(manyEndpoints(150), "https", "ftp"))
	assert.Len(t, lines, maxProblemsShown+1)
	assert.Equal(t, "p.yaml: and 50 more problems", lines[maxProblemsShown])
}

func TestAnAliasBombIsRefused(t *testing.T) {
	text := "endpoints: []\na0: &a0 {x: y}\n"
	for i := range 20 {
		text += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	assert.Contains(t, problems(t, text)[0], "with its aliases written out")
}

func TestFilesThatCannotBeRead(t *testing.T) {
	_, err := Load(filepath.Join(t.TempDir(), "absent.yaml"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "absent.yaml")

	_, err = load(t, "endpoints: []"+strings.Repeat("\n", maxFileBytes))
	assert.ErrorContains(t, err, "limit of 16 MiB")

	_, err = load(t, "endpoints: [{name: a, url: 'http://a.test', secret_file: hunter2}]")
	require.ErrorContains(t, err, "no such file")
	assert.NotContains(t, err.Error(), "hunter2")
}

func FuzzLoad(f *testing.F) {
	all, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(f, err)
	f.Add(all)
	f.Add(regexp.MustCompile(`(?m)^ +tls:.*\n`).ReplaceAll(all, nil))
	f.Add(Template)
	f.Add([]byte("endpoints: [&a {name: a, url: 'http://a', secret_env: TEST_SECRET}, {<<: *a, name: b}]"))
	wellFormed := regexp.MustCompile(`^(p\.yaml:([1-9]\d*:| and) \PC+(\n|$))+$`)

	f.Fuzz(func(t *testing.T, text []byte) {
		document, err := parse("p.yaml", text, inMemory)
		if err != nil {
			require.Regexp(t, wellFormed, err.Error())
			if !strings.Contains(string(text), "hunter") {
				require.NotContains(t, err.Error(), "hunter2")
			}
			return
		}
		// What loads survives being stored, and the API takes it unchanged.
		stored, err := json.Marshal(document)
		require.NoError(t, err)
		var restored policy.Document
		require.NoError(t, json.Unmarshal(stored, &restored))
		require.NoError(t, CheckPolicy(restored.Policy))
		for i, endpoint := range restored.Endpoints {
			restored.Endpoints[i], err = NormalizeEndpoint(endpoint)
			require.NoError(t, err)
		}
		again, err := json.Marshal(restored)
		require.NoError(t, err)
		require.Equal(t, string(stored), string(again))
	})
}
