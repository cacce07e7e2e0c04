package service

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"time"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/web"
)

const (
	// streamUpload is HTTP/2's limit on a stranger's body. There, one holds no connection, and may wait behind others on its own.
	streamUpload = 30 * time.Second
	// portalPatience is how long a connection to the portal may lie idle, or leave a reply unread.
	portalPatience = 30 * time.Second
)

func (p *process) serveHTTP(ctx context.Context, fail context.CancelCauseFunc) {
	api, local := apiserver.New(apiserver.Options{
		Engine: p.engine, Links: p.links, Sender: p.sender, Log: p.log, OperatorToken: p.OperatorToken, OpenNetworks: p.AllowNetwork,
		SignOnLasts:  p.SignOn.Lasts(),
		Metrics:      p.metrics.Handler(),
		Integrations: p.announcer.Integrations, Ready: p.ready, Checks: p.checks, Keys: p.keys, ProbesOnly: p.Role == workerRole, Running: ctx,
	})
	temporalUI, err := p.openTemporalToOthers(local)
	if err != nil {
		fail(err)
		return
	}
	probes := http.NewServeMux()
	probes.Handle("GET /metrics", p.metrics.Handler())
	probes.Handle("GET /healthz", api)
	probes.Handle("GET /readyz", api)
	profiles := http.NewServeMux()
	profiles.HandleFunc("GET /debug/pprof/", pprof.Index)
	profiles.HandleFunc("GET /debug/pprof/profile", pprof.Profile)

	var servers sync.WaitGroup
	serve := func(listener net.Listener, server *http.Server) {
		if listener != nil {
			servers.Go(func() { fail(p.serveOn(ctx, listener, server)) })
		}
	}
	if app := web.New(local, p.links, p.provider, p.log); p.Role == workerRole {
		serve(p.listeners.api, p.server(api))
	} else {
		serve(p.listeners.api, p.server(app.Beside(api, temporalUI)))
		portal := p.server(app.Portal())
		portal.IdleTimeout, portal.WriteTimeout = portalPatience, policy.MaxOverallTimeout+portalPatience // a test request may take that long
		serve(p.listeners.portal, portal)
	}
	serve(p.listeners.metrics, p.server(probes))
	serve(p.listeners.profile, p.server(profiles))
	serve(p.listeners.ui, p.server(http.HandlerFunc(p.redirectToTemporalUI)))
	servers.Wait()
}

// redirectToTemporalUI is all that --ui-port serves.
func (p *process) redirectToTemporalUI(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, p.links.Public+links.TemporalPath+r.URL.RequestURI(), http.StatusTemporaryRedirect)
}

func (p *process) server(handler http.Handler) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler: behindProxies(p.TrustedProxy, hurryUploads(handler)), Protocols: &protocols, HTTP2: apiserver.HTTP2(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
		MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(p.log.Handler(), slog.LevelDebug),
	}
}

// hurryUploads gives every body a deadline, which a handler puts off once it knows the sender. Without
// one, even a request that is refused would hold its connection while the server waits for the rest of it.
func hurryUploads(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			limit := web.StrangersUpload
			if r.ProtoMajor > 1 {
				limit = streamUpload
			}
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(limit)) // which every real connection takes
		}
		next.ServeHTTP(w, r)
	})
}

func (p *process) serveOn(ctx context.Context, listener net.Listener, server *http.Server) error {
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
