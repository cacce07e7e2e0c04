package apiserver

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// fullEndpoint has every setting, and the word "hidden" in its credentials.
func fullEndpoint(t *testing.T) *v1.Endpoint {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	return &v1.Endpoint{
		Name: "crm", Tenant: "acme", Description: "The CRM", Url: "https://receiver.test/hooks?key=hidden", Events: []string{"invoice.*"},
		Headers: map[string]string{"x-api-key": "hidden"}, BasicAuth: &v1.BasicAuth{Username: "us", Password: "hidden"},
		Tls:             &v1.Tls{ClientCert: string(cert), ClientKey: string(key), Ca: string(cert)},
		SuccessStatuses: []int32{302, 409},
		VerifyResponse:  true, AutoRedeliver: new(true), MaxInFlight: 3, RateLimit: 2.5, Attempts: map[string]int32{"low": 4}, MaxTier: 2,
	}
}

func (a *api) spec(name string) webhook.Endpoint {
	return must(a.engine.Endpoint(a.t.Context(), webhook.Caller{}, name)).Endpoint
}

func (a *api) update(endpoint *v1.Endpoint, mask ...string) error {
	return errorOf(a.endpoints.UpdateEndpoint(a.root(), &v1.UpdateEndpointRequest{Endpoint: endpoint, UpdateMask: &fieldmaskpb.FieldMask{Paths: mask}}))
}

func TestALoginInTheURLIsMaskedAndReplacesTheLast(t *testing.T) {
	t.Parallel()
	a := start(t)
	must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: &v1.Endpoint{Name: "crm", Url: "https://u:hidden@receiver.test/"}}))
	for login, want := range map[string][2]string{"v:hidden%40": {"v", "hidden@"}, "hidden": {"hidden", ""}} {
		require.NoError(t, a.update(&v1.Endpoint{Name: "crm", Url: "https://" + login + "@receiver.test/h"}))
		read := must(a.endpoints.GetEndpoint(a.root(), &v1.GetEndpointRequest{Name: "crm"})).GetEndpoint()
		assert.NotContains(t, read.String(), "hidden")
		require.NoError(t, a.update(read))
		stored := a.spec("crm")
		assert.Equal(t, want, [2]string{stored.Username, stored.Password.Reveal()})
		assert.Equal(t, "https://receiver.test/h", stored.URL)
	}
}

func TestWhatIsReadIsMaskedAndCanBeSentBack(t *testing.T) {
	t.Parallel()
	a := start(t)
	given := fullEndpoint(t)
	secret := must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: given})).GetSecret()
	want := webhook.Endpoint{
		Name: "crm", Tenant: "acme", Description: "The CRM", URL: given.GetUrl(), Events: []string{"invoice.*"}, Secret: webhook.Secret(secret),
		Headers: map[string]webhook.Secret{"X-Api-Key": "hidden"}, Username: "us", Password: "hidden",
		ClientCert: given.GetTls().GetClientCert(), ClientKey: webhook.Secret(given.GetTls().GetClientKey()), CA: given.GetTls().GetCa(),
		SuccessStatuses: []int32{302, 409},
		VerifyResponse:  true, AutoRedeliver: new(true), MaxInFlight: 3, RateLimit: 2.5, Attempts: map[webhook.Priority]int{webhook.Low: 4}, MaxTier: 2,
	}
	require.Equal(t, want, a.spec("crm"))
	assert.Regexp(t, "^whsec_", secret)

	read := must(a.endpoints.GetEndpoint(a.root(), &v1.GetEndpointRequest{Name: "crm"})).GetEndpoint()
	assert.NotRegexp(t, "hidden|PRIVATE KEY|whsec_", read.String()+a.post("EndpointService/ListEndpoints", "{}").body)

	var everyField []string
	for fields, i := read.ProtoReflect().Descriptor().Fields(), 0; i < fields.Len(); i++ {
		everyField = append(everyField, string(fields.Get(i).Name()))
	}
	require.NoError(t, a.update(read))
	require.NoError(t, a.update(read, everyField...))
	assert.Equal(t, want, a.spec("crm"))

	require.NoError(t, a.update(&v1.Endpoint{Name: "crm", Headers: map[string]string{"x-api-key": webhook.Masked, "X-New": "1"}}))
	require.NoError(t, a.update(&v1.Endpoint{Name: "crm", Description: "not in the mask"}, "basic_auth", "verify_response"))
	want.Headers["X-New"], want.Username, want.Password, want.VerifyResponse = "1", "", "", false
	assert.Equal(t, want, a.spec("crm"))
}

func TestABadUpdateChangesNothing(t *testing.T) {
	t.Parallel()
	a := start(t)
	must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: fullEndpoint(t)}))
	before := a.spec("crm")
	for message, err := range map[string]error{
		"tenant: cannot change":      a.update(&v1.Endpoint{Name: "crm", Tenant: "rival"}),
		"url: has a masked value":    a.update(&v1.Endpoint{Name: "crm", Url: "https://receiver.test/v2?key=" + webhook.Masked}),
		"headers.X-Other: is masked": a.update(&v1.Endpoint{Name: "crm", Headers: map[string]string{"X-Other": webhook.Masked}}),
		`attempts: "urgent" is not`:  a.update(&v1.Endpoint{Name: "crm", Attempts: map[string]int32{"urgent": 1}}),
		"attempts: has low twice":    a.update(&v1.Endpoint{Name: "crm", Attempts: map[string]int32{"low": 1, "LOW": 2}}),
		"max_tier: ":                 a.update(&v1.Endpoint{Name: "crm", MaxTier: 4}),
		`update_mask: "tls.ca"`:      a.update(&v1.Endpoint{Name: "crm"}, "description", "tls.ca"),
	} {
		assertRefused(t, err, grpccodes.InvalidArgument, message)
	}
	assert.Equal(t, before, a.spec("crm"))
}

func TestRotation(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	old := a.spec("crm").Secret

	rotated := must(a.endpoints.RotateSecret(a.root(), &v1.RotateSecretRequest{Name: "crm"}))
	assert.WithinDuration(t, time.Now().Add(webhook.Day), rotated.GetEndpoint().GetOverlapEndsAt().AsTime(), time.Hour)
	assert.Equal(t, []webhook.Secret{old, webhook.Secret(rotated.GetSecret())}, a.spec("crm").SigningSecrets(time.Now()))
	assert.False(t, must(a.endpoints.FinishRotation(a.root(), &v1.FinishRotationRequest{Name: "crm"})).GetEndpoint().GetRotating())

	atOnce := must(a.endpoints.RotateSecret(a.root(), &v1.RotateSecretRequest{Name: "crm", Secret: "chosen", Overlap: durationpb.New(0)}))
	assert.Empty(t, atOnce.GetSecret(), "only a generated secret is shown")
	assert.Equal(t, []webhook.Secret{"chosen"}, a.spec("crm").SigningSecrets(time.Now()))
}

func TestATestEventPassesAPauseAndAnOpenCircuit(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	paused := must(a.endpoints.PauseEndpoint(a.root(), &v1.PauseEndpointRequest{Name: "crm", Reason: "migration"})).GetEndpoint()
	assert.Equal(t, "paused by anonymous: migration", paused.GetPauseReason())
	forced := must(a.circuits.ForceOpenCircuit(a.root(), &v1.ForceOpenCircuitRequest{Endpoint: "crm"})).GetCircuit()
	assert.Equal(t, v1.CircuitState_CIRCUIT_STATE_OPEN, forced.GetState())

	attempt := must(a.endpoints.TestEndpoint(a.root(), &v1.TestEndpointRequest{Name: "crm"})).GetAttempt()
	assert.EqualValues(t, 204, attempt.GetStatusCode())
	sent := <-a.sent
	assert.Equal(t, a.spec("crm"), sent.Endpoint)
	assert.Equal(t, policy.Default().Timeouts, sent.Timeouts)
	assert.Regexp(t, `^\{"event":"hookgov.test",.*"delivery_id":"`+string(sent.DeliveryID), string(sent.Body.Bytes()))
	assert.Empty(t, a.stored())
	assert.Equal(t, "sent a test event to crm", must(a.engine.AuditLog(t.Context(), audit.Query{}, "", 1))[0].Action)

	assert.False(t, must(a.endpoints.ResumeEndpoint(a.root(), &v1.ResumeEndpointRequest{Name: "crm"})).GetEndpoint().GetPaused())
	released := must(a.circuits.ReleaseCircuit(a.root(), &v1.ReleaseCircuitRequest{Endpoint: "crm"})).GetCircuit()
	assert.Equal(t, v1.CircuitState_CIRCUIT_STATE_CLOSED, released.GetState())
	must(a.endpoints.DeleteEndpoint(a.root(), &v1.DeleteEndpointRequest{Name: "crm"}))
	assertRefused(t, errorOf(a.endpoints.TestEndpoint(a.root(), &v1.TestEndpointRequest{Name: "crm"})), grpccodes.NotFound, "no endpoint")
}

func TestEndpointsAndCircuitsPageByName(t *testing.T) {
	t.Parallel()
	a := start(t)
	for _, name := range []string{"d", "b", "a", "c"} {
		a.endpoint(name, "")
	}
	first := must(a.endpoints.ListEndpoints(a.root(), &v1.ListEndpointsRequest{PageSize: 2}))
	last := must(a.endpoints.ListEndpoints(a.root(), &v1.ListEndpointsRequest{PageSize: 2, PageToken: first.GetNextPageToken()}))
	assert.Equal(t, []string{"a", "b", "c", "d"}, convertAll(append(first.GetEndpoints(), last.GetEndpoints()...), (*v1.Endpoint).GetName))
	assert.Empty(t, last.GetNextPageToken(), "a full last page has no token")

	token := must(a.circuits.ListCircuits(a.root(), &v1.ListCircuitsRequest{PageSize: 3})).GetNextPageToken()
	rest := must(a.circuits.ListCircuits(a.root(), &v1.ListCircuitsRequest{PageToken: token}))
	assert.Equal(t, []string{"d"}, convertAll(rest.GetCircuits(), (*v1.Circuit).GetEndpoint))
}

// This fails for a setting whose field in the message is missing, or has another name or type.
func TestEverySettingIsTakenAndShown(t *testing.T) {
	t.Parallel()
	a, given := start(t), fullEndpoint(t)
	must(a.config.ApplyConfig(a.root(), &v1.ApplyConfigRequest{Document: `{"teams": {"payments": {}}, "endpoints": []}`}))
	given.Team, given.Profile, given.Workflow, given.Contacts = "payments", "customer", "always", []string{"ops@example.com"}
	given.Filter, given.Body, given.SvixHeaders = "payload.amount > 1", "standard", new(true)
	given.Transform = "teams"
	shown := must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: given})).GetEndpoint()
	spec := reflect.ValueOf(a.spec("crm"))
	for _, field := range reflect.VisibleFields(spec.Type()) {
		value := spec.FieldByIndex(field.Index)
		if field.Name != "PreviousSecret" && field.Name != "OverlapUntil" && field.Name != "OAuth2" { // a rotation's, and Basic authentication's rival
			assert.False(t, value.IsZero(), field.Name)
		}
	}
	assert.Subset(t, settingsIn(shown), settingsIn(given))
	assert.Equal(t, []float64{3, 2.5, 2}, []float64{float64(shown.GetMaxInFlight()), shown.GetRateLimit(), float64(shown.GetMaxTier())})
}

func TestOAuth2IsMaskedAndCanBeSentBack(t *testing.T) {
	t.Parallel()
	a, want := start(t), webhook.OAuth2{TokenURL: "https://login.test/token?key=hidden", ClientID: "us", ClientSecret: "hidden", Scope: "a b", Audience: "crm"}
	want.Resource = "https://crm.test/"
	given := settingsMessage(webhook.Endpoint{Name: "crm", URL: "https://receiver.test/", OAuth2: want})
	shown := must(a.endpoints.CreateEndpoint(a.root(), &v1.CreateEndpointRequest{Endpoint: given})).GetEndpoint()
	assert.NotContains(t, shown.String(), "hidden")
	require.NoError(t, a.update(shown))
	assert.Equal(t, want, a.spec("crm").OAuth2)
	shown.Oauth2.TokenUrl = "https://elsewhere.test/"
	assertRefused(t, a.update(shown), grpccodes.InvalidArgument, "oauth2.client_secret: is masked, but the rest")
	assertRefused(t, a.update(&v1.Endpoint{Name: "crm", BasicAuth: &v1.BasicAuth{Username: "us"}}), grpccodes.InvalidArgument, "oauth2: sets the Authorization header")
	assertRefused(t, a.update(&v1.Endpoint{Name: "crm", Oauth2: &v1.OAuth2{TokenUrl: "https://login.test/"}}), grpccodes.InvalidArgument, "oauth2.client_id: is empty")
}
