// Package cli is hookgov's command line: the parser, and every command that is
// a client of the API or needs no server.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// Commands is embedded in the binary's grammar, beside the server's commands.
type Commands struct {
	Init       initCmd        `cmd:"" help:"Write a policy file to start from."`
	Send       sendCmd        `cmd:"" help:"Send an event, or a file of them."`
	Receive    receiveCmd     `cmd:"" help:"Run a local receiver that verifies and prints what arrives."`
	Delivery   deliveryCmds   `cmd:"" help:"Read the delivery log; cancel and redeliver."`
	Redelivery redeliveryCmds `cmd:"" help:"Follow or stop a redelivery."`
	Backfill   backfillCmd    `cmd:"" help:"Send an endpoint the stored events that it would have had."`
	Erase      eraseCmd       `cmd:"" help:"Remove a person's or a tenant's payloads for good."`
	Report     reportCmd      `cmd:"" help:"Show SLA attainment, success rate and latency."`
	Endpoint   endpointCmds   `cmd:"" help:"Manage endpoints and their secrets."`
	Circuit    circuitCmds    `cmd:"" help:"Show and override the circuit breakers."`
	Incident   incidentCmds   `cmd:"" help:"Understand and end incidents."`
	Postmortem postMortemCmds `cmd:"" help:"Draft and submit post-mortems."`
	Drill      drillCmd       `cmd:"" help:"Walk a marked test incident through the tiers."`
	Doctor     doctorCmd      `cmd:"" help:"Check the store, Temporal and each integration."`
	Config     configCmds     `cmd:"" help:"Check, apply and roll back the policy file."`
	Token      tokenCmds      `cmd:"" help:"Manage access to the API."`
	Login      loginCmd       `cmd:"" help:"Sign in with your company's account, for a short time."`
	Logout     logoutCmd      `cmd:"" help:"End that sign-in."`
	Session    sessionCmds    `cmd:"" help:"End a person's sign-ins."`
	Portal     portalCmds     `cmd:"" help:"Let a customer in to their own pages."`
	Key        keyCmds        `cmd:"" help:"Rotate the store's encryption key."`
	Audit      auditCmd       `cmd:"" help:"List who did what, the newest first."`
	Completion completionCmd  `cmd:"" help:"Print the line that enables completion in a shell."`
	Version    versionCmd     `cmd:"" help:"Print the version."`

	VersionFlag kong.VersionFlag `name:"version" help:"Print the version."`
}

// The exit codes, other than success.
const (
	exitFailed      = 1
	exitTrouble     = 2 // a wrong command line, or a diff that could not be made
	exitInterrupted = 130
)

// exitError is an error with an exit code of its own.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

// Main runs the command that the process's arguments name, and returns the exit
// code. grammar points to a kong grammar that embeds Commands. A command's Run
// may take a context.Context, which ends on SIGINT or SIGTERM.
func Main(grammar any, version string) int {
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	context.AfterFunc(ctx, restoreSignals) // so that a second signal kills

	con := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	parser := newParser(grammar, version, con)
	kongplete.Complete(parser, kongplete.WithPredictors(predictors))
	return run(ctx, parser, os.Args[1:], con)
}

// newParser panics on a malformed grammar, which no input can cause.
func newParser(grammar any, version string, con *console) *kong.Kong {
	grammar.(interface{ declareSettingFlags() }).declareSettingFlags()
	return kong.Must(grammar,
		kong.Name("hookgov"),
		kong.Description("Delivers webhooks under a policy, and escalates when that fails."),
		kong.Vars{"version": "hookgov " + version, "server": defaultServer, "clearable": clearableInWords()},
		kong.Writers(con.stdout, con.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 110}),
		kong.ExplicitGroups([]kong.Group{{Key: "client", Title: "Client flags:"}}),
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.PostBuild(addDetailedHelp),
		kong.Bind(con),
	)
}

func run(ctx context.Context, parser *kong.Kong, args []string, con *console) int {
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	}
	command, err := parser.Parse(args)
	if err != nil {
		con.fail(err)
		con.notef("See `%s --help`.", commandPath(err))
		return exitTrouble
	}
	command.BindTo(ctx, (*context.Context)(nil))
	err = errors.Join(command.Run(), con.writeErr)
	if err == nil {
		return 0
	}
	con.fail(err)
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	if errors.Is(err, errInterrupted) {
		return exitInterrupted
	}
	return exitFailed
}

// commandPath is as much of a command as was read before a parse error.
func commandPath(err error) string {
	path := "hookgov"
	if failure, ok := errors.AsType[*kong.ParseError](err); ok && failure.Context != nil {
		path += " " + nodePath(failure.Context.Selected())
	}
	return strings.TrimSpace(path)
}

// nodePath is a command's words, such as "delivery show". Kong's own adds aliases.
func nodePath(node *kong.Node) string {
	if node == nil || node.Parent == nil {
		return ""
	}
	return strings.TrimSpace(nodePath(node.Parent) + " " + node.Name)
}

type versionCmd struct{}

func (versionCmd) Run(con *console, parsed *kong.Context) error {
	con.printf("%s", parsed.Model.Vars()["version"])
	return nil
}
