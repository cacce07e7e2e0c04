//go:build integration

package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/engine"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/test/pgtest"
)

func TestRoundTripsDoNotGrowWithTheWork(t *testing.T) {
	server := pgtest.Start(t)
	distant := pgtest.NewDistant(t, server.Address(), 0)
	w := newWorld(t, backend{"postgres", 1, func(tb testing.TB) engine.Options {
		return engine.Options{DatabaseURL: webhook.Secret(strings.Replace(server.URL(tb), server.Address(), distant.Addr().String(), 1))}
	}})
	var endpoints []webhook.Endpoint
	for n := range 50 {
		endpoints = append(endpoints, endpoint(fmt.Sprint("e", n), direct))
	}
	w.deploy(endpoints...)

	// fewest is of several tries, since a connection's first also prepares the statements.
	fewest := func(work func()) int64 {
		least := int64(1000)
		for range 4 {
			before := distant.RoundTrips()
			work()
			least = min(least, distant.RoundTrips()-before)
		}
		return least
	}
	keys := 0
	toEach := func(orderingKey string) {
		var events []webhook.Event
		for _, to := range endpoints {
			keys++
			e := event(to.Name, webhook.Normal)
			e.IdempotencyKey = fmt.Sprint(keys)
			e.OrderingKey = orderingKey
			events = append(events, e)
		}
		must(w.accept(events...))
	}
	var underWay []*engine.Ticket
	exchange := func() {
		offer := engine.Offer{Route: delivery.ViaRequest, Lowest: webhook.Low, Room: 128}
		for _, ticket := range underWay {
			offer.Outcomes = append(offer.Outcomes, engine.Outcome{Ticket: ticket, Result: answer(200)})
		}
		underWay = must(w.engine().Exchange(t.Context(), offer, &w.directTurns)).Tickets
	}

	assert.EqualValues(t, 2, fewest(func() { toEach("") }), "to accept a batch with idempotency keys")
	exchange()
	for len(underWay) > 0 {
		exchange()
	}
	assert.EqualValues(t, 2+4, fewest(func() { toEach(""); exchange() }), "and then to record 50 endpoints' results, and take their next")
	require.Len(t, underWay, 50)

	assert.EqualValues(t, 3, fewest(func() { toEach("k") }), "to accept a batch with ordering keys")
	toEach("k")
	exchange()
	assert.EqualValues(t, 3, fewest(exchange), "to end the first of 50 lines, and send the next")
	require.Len(t, underWay, 50)
	assert.Zero(t, fewest(func() { underWay = nil; exchange() }), "nothing is then left to look for")

	w.engine().SetCourier(&courier{spare: 100})
	assert.EqualValues(t, 2, fewest(func() { w.send(1, "e0", webhook.Normal) }), "to accept an event and admit it")
}
