// Package embedded runs a real Temporal server and its web UI inside this process, on loopback, stored in SQLite.
package embedded

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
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
	Namespace        string
	Retention        time.Duration
	SearchAttributes map[string]enumspb.IndexedValueType
	Logger           *slog.Logger // nil means slog.Default()

	// Unbatched runs Temporal's stock SQLite plugin, on the same files.
	Unbatched bool
	// Untuned runs Temporal's stock SQLite plugin, schema and limits. It is the baseline for benchmarks.
	Untuned bool
}

// Server is a running Temporal server.
type Server struct {
	node      *node.Node
	tls       *tls.Config
	namespace string
	stop      sync.Once

	port      net.Listener
	closePort func()

	stopShrinking context.CancelFunc
	shrinking     sync.WaitGroup
}

// Start returns once a client can start a workflow that carries the search attributes. ctx bounds only the start.
func Start(ctx context.Context, opts Options) (*Server, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	s := &Server{namespace: opts.Namespace, stopShrinking: func() {}, closePort: func() {}}
	if err := s.start(ctx, opts); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts Options) (err error) {
	s.port, err = node.Listen(ctx, opts.Port, "--temporal-port")
	if err != nil {
		return err
	}
	s.tls, err = node.PrivateTLS()
	if err != nil {
		return err
	}
	cfg, err := prepare(ctx, opts)
	if err != nil {
		return err
	}
	cfg.TLS = s.tls
	s.node, err = node.Start(ctx, cfg)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stopShrinking = stop
	s.shrinking.Go(func() { keepShrinking(running, opts.Logger, cfg.Main, cfg.Visibility) })
	return nil
}

// prepare readies the files under opts.Dir, and describes the server that runs on them.
func prepare(ctx context.Context, opts Options) (node.Config, error) {
	cfg := node.Config{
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
	cfg.Main, err = mainDatabase.prepare(ctx, opts)
	if err != nil {
		return cfg, err
	}
	cfg.Visibility, err = visibilityDatabase.prepare(ctx, opts)
	return cfg, err
}

// Address is the host and port that other programs dial, once it is Open.
func (s *Server) Address() string { return s.port.Addr().String() }

// Private is how this process's own clients connect, past any guard.
func (s *Server) Private() (address string, transport *tls.Config) { return s.node.Address(), s.tls }

// Failed yields the error after which the server cannot go on.
func (s *Server) Failed() <-chan error { return s.node.Failed() }

// Stop shuts the server down. Calling it again does nothing.
func (s *Server) Stop() {
	s.stop.Do(func() {
		s.stopShrinking()
		s.shrinking.Wait()
		s.closePort()
		if s.port != nil {
			_ = s.port.Close() // which closePort has done, if it was open
		}
		if s.node != nil {
			s.node.Stop()
		}
	})
}
