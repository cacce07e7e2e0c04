package platform

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/client"
	"github.com/hookgov/hookgov/test/rig"
)

func TestMovingInFromAnotherSender(t *testing.T) {
	t.Parallel()
	share(t, rig.Serve(t, rig.Options{Policy: noEndpoints + "keep_unsubscribed: true\n"}), map[string]scenario{
		"thousands of endpoints are imported whole, or not at all": func(t *testing.T, s *rig.Service) {
			sh, receiver := newShell(t, s), rig.NewReceiver(t)
			file := "\ufeffName,Tenant,URL,Secret,Body\r\n"
			for n := range 3000 {
				file += fmt.Sprintf("shop.%d,shop%d,%s,%s,payload\r\n", n, n%1000, receiver.URL, rig.Secret)
			}
			result := sh.try("endpoint", "import", sh.write("bad.csv", file+"shop.x,shop0,ftp://host,s,\r\nshop.y,shop0,https://host,,\r\n"))
			assert.Regexp(t, `nothing was imported.*2 problems:\nline 3002: url: is not an HTTP URL.*\nline 3003: secret: is missing or masked`, result.Stderr)
			assert.Equal(t, "Would import 3000 endpoints: 3000 new, 0 updated, 0 unchanged.", sh.run("endpoint", "import", sh.write("good.csv", file), "--dry-run"))
			assert.Empty(t, sh.run("endpoint", "export", "--tenant", "shop0"))

			sh.run("endpoint", "import", "good.csv")
			sh.run("send", "order.paid", delicatePayload, "--tenant", "shop7", "--wait")
			request := awaitRequests(t, receiver, 3)[0]
			assert.True(t, request.Verified)
			assert.Equal(t, delicatePayload, string(request.Body))
			sh.run("endpoint", "export", "out.csv", "--tenant", "shop7")
			assert.Contains(t, sh.run("endpoint", "import", "out.csv"), "0 new, 0 updated, 3 unchanged")
			assert.Contains(t, sh.piping(sh.run("endpoint", "export", "--tenant", "shop7")).run("endpoint", "import", "-"), "3 unchanged")
			assert.Contains(t, sh.run("audit", "--all"), "exported endpoints with their secrets")
		},
		"more than one call takes is checked whole, and imported in parts": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			var file strings.Builder
			file.WriteString("name;tenant;url;secret;Notes\n")
			for n := range 10_001 {
				fmt.Fprintf(&file, "many.%d;many%d;https://receiver.test/;%s;moved\n", n, n%5000, rig.Secret)
			}
			result := sh.try("endpoint", "import", sh.write("bad.csv", file.String()+"many.x;last;https://receiver.test/;#NAME?;\n"))
			assert.Regexp(t, `Ignoring the column "Notes".*\n.*nothing was imported.*\nline 10003: secret: is a spreadsheet's error`, result.Stderr)
			assert.Contains(t, sh.run("endpoint", "import", sh.write("good.csv", file.String())), "Imported 10001 endpoints: 10001 new")
		},
		"a refused token is renewed within the attempt": func(t *testing.T, s *rig.Service) {
			sh, tokens := newShell(t, s).with("CLIENT_SECRET=hush-client"), rig.NewReceiver(t)
			tokens.Handle(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"access_token":"token-%d"}`, len(tokens.Requests()))
			})
			var requests atomic.Int32
			sh.endpoint("oauth", "--oauth2-token-url", tokens.URL, "--oauth2-client-id", "us", "--oauth2-client-secret-env", "CLIENT_SECRET").
				Handle(func(w http.ResponseWriter, r *http.Request) {
					if requests.Add(1) > 1 && r.Header.Get("Authorization") != "Bearer token-2" {
						w.WriteHeader(http.StatusUnauthorized)
					}
				})
			for range 3 {
				assert.Len(t, s.Delivery(t, sh.send("oauth.e", "{}", "--priority", "low", "--wait")).GetAttempts(), 1)
			}
			assert.Len(t, tokens.Requests(), 2)
			assert.NotContains(t, sh.run("endpoint", "show", "oauth", "--json")+s.Output(), "hush-client")
		},
		"a filter that fails is in the log and the metrics": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			receiver := sh.endpoint("large", "--filter", "payload.amount > 100")
			sh.refused("filter: is not valid CEL", "endpoint", "update", "large", "--filter", "payload.amount >")
			assert.Contains(t, sh.try("send", "large.e", `{"amount":1}`).Stderr, "turns it down")
			assert.Contains(t, sh.run("delivery", "show", sh.send("large.e", "{}")), `filter failed: the payload has no "amount"`)
			sh.send("large.e", `{"amount":101}`, "--wait")
			assert.Len(t, receiver.Requests(), 1)
			_, metrics := rig.Get(s.URL + "/metrics")
			assert.Contains(t, metrics, `webhook_filter_failures_total{service="large"} 1`)
		},
		"a new endpoint is backfilled, once": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			sh.run("send", "late.e", delicatePayload, "--ref", "order=late")
			receiver := sh.endpoint("late")
			assert.Contains(t, sh.run("backfill", "late", "--since", "24h", "--dry-run"), "Would queue 1 event")
			assert.Contains(t, sh.run("backfill", "late", "--since", "24h"), "Queued 1 event")
			assert.Contains(t, sh.run("backfill", "late", "--since", "24h"), "Queued 0 events")
			request := awaitRequests(t, receiver, 1)[0]
			assertData(t, request, delicatePayload)
			ids, _ := sh.list("--ref", "order=late")
			assert.Equal(t, []string{request.DeliveryID}, ids)
		},
	})
}

func TestOrderHoldsThroughRetriesAndAKill(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: "endpoints:\n" + receiver.Endpoint("crm", "body: payload", "attempts: {normal: 50}") + quickRetries + "circuit: {failure_threshold: 1000}\n"})
	var requests atomic.Int32
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%3 == 1 {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	var want []string
	var last string
	for n, producer := 0, client.New(s.Address, ""); n < 10; n++ {
		receipt, err := producer.Send(t.Context(), "e", n, client.WithOrderingKey("order-7"))
		require.NoError(t, err)
		want, last = append(want, fmt.Sprint(n)), receipt.GetDeliveries()[0].GetId()
	}
	awaitRequests(t, receiver, 4)
	s.Kill()
	s.Start()
	s.AwaitStatus(t, last, rig.Delivered)
	var arrived []string
	for _, request := range receiver.Requests() {
		arrived = append(arrived, string(request.Body))
	}
	assert.Equal(t, want, slices.Compact(arrived))
}

// filesWith names those of the data folder that hold a text.
func filesWith(t *testing.T, s *rig.Service, text string) (names []string) {
	require.NoError(t, filepath.WalkDir(filepath.Join(s.Dir, "hookgov-data"), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) { // a folder has none
			names = append(names, entry.Name())
		}
		return err
	}))
	return names
}

func TestErasedBytesLeaveTheDataFolder(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Embedded: true, Policy: "endpoints:\n" + receiver.Endpoint("crm") + quickRetries})
	sh := newShell(t, s)
	receiver.Handle(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no such user: jo-in-answer", http.StatusNotFound)
	})
	failed := sh.send("user.new", `{"name":"jo-in-payload"}`, "--ref", "user=u_9", "--priority", "critical")
	rig.Await(t, "the post-mortem's draft to be in its workflow", func() bool { return len(filesWith(t, s, `"markdown"`)) > 0 })
	sh.run("endpoint", "pause", "crm")
	pending, other := sh.send("user.new", `"`+strings.Repeat("jo-in-payload ", 5000)+`"`, "--ref", "user=u_9"), sh.send("user.new", `"someone-else"`, "--ref", "user=u_1")

	assert.Contains(t, sh.run("erase", "--ref", "user=U_9", "--yes"), "No stored event matches")
	sh.refused("nothing was erased", "erase", "--ref", "user=u_9")
	sh.refused("--tenant: is empty", "erase", "--ref", "user=u_9", "--tenant", "", "--yes")
	require.NotEmpty(t, filesWith(t, s, "jo-in-payload"))
	require.NotEmpty(t, filesWith(t, s, "jo-in-answer"))
	assert.Equal(t, "Erased the payloads of 2 events, and the receivers' answers to 2 deliveries, and canceled the 1 pending.", sh.piping("yes\n").run("erase", "--ref", "user=u_9"))

	assert.Empty(t, filesWith(t, s, "jo-in-"))
	assert.Equal(t, rig.Canceled, s.Delivery(t, pending).GetStatus())
	assert.Contains(t, sh.run("delivery", "show", failed), "erased, or past payload_retention")
	assert.Contains(t, sh.run("delivery", "show", other), "someone-else")
	assert.Contains(t, sh.run("audit"), "erased the payloads and answers of the ref user= erased ")
}

func TestTheKeyIsRotatedWhileItServes(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: noEndpoints})
	sh := newShell(t, s)
	receiver := sh.endpoint("crm")
	first, err := os.ReadFile(filepath.Join(s.Dir, "hookgov-data", "encryption.key"))
	require.NoError(t, err)
	refusesToStartWith := func(key string) {
		s.Stop()
		s.Launch("--encryption-key", strings.TrimSpace(key))
		assert.NotZero(t, s.Wait())
		assert.Contains(t, s.Output(), "not the one that sealed")
	}

	assert.Contains(t, sh.run("key", "rotate"), "Rotated.")
	sh.send("crm.e", "{}", "--wait")
	refusesToStartWith(string(first))

	second, err := os.ReadFile(filepath.Join(s.Dir, "hookgov-data", "encryption.key"))
	require.NoError(t, err)
	third := strings.Repeat("third-key", 4)
	s.Start("--encryption-key", strings.TrimSpace(string(second)))
	sh.refused("key: is missing or too short", "key", "rotate")
	sh.run("key", "rotate", "--key-file", sh.write("new.key", third+"\r\n"))
	assert.Contains(t, sh.try("doctor").Stdout, "its rotation is not finished")
	sh.run("key", "finish-rotation")
	assert.NotContains(t, s.Output(), third)
	refusesToStartWith(string(second))
	s.Start("--encryption-key", third)
	sh.send("crm.e", "{}", "--wait")
	assert.True(t, awaitRequests(t, receiver, 2)[1].Verified)
}
