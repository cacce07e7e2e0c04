// Package node runs the four services of a Temporal server in this process, on loopback, over any SQL plugin.
package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"go.opentelemetry.io/otel"
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/telemetry"
	"go.temporal.io/server/temporal"
	"go.uber.org/dig"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/hookgov/hookgov/internal/periodic"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = time.Minute
)

// Config describes a server whose databases already hold Temporal's schema.
type Config struct {
	Port             int    // of the frontend; 0 picks a free one
	PortFlag         string // the flag to name when Port cannot be used
	Main, Visibility config.SQL
	Namespace        Namespace
	Settings         dynamicconfig.StaticClient
	Logger           *slog.Logger
	// TLS, if set, is from PrivateTLS.
	TLS *tls.Config
}

// Node is a running server.
type Node struct {
	address  string
	tls      *tls.Config
	server   temporal.Server
	logger   *logger
	endCalls context.CancelFunc
}

// Start returns once a client can start a workflow in the namespace.
func Start(ctx context.Context, cfg Config) (*Node, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	// The server opens its own listeners, and takes a failure there for fatal.
	probe, err := Listen(ctx, cfg.Port, cfg.PortFlag)
	if err != nil {
		return nil, err
	}
	if err := probe.Close(); err != nil {
		return nil, err
	}

	n := &Node{logger: newLogger(cfg.Logger), tls: cfg.TLS}
	if err := cfg.Namespace.ensure(ctx, cfg.Main, n.logger); err != nil {
		return nil, fmt.Errorf("set up Temporal namespace %q: %w", cfg.Namespace.Name, err)
	}
	ports := pickPorts(cfg.Port)
	n.address = address(ports.frontend())
	var running context.Context
	running, n.endCalls = context.WithCancel(context.WithoutCancel(ctx))
	options := append(serverOptions(cfg, ports, n.logger), temporal.WithChainedFrontendGrpcInterceptors(endWith(running)))
	if cfg.TLS != nil {
		options = append(options, temporal.WithTLSConfigFactory(sameTLS{cfg.TLS}))
	}
	if err := n.logger.catchFatal(func() error { return n.launch(options) }); err != nil {
		// The server's dependency injection buries the cause under a chain of its source files.
		return nil, fmt.Errorf("start Temporal: %w", dig.RootCause(err))
	}
	if err := n.awaitReady(ctx, cfg.Namespace.Name); err != nil {
		n.Stop()
		return nil, fmt.Errorf("wait for Temporal: %w", err)
	}
	n.logger.serving.Store(true)
	return n, nil
}

// Address is the frontend's host and port.
func (n *Node) Address() string { return n.address }

// Dial returns a connection to the frontend.
func (n *Node) Dial(options ...grpc.DialOption) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if n.tls != nil {
		transport = credentials.NewTLS(n.tls)
	}
	return grpc.NewClient(n.address, append(options, grpc.WithTransportCredentials(transport))...)
}

// Failed yields the error after which the server cannot go on.
func (n *Node) Failed() <-chan error { return n.logger.fatal }

// Stop shuts the services down. Call it once.
func (n *Node) Stop() {
	n.logger.serving.Store(false)
	n.endCalls()
	if err := n.server.Stop(); err != nil {
		n.logger.out.Error("Temporal did not stop cleanly", "error", err)
	}
}

// Listen opens a loopback port. Its error names the flag that chooses another.
func Listen(ctx context.Context, port int, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address(port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d is in use: stop what listens there, or choose another with %s", port, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: choose another port with %s", err, flag)
	}
	return listener, nil
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func (n *Node) launch(options []temporal.ServerOption) (err error) {
	n.server, err = newUntracedServer(options)
	if err != nil {
		return err
	}
	return n.server.Start()
}

// endWith ends the calls under way when running does. The frontend would otherwise wait a second for long polls.
func endWith(running context.Context) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(running, cancel)()
		return handle(ctx, request)
	}
}

var processTracing sync.Mutex

// newUntracedServer keeps the server out of the process's own tracing. While it is built it would read the exporter
// from the environment and take over the global error handler, and no option turns either off.
func newUntracedServer(options []temporal.ServerOption) (_ temporal.Server, err error) {
	processTracing.Lock()
	defer processTracing.Unlock()
	defer otel.SetErrorHandler(otel.GetErrorHandler())

	const variable = telemetry.OtelTracesExporterTypesEnvKey
	if exporter, set := os.LookupEnv(variable); set {
		if err := os.Unsetenv(variable); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, os.Setenv(variable, exporter)) }()
	}
	return temporal.NewServer(options...)
}

// awaitReady asks for a workflow that does not exist. Only the history shard can say so, whereas the health check
// passes before the shard is loaded.
func (n *Node) awaitReady(ctx context.Context, namespace string) error {
	conn, err := n.Dial()
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()

	request := &workflowservice.DescribeWorkflowExecutionRequest{
		Namespace: namespace,
		Execution: &commonpb.WorkflowExecution{WorkflowId: "readiness-probe"},
	}
	for {
		_, err := workflowservice.NewWorkflowServiceClient(conn).DescribeWorkflowExecution(ctx, request)
		if err == nil || status.Code(err) == codes.NotFound {
			return nil
		}
		if !periodic.Sleep(ctx, 10*time.Millisecond) {
			return fmt.Errorf("%w (last answer: %w)", ctx.Err(), err)
		}
	}
}
