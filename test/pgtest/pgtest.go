// Package pgtest runs a real PostgreSQL on loopback, for tests.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// supervise runs its arguments until its standard input closes, as the kernel
// sees to however the test process ends. Unlike a parent-death signal, that holds
// on macOS too. SIGINT is PostgreSQL's fast shutdown.
const supervise = `exec 3<&0; "$@" & server=$!; (read -r _ <&3; kill -INT $server) & wait $server`

// Server is one cluster, with its durability settings at their defaults, or a pooler
// before one. Stop and Start are for one goroutine at a time.
type Server struct {
	bin, dir  string
	program   []string
	port      int
	owner     *syscall.Credential
	databases atomic.Int64

	lifeline *os.File
	exited   chan struct{}
}

// Start makes a cluster and runs it until the test ends. It fails the test if
// PostgreSQL is not installed.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := newServer(tb)
	out, err := s.command(filepath.Join(s.bin, "initdb"), "--pgdata=data", "--username=postgres", "--auth=trust",
		"--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "initdb: %s", out)
	s.Start(tb)
	return s
}

func newServer(tb testing.TB) *Server {
	tb.Helper()
	// Not tb.TempDir, whose parent the postgres user cannot enter.
	dir, err := os.MkdirTemp("", "pgtest-")
	require.NoError(tb, err)
	s := &Server{dir: dir, port: rig.FreePort(tb), owner: findOwner(tb), bin: findBinaries(tb)}
	tb.Cleanup(func() {
		s.Stop(tb)
		require.NoError(tb, os.RemoveAll(dir))
	})
	if s.owner != nil {
		require.NoError(tb, os.Chown(dir, int(s.owner.Uid), int(s.owner.Gid)))
	}
	s.program = []string{
		filepath.Join(s.bin, "postgres"), "-D", "data", "-p", strconv.Itoa(s.port),
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "max_connections=300",
	}
	return s
}

// Address is its host and port.
func (s *Server) Address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }

// URL creates an empty database, and returns its URL.
func (s *Server) URL(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	require.NoError(tb, s.exec(tb.Context(), "CREATE DATABASE "+name))
	return s.urlOf(name)
}

// Start runs a stopped server again on the same port, and waits until it answers.
func (s *Server) Start(tb testing.TB) {
	tb.Helper()
	require.Nil(tb, s.lifeline, "PostgreSQL is running already")
	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(tb, err)
	defer func() { _ = log.Close() }()
	input, lifeline, err := os.Pipe()
	require.NoError(tb, err)
	defer func() { _ = input.Close() }()

	cmd := s.command("sh", append([]string{"-c", supervise, "sh"}, s.program...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, log, log
	require.NoError(tb, cmd.Start())
	exited := make(chan struct{})
	s.lifeline, s.exited = lifeline, exited
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()

	for giveUp := time.After(2 * time.Minute); s.exec(tb.Context(), "SELECT 1") != nil; {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-giveUp:
		}
		tb.Fatalf("PostgreSQL did not start:\n%s", s.Log(tb))
	}
}

// PID is that of the process which starts all its others.
func (s *Server) PID(tb testing.TB) (pid int) {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	require.NoError(tb, err)
	_, err = fmt.Sscan(string(text), &pid)
	require.NoError(tb, err)
	return pid
}

// Log is what the server has said since it last started.
func (s *Server) Log(tb testing.TB) string {
	tb.Helper()
	said, err := os.ReadFile(filepath.Join(s.dir, "log"))
	require.NoError(tb, err)
	return string(said)
}

// Stop shuts the server down, cutting off its clients. It keeps the data.
func (s *Server) Stop(tb testing.TB) {
	tb.Helper()
	if s.lifeline == nil {
		return
	}
	require.NoError(tb, s.lifeline.Close())
	<-s.exited
	s.lifeline = nil
}

func (s *Server) urlOf(database string) string {
	return fmt.Sprintf("postgres://postgres@%s/%s?sslmode=disable", s.Address(), database)
}

func (s *Server) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.urlOf("postgres"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), name, args...)
	// A group of its own, so that Ctrl-C does not end the supervisor before the server.
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.owner, Setpgid: true}
	return cmd
}

func findBinaries(tb testing.TB) string {
	tb.Helper()
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	candidates = append(candidates, "initdb")
	if dir, err := exec.CommandContext(tb.Context(), "pg_config", "--bindir").Output(); err == nil {
		candidates = append(candidates, filepath.Join(strings.TrimSpace(string(dir)), "initdb"))
	}
	for i := len(candidates) - 1; i >= 0; i-- {
		if path, err := exec.LookPath(candidates[i]); err == nil {
			path, err = filepath.EvalSymlinks(path)
			require.NoError(tb, err)
			return filepath.Dir(path)
		}
	}
	tb.Fatal("PostgreSQL's server is not installed; install it (apt install postgresql, or brew install postgresql), and put initdb on PATH")
	return ""
}

// findOwner returns whom to run as in place of root, which PostgreSQL refuses.
func findOwner(tb testing.TB) *syscall.Credential {
	tb.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	require.NoError(tb, err, "PostgreSQL does not run as root; add a user named postgres")
	var owner syscall.Credential
	_, err = fmt.Sscan(account.Uid+" "+account.Gid, &owner.Uid, &owner.Gid)
	require.NoError(tb, err)
	return &owner
}
