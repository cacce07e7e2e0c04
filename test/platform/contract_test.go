package platform

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/chatfake"
	"github.com/hookgov/hookgov/test/rig"
)

func TestTheWalkFromYourOwnSender(t *testing.T) {
	t.Parallel()
	s, receiver := rig.Serve(t, rig.Options{}), rig.NewReceiver(t)
	sh := newShell(t, s).with("PATH=" + filepath.Dir(rig.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH"))
	_, walk, _ := strings.Cut(readPage(t, "docs/reference/moving.md"), "## From your own sender")
	walk, _, _ = strings.Cut(walk, "\n## ")
	walk = strings.NewReplacer("\n   ", "\n", "https://crm.example.com", receiver.URL).Replace(walk)
	var today string
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(walk, -1) {
		switch language, text := block[1], block[2]; language {
		case "http":
			today = text
		case "yaml":
			sh.write("hookgov.yaml", text)
		case "csv":
			sh.write("endpoints.csv", text)
		default:
			result := rig.Run(t, sh.dir, sh.env, "", "sh", "-ec", text)
			require.Zero(t, result.Code, "%s%s%s", text, result.Stdout, result.Stderr)
		}
	}

	requests := receiver.Requests()
	require.Len(t, requests, 2)
	assert.Contains(t, today, "\n\n"+string(requests[0].Body)+"\n")
	assert.Equal(t, `{"kind":"order.paid","order_id":9007199254740993,"total":19.90}`, string(requests[1].Body))
	for _, request := range requests {
		at, _, _ := strings.Cut(strings.TrimPrefix(request.Header.Get("Acme-Signature"), "t="), ",")
		mac := hmac.New(sha256.New, []byte("their old secret"))
		mac.Write([]byte(at + "." + string(request.Body)))
		assert.Equal(t, fmt.Sprintf("t=%s,v1=%x", at, mac.Sum(nil)), request.Header.Get("Acme-Signature"))
		assert.Contains(t, today, "User-Agent: "+request.Header.Get("User-Agent")+"\n")
		assert.Len(t, request.Header.Get("Acme-Delivery"), 36)
		assert.NotRegexp(t, `(?i)mutx|hookgov`, fmt.Sprint(request.Header))
	}
}

const contracts = noEndpoints + `
profiles:
  acme:
    headers: {X-Region: eu, X-Format: "0"}
    id_header: Acme-Delivery
    event_header: Acme-Event
    signatures: [{scheme: stripe, header: Acme-Signature}, {scheme: github, until: 2020-01-01T00:00:00Z}]
  hex: {signatures: [{scheme: own, signs: '{body}', header: Sig, key: hex}]}
transforms:
  form: {body: '{"kind": event, "id": payload.id, "x": payload.x}', content_type: form, method: PUT, headers: {X-Format: "1"}}
`

func TestACompanysOwnContract(t *testing.T) {
	t.Parallel()
	share(t, rig.Serve(t, rig.Options{Policy: contracts}), map[string]scenario{
		"nothing of a request names another company": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			receiver := sh.endpoint("plain", "--profile", "acme", "--body", "cloudevents")
			id := sh.send("plain.e", "{}", "--wait")
			sh.run("endpoint", "test", "plain")
			for _, request := range receiver.Requests() {
				assert.NotRegexp(t, `(?i)mutx|hookgov|X-Hub`, fmt.Sprint(request.Header, string(request.Body)))
				assert.Len(t, request.Header.Values("Acme-Signature"), 1)
			}
			event, test := receiver.Requests()[0].Header, receiver.Requests()[1].Header
			assert.Equal(t, []string{id, "plain.e", "eu", "webhook.test"},
				[]string{event.Get("Acme-Delivery"), event.Get("Acme-Event"), event.Get("X-Region"), test.Get("Acme-Event")})
		},
		"a transform's retry has the same bytes, and is shown as it went": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			receiver := sh.endpoint("form", "--profile", "acme", "--transform", "form")
			receiver.Handle(func(w http.ResponseWriter, r *http.Request) {
				if len(receiver.Requests()) == 1 || r.Method != http.MethodPut {
					w.WriteHeader(http.StatusServiceUnavailable)
				}
			})
			id := sh.send("form.e", delicatePayload, "--wait")
			require.Len(t, receiver.Requests(), 2)
			for _, request := range receiver.Requests() {
				assert.Equal(t, "kind=form.e&id=9007199254740993&x=1.0", string(request.Body))
				assert.Equal(t, "application/x-www-form-urlencoded 1", request.Header.Get("Content-Type")+" "+request.Header.Get("X-Format"))
			}
			sh.run("endpoint", "test", "form") // whose plain event the transform does not fit
			sh.run("endpoint", "update", "form", "--clear", "transform")
			shown, err := s.Deliveries.GetDelivery(t.Context(), &v1.GetDeliveryRequest{Id: id, IncludeRequest: true})
			require.NoError(t, err)
			assert.Equal(t, "PUT kind=form.e&id=9007199254740993&x=1.0", shown.GetRequest().GetMethod()+" "+shown.GetRequest().GetBody())
		},
		"hookgov receive verifies a profile's scheme": func(t *testing.T, s *rig.Service) {
			sh, address := newShell(t, s), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
			sh.write("hookgov.yaml", contracts)
			var created v1.CreateEndpointResponse
			sh.decode(&created, "endpoint", "create", "own", "--url", "http://"+address, "--events", "own.*", "--profile", "hex")
			receiving := sh.spawn("receive", "--listen", address, "--secret", created.GetSecret(), "--profile", "hex")
			receiving.AwaitOutput(t, "Receiving")
			id := sh.send("own.e", "{}", "--wait")
			receiving.AwaitOutput(t, "200  verified  own.e  "+id)
			sh.refused("secret: is not pairs of hex digits", "endpoint", "rotate-secret", "own", "--secret", "words")
			sh.run("endpoint", "rotate-secret", "own", "--overlap", "0s")
			sh.refused("401", "endpoint", "test", "own")
		},
		"each chat takes a hostile payload as text": func(t *testing.T, s *rig.Service) {
			sh := newShell(t, s)
			for name, service := range chatfake.Services {
				channel := &chatfake.Channel{Service: service}
				server := httptest.NewServer(channel)
				defer server.Close()
				sh.run("endpoint", "create", name, "--url", server.URL, "--events", name+".*")
				sh.refused("400", "endpoint", "test", name)
				sh.run("endpoint", "update", name, "--transform", name)
				sh.send(name+".e", `{"note":"<!channel> @everyone **now**"}`, "--wait")
				require.Len(t, channel.Messages(), 1)
				assert.Contains(t, channel.Messages()[0].Lines, "note: <!channel> @everyone **now**")
				assert.Empty(t, channel.Messages()[0].Live)
			}
			warned := sh.try("endpoint", "create", "pasted", "--url", "https://hooks.slack.com/services/T0/B0/key", "--events", "never")
			assert.Contains(t, warned.Stderr, "give it the transform slack")
		},
	})
}

func TestAnApplyKeepsWhatTheAPIsEndpointsNeed(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t, rig.Options{Policy: contracts})
	sh := newShell(t, s)
	sh.endpoint("form", "--transform", "form")
	sh.refused(`there is no transform "from"; did you mean "form"?`, "endpoint", "update", "form", "--transform", "from")
	sh.refused(`has the transform "form", which this removes`, "config", "apply", sh.write("a.yaml", noEndpoints))
	sh.refused("has a secret that these signatures cannot read", "config", "apply", sh.write("b.yaml", contracts+"signatures: [{scheme: github, key: hex}]"))
}
