package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	temporalotel "go.temporal.io/sdk/contrib/opentelemetry"
	temporallog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/embedded"
	"github.com/hookgov/hookgov/internal/labels"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/temporalgate"
	"github.com/hookgov/hookgov/internal/web"
	"github.com/hookgov/hookgov/internal/weburl"
	"github.com/hookgov/hookgov/starter"
)

const (
	temporalCheckInterval = 2 * time.Second
	temporalCheckTimeout  = 3 * time.Second
)

// temporalLink is the way to Temporal, embedded or not.
type temporalLink struct {
	client             client.Client
	address, namespace string
	// server and failed are nil unless it is embedded.
	server *embedded.Server
	failed <-chan error
	// lastCheck is nil until the first check ends.
	lastCheck atomic.Pointer[error]
	// working is closed once this process's worker runs.
	working chan struct{}
	// retention is the namespace's, or zero until Temporal has been reached.
	retention atomic.Int64
}

func (t *temporalLink) keepsHistories() time.Duration { return time.Duration(t.retention.Load()) }

func (t *temporalLink) isWorking() bool {
	select {
	case <-t.working:
		return true
	default:
		return false
	}
}

// up reports whether this process can run workflows now.
func (t *temporalLink) up() bool { return t.isWorking() && t.health() == nil }

func (t *temporalLink) health() error {
	if checked := t.lastCheck.Load(); checked != nil {
		return *checked
	}
	return errors.New("the first check of Temporal has not ended")
}

// openTemporal does not wait for a cluster: events are accepted while that is down.
func (p *process) openTemporal(ctx context.Context) (err error) {
	// Left to itself, the SDK names the build by hashing the binary, as soon as the embedded server starts a worker.
	worker.SetBinaryChecksum(p.product())
	t := &p.temporal
	t.working = make(chan struct{})
	options := client.Options{Namespace: client.DefaultNamespace}
	if p.TemporalAddress != "" {
		options, err = envconfig.LoadDefaultClientOptions()
		if err != nil {
			return fmt.Errorf("read the TEMPORAL_* variables: %w", err)
		}
		options.HostPort, options.Namespace = p.TemporalAddress, cmp.Or(options.Namespace, client.DefaultNamespace)
	} else {
		server, err := embedded.Start(ctx, embedded.Options{
			Dir: p.DataDir, Port: p.TemporalPort, Namespace: options.Namespace,
			Retention: p.HistoryRetention, SearchAttributes: labels.SearchAttributes(), Logger: p.log, Unbatched: p.NoBatching,
		})
		if err != nil {
			return err
		}
		p.closers = append(p.closers, server.Stop)
		options.HostPort, options.ConnectionOptions.TLS = server.Private()
		t.server, t.address, t.failed = server, server.Address(), server.Failed()
	}
	t.address, t.namespace = cmp.Or(t.address, options.HostPort), options.Namespace

	// The messages carry IDs and no payload, so compressing them only costs time.
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(starter.Backpressure()))

	options.Logger = temporallog.NewStructuredLogger(p.logger(max(p.LogLevel, slog.LevelWarn))) // none of its account of routine events
	options.MetricsHandler, err = p.metrics.ForTemporal()
	if err != nil {
		return err
	}
	if err := p.trace(ctx, &options); err != nil {
		return err
	}
	t.client, err = client.NewLazyClient(options)
	if err != nil {
		return fmt.Errorf("set up the Temporal client: %w", err)
	}
	p.closers = append(p.closers, t.client.Close)
	return nil
}

// openTemporalToOthers puts the embedded server's port behind the API's tokens, and returns its UI, if it has one.
func (p *process) openTemporalToOthers(api apiserver.Local) (web.TemporalUI, error) {
	if p.temporal.server == nil {
		return nil, nil
	}
	gate := &temporalgate.Gate{API: api, Engine: p.engine, Links: p.links}
	if err := p.temporal.server.Open(gate.Guard); err != nil || p.UIPort == 0 {
		return nil, err
	}
	routes, err := p.temporal.server.UI(weburl.ParseHTTP(p.links.Public).EscapedPath() + links.TemporalPath)
	if err != nil {
		return nil, fmt.Errorf("set up the Temporal UI: %w", err)
	}
	return gate.UI(routes), nil
}

func (p *process) trace(ctx context.Context, options *client.Options) error {
	provider, err := telemetry.ExportTraces(ctx, p.log)
	if err != nil || provider == nil {
		return err
	}
	p.closers = append(p.closers, func() {
		flushCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if err := provider.Shutdown(flushCtx); err != nil {
			p.log.Warn("could not export the last traces", "error", err)
		}
	})
	tracing, err := temporalotel.NewTracingInterceptor(temporalotel.TracerOptions{DisableSignalTracing: true, DisableQueryTracing: true})
	options.Interceptors = append(options.Interceptors, tracing)
	p.note("Exporting traces over OTLP.")
	return err
}

// describeNamespace is also the health check, since it needs Temporal's database.
func (t *temporalLink) describeNamespace(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, temporalCheckTimeout)
	defer cancel()
	described, err := t.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: t.namespace})
	if _, absent := errors.AsType[*serviceerror.NamespaceNotFound](err); absent {
		return fmt.Errorf("the namespace %q does not exist; create it with: temporal operator namespace create --address %s --namespace %[1]s --retention 3d", t.namespace, t.address)
	}
	if err != nil {
		return fmt.Errorf("reach Temporal at %s: %w", t.address, err)
	}
	t.retention.Store(int64(described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration()))
	return nil
}

func (t *temporalLink) loop() periodic.Loop {
	check := func(ctx context.Context) error {
		err := t.describeNamespace(ctx)
		t.lastCheck.Store(&err)
		return err
	}
	return periodic.Loop{
		Name: "check Temporal", Every: temporalCheckInterval, Step: check, Serious: true,
		Failing: "Temporal is down; events are still accepted, and wait in the store", Recovered: "Temporal is back",
	}
}
