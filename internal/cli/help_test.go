package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/willabides/kongplete"
)

var (
	example   = regexp.MustCompile(`(?m)^    (?:.*\| )?hookgov ([^|>\n]*)`)
	shellWord = regexp.MustCompile(`'[^']*'|\S+`)
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, leaf := range newParser(new(Commands), "", &console{}).Model.Leaves(true) {
		examples := example.FindAllStringSubmatch(leaf.Detail, -1)
		assert.NotEmpty(t, examples, nodePath(leaf))
		for _, match := range examples {
			args := shellWord.FindAllString(match[1], -1)
			for i := range args {
				args[i] = strings.Trim(args[i], "'")
			}
			parsed, err := newParser(new(Commands), "", &console{}).Parse(args)
			require.NoError(t, err, match[0])
			assert.Equal(t, nodePath(leaf), nodePath(parsed.Selected()), match[0])
		}
	}
}

func TestClientFlagsAreOnlyOnClientCommands(t *testing.T) {
	var grammar struct {
		Serve struct{ Token string } `cmd:""`
		Commands
	}
	var offline []string
	for _, leaf := range newParser(&grammar, "", &console{}).Model.Leaves(true) {
		hasServer := false
		for _, flags := range leaf.AllFlags(false) {
			for _, flag := range flags {
				hasServer = hasServer || flag.Name == "server"
			}
		}
		if !hasServer {
			offline = append(offline, nodePath(leaf))
		}
	}
	assert.ElementsMatch(t, []string{"serve", "init", "receive", "config check", "config route", "completion", "version"}, offline)
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string][]string{
		"hookgov inc":                      {"incident"},
		"hookgov incident re":              {"redeliver", "resolve"},
		"hookgov delivery list --status ":  {"pending", "delivered", "failed", "canceled"},
		"hookgov delivery list --se":       {"--server"},
		"hookgov receive --se":             {"--secret", "--secret-file"},
		"hookgov token create ci --role o": {"operator"},
		"hookgov config apply help.t":      {"help.txt"},
	} {
		t.Setenv("COMP_LINE", line)
		var out screen
		parser := newParser(new(Commands), "", &console{stdout: &out, stderr: &out})
		require.NoError(t, kong.Exit(func(int) {}).Apply(parser))
		kongplete.Complete(parser, kongplete.WithPredictors(predictors))
		assert.ElementsMatch(t, want, strings.Fields(out.String()), line)
	}
}

func TestBashTakesTheCompletionLine(t *testing.T) {
	binary, err := os.Executable()
	require.NoError(t, err)
	out, err := exec.CommandContext(t.Context(), "bash", "-c", hookgov(t, "completion", "BASH").stdout+"complete -p hookgov").CombinedOutput()
	require.NoError(t, err, string(out))
	assert.Contains(t, string(out), binary)
}

func TestWrongCommandLines(t *testing.T) {
	newAPI(t)
	for line, want := range map[string]string{
		"send":                                        "name the event",
		"send e {} --file f":                          "only one of them",
		"send --lines f --wait":                       "can't be used together",
		"send e {} --priority urgent":                 `"urgent" is not a priority; use critical, high, normal or low`,
		"send e {} --timeout 5":                       "write a number and a unit",
		"delivery list --limit 0":                     "--limit must be 1 or more",
		"delivery list --since 01/02/2026":            "is not a time",
		"delivery redeliver":                          "say which",
		"delivery redeliver some-id --all":            "not both",
		"delivery redeliver some-id --since 1h":       "not both",
		"incident show billing":                       "is not a whole number",
		"incident snooze 1 --for=-5m":                 "is negative",
		"token create ci --role root":                 "use producer, viewer, operator, responder or portal",
		"endpoint create e --client-cert cert.pem":    "must be used together",
		"endpoint create e --secret a --secret-env B": "can't be used together",
		"receive --status 99":                         "from 200 to 599",
		"receive --retry-after 5s":                    "goes with a failure",
	} {
		got := hookgov(t, strings.Fields(line)...)
		assert.Equal(t, exitTrouble, got.code, line)
		assert.Contains(t, got.stderr, want, line)
		assert.Regexp(t, "^hookgov: .*\nSee `hookgov "+strings.Fields(line)[0]+".* --help`.\n$", got.stderr)
	}
}

func TestVersion(t *testing.T) {
	assert.Equal(t, result{stdout: "hookgov 1.2.3\n"}, hookgov(t, "version"))
}
