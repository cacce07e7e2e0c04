package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/webhook"
)

type configCmds struct {
	Check    configCheckCmd    `cmd:"" help:"Check a policy file and its secrets, with no server."`
	Route    configRouteCmd    `cmd:"" help:"Show how an endpoint is retried, and who is told when, with no server."`
	Apply    configApplyCmd    `cmd:"" help:"Make a policy file the live revision."`
	Diff     configDiffCmd     `cmd:"" help:"Show what applying a policy file would change."`
	History  configHistoryCmd  `cmd:"" help:"List the revisions, the live one first."`
	Rollback configRollbackCmd `cmd:"" help:"Restore the previous revision. Run twice, it goes back two."`
}

// policyFile is the argument of a command that reads one.
type policyFile struct {
	File string `arg:"" optional:"" default:"hookgov.yaml" env:"HOOKGOV_CONFIG" predictor:"file" help:"The policy file; hookgov.yaml by default."`
}

// document returns the file as the API takes it, with its secrets resolved here.
func (p policyFile) document() (string, error) {
	document, err := config.Load(p.File)
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(document)
	return string(encoded), err
}

type configCheckCmd struct{ policyFile }

func (cmd *configCheckCmd) Run(con *console) error {
	document, err := config.Load(cmd.File)
	if err != nil {
		return err
	}
	con.printf("%s is valid, with %s.", cmd.File, webhook.Count(len(document.Endpoints), "endpoint", "endpoints"))
	return nil
}

type configApplyCmd struct {
	policyFile
	remote
}

func (cmd *configApplyCmd) Run(ctx context.Context, c *client) error {
	document, err := cmd.document()
	if err != nil {
		return err
	}
	response, err := c.config.ApplyConfig(ctx, &v1.ApplyConfigRequest{Document: document})
	revision := response.GetRevision()
	if !response.GetChanged() {
		return c.tell(response, err, "Nothing changed: %s is live already, as revision %d.", cmd.File, revision.GetNumber())
	}
	return c.answer(response, err, func() {
		c.printf("Revision %d is live.", revision.GetNumber())
		c.printLines("  ", revision.GetDiff())
	})
}

type configDiffCmd struct {
	policyFile
	remote
}

// Run exits as diff(1) does, so that a script can tell drift from trouble. It
// makes its own client for that reason.
func (cmd *configDiffCmd) Run(ctx context.Context, con *console) error {
	c, clientErr := cmd.ProvideClient(con)
	document, fileErr := cmd.document()
	if err := errors.Join(clientErr, fileErr); err != nil {
		return exitError{err, exitTrouble}
	}
	response, err := c.config.DiffConfig(ctx, &v1.DiffConfigRequest{Document: document})
	if err != nil {
		return exitError{err, exitTrouble}
	}
	if response.GetDiff() == "" {
		return c.tell(response, nil, "No drift: %s is live, as revision %d.", cmd.File, response.GetLiveRevision())
	}
	c.show(response, func() { c.printLines("", response.GetDiff()) })
	return fmt.Errorf("%s differs from the live revision %d; `hookgov config apply %s` makes it live", cmd.File, response.GetLiveRevision(), shellQuote(cmd.File))
}

type configHistoryCmd struct{ remote }

func (*configHistoryCmd) Run(ctx context.Context, c *client) error {
	response, err := c.config.ListRevisions(ctx, &v1.ListRevisionsRequest{})
	return c.answer(response, err, func() {
		if len(response.GetRevisions()) == 0 {
			c.printf("No policy file has been applied.")
		}
		for i, r := range response.GetRevisions() {
			c.printf("Revision %d%s, by %s at %s%s", r.GetNumber(), when(i == 0, " (live)"), r.GetAuthor(), stamp(r.GetCreatedAt()),
				when(r.GetRestores() != 0, ", restores revision "+itoa(r.GetRestores())))
			c.printLines("  ", r.GetDiff())
		}
	})
}
