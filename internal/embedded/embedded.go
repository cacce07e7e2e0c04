// Package embedded runs a real Temporal server and its web UI inside this process, on loopback, stored in SQLite.
package embedded

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	enumspb "go.temporal.io/api/enums/v1"

	"github.com/hookgov/hookgov/internal/embedded/node"
)

// Options says where a server keeps its files and listens, and what its namespace holds.
type Options struct {
	Dir              string // the caller keeps other processes out of it
	Port             int    // 0 picks a free port
	UIPort           int    // 0 means no UI
	Namespace        string
	Retention        time.Duration
	SearchAttributes map[string]enumspb.IndexedValueType
	Logger           *slog.Logger // nil means slog.Default()

	// Unbatched runs Temporal's stock SQLite plugin, on the same files.
	Unbatched bool
	// Untuned runs Temporal's stock SQLite plugin, schema and limits. It is the baseline for benchmarks.
	Untuned bool
}

// Server is a running Temporal server, with its UI if one was asked for.
type Server struct {
	node *node.Node
	ui   *webUI
	stop sync.Once

	stopShrinking context.CancelFunc
	shrinking     sync.WaitGroup
}

// Start returns once a client can start a workflow that carries the search attributes. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Server, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	s := &Server{stopShrinking: func() {}}
	if err := s.start(ctx, opts); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts Options) (err error) {
	if opts.UIPort != 0 {
		if s.ui, err = listenUI(ctx, opts.UIPort); err != nil {
			return err
		}
	}
	cfg, err := prepare(ctx, opts)
	if err != nil {
		return err
	}
	if s.node, err = node.Start(ctx, cfg); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stopShrinking = stop
	s.shrinking.Go(func() { keepShrinking(running, opts.Logger, cfg.Main, cfg.Visibility) })
	if s.ui == nil {
		return nil
	}
	return s.ui.serve(s.Address(), opts.Namespace, opts.Logger)
}

// prepare readies the files under opts.Dir, and describes the server that runs on them.
func prepare(ctx context.Context, opts Options) (node.Config, error) {
	cfg := node.Config{
		Port:      opts.Port,
		PortFlag:  "--temporal-port",
		Namespace: node.Namespace{Name: opts.Namespace, Retention: opts.Retention, SearchAttributes: opts.SearchAttributes},
		Settings:  node.Settings(),
		Logger:    opts.Logger,
	}
	if opts.Untuned {
		cfg.Settings = node.BaseSettings()
	}
	err := os.MkdirAll(opts.Dir, 0o700)
	if err != nil {
		return cfg, fmt.Errorf("create Temporal's folder: %w", err)
	}
	if cfg.Main, err = mainDatabase.prepare(ctx, opts); err != nil {
		return cfg, err
	}
	cfg.Visibility, err = visibilityDatabase.prepare(ctx, opts)
	return cfg, err
}

// Address is the host and port that Temporal clients dial.
func (s *Server) Address() string { return s.node.Address() }

// Failed yields the error after which the server cannot go on.
func (s *Server) Failed() <-chan error { return s.node.Failed() }

// UIURL is the web UI's base URL, with no trailing slash. It is empty if there is no UI.
func (s *Server) UIURL() string {
	if s.ui == nil {
		return ""
	}
	return s.ui.url()
}

// Stop shuts the server down. Calling it again does nothing.
func (s *Server) Stop() {
	s.stop.Do(func() {
		s.stopShrinking()
		s.shrinking.Wait()
		if s.ui != nil {
			s.ui.close()
		}
		if s.node != nil {
			s.node.Stop()
		}
	})
}
