package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"syscall"
	"time"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/webapp"
)

// listeners are the process's own ports. Any may be nil.
type listeners struct {
	api, portal, metrics, profile net.Listener
	url, portalURL, metricsURL    string
}

func (p *process) listen(ctx context.Context) (err error) {
	l := &p.listeners
	if p.MetricsListen != "" {
		if l.metrics, err = p.bind(ctx, "--metrics-listen", p.MetricsListen); err != nil {
			return err
		}
		l.metricsURL = "http://" + l.metrics.Addr().String()
	}
	if p.ProfilePort != 0 {
		if l.profile, err = p.bind(ctx, "--profile-port", fmt.Sprintf("127.0.0.1:%d", p.ProfilePort)); err != nil {
			return err
		}
	}
	if l.url = "http://" + p.Listen; p.Role == workerRole && l.metrics != nil {
		return nil
	}
	if err := p.refuseOpenDoor(ctx); err != nil {
		return err
	}
	if l.api, l.url, err = p.bindWithTLS(ctx, "--listen", p.Listen); err == nil && p.PortalListen != "" && p.Role != workerRole {
		l.portal, l.portalURL, err = p.bindWithTLS(ctx, "--portal-listen", p.PortalListen)
	}
	return err
}

// bindWithTLS uses it if there is a certificate, and also returns the URL.
func (p *process) bindWithTLS(ctx context.Context, flag, address string) (net.Listener, string, error) {
	listener, err := p.bind(ctx, flag, address)
	if err != nil {
		return nil, "", err
	}
	if p.TLSCert == "" {
		return listener, "http://" + listener.Addr().String(), nil
	}
	certificate, err := tls.LoadX509KeyPair(p.TLSCert, p.TLSKey)
	if err != nil {
		return nil, "", fmt.Errorf("read --tls-cert and --tls-key, which are PEM files: %w", err)
	}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}), "https://" + listener.Addr().String(), nil
}

func (p *process) refuseOpenDoor(ctx context.Context) error {
	address, err := net.ResolveTCPAddr("tcp", p.Listen)
	if err != nil {
		return fmt.Errorf("read --listen, which is written as 127.0.0.1:7400: %w", err)
	}
	secured, err := apiserver.Secured(ctx, p.store, p.OperatorToken)
	if err == nil && !secured && !address.IP.IsLoopback() {
		return fmt.Errorf("--listen %s is beyond loopback, and there are no tokens; set --operator-token, or start on loopback and run: hookgov token create admin --role operator", p.Listen)
	}
	return err
}

func (p *process) bind(ctx context.Context, flag, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use; stop what holds it, or choose another with %s", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	p.closers = append(p.closers, func() { _ = listener.Close() })
	return listener, nil
}

func (p *process) serveHTTP(ctx context.Context, fail context.CancelCauseFunc) {
	api, local := apiserver.New(apiserver.Options{
		Store: p.store, Links: p.links, Sender: p.sender, Log: p.log, OperatorToken: p.OperatorToken, OpenNetworks: p.AllowNetwork,
		Metrics:      p.metrics.Handler(),
		Integrations: p.announcer.Integrations, Ready: p.ready, Checks: p.checks, Keys: p.keys, ProbesOnly: p.Role == workerRole, Running: ctx,
	})
	probes := http.NewServeMux()
	probes.Handle("GET /metrics", p.metrics.Handler())
	probes.Handle("GET /healthz", api)
	probes.Handle("GET /readyz", api)
	profiles := http.NewServeMux()
	profiles.HandleFunc("GET /debug/pprof/", pprof.Index)
	profiles.HandleFunc("GET /debug/pprof/profile", pprof.Profile)

	var servers sync.WaitGroup
	serve := func(listener net.Listener, handler http.Handler) {
		if listener != nil {
			servers.Go(func() { fail(p.serveOn(ctx, listener, handler)) })
		}
	}
	if app := webapp.New(p.store, local, p.links, p.log); p.Role == workerRole {
		serve(p.listeners.api, api)
	} else {
		serve(p.listeners.api, app.Beside(api))
		serve(p.listeners.portal, app.Portal())
	}
	serve(p.listeners.metrics, probes)
	serve(p.listeners.profile, profiles)
	servers.Wait()
}

func (p *process) serveOn(ctx context.Context, listener net.Listener, handler http.Handler) error {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	server := &http.Server{
		Handler: handler, Protocols: &protocols, HTTP2: apiserver.HTTP2(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	drainCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.DrainTimeout)
	defer cancel()
	if server.Shutdown(drainCtx) != nil {
		return server.Close()
	}
	return nil
}
