package config

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestABadSchemeOrTransformIsRefusedWithItsLine(t *testing.T) {
	const (
		scheme    = "endpoints: []\nprofiles:\n  acme:\n    signatures:\n      - standard\n      - "
		transform = "endpoints: []\nevent_types: [{name: order.paid, example: {id: 1}}]\ntransforms:\n  v1:\n    "
		endpoint  = "endpoints:\n  - name: a\n    url: http://a.test/\n    "
	)
	for text, want := range map[string]string{
		"endpoints: []\nsignatures: []":                                              "2: signatures: is empty, and nothing is sent unsigned",
		"endpoints: []\nsignatures: [{scheme: github, until: 2028-01-01T00:00:00Z}]": "2: signatures: has an until on every scheme",
		scheme + "stripey":                                                                                `6: profiles.acme.signatures: there is no scheme "stripey"`,
		scheme + "{scheme: github, hash: md5}":                                                            `6: profiles.acme.signatures: github: hash "md5" is not a choice`,
		scheme + "{scheme: strpe, header: A}":                                                             `6: profiles.acme.signatures: there is no scheme "strpe"; name one of`,
		scheme + "{scheme: github, headers: {A: '{signature}'}}":                                          `6: profiles.acme.signatures: github: A has "{signature}"; use {signatures}`,
		scheme + "{scheme: own, header: A, signs: '{id}'}":                                                "6: profiles.acme.signatures: own: signs must have {body} once",
		scheme + "{scheme: own, header: A, signs: '{id}{body}'}":                                          "6: profiles.acme.signatures: own: signs has {id}, which no receiver could know",
		scheme + "{scheme: own, signs: '{body}', headers: {A: '{id}'}}":                                   "6: profiles.acme.signatures: own: needs up to 8 headers, one of which has {signatures}",
		scheme + "{scheme: github, rotation: both}":                                                       "6: profiles.acme.signatures: github: rotation: both sends two signatures",
		scheme + "{scheme: stripe, header: Host}":                                                         "6: profiles.acme.signatures: stripe: the header \"Host\" is set by HTTP itself",
		scheme + "{scheme: github, rename: {X-Nope: A}}":                                                  "6: profiles.acme.signatures.rename.X-Nope: the scheme sends no such header",
		scheme + "{scheme: stripe, header: Webhook-Id}":                                                   "4: profiles.acme.signatures: Webhook-Id is sent by standard, and again by stripe",
		"endpoints: []\nheaders: {Webhook-Signature: a}":                                                  "2: headers.Webhook-Signature: Webhook-Signature is sent by the scheme standard",
		"endpoints: []\nheaders: {Authorization: a}":                                                      "2: headers.Authorization: Authorization is for an endpoint's own credentials",
		"endpoints: []\ntransform: v2":                                                                    `2: transform: there is no transform "v2"`,
		"endpoints: []\nprofiles:\n  a: {transform: slak}":                                                `3: profiles.a.transform: there is no transform "slak"; did you mean "slack"?`,
		"endpoints: []\ntransforms:\n  Slack: {body: payload}":                                            "3: transforms.Slack: is the name of a built-in one",
		transform + `body: {"kind": event}`:                                                               "5: transforms.v1.body: expected a single value; if it begins with [ or {, put it in quotes",
		transform + `body: '{"kind": evnt}'`:                                                              "5: transforms.v1.body: is not valid CEL, at character 10: 'evnt' is not a known name",
		transform + "body: payload.order.id":                                                              `5: transforms.v1.body: fails on the example of order.paid: the payload has no "order" there`,
		transform + "events:\n      order.*: payload.nope":                                                "6: transforms.v1.events.order.*: fails on the example of order.paid",
		transform + "events:\n      '*': payload":                                                         "6: transforms.v1.events.*: stands for every other event",
		transform + "content_type: form\n    body: '[1]'":                                                 "6: transforms.v1.body: gives a list(int), and not a map",
		transform + "body: payload\n    content_type: text/html":                                          `6: transforms.v1.content_type: "text/html" cannot be written`,
		transform + "events:\n      ordr.*: payload":                                                      `6: transforms.v1.events.ordr.*: matches no declared event type; write "order.*"`,
		transform + "headers: {A: '{event}'}":                                                             "5: transforms.v1.headers.A: is fixed text",
		endpoint + "secret: a\n    headers: {A-Id: x}\nid_header: a-id":                                   "5: endpoint.headers.A-Id: is one that each request is signed or named with",
		transform + "method: GET":                                                                         `5: transforms.v1.method: "GET" is not a choice; write POST, PUT or PATCH`,
		transform + "headers: {Host: a.test}":                                                             "5: transforms.v1.headers.Host: Host is set by HTTP itself",
		transform + "headers: {x-mutx-signature: a}":                                                      "5: transforms.v1.headers.X-Mutx-Signature: X-Mutx-Signature is sent by the scheme mutx",
		transform + "body: payload\n    url: http://b.test/":                                              "6: transforms.v1: unknown key",
		transform + "headers: {A-Sig: a}\nprofiles: {a: {signatures: [{scheme: stripe, header: A-Sig}]}}": "5: transforms.v1.headers.A-Sig: A-Sig is sent by the scheme stripe",
		"endpoints: []\nevent_types:\n  - name: a\n    summary: It was paid":                              "4: event_types.summary: is not valid CEL",
		"endpoints: []\nevent_types:\n  - name: a\n    example: {}\n    summary: payload.s":               "5: event_types.summary: fails on the example",
		endpoint + "secret: a\n    transform: v2":                                                         `5: endpoint.transform: there is no transform "v2"`,
		endpoint + "secret: hunter2\nsignatures: [{scheme: github, key: hex}]":                            "4: endpoint.secret: is not pairs of hex digits",
	} {
		got := problems(t, text)
		assert.Len(t, got, 1, text)
		assert.Contains(t, got[0], "p.yaml:"+want)
	}
}

func TestASecretNeedFitOnlyTheChosenSchemes(t *testing.T) {
	const endpoints = "endpoints: [{name: a, url: http://a.test/, secret: whsec_not-base64}]\n"
	assert.Contains(t, problems(t, endpoints)[0], "endpoint.secret: begins with whsec_, but the rest is not base64")
	assert.Contains(t, problems(t, strings.Replace(endpoints, "secret:", "secret: a, previous_secret:", 1))[0], "endpoint.previous_secret: begins with")
	assert.Contains(t, problems(t, strings.Replace(endpoints, "not-base64", "", 1))[0], "the rest is not base64")
	mustLoad(t, endpoints+"signatures: [stripe]")
}

func TestEveryExampleOfTheContractsManualLoads(t *testing.T) {
	t.Setenv("SECRET", "s3")
	manual, err := os.ReadFile("../../docs/reference/contract.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		if !strings.Contains(example[1], "endpoints:") {
			example[1] += "endpoints: []\n"
		}
		mustLoad(t, example[1])
	}
}
