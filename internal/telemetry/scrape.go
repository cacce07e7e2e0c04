package telemetry

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/common/expfmt"
	"golang.org/x/net/http/httpguts"
)

const (
	maxScrapes = 8
	// scrapeWriteTime keeps a client that does not read from holding one of those.
	scrapeWriteTime = 30 * time.Second
)

// Handler serves /metrics, in Prometheus's text format.
func (m *Metrics) Handler() http.Handler { return http.HandlerFunc(m.scrape) }

func (m *Metrics) scrape(w http.ResponseWriter, r *http.Request) {
	if !m.scrapes.TryAcquire(1) {
		http.Error(w, fmt.Sprintf("%d scrapes are under way, which is the limit; try again", maxScrapes), http.StatusServiceUnavailable)
		return
	}
	defer m.scrapes.Release(1)
	families, err := m.registry.Gather() // which reads the roster, and returns what it can
	if err != nil {
		m.log.Warn("could not gather all of /metrics", "error", err)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(scrapeWriteTime)) // which every real connection takes
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	body := io.Writer(w)
	if httpguts.HeaderValuesContainsToken(r.Header.Values("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // which fails only for an unknown level
		defer func() { _ = zipped.Close() }()
		body = zipped
	}
	out := bufio.NewWriterSize(body, 64<<10)
	encoder := expfmt.NewEncoder(out, expfmt.NewFormat(expfmt.TypeTextPlain))
	for _, family := range families {
		_ = encoder.Encode(family)
	}
	if roster := m.roster.Load(); roster != nil {
		writeCircuits(out, *roster)
	}
	m.endpoints.write(out)
	_ = out.Flush() // an error means that the client has gone
}
