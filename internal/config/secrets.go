package config

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hookgov/hookgov/internal/webhook"
)

const maxReferencedBytes = 1 << 20

// addSecret adds the three keys that can give a secret: key, key_env and key_file.
func (r readers) addSecret(key string, target *webhook.Secret) {
	given := false
	for suffix, source := range map[string]func(field) string{"": field.literal, "_env": field.fromEnv, "_file": field.fromFile} {
		r[key+suffix] = func(f field) {
			if given {
				f.fail("only one of %[1]s, %[1]s_env and %[1]s_file may be set; remove the others", key)
				return
			}
			given = true
			*target = webhook.Secret(source(f))
			// The checks know the secret by its plain key, whichever gave it.
			path := strings.TrimSuffix(f.path, suffix)
			f.scope.lines[path], f.scope.failed[path] = f.line, f.scope.failed[f.path]
		}
	}
}

// People paste a secret where its variable or file belongs, so a message names
// only what has the usual form of one.
var (
	usualVariable = regexp.MustCompile(`^([A-Z]+|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+)$`)
	usualPath     = regexp.MustCompile(`^(\.{0,2}/[\w./-]+|[\w./-]*\.[a-z]{1,8}|[a-z_-]+(/[a-z0-9_-]+)+)$`)
	placeholder   = regexp.MustCompile(`\$\{\w+\}|^\$[A-Z][A-Z0-9_]*$`)
)

// literal, fromEnv and fromFile return "" only after reporting why.
func (f field) literal() string {
	text, ok := f.text()
	switch {
	case !ok:
	case text == "":
		f.fail("is empty; give it a value")
	case placeholder.MatchString(text):
		f.fail("variables are not expanded here; name the variable with an _env key, or with {env: NAME} for a header")
		return ""
	}
	return text
}

func (f field) fromEnv() string {
	name, ok := f.text()
	if !ok {
		return ""
	}
	value, set := f.scope.lookupEnv(name)
	shown := "that this names"
	if usualVariable.MatchString(name) {
		shown = name
	}
	switch {
	case !set:
		f.fail("the environment variable %s is not set; export it, and give only its name here, with no $", shown)
	case value == "":
		f.fail("the environment variable %s is empty; give it a value", shown)
	}
	return value
}

// beside finds a file from the policy file's folder.
func (l *loader) beside(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(l.path), name)
}

func (f field) fromFile() string {
	name, ok := f.text()
	if !ok {
		return ""
	}
	path := f.scope.beside(name)
	if text, read := f.scope.files[path]; read {
		return text
	}
	shown := "that this names"
	if usualPath.MatchString(name) {
		shown = path
	}
	content, err := f.scope.readFile(path, maxReferencedBytes)
	if err != nil {
		f.fail("cannot read the file %s: %v; check the path, which starts at the policy file's folder", shown, err)
		return ""
	}
	text := strings.TrimPrefix(string(content), "\uFEFF")
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\r\n")
	if text == "" {
		f.fail("the file %s is empty; put the value in it", shown)
		return ""
	}
	f.scope.files[path] = text
	return text
}
