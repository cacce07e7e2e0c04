package pgtest

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// StartStandby runs a hot standby that streams from the server.
func (s *Server) StartStandby(tb testing.TB) *Server {
	tb.Helper()
	standby := newServer(tb)
	out, err := standby.command(filepath.Join(s.bin, "pg_basebackup"), "--pgdata=data", "--host=127.0.0.1", "--port="+strconv.Itoa(s.port),
		"--username=postgres", "--write-recovery-conf", "--checkpoint=fast", "--no-sync").CombinedOutput()
	require.NoError(tb, err, "pg_basebackup: %s", out)
	standby.Start(tb)
	return standby
}

// StartSynchronousStandby returns once no commit is acknowledged before the standby has it.
func (s *Server) StartSynchronousStandby(tb testing.TB) *Server {
	tb.Helper()
	standby := s.StartStandby(tb)
	require.NoError(tb, s.exec(tb.Context(), `ALTER SYSTEM SET synchronous_standby_names = '*'`))
	require.NoError(tb, s.exec(tb.Context(), `SELECT pg_reload_conf()`))
	rig.Await(tb, "the standby to catch up", func() bool {
		return s.exec(tb.Context(), `DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'); END $$`) == nil
	})
	require.NoError(tb, s.exec(tb.Context(), `CREATE TABLE replicated (); DROP TABLE replicated`)) // which waits until it has all before
	return standby
}

// Crash ends the server at once, with no checkpoint and no goodbye to its standby.
func (s *Server) Crash(tb testing.TB) {
	tb.Helper()
	s.control(tb, "stop", "--mode=immediate")
	s.Stop(tb)
}

// TakeOver promotes a standby, and moves it to the address of a primary that has gone.
func (s *Server) TakeOver(tb testing.TB, primary *Server) {
	tb.Helper()
	s.control(tb, "promote")
	s.Stop(tb)
	s.port, s.program = primary.port, primary.program
	s.Start(tb)
}

func (s *Server) control(tb testing.TB, args ...string) {
	tb.Helper()
	out, err := s.command(filepath.Join(s.bin, "pg_ctl"), append(args, "--pgdata=data")...).CombinedOutput()
	require.NoError(tb, err, "pg_ctl: %s", out)
}

// StartPgBouncer runs the pooler before an address, with its defaults but for the mode.
func StartPgBouncer(tb testing.TB, address, mode string) *Server {
	tb.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	require.NoError(tb, err, "install PgBouncer: apt install pgbouncer")
	host, port, err := net.SplitHostPort(address)
	require.NoError(tb, err)
	s := newServer(tb)
	s.program = []string{program, "pgbouncer.ini"}
	require.NoError(tb, os.WriteFile(filepath.Join(s.dir, "users"), []byte(`"postgres" ""`+"\n"), 0o644))
	require.NoError(tb, os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), fmt.Appendf(nil, `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = %s
; Tests make many databases, whose connections would otherwise outlast them.
max_client_conn = 500
server_idle_timeout = 5
`, host, port, s.port, mode), 0o644))
	s.Start(tb)
	return s
}

// Address is one that can be moved between servers, as a failover moves a name or a virtual IP.
type Address struct {
	net.Listener
	mutex  sync.Mutex
	target *Server
	open   []net.Conn
}

// NewAddress leads to a server until the test ends.
func NewAddress(tb testing.TB, target *Server) *Address {
	tb.Helper()
	a := &Address{Listener: listen(tb), target: target}
	go func() {
		for client, err := a.Accept(); err == nil; client, err = a.Accept() {
			a.mutex.Lock()
			if server, err := new(net.Dialer).DialContext(tb.Context(), "tcp", a.target.Address()); err == nil {
				a.open = append(a.open, client)
				go forward(client, server)
				go forward(server, client)
			}
			a.mutex.Unlock()
		}
	}()
	return a
}

// listen is on loopback, until the test ends.
func listen(tb testing.TB) net.Listener {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = listener.Close() })
	return listener
}

func forward(from, to net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// MoveTo leads new connections to another server, and leaves those that are open.
func (a *Address) MoveTo(target *Server) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.target = target
}

// Cut ends the connections that are open.
func (a *Address) Cut() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, conn := range a.open {
		_ = conn.Close()
	}
	a.open = nil
}
