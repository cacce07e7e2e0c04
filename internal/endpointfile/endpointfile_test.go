package endpointfile

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

func assertReads(t *testing.T, text string, want ...*v1.PortableEndpoint) {
	t.Helper()
	entries, problems := Read(text)
	require.Empty(t, problems, text)
	require.Len(t, entries, len(want))
	for n, entry := range entries {
		assert.True(t, proto.Equal(want[n], entry.PortableEndpoint), "%v from %s", entry, text)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	full := &v1.PortableEndpoint{Secret: "+s3", PreviousSecret: "'=s2", Endpoint: &v1.Endpoint{
		Name: "crm", Tenant: "acme", Description: `=HYPERLINK("x"), <é>`, Url: "https://crm.test/?a=1&b=2", Events: []string{"order paid", "a,b"},
		Headers: map[string]string{"X-Key": "k"}, BasicAuth: &v1.BasicAuth{Username: "u"}, Tls: &v1.Tls{Ca: "line\nline\n"}, Oauth2: &v1.OAuth2{ClientId: "us"},
		VerifyResponse: true, AutoRedeliver: new(true), MaxInFlight: 3, RateLimit: 0.0001, Attempts: map[string]int32{"low": 4}, MaxTier: 2,
		Team: "pay", Profile: "customer", Contacts: []string{"a@b.test", "c@d.test"}, Workflow: "always", Filter: "[1].exists(n,\n n == payload.n)", Body: "payload",
		SvixHeaders: new(true), Paused: true, OverlapEndsAt: &timestamppb.Timestamp{Seconds: 2e9},
	}}
	for n := range endpointFields.Len() { // so that a new setting cannot be left out of the files
		if field := endpointFields.Get(n); !full.GetEndpoint().ProtoReflect().Has(field) {
			assert.Contains(t, "owner pause_reason rotating disabled_at disables_at maintenance_from maintenance_until "+
				"failing_since last_success_at held_by_operator gone circuit_forced state", field.Name())
		}
	}
	plain := &v1.PortableEndpoint{Secret: "s", Endpoint: &v1.Endpoint{Name: "plain"}}
	for _, write := range []func(io.Writer, []*v1.PortableEndpoint) error{WriteJSONLines, WriteCSV} {
		var text strings.Builder
		require.NoError(t, write(&text, []*v1.PortableEndpoint{full, plain}))
		assertReads(t, text.String(), full, plain)
		assert.NotRegexp(t, `,"?[=+]`, text.String(), "no cell is a formula")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := &v1.PortableEndpoint{Secret: "s", Endpoint: &v1.Endpoint{Name: "crm", Events: []string{"a.*", "b"}, SvixHeaders: new(true), RateLimit: 5}}
	for _, text := range []string{
		"name,secret,events,svix_headers,rate_limit\ncrm,s,a.* b,true,5",
		"\r\nName, SECRET, Events, Svix Headers, rate-limit,,\r\n\r\ncrm , s,\"a.*, b\",TRUE,5.0,,\r\n,,,,,,\r\n",
		`name,secret,events,svixHeaders,rate_limit,tenant` + "\n" + `crm,s,"[""a.*"",""b""]",True,5,`,
		"\r\n" + `{"Name":"crm","secret":"s","events":["a.*","b"],"svixHeaders":true,"rate_limit":5,"tenant":null}` + "\r\n\r\n",
	} {
		assertReads(t, text, want)
	}
}

func TestProblemsNameTheLineAndQuoteNoSecret(t *testing.T) {
	const good = `{"name":"a"}` + "\n"
	for text, want := range map[string]Problem{
		"":                                            {1, "the file has no endpoint"},
		"name,url\n":                                  {1, "the file has no endpoint"},
		"[" + good + "]":                              {1, "begins a JSON array"},
		good + `{"secret":"hush"`:                     {2, "is not one JSON object"},
		good + "\n" + good:                            {3, `name: "a" is on line 1 too`},
		good + `{"uid":"hush"}`:                       {2, `has a field that is not known, "uid"`},
		good + `{"secret":["hush"]}`:                  {2, "secret: cannot be read; write secret as a string"},
		good + `{"basic_auth":{"pass":"hush"}}`:       {2, "basic_auth: cannot be read; use only the fields username, password"},
		good + `{"url":"hush","URL":"hush"}`:          {2, "url: is given twice"},
		"name,description\na,caf\xe9":                 {2, "is not valid UTF-8"},
		"name;secret\na;hush":                         {1, "does not part its columns with commas"},
		"whsec_hush1,name\n":                          {1, "header, since the file does not begin with {, and has a field that is not known"},
		"name\ra\r":                                   {1, "end in CR alone"},
		"name,name\n":                                 {1, "the header has name twice"},
		"name,secret\na,hush,more":                    {2, "has 3 cells, and the header has 2"},
		"name,\na,hush":                               {2, "has a value in column 2"},
		"name,filter\na,\"x\ny\"\nb,\"hush":           {4, "is not valid CSV"},
		"name,paused\na,hush":                         {2, "write paused as true or false"},
		"name,headers\na,X-Key: hush":                 {2, "write headers as an object"},
		"secret\n" + strings.Repeat("hush\n", 20_000): {10_002, "is past the limit of 10000 endpoints"},
	} {
		_, problems := Read(text)
		require.Len(t, problems, 1, want.Message)
		assert.Equal(t, want.Line, problems[0].Line, want.Message)
		assert.Contains(t, problems[0].Message, want.Message)
		assert.NotContains(t, problems[0].Message, "hush")
	}
}
