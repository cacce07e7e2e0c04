// Command hookgov delivers webhooks under a policy, and escalates when that fails.
package main

import (
	"os"
	"runtime/debug"

	"github.com/hookgov/hookgov/internal/cli"
	"github.com/hookgov/hookgov/internal/service"
)

// version is set by the linker in a release.
var version string

func main() {
	if build, known := debug.ReadBuildInfo(); version == "" && known {
		version = build.Main.Version
	}
	var grammar struct {
		Serve        service.Serve        `cmd:"" help:"Run the service."`
		Backup       service.Backup       `cmd:"" help:"Copy the embedded store, while the service runs or not."`
		MigrateStore service.MigrateStore `cmd:"" help:"Copy the embedded store into PostgreSQL."`
		Outbox       service.Outbox       `cmd:"" help:"Set up the transactional outbox."`
		cli.Commands
	}
	grammar.Serve.Version = version
	os.Exit(cli.Main(&grammar, version))
}
