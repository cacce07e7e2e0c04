package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Options says how to run `hookgov serve`. It gets free ports and a folder of its own.
type Options struct {
	// Policy is the policy file's text; empty means no --config.
	Policy string
	// Args and Env follow the rig's own, and so override them.
	Args, Env []string
	// OperatorToken, if set, is the service's --operator-token, and what its clients and commands call with.
	OperatorToken string
	// Guarded leaves out --allow-network 127.0.0.0/8.
	Guarded bool
	// UI serves the Temporal web UI too.
	UI bool
	// Embedded keeps the embedded Temporal even where HOOKGOV_TEST_TEMPORAL_CLI
	// asks for the Temporal CLI's development server.
	Embedded bool
}

// Service is a `hookgov serve`, with stock gRPC clients of it that outlive a restart.
type Service struct {
	*Process
	// Dir is its working folder, with hookgov.yaml and hookgov-data.
	Dir string
	// Address is host:port, and URL that with its scheme.
	Address, URL           string
	TemporalAddress, UIURL string
	// Command is what Launch runs, if not the binary itself.
	Command []string

	Conn       *grpc.ClientConn
	Deliveries hookgovv1.DeliveryServiceClient
	Endpoints  hookgovv1.EndpointServiceClient
	Circuits   hookgovv1.CircuitServiceClient
	Incidents  hookgovv1.IncidentServiceClient

	tb        testing.TB
	args, env []string
	token     string
}

// Serve starts one, and waits until it is ready.
func Serve(tb testing.TB, options Options) *Service {
	tb.Helper()
	s := Prepare(tb, options)
	s.Start()
	return s
}

// Prepare sets one up without starting it.
func Prepare(tb testing.TB, options Options) *Service {
	tb.Helper()
	s := &Service{tb: tb, Dir: tb.TempDir(), Address: fmt.Sprintf("127.0.0.1:%d", FreePort(tb)), env: options.Env}
	s.URL, s.args = "http://"+s.Address, []string{"serve", "--listen", s.Address, "--temporal-port", "0", "--ui-port", "0"}
	if options.UI {
		s.args[len(s.args)-1] = strconv.Itoa(FreePort(tb))
	}
	if options.Policy != "" {
		s.WritePolicy(options.Policy)
		s.args = append(s.args, "--config", "hookgov.yaml")
	}
	if options.OperatorToken != "" {
		s.token = options.OperatorToken
		s.env = slices.Concat([]string{"HOOKGOV_OPERATOR_TOKEN=" + s.token, "HOOKGOV_TOKEN=" + s.token}, s.env)
	}
	if !options.Guarded {
		s.args = append(s.args, "--allow-network", "127.0.0.0/8")
	}
	if os.Getenv("HOOKGOV_TEST_TEMPORAL_CLI") != "" && !options.Embedded && !options.UI && !slices.Contains(options.Args, "--temporal-address") {
		s.args = append(s.args, "--temporal-address", StartDevServer(tb))
	}
	if os.Getenv("HOOKGOV_TEST_NO_BATCHING") != "" {
		s.args = append(s.args, "--no-batching")
	}
	s.args = append(s.args, options.Args...)

	var err error
	s.Conn, err = grpc.NewClient(s.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithPerRPCCredentials(bearer(s.token)))
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = s.Conn.Close() })
	s.Deliveries, s.Endpoints = hookgovv1.NewDeliveryServiceClient(s.Conn), hookgovv1.NewEndpointServiceClient(s.Conn)
	s.Circuits, s.Incidents = hookgovv1.NewCircuitServiceClient(s.Conn), hookgovv1.NewIncidentServiceClient(s.Conn)
	return s
}

// TenantsPage is the line of a policy under which tenants' endpoints are like the company's own.
const TenantsPage = "tenant_defaults: {profile: default}\n"

// Direct reports whether HOOKGOV_TEST_DIRECT asks for `workflow: on_failure` in each policy that does not choose.
func Direct() bool { return os.Getenv("HOOKGOV_TEST_DIRECT") != "" }

// WritePolicy replaces hookgov.yaml, and returns its path.
func (s *Service) WritePolicy(text string) string {
	if Direct() && !strings.Contains(text, "workflow:") {
		text += "\nworkflow: on_failure\n"
	}
	path := filepath.Join(s.Dir, "hookgov.yaml")
	require.NoError(s.tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Launch starts the process, with any further arguments, and does not wait.
func (s *Service) Launch(args ...string) {
	command := s.Command
	if command == nil {
		command = []string{Binary(s.tb)}
	}
	s.Process = Spawn(s.tb, s.Dir, s.env, command[0], slices.Concat(command[1:], s.args, args)...)
}

var (
	temporalLine = regexp.MustCompile(`(?m)^Temporal +(\S+), namespace`)
	uiLine       = regexp.MustCompile(`(?m)^Temporal UI +(\S+)`)
)

// Start starts it, or starts it again on the same folder, and waits until it is ready.
func (s *Service) Start(args ...string) {
	s.tb.Helper()
	s.Launch(args...)
	Await(s.tb, "hookgov to be ready", func() bool {
		require.False(s.tb, s.Exited(), "hookgov exited")
		if !temporalLine.MatchString(s.Output()) {
			return false
		}
		status, _ := Get(s.URL + "/readyz")
		return status == http.StatusOK
	})
	s.TemporalAddress = temporalLine.FindStringSubmatch(s.Output())[1]
	if found := uiLine.FindStringSubmatch(s.Output()); found != nil {
		s.UIURL = found[1]
	}
	s.Conn.ResetConnectBackoff()
}

// Temporal returns a client of the Temporal that it is using now.
func (s *Service) Temporal() client.Client {
	s.tb.Helper()
	temporal, err := client.Dial(client.Options{HostPort: s.TemporalAddress, Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(s.tb, err)
	s.tb.Cleanup(temporal.Close)
	return temporal
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a program to its end, in dir, with stdin as its input.
func Run(tb testing.TB, dir string, env []string, stdin, program string, args ...string) Result {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.Stdin, command.Stdout, command.Stderr = dir, Environ(env...), strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(tb, err)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Try runs a hookgov command against the service, with the service's variables.
func (s *Service) Try(args ...string) Result {
	s.tb.Helper()
	return Run(s.tb, s.Dir, slices.Concat([]string{"HOOKGOV_SERVER=" + s.Address}, s.env), "", Binary(s.tb), args...)
}

// CLI is Try for a command that must succeed, and returns its standard output.
func (s *Service) CLI(args ...string) string {
	s.tb.Helper()
	result := s.Try(args...)
	require.Zero(s.tb, result.Code, "hookgov %v: %s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

// Get returns a page's status and body, or 0 and the error.
func Get(url string) (int, string) { return get(url, http.Header{}) }

func get(url string, header http.Header) (int, string) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return 0, err.Error()
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(body)
}

// StartDevServer runs the Temporal CLI's `server start-dev`, and returns its address.
func StartDevServer(tb testing.TB) string {
	tb.Helper()
	port := strconv.Itoa(FreePort(tb))
	address := "127.0.0.1:" + port
	server := Spawn(tb, tb.TempDir(), nil, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
	Await(tb, "the Temporal CLI's server", func() bool {
		require.False(tb, server.Exited(), "the Temporal CLI's server exited")
		return strings.Contains(server.Output(), "Server:")
	})
	return address
}
