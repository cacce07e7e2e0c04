package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pagetest"
)

func TestRange(t *testing.T) {
	for raw, want := range map[string][2]time.Duration{
		"":                                     {-time.Hour, 0},
		"from=&to=&var-service=$__all&orgId=1": {-time.Hour, 0},
		"from=now-90s&to=now":                  {-90 * time.Second, 0},
		"from=now-2w&to=now-1d":                {-14 * webhook.Day, -webhook.Day},
		"from=now-366d":                        {-maxRange, 0},
		"from=1772589540000&to=1772590500000":  {-time.Minute, 15 * time.Minute},
		"from=2026-03-01":                      {-3*webhook.Day - 2*time.Hour, 0},
		"from=2026-03-03&to=2026-03-03":        {-26 * time.Hour, -2 * time.Hour},
		"from=2026-03-04+01:30":                {-30 * time.Minute, 0},
		"from=2026-03-04T01:30:00.000Z":        {-30 * time.Minute, 0},
	} {
		q, err := parseQuery(raw, start)
		require.NoError(t, err, raw)
		assert.Equal(t, want, [2]time.Duration{q.From.Sub(start), q.To.Sub(start)}, raw)
		assert.Empty(t, q.Service)
	}
}

func TestBadParameters(t *testing.T) {
	s := newHealthSite(t, "billing")
	for raw, want := range map[string]string{
		"from=yesterday":                   `from: "yesterday" is not a time; write now, now-1h`,
		"from=now-1M":                      `from: "now-1M" is not a time`, // Grafana's month is not our minute
		"to=-5":                            `to: "-5" is not a time`,
		"to=99999999999999999999":          "is not a time",
		"from=now&to=now-1h":               "is not after its start",
		"from=now-367d":                    "longer than the limit of 366d",
		"from=1772589540":                  "a number in the address is in milliseconds",
		"var-service=a&var-service=b":      "var-service: is given 2 times",
		"var-service=%3Cb%3E%1b%ff":        `var-service: "<b>\x1b\xff" is not an endpoint's name`,
		"timezone=Mars":                    "is not a time zone",
		"refresh=1s":                       "write off, or 5s or more",
		"find=" + strings.Repeat("x", 201): "find: is longer than the limit of 200 bytes",
		"from=%zz":                         "malformed",
	} {
		response := s.request(raw)
		assert.Equal(t, http.StatusBadRequest, response.Code, raw)
		assert.Contains(t, pagetest.Parse(t, response.Body.String()).Text("main"), want)
	}
}

func TestAPeriodIsTypedAndShownInTheReadersZone(t *testing.T) {
	s := newHealthSite(t, "billing")
	s.trip("billing")
	s.wait(time.Second)
	var err error
	s.zone, err = time.LoadLocation("Asia/Kolkata")
	require.NoError(t, err)
	page := s.open("var-service=billing&from=now-24h")
	assert.Contains(t, page.Text(".evidence"), "has failed since 2026-03-04 07:30:00 IST")
	assert.Equal(t, []string{"12:00", "18:00", "Mar 4", "06:00"}, page.All(".x")[0].Texts("text"))

	form := url.Values{}
	for _, input := range s.open(page.Link("Other")).All("input") {
		form.Set(input.Attr("name"), input.Attr("value"))
	}
	assert.Equal(t, "2026-03-03T07:30", form.Get("from"))
	assert.Empty(t, s.refresh(page.Link("Other")), "a refresh would lose what is being typed")
	s.zone = time.UTC
	assert.Contains(t, s.open(form.Encode()).Texts("h2"), "SLA by priority Mar 3 2026 02:00 to Mar 4 2026 02:00 UTC",
		"a link means the same in every zone")
}
