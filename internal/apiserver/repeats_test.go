package apiserver

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/audit"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

func (a *api) audited() int {
	return len(must(a.engine.AuditLog(a.t.Context(), audit.Query{}, "", 1000)))
}

func TestACallWithAKeyIsDoneOnce(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	a.endpoint("crm", "")
	a.attempt(a.send("", 0), webhook.PayloadRefused)
	a.send("", 0)
	headers := []string{"Authorization", "Bearer " + rootToken, "Idempotency-Key", "k"}
	for _, c := range []struct{ route, body string }{
		{"POST /v1/redeliveries", `{"filter": {}}`},
		{"POST /v1/endpoints/crm/rotate-secret", `{}`},
		{"POST /v1/endpoints/crm/test", `{}`},
		{"POST /v1/endpoints/crm/maintenance", `{"duration": "60s"}`},
		{"POST /v1/endpoints", `{"endpoint": {"name": "new", "url": "https://receiver.test/", "headers": {"A": "1", "B": "2", "C": "3"}}}`},
		{"DELETE /v1/endpoints/new", ``},
		{"POST /v1/cancellations", `{"filter": {"endpoint": "crm"}}`},
		{"POST /v1/drills", `{}`},
		{"POST /v1/incidents/1/escalate", `{}`},
		{"POST /v1/tokens", `{"name": "shop", "role": "ROLE_PRODUCER"}`},
		{"POST /hookgov.v1.AdminService/CreatePortalLink", `{"tenant": "acme"}`},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		before := a.audited()
		replies := make([]reply, 4)
		var callers sync.WaitGroup
		for n := range replies {
			callers.Go(func() { replies[n] = a.request(method, path, c.body, headers...) })
		}
		callers.Wait()
		replayed := 0
		for _, got := range replies {
			require.Equal(t, http.StatusOK, got.status, "%s: %s", c.route, got.body)
			assert.Equal(t, replies[0].body, got.body, c.route)
			replayed += len(got.header.Values(replayedHeader))
		}
		assert.Equal(t, 3, replayed, c.route)
		assert.LessOrEqual(t, a.audited(), before+1, c.route)
	}
	assert.Len(t, a.sent, 1)
	assert.Empty(t, a.log.String())
}

func TestACallsKeyIsForOneRequestOfOneCaller(t *testing.T) {
	t.Parallel()
	a := start(t, withRootToken)
	rotate := func(token, body string) reply {
		return a.request(http.MethodPost, "/v1/endpoints/crm/rotate-secret", body, "Authorization", "Bearer "+token, "Idempotency-Key", "k")
	}
	assert.Equal(t, http.StatusNotFound, rotate(rootToken, `{"overlap": "0s"}`).status)
	a.endpoint("crm", "")
	var first struct{ Secret string }
	require.NoError(t, json.Unmarshal([]byte(rotate(rootToken, `{"overlap": "0s"}`).body), &first))
	require.NotEmpty(t, first.Secret, "a refusal leaves the key free")

	other := rotate(rootToken, `{"overlap": "60s"}`)
	assert.Equal(t, http.StatusConflict, other.status)
	assert.Contains(t, other.body, "Idempotency-Key: was used for this call with another request")

	request := &v1.RotateSecretRequest{}
	require.NoError(t, jsonCodec("json").Unmarshal([]byte(`{"name": "crm", "overlap": "0s"}`), request))
	overGRPC := must(a.endpoints.RotateSecret(metadata.AppendToOutgoingContext(a.root(), "idempotency-key", "k"), request))
	assert.Equal(t, first.Secret, overGRPC.GetSecret())

	anothers := rotate(a.token("second", v1.Role_ROLE_OPERATOR, ""), `{"overlap": "0s"}`)
	assert.Equal(t, http.StatusOK, anothers.status)
	assert.NotContains(t, anothers.body, first.Secret)
}

func TestAnEventEncodedAnewIsARepeat(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	post := func(payload string) reply {
		return a.request(http.MethodPost, "/v1/events", `{"event": "e", "payload": `+payload+`}`, "Idempotency-Key", "k")
	}
	post(`{"b": {"y": 1.0, "x": "é"}, "a": [1, 2]}`)
	assert.Contains(t, post(`{"a": [1, 2], "b": {"x": "\u00e9", "y": 1}}`).body, `"duplicate":true`)
	assert.Equal(t, http.StatusConflict, post(`{"a": [2, 1], "b": {"x": "é", "y": 1}}`).status)
	request := &v1.SendRequest{Event: "e", Payload: `{"a": [1, 2], "b": {"x": "é", "y": 1}}`}
	assert.True(t, must(a.deliveries.Send(metadata.AppendToOutgoingContext(a.root(), "idempotency-key", "k"), request)).GetDuplicate())
	_, stored := a.lastStored()
	assert.Equal(t, `{"b":{"y":1.0,"x":"é"},"a":[1,2]}`, stored)
	assert.Len(t, a.stored(), 1)
}

func TestACloudEventThatAReleaseStoredIsStillARepeat(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "released.db")
	db := must(engine.Open(t.Context(), engine.Options{Path: path, Key: "test-key"}))
	raw := must(sql.Open("sqlite", path))
	t.Cleanup(func() { _, _ = raw.Close(), db.Close() })
	a := start(t, func(o *Options) { o.Engine = db })
	a.endpoint("crm", "")
	for _, c := range []struct {
		headers []string
		// What a release made of it.
		key, name, payload string
	}{
		{[]string{"Ce-Id", "plain"}, "/shop#plain", "e", `{"b":1,"a":2}`},
		{[]string{"Ce-Id", "keyed", "Ce-Partitionkey", "k"}, "/shop#keyed", "e", `{}`},
		{[]string{"Ce-Id", "1", "Ce-Source", "%2Fshop"}, "%2Fshop#1", "e", `{}`},
		{[]string{"Ce-Id", `"2"`, "Ce-Type", `"e"`}, `/shop#"2"`, `"e"`, `{}`},
		{[]string{"Ce-Id", "text", "Content-Type", "text/plain"}, "/shop#text", "e", `123`},
		{[]string{"Ce-Id", "a#b", "Ce-Partitionkey", "k", "Idempotency-Key", "own"}, "own", "e", `{}`},
	} {
		must(db.Accept(t.Context(), []webhook.Event{{Name: c.name, Payload: []byte(c.payload), IdempotencyKey: c.key}}))
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\n\n%d\n%s", c.name, int(webhook.Normal), c.payload))
		must(raw.ExecContext(t.Context(), `UPDATE events SET fingerprint = $1 WHERE idempotency_key = $2`, fmt.Sprintf("%x", sum[:16]), c.key))
		headers := append([]string{"Ce-Specversion", "1.0", "Ce-Source", "/shop", "Ce-Type", "e"}, c.headers...)
		assert.Contains(t, a.request(http.MethodPost, "/v1/events", c.payload, headers...).body, `"duplicate":true`, c.key)
	}
}
