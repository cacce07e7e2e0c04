package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/user"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

const (
	defaultServer = "127.0.0.1:7400"
	dialTimeout   = 5 * time.Second
	// callTimeout bounds a unary call whose command sets no deadline.
	callTimeout = time.Minute
)

// remote is embedded in each command, or group of commands, that calls the API.
type remote struct {
	Server string         `group:"client" env:"HOOKGOV_SERVER" default:"${server}" help:"The API, as host:port or a URL."`
	Token  webhook.Secret `group:"client" env:"HOOKGOV_TOKEN" placeholder:"TOKEN" help:"Bearer token. Without one, that of hookgov login is used."`
	CAFile string         `group:"client" name:"ca-file" env:"HOOKGOV_CA_FILE" placeholder:"FILE" predictor:"file" help:"PEM roots that the API's certificate is checked against. Makes host:port mean HTTPS."`
	JSON   bool           `group:"client" help:"Print the API's responses as JSON, one a line."`
}

// client is the API, and the console that its answers go to.
type client struct {
	*console
	url    string
	json   bool
	sender identified

	admin      rpc.AdminServiceClient
	circuits   rpc.CircuitServiceClient
	config     rpc.ConfigServiceClient
	deliveries rpc.DeliveryServiceClient
	endpoints  rpc.EndpointServiceClient
	incidents  rpc.IncidentServiceClient
}

// ProvideClient is called by kong, which finds it by its name, for a Run that
// takes a *client.
func (r *remote) ProvideClient(con *console) (*client, error) {
	base, err := baseURL(cmp.Or(r.Server, defaultServer), r.CAFile != "")
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
	}
	if r.CAFile != "" {
		pem, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--ca-file: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ca-file: %s holds no PEM certificate", r.CAFile)
		}
	}
	sender := identified{transport: transport, token: r.Token, actor: userName()}
	if sender.token == "" {
		saved, err := loginTo(base)
		if err != nil {
			return nil, err
		}
		sender.token = webhook.Secret(saved.Token)
	}

	c := &client{console: con, url: base, json: r.JSON, sender: sender}
	option := connect.WithInterceptors(connect.UnaryInterceptorFunc(c.boundAndExplain))
	c.admin = rpc.NewAdminServiceClient(sender, base, option)
	c.circuits = rpc.NewCircuitServiceClient(sender, base, option)
	c.config = rpc.NewConfigServiceClient(sender, base, option)
	c.deliveries = rpc.NewDeliveryServiceClient(sender, base, option)
	c.endpoints = rpc.NewEndpointServiceClient(sender, base, option)
	c.incidents = rpc.NewIncidentServiceClient(sender, base, option)
	return c, nil
}

func baseURL(server string, preferTLS bool) (string, error) {
	if !strings.Contains(server, "://") {
		server = "http" + when(preferTLS, "s") + "://" + server
	}
	if weburl.CheckBase("server", &server) != nil { // the value is not repeated, since it may hold a password
		return "", fmt.Errorf("--server is not an address; write host:port or a plain URL, such as %s or https://hookgov.example.com", defaultServer)
	}
	return server, nil
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return webhook.Printable(current.Username)
	}
	return "" // a container's user may have no name
}

// identified sends requests that say who makes them. It follows no redirect,
// so the token goes to the named server alone.
type identified struct {
	transport http.RoundTripper
	token     webhook.Secret
	actor     string
}

func (i identified) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if token := strings.TrimSpace(i.token.Reveal()); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Header.Set(webhook.ActorHeader, i.actor)
	return i.transport.RoundTrip(request)
}

func (c *client) boundAndExplain(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, request connect.AnyRequest) (connect.AnyResponse, error) {
		if _, bounded := ctx.Deadline(); !bounded {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, callTimeout)
			defer cancel()
		}
		response, err := next(ctx, request)
		return response, c.explain(err)
	}
}

// show prints a response: as JSON if that was asked for, and else by render.
func (c *client) show(response proto.Message, render func()) {
	if c.json {
		c.printJSON(response)
		return
	}
	render()
}

// say is show for a response that comes down to one line.
func (c *client) say(response proto.Message, format string, args ...any) {
	c.show(response, func() { c.printf(format, args...) })
}

// answer ends a command: with its call's error, or else by showing the response.
func (c *client) answer(response proto.Message, err error, render func()) error {
	if err == nil {
		c.show(response, render)
	}
	return err
}

// tell is answer for a response that comes down to one line.
func (c *client) tell(response proto.Message, err error, format string, args ...any) error {
	return c.answer(response, err, func() { c.printf(format, args...) })
}
