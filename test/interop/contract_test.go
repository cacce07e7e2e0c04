//go:build integration

package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/rig"
)

// arrival is a request, as the scripts read it.
type arrival struct {
	Secrets map[string]string `json:"secrets"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func arrivalOf(request rig.Request, secrets map[string]string) arrival {
	a := arrival{Secrets: secrets, Headers: map[string]string{}, Body: string(request.Body)}
	for name := range request.Header {
		a.Headers[strings.ToLower(name)] = request.Header.Get(name)
	}
	return a
}

func (a arrival) givenTo(t *testing.T, program string, args ...string) string {
	input, err := json.Marshal(a)
	require.NoError(t, err)
	result := rig.Run(t, ".", []string{"WEBHOOK_SECRET=" + a.Secrets["old"]}, string(input), program, args...)
	require.Zero(t, result.Code, result.Stderr)
	return result.Stdout
}

func TestOtherPeoplesLibrariesVerifyTheirSchemesThroughARotation(t *testing.T) {
	t.Parallel()
	secrets := map[string]string{"new": webhook.NewSigningSecret().Reveal(), "old": webhook.NewSigningSecret().Reveal()}
	receiver := rig.NewReceiver(t)
	s := rig.Serve(t, rig.Options{Policy: `
endpoints: []
signatures: [{scheme: stripe, header: Acme-Signature}, github, standard, svix]
transforms: {v1: {body: '{"kind": event, "was": payload}'}}
`})
	s.CLI("endpoint", "create", "crm", "--url", receiver.URL, "--secret", secrets["old"], "--transform", "v1")
	next := func() arrival {
		s.CLI("send", "invoice.paid", `{"total":1.10,"s":"<é&>\u00e9"}`, "--wait")
		requests := receiver.Requests()
		return arrivalOf(requests[len(requests)-1], secrets)
	}
	assert.Equal(t, "stripe: old\ngithub: old\nsvix: old\nstandard: old\n", next().givenTo(t, "node", "schemes.mjs"))
	s.CLI("endpoint", "rotate-secret", "crm", "--secret", secrets["new"])
	assert.Equal(t, "stripe: new old\ngithub: old\nsvix: new old\nstandard: new old\n", next().givenTo(t, "node", "schemes.mjs"))
	s.CLI("endpoint", "finish-rotation", "crm")
	last := next()
	assert.Equal(t, "stripe: new\ngithub: new\nsvix: new\nstandard: new\n", last.givenTo(t, "node", "schemes.mjs"))
	last.Body += " "
	assert.Equal(t, "stripe:\ngithub:\nsvix:\nstandard:\n", last.givenTo(t, "node", "schemes.mjs"))
}

func TestThePortalsSnippetsVerifyEveryKindOfScheme(t *testing.T) {
	t.Parallel()
	const (
		node = "\nimport { readFileSync } from 'node:fs'; const a = JSON.parse(readFileSync(0, 'utf8'));" +
			"console.log(verify(Buffer.from(a.body), a.headers), verify(Buffer.from(a.body + ' '), a.headers), verify(Buffer.from(a.body), {}));"
		python = "\nimport json, sys; a = json.load(sys.stdin); body = a['body'].encode()\n" +
			"print(str(verify(body, a['headers'])).lower(), str(verify(body + b' ', a['headers'])).lower(), str(verify(body, {})).lower())"
	)
	schemes := signing.AllBuiltIn().Signatures
	schemes = append(schemes, signing.Scheme{
		Signs: `{event}"\{body}|{timestamp}.{id}`, Hash: signing.SHA512, Encoding: signing.Base64, Key: signing.HexKey, Prefix: "s(1)=", Separator: ";",
		Rotation: signing.Both, Headers: []signing.Header{{Name: "A", Text: "[{id}] at={timestamp} {signatures}"}, {Name: "B", Text: "{id}/{event}"}},
	}, signing.Scheme{
		Signs: "{body}", Hash: signing.SHA1, Encoding: signing.Hex, Key: signing.Base64Key, Headers: []signing.Header{{Name: "A", Text: "{signatures}"}},
	})
	for _, scheme := range schemes {
		old, newer := signing.NewSecret([]signing.Scheme{scheme}), signing.NewSecret([]signing.Scheme{scheme})
		a := arrival{Secrets: map[string]string{"old": old.Reveal()}, Headers: map[string]string{}, Body: `{"s":"é"}`}
		message := signing.Message{ID: "d1", Event: "order.paid", Timestamp: signing.TimestampOf(time.Now()), Body: webhook.Body{[]byte(a.Body)}}
		secrets := []webhook.Secret{old}
		if scheme.Rotation == signing.Both {
			secrets = []webhook.Secret{newer, old}
		}
		for _, header := range scheme.Headers {
			a.Headers[strings.ToLower(header.Name)] = message.Fill(header.Text, scheme.Sign(message, secrets))
		}
		assert.Equal(t, "true false false\n", a.givenTo(t, "node", "--input-type=module", "-e", scheme.Node()+node), scheme.Node())
		assert.Equal(t, "true false false\n", a.givenTo(t, "python3", "-c", scheme.Python()+python), scheme.Python())
	}
}

const ownContract = `
endpoints: []
branding: {name: Acme}
profiles: {customer: {signatures: [{scheme: stripe, header: Acme-Signature}], id_header: Acme-Delivery}}
transforms: {v1: {description: The 2024 format, body: '{"kind": event, "total": payload.order.total}'}}
event_types:
  - {name: order.paid, example: {order: {id: 1001, total: 42.10}}, summary: '"Order " + string(payload.order.id) + " was paid."'}
`

func TestACustomerChoosesAFormatInChromiumAndSeesNoOtherCompanysName(t *testing.T) {
	const admin = "an-operators-token-for-tests"
	receiver, portal := rig.NewReceiver(t), fmt.Sprint("127.0.0.1:", rig.FreePort(t))
	s := rig.Serve(t, rig.Options{Policy: ownContract, OperatorToken: admin, Args: []string{"--portal-listen", portal, "--portal-url", "http://" + portal}})
	journey := rig.Spawn(t, ".", []string{"HOOKGOV_TEST_SCREENSHOTS=" + os.Getenv("HOOKGOV_TEST_SCREENSHOTS")},
		"node", "contract.mjs", s.URL, admin, receiver.URL)
	require.Eventually(t, journey.Exited, 4*time.Minute, time.Second)
	require.Zero(t, journey.Wait())
	require.Len(t, receiver.Requests(), 1)
	assert.JSONEq(t, `{"kind":"order.paid","total":42.10}`, string(receiver.Requests()[0].Body))
}
