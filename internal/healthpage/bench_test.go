package healthpage

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/webhook"
)

// BenchmarkPage has 10,000 endpoints, a day of outcomes and three open circuits.
// Its last case adds a storm that takes in every endpoint.
func BenchmarkPage(b *testing.B) {
	names := numbered(10_000)
	s := newSite(b, names...)
	for minute := range 24 * 60 {
		s.send(names[minute%50], webhook.Priorities[minute%4], success)
		s.wait(time.Minute)
	}
	for _, name := range names[len(names)-3:] {
		s.trip(name)
	}
	measure := func(name, query string) {
		b.Run(name, func(b *testing.B) {
			var size int
			for b.Loop() {
				response := s.request(http.MethodGet, query)
				require.Equal(b, http.StatusOK, response.Code)
				size = response.Body.Len()
			}
			b.ReportMetric(float64(size), "B/page")
		})
	}
	measure("all endpoints", "from=now-24h")
	measure("one endpoint", "from=now-24h&var-service=shop-09999")
	measure("picker", "find=99")

	_, err := s.store.Accept(b.Context(), slices.Repeat([]webhook.Event{{Name: "invoice.paid", Priority: webhook.High, Payload: []byte("{}")}}, 2))
	require.NoError(b, err)
	s.wait(6 * time.Minute)
	for swept := false; !swept; {
		require.NoError(b, s.store.Sweep(b.Context()))
		swept = s.open("").text("h1") == "10,000 endpoints are in trouble"
	}
	measure("storm", "from=now-24h")
}
