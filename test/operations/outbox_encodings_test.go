//go:build integration

package operations

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

func TestOutboxesInAnyEncodingAreRelayedFromOneVariable(t *testing.T) {
	t.Parallel()
	server, receiver := pgtest.Start(t).URL(t), rig.NewReceiver(t)
	schema := mustRun(t, ".", rig.Binary(t), "outbox", "schema")
	const insert = `INSERT INTO hookgov_outbox (event, payload, tenant, priority, ordering_key) VALUES `
	var urls []string
	shops := map[string]producer{}
	for encoding, rows := range map[string]string{
		// The reason for refusing a long priority has an ellipsis, which LATIN1 lacks.
		"LATIN1":    `('e', '0', NULL, repeat('ü', 99), NULL), ('e', '"Müller"', NULL, NULL, NULL), ('e', '"Ã©"', NULL, NULL, NULL)`,
		"WIN1252":   `('e', '0', convert_from('\x81', 'WIN1252'), NULL, 'key'), ('e', '"5 €"', NULL, NULL, NULL)`,
		"SQL_ASCII": `('e', E'"\xfc"', NULL, NULL, NULL), ('e', '"Köln"', NULL, NULL, NULL)`,
	} {
		address, err := url.Parse(server)
		require.NoError(t, err)
		address.Path = "/" + strings.ToLower(encoding)
		connectProducer(t, server).do(`CREATE DATABASE ` + encoding + ` TEMPLATE template0 LOCALE 'C' ENCODING ` + encoding)
		shop := connectProducer(t, address.String())
		shop.do(schema + `SET client_encoding = 'UTF8'`)
		shop.do(insert + rows)
		shops[encoding] = shop
		urls = append(urls, address.String())
	}
	rig.Serve(t, rig.Options{
		Policy: "endpoints:\n" + receiver.Endpoint("crm") + "body: payload\n", Env: []string{"HOOKGOV_OUTBOX_URL=" + strings.Join(urls, ",")},
	})

	assert.ElementsMatch(t, []string{`"Müller"`, `"Ã©"`, `"5 €"`, `"Köln"`}, awaitBodies(t, receiver, 4))
	for encoding, shop := range shops {
		rig.Await(t, "only the bad row to be left in "+encoding, func() bool { return shop.count(`hookgov_outbox WHERE error IS NULL`) == 0 })
		assert.Equal(t, 1, shop.count(`hookgov_outbox`), encoding)
	}
}
