package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/webhook"
)

// exampleSecret is the file that config.Template names, beside the policy file.
const exampleSecret = "example.secret"

type initCmd struct {
	File string `arg:"" optional:"" default:"hookgov.yaml" predictor:"file" help:"Where to write it; hookgov.yaml by default."`
}

func (cmd *initCmd) Run(con *console) error {
	secretFile := filepath.Join(filepath.Dir(cmd.File), exampleSecret)
	err := writeNew(cmd.File, string(config.Template), 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left as it is; name another file", cmd.File)
	} else if err != nil {
		return err
	}
	switch err := writeNew(secretFile, webhook.NewSigningSecret().Reveal()+"\n", 0o600); {
	case errors.Is(err, fs.ErrExist):
		con.printf("Wrote %s. It uses the secret that was in %s already.", cmd.File, secretFile)
	case err != nil:
		return errors.Join(err, os.Remove(cmd.File))
	default:
		con.printf("Wrote %s, and a signing secret to %s. Keep the secret out of version control.", cmd.File, secretFile)
	}
	con.heading("Next, each in a terminal of its own:")
	con.printf("  hookgov serve --config %s --allow-own-network 127.0.0.0/8", shellQuote(cmd.File))
	con.printf("  hookgov receive --secret-file %s", shellQuote(secretFile))
	con.printf(`  hookgov send invoice.paid '{"id":7}' --wait`)
	return nil
}

// writeNew fails on a file that exists, and leaves none that is half written.
func writeNew(path, text string, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
