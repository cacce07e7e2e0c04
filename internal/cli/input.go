package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookgov/hookgov/internal/webhook"
)

// maxCredentialBytes bounds a file that holds a secret or PEM.
const maxCredentialBytes = 1 << 20

// decoded reads text as its byte order mark says, and as it stands if it has none.
func decoded(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

// readText refuses text that is longer than limit without reading the rest.
func readText(source io.Reader, limit int) (string, error) {
	text, err := io.ReadAll(io.LimitReader(decoded(source), int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(text) > limit {
		return "", fmt.Errorf("is longer than the limit of %d MiB (%d bytes)", limit>>20, limit)
	}
	return string(text), nil
}

func readFile(path string, limit int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return readText(file, limit)
}

// readSecret returns the secret of --<flag>-file, --<flag>-env or --<flag>, the
// first of them that is given, or nothing. A source that turns out empty is an
// error, since nothing would mean "generate one".
func readSecret(flag string, literal webhook.Secret, path, variable string) (webhook.Secret, error) {
	switch {
	case path != "":
		text, err := readFile(path, maxCredentialBytes)
		text = strings.TrimSpace(text)
		if err == nil && text == "" {
			err = errors.New(path + " is empty")
		}
		if err != nil {
			return "", fmt.Errorf("--%s-file: %w", flag, err)
		}
		return webhook.Secret(text), nil
	case variable != "":
		text := os.Getenv(variable)
		if text == "" {
			// The name is not repeated: a stray $ would have put the secret in its place.
			return "", fmt.Errorf("--%s-env names a variable that is not set; export it, and give its name without a $", flag)
		}
		return webhook.Secret(text), nil
	default:
		return literal, nil
	}
}
