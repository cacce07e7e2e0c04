package service

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"slices"
	"strings"
	"sync"

	"github.com/hookgov/hookgov/escalation"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/outbox"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/telemetry"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// process is one running `hookgov serve`.
type process struct {
	*Serve
	log     *slog.Logger
	metrics *telemetry.Metrics
	engine  *engine.Engine
	keys    *keyKeeper
	sender  *sender.Sender
	links   links.Links
	// provider is nil without single sign-on.
	provider *signon.Provider

	listeners listeners
	temporal  temporalLink
	announcer *escalation.Announcer
	outboxes  []*outbox.Relay

	// notes follow the addresses at start-up.
	notes []string
	// closers run last to first.
	closers []func()
}

// Run serves until ctx ends, and then drains what is in flight.
func (s *Serve) Run(ctx context.Context) error {
	if err := s.check(); err != nil {
		return err
	}
	p := &process{Serve: s, log: s.logger(s.LogLevel)}
	defer func() {
		for _, closer := range slices.Backward(p.closers) {
			closer()
		}
	}()
	if err := p.open(ctx); err != nil {
		if ctx.Err() != nil {
			return nil // told to stop before it had started
		}
		return err
	}
	p.greet()
	return p.run(ctx)
}

func (s *Serve) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if s.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// open does the cheap steps first, so that a mistake is reported at once, and
// applies the policy file last, so that a start that fails changes nothing.
func (p *process) open(ctx context.Context) error {
	var document *policy.Document
	if p.Config != "" {
		loaded, err := config.Load(p.Config)
		if err != nil {
			return err
		}
		document = &loaded
	}
	p.metrics = telemetry.NewMetrics(p.log)
	if err := p.openOutboxes(); err != nil {
		return err
	}
	if err := p.openStore(ctx); err != nil {
		return err
	}
	if err := p.listen(ctx); err != nil {
		return err
	}
	if err := p.openTemporal(ctx); err != nil {
		return err
	}
	p.links = links.Links{
		Public: cmp.Or(p.PublicURL, p.listeners.url), Portal: cmp.Or(p.PortalURL, p.listeners.portalURL), Grafana: p.Vendors.Grafana.URL,
		TemporalUI: p.TemporalUIURL, Namespace: p.temporal.namespace, KeepsHistories: p.temporal.keepsHistories,
	}
	p.links.Name = cmp.Or(p.InstallationName, weburl.ParseHTTP(p.links.Public).Host)
	if p.listeners.ui != nil && p.TemporalUIURL == "" {
		p.links.TemporalUI = p.links.Public + links.TemporalPath
	}
	if p.SignOn.Issuer != "" {
		p.provider = &signon.Provider{Flags: p.SignOn, Callback: p.links.Public + links.CallbackPath}
	}
	proxy, err := p.proxy()
	if err != nil {
		return err
	}
	p.sender = sender.New(sender.Options{AllowNetworks: p.AllowNetwork, OwnNetworks: p.AllowOwnNetwork, Proxy: proxy, UserAgent: p.product()})
	if exposed := p.checkEgress(ctx); exposed != nil {
		p.log.Warn(exposed.GetDetail() + "; " + exposed.GetMend())
	}
	p.metrics.Watch(p.engine, p.temporal.health)
	p.connectIntegrations()
	if err := p.applyPolicy(ctx, document); err != nil {
		return err
	}
	if older := p.checkDefaults(ctx); older != nil {
		p.note("The live policy %s; %s", older.GetDetail(), older.GetMend())
	}
	return nil
}

func (p *process) applyPolicy(ctx context.Context, document *policy.Document) error {
	if document == nil {
		p.note("No --config: the store's live policy stands.")
		return nil
	}
	author := "serve"
	if current, err := user.Current(); err == nil {
		author = current.Username + " (serve)"
	}
	live, changed, err := p.engine.ApplyAtStart(ctx, webhook.Caller{Name: author}, *document)
	if err != nil {
		return fmt.Errorf("apply %s: %w", p.Config, err)
	}
	_, drift, err := p.engine.Drift(ctx, *document)
	switch {
	case changed:
		p.note("Applied %s as revision %d.%s", p.Config, live.Number, config.Silenced(live.Silenced))
	case drift != "":
		p.note("Revision %d, %s, stays live, because %s has not changed since it was applied. See: hookgov config diff", live.Number, origin(live), p.Config)
	default:
		p.note("Revision %d is live, and matches %s.", live.Number, p.Config)
	}
	return err
}

func origin(revision engine.Revision) string {
	if revision.Restores != 0 {
		return "a rollback"
	}
	return "applied by " + webhook.Printable(revision.Author)
}

func (p *process) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

func (p *process) greet() {
	line := func(label, url string) {
		if url != "" {
			fmt.Printf("%-12s %s\n", label, url)
		}
	}
	if p.Role != workerRole {
		line("API", p.listeners.url+" (gRPC and REST)")
	}
	line("Temporal UI", p.links.TemporalUI)
	line("Metrics", cmp.Or(p.listeners.metricsURL, p.listeners.url)+"/metrics")
	if p.Role != workerRole {
		line("Health page", p.listeners.url+links.DashboardPath)
		line("Portal", p.listeners.portalURL)
	}
	line("Temporal", p.temporal.address+", namespace "+p.temporal.namespace)
	for _, note := range p.notes {
		fmt.Println(note)
	}
}

// product names this build, to receivers and in workflows' histories.
func (p *process) product() string { return "hookgov/" + strings.Trim(p.Version, "()") }

func (p *process) run(parent context.Context) error {
	ctx, fail := context.WithCancelCause(parent)
	defer fail(nil)
	var parts sync.WaitGroup
	parts.Go(func() { p.serveHTTP(ctx, fail) })
	parts.Go(func() { periodic.RunAll(ctx, p.log, p.loops(fail)...) })
	parts.Go(func() { p.watchSelf(ctx) }) // apart from the loops, since it must work when nothing else does
	select {
	case <-ctx.Done():
	case err := <-p.temporal.failed:
		fail(fmt.Errorf("the embedded Temporal server failed: %w; what was accepted is safe, so start hookgov again", err))
	}
	p.log.Info("stopping, once what is in flight has drained")
	parts.Wait()
	if parent.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}
