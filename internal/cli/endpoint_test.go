package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	rpc "github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
	"github.com/hookgov/hookgov/internal/webhook"
)

const somePEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

func TestCreateEndpoint(t *testing.T) {
	requests := reply[v1.CreateEndpointRequest](newAPI(t), rpc.EndpointServiceCreateEndpointProcedure, &v1.CreateEndpointResponse{Endpoint: &v1.Endpoint{Name: "crm"}})
	t.Setenv("CRM_KEY", "k3y")
	pem := writeFile(t, somePEM)
	got := hookgov(t, "endpoint", "create", "crm", "--url", "https://crm.example.com", "--events", "a.*, b", "--event", "c",
		"--header", "accept: a/b, c/d", "--header-env", "x-api-key=CRM_KEY", "--username", "us", "--password-env", "CRM_KEY",
		"--client-cert", pem, "--client-key", pem, "--verify-response", "--attempts", "Critical=8,low=2", "--max-tier", "1",
		"--secret-file", writeFile(t, "\ufeffs3cret\r\n"))
	require.Equal(t, result{stderr: "Created crm.\n"}, got)
	want := &v1.CreateEndpointRequest{Secret: "s3cret", Endpoint: &v1.Endpoint{
		Name: "crm", Url: "https://crm.example.com", Events: []string{"a.*", "b", "c"},
		Headers:   map[string]string{"Accept": "a/b, c/d", "X-Api-Key": "k3y"},
		BasicAuth: &v1.BasicAuth{Username: "us", Password: "k3y"}, Tls: &v1.Tls{ClientCert: somePEM, ClientKey: somePEM},
		VerifyResponse: true, Attempts: map[string]int32{"critical": 8, "low": 2}, MaxTier: 1,
	}}
	assert.True(t, proto.Equal(want, requests()[0]), "%v", requests()[0])

	for want, flags := range map[string][]string{
		"is empty":             {"--secret-file", writeFile(t, "\n")},
		"is not set":           {"--secret-env", "hunter2"},
		"has no colon":         {"--header", "Authorization hunter2"},
		"given twice":          {"--header", "a: hunter2", "--header", "A: 2"},
		"needs its --username": {"--password", "hunter2"},
		"is not PEM":           {"--receiver-ca", writeFile(t, "hunter2")},
	} {
		got := hookgov(t, append([]string{"endpoint", "create", "crm", "--url", "https://crm.example.com"}, flags...)...)
		assert.Contains(t, got.stderr, want)
		assert.NotContains(t, got.stderr, "hunter2")
	}
	assert.Len(t, requests(), 1)
}

func TestUpdateEndpoint(t *testing.T) {
	a := newAPI(t)
	reply[v1.GetEndpointRequest](a, rpc.EndpointServiceGetEndpointProcedure, &v1.GetEndpointResponse{Endpoint: &v1.Endpoint{
		Headers: map[string]string{"X-Key": webhook.Masked}, BasicAuth: &v1.BasicAuth{Username: "us", Password: webhook.Masked}, Tls: &v1.Tls{ClientCert: somePEM},
	}})
	requests := reply[v1.UpdateEndpointRequest](a, rpc.EndpointServiceUpdateEndpointProcedure, &v1.UpdateEndpointResponse{})
	update := func(flags string) result { return hookgov(t, strings.Fields("endpoint update crm "+flags)...) }

	for flags, want := range map[string]string{
		"":                                       "nothing to change",
		"--clear url":                            "cannot be cleared",
		"--header X-Team:a":                      "would drop the header X-Key",
		"--username them":                        "would drop the password",
		"--receiver-ca " + writeFile(t, somePEM): "would drop the client certificate",
	} {
		assert.Contains(t, update(flags).stderr, want)
	}
	require.Empty(t, requests())

	for flags, want := range map[string][]string{
		"--url https://crm.example.com":                     {"url"},
		"--rate-limit 0 --no-auto-redeliver --description=": {"auto_redeliver", "description", "rate_limit"},
		"--header x-key:new --header X-Team:a":              {"headers"},
		"--header X-Team:a --clear headers,Basic-Auth":      {"basic_auth", "headers"},
	} {
		require.Empty(t, update(flags).stderr)
		last := requests()[len(requests())-1]
		assert.Equal(t, want, last.GetUpdateMask().GetPaths())
		assert.True(t, last.GetUpdateMask().IsValid(last.GetEndpoint()))
		assert.False(t, last.GetEndpoint().GetAutoRedeliver())
	}
}

func TestRotateWithNoOverlapSaysSo(t *testing.T) {
	requests := reply[v1.RotateSecretRequest](newAPI(t), rpc.EndpointServiceRotateSecretProcedure, &v1.RotateSecretResponse{Secret: "whsec_new"})
	assert.Equal(t, "whsec_new\n", hookgov(t, "endpoint", "rotate-secret", "crm", "--overlap", "0").stdout)
	require.NotNil(t, requests()[0].GetOverlap(), "unset would mean 24h")
	assert.Zero(t, requests()[0].GetOverlap().AsDuration())
}

func TestAFailedTestEventFailsTheCommand(t *testing.T) {
	reply[v1.TestEndpointRequest](newAPI(t), rpc.EndpointServiceTestEndpointProcedure,
		&v1.TestEndpointResponse{Attempt: &v1.Attempt{Result: "client_error", StatusCode: 401}},
		&v1.TestEndpointResponse{Attempt: &v1.Attempt{Result: "success", StatusCode: 200}})
	assert.Equal(t, exitFailed, hookgov(t, "endpoint", "test", "crm").code)
	assert.Zero(t, hookgov(t, "endpoint", "test", "crm").code)
}
