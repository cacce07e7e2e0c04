// Package config reads and checks policy files and endpoints, and shows how two
// of them differ. No message or diff of it holds a secret.
package config

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// Template is a commented policy file that spells out the defaults. Its one
// endpoint reads its secret from example.secret, beside it.
//
//go:embed template.yaml
var Template []byte

const (
	maxFileBytes     = 16 << 20
	maxProblemsShown = 100
)

// Load reads a policy file and the secrets that it names, over the defaults. Its
// error has a line for each problem, as "file:line: cause; mend".
func Load(path string) (policy.Document, error) {
	return loadFrom(path, outside{lookupEnv: os.LookupEnv, readFile: readFile})
}

// LoadWithoutSecrets is Load for a machine that does not have them. Each is masked, so the result is not for applying.
func LoadWithoutSecrets(path string) (policy.Document, error) {
	return loadFrom(path, outside{
		lookupEnv: func(string) (string, bool) { return webhook.Masked, true },
		readFile:  func(string, int) ([]byte, error) { return []byte(webhook.Masked), nil },
		masked:    true,
	})
}

func loadFrom(path string, from outside) (policy.Document, error) {
	text, err := readFile(path, maxFileBytes)
	if err != nil {
		return policy.Document{}, fmt.Errorf("%s: cannot read the policy file: %w; give the path of one, which `hookgov init` can write", path, err)
	}
	return parse(path, text, from)
}

// outside is where a policy file's references lead.
type outside struct {
	lookupEnv func(name string) (string, bool)
	readFile  func(path string, maxBytes int) ([]byte, error)
	// masked says that neither gives what is really there.
	masked bool
}

// readFile leaves the path out of its errors: a secret may have been put in its place.
func readFile(path string, maxBytes int) (content []byte, err error) {
	defer func() {
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = withPath.Err
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err = io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	if len(content) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	return content, err
}

func parse(path string, text []byte, from outside) (policy.Document, error) {
	l := &loader{path: path, outside: from, files: map[string]string{}, checker: endpointChecker{}}
	var document policy.Document
	if root := l.parseYAML(text); root != nil {
		document = l.document(root)
	}
	if len(l.problems) > 0 {
		return policy.Document{}, l.report()
	}
	return document, nil
}

// loader holds the state of reading one policy file.
type loader struct {
	outside
	path     string
	checker  endpointChecker
	problems []problem
	// files caches by path, since thousands of endpoints may name one.
	files map[string]string
}

type problem struct {
	line    int
	message string
}

func (l *loader) problem(line int, format string, args ...any) {
	l.problems = append(l.problems, problem{line, fmt.Sprintf(format, args...)})
}

func (l *loader) report() error {
	slices.SortFunc(l.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.message, b.message))
	})
	// What an alias repeats is wrong only once.
	problems := slices.Compact(l.problems)
	var lines []string
	for _, p := range problems[:min(len(problems), maxProblemsShown)] {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", l.path, p.line, webhook.Shorten(webhook.Printable(p.message), 500)))
	}
	if more := len(problems) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("%s: and %s", l.path, webhook.Count(more, "more problem", "more problems")))
	}
	return errors.New(strings.Join(lines, "\n"))
}
