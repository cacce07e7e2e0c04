package endpointfile

import (
	"fmt"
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
	file := Read(text)
	require.Empty(t, file.Problems, text)
	require.Len(t, file.Entries, len(want))
	for n, entry := range file.Entries {
		assert.True(t, proto.Equal(want[n], entry.PortableEndpoint), "%v from %s", entry, text)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	full := &v1.PortableEndpoint{Secret: "+s3", PreviousSecret: "'=s2", Disabled: true, Endpoint: &v1.Endpoint{
		Name: "crm", Tenant: "acme", Description: `=HYPERLINK("x"), <é>`, Url: "https://crm.test/?a=1&b=2", Events: []string{"order paid", "a,b"},
		Headers: map[string]string{"X-Key": "k"}, BasicAuth: &v1.BasicAuth{Username: "u"}, Tls: &v1.Tls{Ca: "line\nline\n"}, Oauth2: &v1.OAuth2{ClientId: "us"},
		SuccessStatuses: []int32{302, 409}, Transform: "slack",
		VerifyResponse: true, AutoRedeliver: new(true), MaxInFlight: 3, RateLimit: 0.0001, Attempts: map[string]int32{"low": 4}, MaxTier: 2,
		Team: "pay", Profile: "customer", Contacts: []string{"a@b.test", "c@d.test"}, Workflow: "always", Filter: "[1].exists(n,\n n == payload.n)", Body: "payload",
		SvixHeaders: new(true), Paused: true, PauseReason: "moving", OverlapEndsAt: &timestamppb.Timestamp{Seconds: 2e9},
	}}
	for n := range endpointFields.Len() { // so that a new setting cannot be left out of the files
		if field := endpointFields.Get(n); !full.GetEndpoint().ProtoReflect().Has(field) {
			assert.Contains(t, "owner rotating disabled_at disables_at maintenance_from maintenance_until "+
				"failing_since last_success_at held_by_operator gone circuit_forced state signatures id_header transform_in_force", field.Name())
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
		"name;secret;events;svix_headers;rate_limit\r\ncrm;s;a.*,b;WAHR;5,0\r\n",
		"sep=;\n\"name\";\"secret\";events;svix_headers;rate_limit\ncrm;s;\"a.*;b\";yes;5",
		"name\ttenant\tsecret\tevents\tsvix_headers\trate_limit\ncrm\t\ts\ta.* b\t1\t5",
		"name|secret|events|svix_headers|rate_limit\rcrm|s|a.* b|true|5e0\r",
		"Events,,,,\nFrom https://old.test/,,,,\n\nname,secret,events,svix_headers,rate_limit\ncrm,s,a.* b,true,5",
		"\r\n" + `{"Name":"crm","secret":"s","events":["a.*","b"],"svixHeaders":true,"rate_limit":5,"tenant":null}` + "\r\n\r\n",
	} {
		assertReads(t, text, want)
	}
}

func TestATimeMayHaveASpaceForItsT(t *testing.T) {
	assertReads(t, "overlap_ends_at\n2033-05-18 04:33:20+01:00", &v1.PortableEndpoint{Endpoint: &v1.Endpoint{OverlapEndsAt: &timestamppb.Timestamp{Seconds: 2e9}}})
}

func TestAnExportedValueIsShieldedFromSpreadsheetsAndReadBack(t *testing.T) {
	for _, value := range []string{"0012", "12345678901234500000", "1.23457E+19", "12e34", "#NAME?", "Err:509", "'0012", "-s"} {
		portable := &v1.PortableEndpoint{Secret: value, Endpoint: &v1.Endpoint{Name: "crm", RateLimit: 1.125}}
		var text strings.Builder
		require.NoError(t, WriteCSV(&text, []*v1.PortableEndpoint{portable}))
		assert.Contains(t, text.String(), ",'"+value+",")
		assertReads(t, text.String(), portable)
	}
}

func TestAnUnknownColumnIsIgnoredUnlessItMayStandForASetting(t *testing.T) {
	file := Read(",name,Notes,Customer name,Date,secret,tenant\n7,crm,#REF!,Acme,today,s,")
	require.Empty(t, file.Problems)
	assert.True(t, proto.Equal(&v1.PortableEndpoint{Secret: "s", Endpoint: &v1.Endpoint{Name: "crm"}}, file.Entries[0].PortableEndpoint))
	assert.Regexp(t, `^Ignoring column 1, .*"Notes".*"Customer name".*"Date"`, strings.Join(file.Notes, " "))

	for name, meant := range map[string]string{
		"event": "events", "evnets": "events", "enabled_events": "events", "filterTypes": "events", "Tenant ID": "tenant", "Signing Secret": "secret",
		"rate_lmit": "rate_limit", "client_cert": "tls", "Active": "disabled", "overlap_until": "overlap_ends_at", "names": "name",
		"Customer name": "tenant", "Customers": "tenant", "Application ID": "tenant", "Topic": "events", "Topic names": "events", "Channel": "filter",
	} {
		problems := Read("name," + name + "\ncrm,x").Problems
		require.Len(t, problems, 1, name)
		assert.Contains(t, problems[0].Message, fmt.Sprintf("%q for %s;", name, meant))
	}
}

func TestTenantsThatDifferOnlyInCaseArePointedOut(t *testing.T) {
	assert.Equal(t, []string{`The tenant "Acme" on line 4 is another than "acme" on line 2, since letter case counts.`},
		Read("name,tenant\na,acme\nb,acme\nc,Acme").Notes)
}

func TestPartsKeepATenantTogetherAndFitACall(t *testing.T) {
	var text strings.Builder
	text.WriteString("name,tenant\n")
	for n := range 12_000 {
		fmt.Fprintf(&text, "big.%d,big\n", n)
		if n < 1500 {
			fmt.Fprintf(&text, "acme.%d,acme\n", n)
		}
	}
	var lengths []int
	for _, part := range Parts(Read(text.String()).Entries, 5000) {
		lengths = append(lengths, len(part))
	}
	assert.Equal(t, []int{5000, 5000, 3500}, lengths)
	assert.Len(t, Parts(Read(text.String()).Entries, 1000)[12], 1500)

	heavy := Entry{PortableEndpoint: &v1.PortableEndpoint{Secret: strings.Repeat("s", 6<<20)}}
	assert.Len(t, Parts([]Entry{heavy, heavy, heavy}, 1000), 2)
}

func TestProblemsNameTheLineAndQuoteNoSecret(t *testing.T) {
	const good = `{"name":"a"}` + "\n"
	for text, want := range map[string]Problem{
		"":                                             {1, "the file has no endpoint"},
		"name,url\n":                                   {1, "the file has no endpoint"},
		"[" + good + "]":                               {1, "begins a JSON array"},
		"// ours\n" + good:                             {1, "is not one JSON object"},
		"```csv\nname\na\n```":                         {1, "begins a code fence"},
		good + `{"secret":"hush"`:                      {2, "is not one JSON object"},
		good + "\n" + good:                             {3, `name: "a" is on line 1 too`},
		good + `{"uid":"hush"}`:                        {2, `has a field that is not known, "uid"`},
		good + `{"secret":["hush"]}`:                   {2, "secret: cannot be read; write secret as a string"},
		good + `{"basic_auth":{"pass":"hush"}}`:        {2, "basic_auth: cannot be read; use only the fields username, password"},
		good + `{"url":"hush","URL":"hush"}`:           {2, "url: is given twice"},
		"name,description\na,caf\xe9":                  {2, "is not valid UTF-8"},
		"a,https://a.test/,hush\n":                     {1, "has no header row"},
		"a,https://a.test/,hush\nname,url,secret\nb,,": {1, "is above the header on line 2"},
		"Title\n\nname;secret\na;hush;more":            {4, "put a cell that holds a ';' in quotes"},
		"name,Event Types,Tennant\n":                   {1, `may have "Event Types" for events, and "Tennant" for tenant`},
		"name,secret\na,1.23457E+19":                   {2, "secret: looks like a number that a spreadsheet has rounded"},
		"name;previous_secret\na;1,23457E+19":          {2, "previous_secret: looks like a number"},
		"name,secret\na,12345678901234500000":          {2, "secret: looks like a number"},
		"name,secret\na,#NAME?":                        {2, "secret: is a spreadsheet's error"},
		"name,secret\na,#¿NOMBRE?":                     {2, "secret: is a spreadsheet's error"},
		"name,secret\na,Err:509":                       {2, "secret: is a spreadsheet's error"},
		"name,events\na,#N/A":                          {2, "events: is a spreadsheet's error"},
		"name;rate_limit\na;1.500":                     {2, "may part thousands or begin a fraction"},
		"name,rate_limit\na,\"1,500\"":                 {2, "may part thousands or begin a fraction"},
		"name,name\n":                                  {1, "the header has name twice"},
		"name,secret\na,hush,more":                     {2, "has 3 cells, and the header has 2"},
		"name,\na,hush":                                {2, "has a value after column 1"},
		"name,filter\na,\"x\ny\"\nb,\"hush":            {4, "is not valid CSV"},
		"name,paused\na,hush":                          {2, "write paused as true or false"},
		"name,headers\na,X-Key: hush":                  {2, "write headers as an object"},
	} {
		problems := Read(text).Problems
		require.Len(t, problems, 1, want.Message)
		assert.Equal(t, want.Line, problems[0].Line, want.Message)
		assert.Contains(t, problems[0].Message, want.Message)
		assert.NotContains(t, problems[0].Message, "hush")
	}
}

func TestAValueInTheNamesPlaceIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"crm,events,https://a.example.com/h,whsec_hushc2VjcmV0c2VjcmV0": "has no header row",
		"crm,events,HTTPS://a.example.com/h,hush":                       "has no header row",
		"crm,events,a.example.com,whsec_hushc2VjcmV0":                   "Ignoring column 4, which is no setting",
		"crm,events,hushhushhushhushhushhushhush":                       "Ignoring column 3, which is no setting",
		"name,oauth2.client_id":                                         "may have column 2 for oauth2;",
		"crm,events,secret_hush1":                                       "may have column 3 for secret;",
		`{"name":"crm","whsec_hush+/=":true}`:                           "has a field that is not known; the fields are",
	} {
		file := Read(text)
		said := fmt.Sprint(file.Problems, file.Notes)
		assert.Contains(t, said, want)
		assert.NotContains(t, said, "hush")
	}
}
