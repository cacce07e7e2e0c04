// Package rig runs the built binary, and the receivers around it, on loopback, for
// the tests and benchmarks that look at hookgov from outside.
package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a wait lasts before it fails. It is generous, because nothing here measures speed.
const Patience = 90 * time.Second

// Root is the checkout's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var builds sync.Map

// Build compiles a main package into bin/, once a run, and returns its path. Go skips a link that is up to date.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		path := filepath.Join(Root(), "bin", filepath.Base(pkg))
		command := exec.CommandContext(context.Background(), "go", "build", "-o", path, pkg)
		command.Dir, command.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
		if output, err := command.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return path, noteSources(pkg)
	}))
	path, err := build.(func() (string, error))()
	require.NoError(tb, err)
	return path
}

// noteSources looks at each file that a program is built from. Go's test cache knows only
// of the files that a test itself has looked at, and would answer for a binary that has changed.
func noteSources(pkg string) error {
	const files = `{{with .Module}}{{if .Main}}{{.GoMod}};{{$.Dir}};{{range $.EmbedFiles}}{{$.Dir}}/{{.}};{{end}}{{end}}{{end}}`
	list := exec.CommandContext(context.Background(), "go", "list", "-deps", "-f", files, pkg)
	list.Dir, list.Env = Root(), append(os.Environ(), "CGO_ENABLED=0")
	output, err := list.Output()
	for path := range strings.FieldsFuncSeq(string(output), func(r rune) bool { return r == ';' || r == '\n' }) {
		_, _ = os.ReadFile(path) // to open a folder counts as looking at all that is in it
	}
	return err
}

// Binary is the hookgov under test: HOOKGOV_TEST_BINARY, or else this checkout's.
func Binary(tb testing.TB) string {
	tb.Helper()
	if path := os.Getenv("HOOKGOV_TEST_BINARY"); path != "" {
		require.FileExists(tb, path) // which shows it to the test cache, too
		return path
	}
	return Build(tb, "./cmd/hookgov")
}

// Environ is the test's own without anything that would configure hookgov, so
// that a developer's real tokens are never used, and then the given variables.
func Environ(variables ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HOOKGOV_") || strings.HasPrefix(variable, "TEMPORAL_") || strings.HasPrefix(variable, "OTEL_")
	}), variables...)
}

// FreePort returns a loopback port for a server. It leaves a closed connection
// on it, so that the kernel offers it to no other test meanwhile.
func FreePort(tb testing.TB) int {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	dialed, err := new(net.Dialer).DialContext(context.Background(), "tcp", listener.Addr().String())
	require.NoError(tb, err)
	accepted, err := listener.Accept()
	require.NoError(tb, err)
	require.NoError(tb, errors.Join(accepted.Close(), dialed.Close(), listener.Close()))
	return listener.Addr().(*net.TCPAddr).Port
}

// Await fails the test unless the condition comes true. It asks ever less often, since asking takes CPU.
func Await(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for began := time.Now(); !condition(); time.Sleep(min(50*time.Millisecond+time.Since(began)/10, time.Second)) {
		if time.Since(began) > Patience {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Process is a program that is killed when the test ends.
type Process struct {
	command *exec.Cmd
	exited  chan struct{}
	output  lockedBuffer
}

// Spawn starts a program in dir. If the test fails, the end of its output is logged.
func Spawn(tb testing.TB, dir string, env []string, program string, args ...string) *Process {
	tb.Helper()
	p := &Process{command: exec.CommandContext(context.Background(), program, args...), exited: make(chan struct{})}
	p.command.Dir, p.command.Env, p.command.Stdout, p.command.Stderr = dir, Environ(env...), &p.output, &p.output
	p.command.WaitDelay = time.Second
	require.NoError(tb, p.command.Start())
	go func() {
		_ = p.command.Wait() // Wait gives the exit code
		close(p.exited)
	}()
	tb.Cleanup(func() {
		p.Kill()
		if output := p.Output(); tb.Failed() {
			tb.Logf("the end of what %s printed:\n%s", filepath.Base(program), output[max(0, len(output)-6000):])
		}
	})
	return p
}

// PID is the process's ID.
func (p *Process) PID() int { return p.command.Process.Pid }

// Output is all that it has printed, on both streams.
func (p *Process) Output() string { return p.output.String() }

// Exited reports whether it has.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends one, unless the process has exited.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Wait returns its exit code, which is -1 after a signal that it did not handle.
func (p *Process) Wait() int {
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

// Kill sends SIGKILL, and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// Stop sends SIGTERM, and returns the exit code.
func (p *Process) Stop() int {
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// AwaitOutput returns once the process has printed the text.
func (p *Process) AwaitOutput(tb testing.TB, text string) {
	tb.Helper()
	Await(tb, text, func() bool { return strings.Contains(p.Output(), text) })
}
