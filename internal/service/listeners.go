package service

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"

	"golang.org/x/net/netutil"

	"github.com/hookgov/hookgov/internal/apiserver"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

// maxPortalConnections keeps the internet from taking the files and memory that deliveries need.
const maxPortalConnections = 2048

// listeners are the process's own ports. Any may be nil.
type listeners struct {
	api, portal, metrics, profile, ui net.Listener
	url, portalURL, metricsURL        string
}

func (p *process) listen(ctx context.Context) (err error) {
	l := &p.listeners
	if p.MetricsListen != "" {
		l.metrics, err = p.bind(ctx, "--metrics-listen", p.MetricsListen)
		if err != nil {
			return err
		}
		l.metricsURL = "http://" + l.metrics.Addr().String()
	}
	if p.ProfilePort != 0 {
		l.profile, err = p.bind(ctx, "--profile-port", fmt.Sprintf("127.0.0.1:%d", p.ProfilePort))
		if err != nil {
			return err
		}
	}
	if p.UIPort != 0 && p.TemporalAddress == "" {
		l.ui, err = p.bind(ctx, "--ui-port", fmt.Sprintf("127.0.0.1:%d", p.UIPort))
		if err != nil {
			return err
		}
	}
	l.url = "http://" + p.Listen
	if p.Role == workerRole && l.metrics != nil {
		return nil
	}
	if err := p.refuseOpenDoor(ctx); err != nil {
		return err
	}
	l.api, err = p.bind(ctx, "--listen", p.Listen)
	if err != nil {
		return err
	}
	l.api, l.url, err = p.withTLS(l.api)
	if err != nil || p.PortalListen == "" || p.Role == workerRole {
		return err
	}
	l.portal, err = p.bind(ctx, "--portal-listen", p.PortalListen)
	if err != nil {
		return err
	}
	l.portal, l.portalURL, err = p.withTLS(netutil.LimitListener(l.portal, maxPortalConnections))
	return err
}

// withTLS adds it if there is a certificate, and also returns the URL.
func (p *process) withTLS(listener net.Listener) (net.Listener, string, error) {
	if p.TLSCert == "" {
		return listener, "http://" + listener.Addr().String(), nil
	}
	certificate, err := tls.LoadX509KeyPair(p.TLSCert, p.TLSKey)
	if err != nil {
		return nil, "", fmt.Errorf("read --tls-cert and --tls-key, which are PEM files: %w", err)
	}
	settings := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(listener, settings), "https://" + listener.Addr().String(), nil
}

// refuseOpenDoor refuses to serve without tokens where the flags say that others will reach the service.
func (p *process) refuseOpenDoor(ctx context.Context) error {
	address, err := net.ResolveTCPAddr("tcp", p.Listen)
	if err != nil {
		return fmt.Errorf("read --listen, which is written as 127.0.0.1:7400: %w", err)
	}
	if secured, err := apiserver.Secured(ctx, p.engine, p.OperatorToken != "" || p.SignOn.Issuer != ""); err != nil || secured {
		return err
	}
	const mend = "and there are no tokens; set --operator-token, or start without that and run: hookgov token create admin --role operator"
	switch {
	case !address.IP.IsLoopback():
		return fmt.Errorf("--listen %s is beyond loopback, %s", p.Listen, mend)
	case p.Role == workerRole: // it serves no API, and has the URLs only for links
		return nil
	case isPublic(p.PublicURL):
		return fmt.Errorf("--public-url says that others reach this service, %s", mend)
	case isPublic(p.PortalURL), p.PortalListen != "" && !webhook.IsLocalHost(p.PortalListen):
		return fmt.Errorf("--portal-url or --portal-listen says that customers reach this service, %s", mend)
	case isPublic(p.TemporalUIURL) && p.TemporalAddress == "":
		return fmt.Errorf("--temporal-ui-url says that others reach the embedded Temporal, %s", mend)
	}
	return nil
}

func isPublic(address string) bool {
	parsed := weburl.ParseHTTP(address)
	return parsed != nil && !webhook.IsLocalHost(parsed.Host)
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
