package apiserver

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/sender"
	"github.com/hookgov/hookgov/internal/webhook"
)

const rootToken = "root-token-for-tests"

// api is a server on a real SQLite store, with a stock gRPC client.
type api struct {
	t       testing.TB
	options Options
	engine  *engine.Engine
	url     string
	log     *logBuffer
	sent    chan sender.Request
	stop    context.CancelFunc

	conn       *grpc.ClientConn
	admin      v1.AdminServiceClient
	circuits   v1.CircuitServiceClient
	config     v1.ConfigServiceClient
	deliveries v1.DeliveryServiceClient
	endpoints  v1.EndpointServiceClient
	incidents  v1.IncidentServiceClient
}

func withRootToken(o *Options) { o.OperatorToken = rootToken }

func start(t testing.TB, changes ...func(*Options)) *api {
	t.Helper()
	db, err := engine.Open(t.Context(), engine.Options{Path: filepath.Join(t.TempDir(), "hookgov.db"), Key: "test-key"})
	require.NoError(t, err)
	running, stop := context.WithCancel(context.Background())
	a := &api{t: t, engine: db, log: &logBuffer{}, sent: make(chan sender.Request, 10), stop: stop}
	t.Cleanup(func() { _ = a.engine.Close() })
	a.options = Options{
		Engine: db, Sender: a, Keys: a, Log: slog.New(slog.NewTextHandler(a.log, nil)), Running: running,
		Ready: func(context.Context) error { return nil }, Checks: func(context.Context) []*v1.Check { return nil },
		Links:        links.Links{Public: "http://hookgov.test", TemporalUI: "http://temporal.test", Namespace: "default"},
		Metrics:      says("metrics"),
		Integrations: []notify.Integration{{Name: "Slack", Callback: says("slack")}, {Name: "PagerDuty", Callback: says("pagerduty")}},
	}
	for _, change := range changes {
		change(&a.options)
	}
	handler, _ := New(a.options)
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)

	a.url = server.URL
	a.conn, err = grpc.NewClient(server.Listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = a.conn.Close() })
	a.admin, a.circuits, a.config = v1.NewAdminServiceClient(a.conn), v1.NewCircuitServiceClient(a.conn), v1.NewConfigServiceClient(a.conn)
	a.deliveries, a.endpoints, a.incidents = v1.NewDeliveryServiceClient(a.conn), v1.NewEndpointServiceClient(a.conn), v1.NewIncidentServiceClient(a.conn)
	return a
}

// Send stands in for the sender, and opens no socket.
func (*api) Refuses(context.Context, engine.Endpoint) bool { return false }

func (a *api) Send(_ context.Context, request sender.Request) webhook.Result {
	a.sent <- request
	return webhook.Result{Kind: webhook.Success, StatusCode: http.StatusNoContent}
}

// Rotate and FinishRotation stand in for the process's keeper of the key.
func (*api) Rotate(context.Context, webhook.Caller, webhook.Secret) (bool, error) { return true, nil }
func (*api) FinishRotation(context.Context, webhook.Caller) error                 { return nil }

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) })
}

type logBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(line)
}

func (b *logBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// as returns a context whose calls carry the token, if there is one.
func (a *api) as(token string) context.Context {
	if token == "" {
		return a.t.Context()
	}
	return metadata.AppendToOutgoingContext(a.t.Context(), "authorization", "Bearer "+token)
}

// root is an unbound operator, with or without tokens.
func (a *api) root() context.Context { return a.as(a.options.OperatorToken.Reveal()) }

func (a *api) token(name string, role v1.Role, tenant string) string {
	a.t.Helper()
	created, err := a.admin.CreateToken(a.root(), &v1.CreateTokenRequest{Name: name, Role: role, Tenant: tenant})
	require.NoError(a.t, err)
	return created.GetSecret()
}

func (a *api) endpoint(name, tenant string) {
	a.t.Helper()
	_, err := a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: &v1.Endpoint{Name: name, Tenant: tenant, Url: "https://receiver.test/hooks"}})
	require.NoError(a.t, err)
}

func event() *v1.SendRequest { return &v1.SendRequest{Event: "invoice.paid", Payload: `{"id":7}`} }

// send returns the ID of the event's one delivery.
func (a *api) send(tenant string, priority v1.Priority) string {
	a.t.Helper()
	request := event()
	request.Tenant, request.Priority = tenant, priority
	response, err := a.deliveries.Send(a.root(), request)
	require.NoError(a.t, err)
	require.Len(a.t, response.GetDeliveries(), 1)
	return response.GetDeliveries()[0].GetId()
}

func (a *api) stored() []webhook.Delivery {
	a.t.Helper()
	deliveries, err := a.engine.Deliveries(a.t.Context(), webhook.Filter{}, "", 1000)
	require.NoError(a.t, err)
	return deliveries
}

// attempt does a worker's part: it gives the delivery's first attempt a result.
func (a *api) attempt(id string, kind webhook.Kind) *engine.Ticket {
	a.t.Helper()
	d, _, err := a.engine.Delivery(a.t.Context(), webhook.Caller{}, webhook.DeliveryID(id))
	require.NoError(a.t, err)
	admission, err := a.engine.Admit(a.t.Context(), engine.Request{Run: webhook.Run{ID: d.ID, Round: d.Round, Endpoint: d.Endpoint, Event: d.Event, Priority: d.Priority}, Number: 1})
	ticket := admission.Ticket
	require.NoError(a.t, err)
	require.NotNil(a.t, ticket)
	_, err = a.engine.Record(a.t.Context(), ticket, webhook.Result{Kind: kind})
	require.NoError(a.t, err)
	return ticket
}

type reply struct {
	status int
	header http.Header
	body   string
}

// request makes a plain HTTP request, with headers given as name and value in turn.
func (a *api) request(method, path, body string, headers ...string) reply {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.url+path, strings.NewReader(body))
	require.NoError(a.t, err)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(a.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (a *api) post(procedure, body string, headers ...string) reply {
	a.t.Helper()
	return a.request(http.MethodPost, "/hookgov.v1."+procedure, body, headers...)
}

// errorOf drops a call's response.
func errorOf[Response any](_ Response, err error) error { return err }

// must is for a call that a test builds on.
func must[Response any](response Response, err error) Response {
	if err != nil {
		panic(err)
	}
	return response
}

func assertRefused(t testing.TB, err error, code grpccodes.Code, message string) {
	t.Helper()
	assert.Equal(t, code.String(), status.Code(err).String(), "%v", err)
	assert.Contains(t, status.Convert(err).Message(), message)
}
