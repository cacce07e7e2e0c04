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
	// maxImportBytes has room for millions of endpoints.
	maxImportBytes = 1 << 30
	// A part holds the store while it is checked or imported, and events wait meanwhile.
	checkedAtOnce  = 250
	importedAtOnce = 1000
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
	file := endpointfile.Read(text)
	for _, note := range file.Notes {
		c.notef("%s", note)
	}
	total, problems, err := cmd.check(ctx, c, file.Entries)
	if err != nil {
		return err
	}
	problems = slices.Concat(file.Problems, problems)
	if len(problems) > 0 {
		return cmd.report("nothing was imported", problems)
	}
	if !cmd.DryRun {
		total, err = cmd.store(ctx, c, file.Entries)
	}
	return c.answer(total, err, func() {
		c.printLines("", strings.Join(total.GetChanges(), "\n"))
		c.printf("%s %s: %d new, %d updated, %d unchanged.", map[bool]string{false: "Imported", true: "Would import"}[cmd.DryRun],
			webhook.Count(len(file.Entries), "endpoint", "endpoints"), total.GetCreated(), total.GetUpdated(), total.GetUnchanged())
	})
}

// check is a dry run of them all.
func (cmd *endpointImportCmd) check(ctx context.Context, c *client, entries []endpointfile.Entry) (*v1.ImportEndpointsResponse, []endpointfile.Problem, error) {
	bar := c.progress("Checking", len(entries))
	defer func() { _ = bar.Finish() }()
	total := new(v1.ImportEndpointsResponse)
	var problems []endpointfile.Problem
	for _, part := range endpointfile.Parts(entries, checkedAtOnce) {
		response, found, err := cmd.try(ctx, c, part, true)
		if err != nil {
			return nil, nil, err
		}
		addImported(total, response)
		problems = append(problems, found...)
		_ = bar.Add(len(part))
	}
	return total, problems, nil
}

// store imports them in one transaction if one can take them, and else part by part.
func (cmd *endpointImportCmd) store(ctx context.Context, c *client, entries []endpointfile.Entry) (*v1.ImportEndpointsResponse, error) {
	parts, length := [][]endpointfile.Entry{entries}, -1
	if !endpointfile.FitOneCall(entries) {
		parts, length = endpointfile.Parts(entries, importedAtOnce), len(entries)
	}
	bar := c.progress("Importing", length)
	defer func() { _ = bar.Finish() }()
	total, done := new(v1.ImportEndpointsResponse), 0
	for _, part := range parts {
		response, problems, err := cmd.try(ctx, c, part, false)
		switch {
		case err != nil && len(parts) == 1:
			return nil, fmt.Errorf("%w%s", err, when(!hadNoEffect(err), "\nAll were imported, or none. Running this again does no harm."))
		case err != nil:
			return nil, fmt.Errorf("at least %d of %d were imported, so run this again for the rest: %w", done, len(entries), err)
		case len(problems) > 0 && done == 0:
			return nil, cmd.report("nothing was imported", problems)
		case len(problems) > 0:
			return nil, cmd.report(fmt.Sprintf("only %d of %d were imported, and the rest wait for another run", done, len(entries)), problems)
		}
		addImported(total, response)
		done += len(part)
		_ = bar.Add(len(part))
	}
	return total, nil
}

func addImported(total, part *v1.ImportEndpointsResponse) {
	total.Created += part.GetCreated()
	total.Updated += part.GetUpdated()
	total.Unchanged += part.GetUnchanged()
	total.Changes = append(total.Changes, part.GetChanges()...)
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

func (cmd *endpointImportCmd) report(outcome string, problems []endpointfile.Problem) error {
	slices.SortStableFunc(problems, func(a, b endpointfile.Problem) int { return cmp.Compare(a.Line, b.Line) })
	lines := []string{fmt.Sprintf("%s, since %s has %s:", outcome, cmd.File, webhook.Count(len(problems), "problem", "problems"))}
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
