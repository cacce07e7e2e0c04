package web

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
)

const benchEndpoints = 10_000

// fill stores a million deliveries by SQL, 20 ms apart and up to now. A tenth are acme.crm's, and the rest go to 10,000
// other endpoints. 1 in 50 has failed, the last 100,000 wait at the paused acme.held, and there are 30 days of counts.
func (s *site) fill() {
	db := must(sql.Open("sqlite", s.path))
	defer func() { require.NoError(s, db.Close()) }()
	const id = `printf('%08x-%04x-7000-8000-000000000000', ms / 65536, ms % 65536)`
	insert := func(count, before int, statement string) {
		must(db.ExecContext(s.Context(), fmt.Sprintf(`WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d),
			timed AS (SELECT n, %d + n * 20 AS ms FROM numbers) %s`, count, time.Now().UnixMilli()-int64(20*before), statement)))
	}
	into := `INSERT INTO deliveries (id, event_id, accepted_at, round_started_at, turn_at, deadline_at, endpoint, tenant, event, priority, status, stage, sla)
		SELECT ` + id + `, ` + id + `, ms * 1000, ms * 1000, ms * 1000, (ms + 86400000) * 1000, `
	insert(900_000, 1_000_000, into+`iif(n % 9 = 0, 'acme.crm', printf('shop-%05d', n % 10000)), iif(n % 9 = 0, 'acme', ''), 'event.' || (n % 7), 3,
		iif(n % 50 = 0, 'delivery_failed', 'delivered'), 'ended', iif(n % 50 = 0, 'breached', 'met') FROM timed`)
	insert(900_000, 1_000_000, `INSERT INTO refs SELECT 'order=' || n, `+id+` FROM timed`)
	insert(100_000, 100_000, into+`'acme.held', 'acme', 'event.0', 4, 'pending', 'queued', 'open' FROM timed`)
	insert(4*30*24*60, 0, fmt.Sprintf(`INSERT INTO outcomes SELECT '*', %d - (n / 4 + 1) * 60000000, 1 + n %% 4, 0, 5, 0, 5, 0, 0, 50, 20, '', 5 FROM timed`,
		time.Now().Truncate(time.Minute).UnixMicro()))
}

// BenchmarkPages times each over loopback, with 1,000,000 deliveries and 10,000 endpoints. Its last cases add a storm of all those.
func BenchmarkPages(b *testing.B) {
	s := newSite(b, rootToken)
	var policy strings.Builder
	for n := range benchEndpoints {
		fmt.Fprintf(&policy, "  - {name: shop-%05d, url: https://shop-%[1]d.test/, secret: s3}\n", n)
	}
	s.apply("endpoints:\n" + policy.String() + catalog)
	s.create("acme.crm", "acme")
	id := s.deliver(webhook.Event{Tenant: "acme"}, slices.Repeat([]webhook.Result{unavailable}, 4)...)
	s.deliver(webhook.Event{Endpoint: "shop-00007"}, notFound)
	open := must(s.engine.Incidents(b.Context(), engine.IncidentQuery{Endpoint: "shop-00007", Limit: 1}))[0]
	redelivery := must(s.engine.Redeliver(b.Context(), root, webhook.Filter{}, false))
	s.create("acme.held", "acme")
	must(s.engine.Pause(b.Context(), root, "acme.held", ""))
	s.fill()
	staff, customer := s.staff(rootToken), s.customer("acme")
	measure := func(who string, as *browser, paths ...string) {
		for _, path := range paths {
			b.Run(who+strings.Replace(path, id, "ID", 1), func(b *testing.B) {
				for b.Loop() {
					response, err := as.client.Do(must(http.NewRequestWithContext(b.Context(), http.MethodGet, as.base+path, http.NoBody)))
					require.NoError(b, err)
					must(io.Copy(io.Discard, response.Body))
					require.NoError(b, response.Body.Close())
					require.Equal(b, http.StatusOK, response.StatusCode)
				}
			})
		}
	}
	measure("customer", customer, "/app/endpoints", "/app/add-endpoint", "/app/endpoints/acme.crm", "/app/endpoints/acme.held", "/app/endpoints/acme.crm/edit",
		"/app/endpoints/acme.crm/test", "/app/endpoints/acme.crm/rotate", "/app/endpoints/acme.crm/delete", "/app/event-types", "/app/resend", "/app/deliveries/"+id,
		"/app/deliveries", "/app/deliveries?status=failed", "/app/deliveries?status=delivered", "/app/deliveries?event=event.*", "/app/deliveries?event=none",
		"/app/deliveries?refs=order%3D900", "/app/deliveries?endpoint=acme.held&status=delivered", "/app/deliveries?status=pending&event=event.1")
	measure("staff", staff, "/app/endpoints", "/app/endpoints?name_contains=09999", "/app/endpoints/shop-00007", "/app/deliveries", "/app/deliveries?event=event.*",
		"/app/deliveries?status=delivered", fmt.Sprint("/app/redeliveries/", redelivery.ID), "/app/incidents", fmt.Sprint("/app/incidents/", open.ID),
		"/d/webhook-health", "/d/webhook-health?from=now-30d", "/d/webhook-health?var-service=acme.held", "/d/webhook-health?find=99")

	must(s.engine.Accept(b.Context(), []webhook.Event{{Name: "invoice.paid", Priority: webhook.High, Payload: []byte("{}")}}))
	s.wait(6 * time.Minute)
	for troubled := (engine.Afflicted{}); troubled.Count < benchEndpoints; {
		require.NoError(b, s.engine.Sweep(b.Context()))
		var err error
		troubled, _, err = s.engine.Afflicted(b.Context(), engine.Scope{})
		require.NoError(b, err)
	}
	storm := must(s.engine.Incidents(b.Context(), engine.IncidentQuery{Limit: 1}))[0].Storm
	measure("storm", staff, "/d/webhook-health", "/app/incidents", "/app/incidents?all=on", fmt.Sprint("/app/incidents/", storm), fmt.Sprint("/app/deliveries?incident=", storm))
}
