//go:build integration

package interop

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/endpointfile"
	"github.com/hookgov/hookgov/test/rig"
)

const svixSecret = "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"

// svixAccount has the answers of Svix's API, by the path after /api/v1/ and any iterator.
type svixAccount map[string]string

func svixPage(next string, items ...string) string {
	return fmt.Sprintf(`{"data":[%s],"done":%t,"iterator":%q}`, strings.Join(items, ","), next == "", next)
}

const svixCommon = `"metadata":{},"createdAt":"2026-01-02T03:04:05Z","updatedAt":"2026-01-02T03:04:05Z"`

func svixApp(id, uid string) string {
	return fmt.Sprintf(`{"id":%q,"uid":%q,"name":"Shop","throttleRate":20,%s}`, id, uid, svixCommon)
}

// newSvixAccount has one application. Its endpoints list their events under the field that is given, as servers differ in that.
func newSvixAccount(receiverURL, eventsField string) svixAccount {
	account := svixAccount{"app": svixPage("", svixApp("app_1", "acme.eu"))}
	endpoint := func(id, more string) string {
		account["app/app_1/endpoint/"+id+"/secret"] = `{"key":"` + svixSecret + `"}`
		account["app/app_1/endpoint/"+id+"/headers"] = `{"headers":{"X-Team":"crm"},"sensitive":[]}`
		account["app/app_1/endpoint/"+id+"/transformation"] = `{"enabled":false,"code":"function handler(w) { return w }"}`
		return fmt.Sprintf(`{"id":%q,"url":"%s/%[1]s","description":"Our\nCRM",%[3]q:["invoice.paid"],%s%s}`, id, receiverURL, eventsField, more, svixCommon)
	}
	account["app/app_1/endpoint"] = svixPage("2", endpoint("ep_1", `"throttleRate":5,`), endpoint("ep_2", `"uid":"old","disabled":true,"throttleRate":50,`))
	account["app/app_1/endpoint2"] = svixPage("", endpoint("ep_3", `"channels":["eu"],`),
		endpoint("ep_4", ""), endpoint("ep_5", ""), endpoint("ep_6", ""), endpoint("ep_7", ""))
	account["app/app_1/endpoint/ep_4/transformation"] = `{"enabled":true,"code":"function handler(w) { return w }"}`
	account["app/app_1/endpoint/ep_5/oauth"] = `{"authMethod":"clientSecretBasic","grantType":"clientCredentials",
		"clientId":"us","tokenUrl":"https://login.test/"}`
	account["app/app_1/endpoint/ep_6/mtls"] = `{"serverCaCert":null}`
	account["app/app_1/endpoint/ep_7/headers"] = `{"headers":{},"sensitive":["Authorization"]}`
	return account
}

// serve answers with the status that refuse gives for a path, unless that is zero.
func (account svixAccount) serve(t *testing.T, refuse func(path string) int) string {
	server := rig.NewReceiver(t)
	server.Handle(func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, "/api/v1/") + r.URL.Query().Get("iterator")
		w.Header().Set("Retry-After", "0")
		switch status := refuse(path); {
		case status != 0:
			http.Error(w, `{"code":"refused","detail":"Refused"}`, status)
		case account[path] == "":
			http.Error(w, `{"code":"not_found","detail":"Entity not found"}`, http.StatusNotFound)
		default:
			_, _ = io.WriteString(w, account[path])
		}
	})
	return server.URL
}

func refuseNone(string) int { return 0 }

func refuseAll(suffix string, status int) func(string) int {
	return func(path string) int {
		if strings.HasSuffix(path, suffix) {
			return status
		}
		return 0
	}
}

func exportSvix(t *testing.T, server string, env ...string) rig.Result {
	return rig.Run(t, filepath.Join(rig.Root(), "examples", "svix"), append(env, "SVIX_TOKEN=token", "SVIX_SERVER_URL="+server), "", "node", "export.mjs")
}

func exportedEndpoints(t *testing.T, exported rig.Result) (all []*v1.PortableEndpoint) {
	require.Zero(t, exported.Code, exported.Stderr)
	file := endpointfile.Read(exported.Stdout)
	require.Empty(t, file.Problems)
	for _, entry := range file.Entries {
		all = append(all, entry.PortableEndpoint)
	}
	return all
}

func TestTheSvixExportHasWhatSvixsOwnLibrariesRead(t *testing.T) {
	t.Parallel()
	for library, eventsField := range map[string]string{"svix": "filterTypes", "svix2": "eventTypes"} {
		server := newSvixAccount("https://receiver.test", eventsField).serve(t, refuseNone)
		var exported strings.Builder
		for _, e := range exportedEndpoints(t, exportSvix(t, server)) {
			fmt.Fprintln(&exported, e.GetEndpoint().GetUrl(), strings.Join(e.GetEndpoint().GetEvents(), ","), e.GetSecret())
		}
		read := rig.Run(t, ".", nil, "", "node", "svix.mjs", library, server)
		assert.Equal(t, read.Stdout, exported.String(), read.Stderr)
		assert.Equal(t, 7, strings.Count(exported.String(), " invoice.paid "), library)
	}
}

func TestTheSvixExportCanBeImported(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	exported := exportSvix(t, newSvixAccount(receiver.URL, "eventTypes").serve(t, refuseNone))
	var rates []float64
	for _, e := range exportedEndpoints(t, exported)[:3] {
		rates = append(rates, e.GetEndpoint().GetRateLimit())
	}
	assert.Equal(t, []float64{5, 20, 20}, rates, "the lower of the endpoint's and the application's")

	s := rig.Serve(t, rig.Options{})
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "endpoints.jsonl"), []byte(exported.Stdout), 0o600))
	assert.Contains(t, s.CLI("endpoint", "import", "endpoints.jsonl"), "7 new")
	for id, why := range map[string]string{
		"ep_4": "it has a transformation", "ep_5": "it has OAuth", "ep_6": "it has mutual TLS", "ep_7": "Svix does not show its headers Authorization",
	} {
		assert.Contains(t, exported.Stderr, "acme-eu."+id+" is paused: "+why)
		assert.Contains(t, s.CLI("endpoint", "show", "acme-eu."+id), why)
	}
	sent := s.CLI("send", "invoice.paid", `{"id":7}`, "--tenant", "acme-eu")
	assert.Regexp(t, `acme-eu.old +\S*failed`, sent, "it collects no backlog")
	assert.NotContains(t, sent, "ep_3")
	rig.Await(t, "the request", func() bool { return len(receiver.Requests()) > 0 })
	request := receiver.Requests()[0]
	assert.Equal(t, []string{"/ep_1", `{"id":7}`, "crm", request.DeliveryID},
		[]string{request.Path, string(request.Body), request.Header.Get("X-Team"), request.Header.Get("Svix-Id")})

	assert.Regexp(t, `"name":"acme-eu.old".*"disabled":true`, s.CLI("endpoint", "export"))
	s.CLI("endpoint", "enable", "acme-eu.old")
	s.CLI("send", "invoice.paid", `{"id":8}`, "--tenant", "acme-eu", "--endpoint", "acme-eu.old", "--wait")
	assert.Len(t, receiver.Requests(), 2)
}

func TestTheSvixExportIsWholeOrEmpty(t *testing.T) {
	t.Parallel()
	account := newSvixAccount("https://receiver.test", "eventTypes")
	var calls atomic.Int32
	throttled := account.serve(t, func(string) int {
		if n := calls.Add(1); n > 12 && n < 18 {
			return http.StatusTooManyRequests
		}
		return 0
	})
	assert.Len(t, exportedEndpoints(t, exportSvix(t, throttled)), 7)

	broken := exportSvix(t, account.serve(t, refuseAll("ep_6/secret", http.StatusTooManyRequests)))
	assert.Equal(t, 1, broken.Code)
	assert.Empty(t, broken.Stdout)
	assert.Contains(t, broken.Stderr, "Nothing was exported: Svix answered 429")
}

func TestTheSvixExportPausesWhatItCannotLookInto(t *testing.T) {
	t.Parallel()
	server := newSvixAccount("https://receiver.test", "eventTypes").serve(t, refuseAll("/oauth", http.StatusForbidden))
	assert.Equal(t, "Svix does not say whether it has OAuth (403)", exportedEndpoints(t, exportSvix(t, server))[0].GetEndpoint().GetPauseReason())
	assert.False(t, exportedEndpoints(t, exportSvix(t, server, "SVIX_UNUSED=oauth"))[0].GetEndpoint().GetPaused())
}

func TestTheSvixExportKeepsApplicationsApart(t *testing.T) {
	t.Parallel()
	account := newSvixAccount("https://receiver.test", "eventTypes")
	account["app"] = svixPage("", svixApp("app_1", "shop.eu"), svixApp("app_2", "shop-eu"))
	account["app/app_2/endpoint"] = svixPage("")
	server := account.serve(t, refuseNone)

	stopped := exportSvix(t, server)
	assert.Equal(t, 1, stopped.Code)
	assert.Empty(t, stopped.Stdout)
	assert.Contains(t, stopped.Stderr, "shop.eu and shop-eu would both be the tenant shop-eu")
	assert.Equal(t, "shop_eu", exportedEndpoints(t, exportSvix(t, server, `SVIX_TENANTS={"shop.eu":"shop_eu"}`))[0].GetEndpoint().GetTenant())
}
