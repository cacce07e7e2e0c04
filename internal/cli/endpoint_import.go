package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/endpointfile"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	// maxImportBytes keeps an import within one request.
	maxImportBytes = 15 << 20
	checkedAtOnce  = 250
	maxProblems    = 100
)

type endpointImportCmd struct {
	File    string `arg:"" predictor:"file" help:"JSON Lines or CSV, or - for standard input."`
	DryRun  bool   `help:"Only check the file, and count."`
	Update  bool   `help:"Replace, whole, the endpoints that exist with other settings, and print each change."`
	OwnURLs bool   `name:"own-urls" help:"You, and not the tenants, chose their endpoints' URLs, so those may reach the ranges of --allow-own-network."`
}

func (cmd *endpointImportCmd) Run(ctx context.Context, c *client) error {
	text, err := interruptibly(ctx, func() (string, error) {
		if cmd.File == standardInput {
			return readText(c.stdin, maxImportBytes)
		}
		return readFile(cmd.File, maxImportBytes)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.File, err)
	}
	entries, problems := endpointfile.Read(text)
	// Each part is checked by itself first, which the bar can follow, and which holds the store only briefly.
	bar := c.progress("Checking", len(entries))
	for part := range slices.Chunk(entries, checkedAtOnce) {
		_, found, err := cmd.try(ctx, c, part, true)
		problems = append(problems, found...)
		if err != nil {
			_ = bar.Finish()
			return err
		}
		_ = bar.Add(len(part))
	}
	_ = bar.Finish()
	var response *v1.ImportEndpointsResponse
	if len(problems) == 0 {
		bar = c.progress("Importing", -1)
		response, problems, err = cmd.try(ctx, c, entries, cmd.DryRun)
		_ = bar.Finish()
		if err != nil {
			return fmt.Errorf("%w%s", err, when(!hadNoEffect(err) && !cmd.DryRun, "\nAll were imported, or none. Running this again does no harm."))
		}
	}
	if len(problems) > 0 {
		return cmd.report(problems)
	}
	return c.answer(response, nil, func() {
		c.printLines("", strings.Join(response.GetChanges(), "\n"))
		c.printf("%s %s: %d new, %d updated, %d unchanged.", map[bool]string{false: "Imported", true: "Would import"}[cmd.DryRun],
			webhook.Count(len(entries), "endpoint", "endpoints"), response.GetCreated(), response.GetUpdated(), response.GetUnchanged())
	})
}

func (cmd *endpointImportCmd) try(ctx context.Context, c *client, entries []endpointfile.Entry, dryRun bool) (*v1.ImportEndpointsResponse, []endpointfile.Problem, error) {
	request := &v1.ImportEndpointsRequest{Update: cmd.Update, OwnUrls: cmd.OwnURLs, DryRun: dryRun}
	for _, entry := range entries {
		request.Endpoints = append(request.Endpoints, entry.PortableEndpoint)
	}
	ctx, cancel := context.WithTimeout(ctx, slowCallTimeout)
	defer cancel()
	response, err := c.endpoints.ImportEndpoints(ctx, request)
	var problems []endpointfile.Problem
	for _, problem := range response.GetProblems() {
		problems = append(problems, endpointfile.Problem{Line: entries[problem.GetIndex()].Line, Message: problem.GetMessage()})
	}
	return response, problems, err
}

func (cmd *endpointImportCmd) report(problems []endpointfile.Problem) error {
	slices.SortStableFunc(problems, func(a, b endpointfile.Problem) int { return cmp.Compare(a.Line, b.Line) })
	lines := []string{fmt.Sprintf("nothing was imported, since %s has %s:", cmd.File, webhook.Count(len(problems), "problem", "problems"))}
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		lines = append(lines, fmt.Sprintf("line %d: %s", problem.Line, webhook.Printable(problem.Message)))
	}
	if len(problems) > maxProblems {
		lines = append(lines, fmt.Sprintf("and %d more, from line %d on", len(problems)-maxProblems, problems[maxProblems].Line))
	}
	return errors.New(strings.Join(lines, "\n"))
}

type endpointExportCmd struct {
	File   string `arg:"" optional:"" predictor:"file" help:"A new file, which only you can read. Without it, standard output."`
	Format string `enum:"jsonl,csv," default:"" placeholder:"FORMAT" help:"jsonl or csv. By default, csv if the file's name ends so."`
	Tenant string `placeholder:"NAME" help:"Only this tenant's."`
}

func (cmd *endpointExportCmd) Run(ctx context.Context, c *client) error {
	all, request := new(v1.ExportEndpointsResponse), &v1.ExportEndpointsRequest{Tenant: cmd.Tenant, PageSize: maxPageSize}
	for more := true; more; more = request.GetPageToken() != "" {
		page, err := c.endpoints.ExportEndpoints(ctx, request)
		if err != nil {
			return err
		}
		proto.Merge(all, page)
		request.PageToken = page.GetNextPageToken()
	}
	write := endpointfile.WriteJSONLines
	if cmd.Format == "csv" || cmd.Format == "" && strings.EqualFold(filepath.Ext(cmd.File), ".csv") {
		write = endpointfile.WriteCSV
	}
	var text bytes.Buffer
	if err := write(&text, all.GetEndpoints()); err != nil {
		return err
	}
	switch {
	case cmp.Or(cmd.File, standardInput) != standardInput:
		if err := writeNew(cmd.File, text.String(), 0o600); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists already, and is left as it is; name another file", cmd.File)
		} else if err != nil {
			return err
		}
	case isTerminal(c.stdout):
		c.printLines("", text.String())
	default:
		c.write(text.String())
	}
	c.notef("Exported %s, with their secrets. Those of the policy file are left out.", webhook.Count(len(all.GetEndpoints()), "endpoint", "endpoints"))
	return nil
}
