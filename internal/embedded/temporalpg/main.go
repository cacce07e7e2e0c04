// Command temporalpg runs a Temporal server on PostgreSQL, for tests that need one in a process of its own.
// It prints "ready" once it serves, and stops on SIGTERM.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/hookgov/hookgov/internal/embedded/node"
)

const retention = 30 * 24 * time.Hour

func main() {
	databaseURL := flag.String("database-url", "", "a PostgreSQL URL whose user may create databases")
	port := flag.Int("port", 7233, "the loopback port to serve on")
	namespace := flag.String("namespace", "default", "the namespace to register")
	flag.Parse()

	if err := run(*databaseURL, *port, *namespace); err != nil {
		fmt.Fprintln(os.Stderr, "temporalpg:", err)
		os.Exit(1)
	}
}

func run(databaseURL string, port int, namespace string) (err error) {
	if databaseURL == "" {
		return errors.New("--database-url is required")
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()

	cfg := node.Config{
		Port:      port,
		PortFlag:  "--port",
		Namespace: node.Namespace{Name: namespace, Retention: retention},
		Settings:  node.Settings(),
		Logger:    slog.Default(),
	}
	cfg.Main, err = mainDatabase.prepare(ctx, databaseURL)
	if err != nil {
		return err
	}
	cfg.Visibility, err = visibilityDatabase.prepare(ctx, databaseURL)
	if err != nil {
		return err
	}
	server, err := node.Start(ctx, cfg)
	if err != nil {
		return err
	}
	defer server.Stop()

	fmt.Println("ready")
	<-ctx.Done()
	return nil
}
